// The controls that choose samples: the timeline, the range, the threads and each row's buttons.

/* exported SelectionControls */

const SVG = "http://www.w3.org/2000/svg";

class SelectionControls {
  /**
   * @param {LiveSettings} settings
   * @param {(change: Partial<Choice>) => void} change
   */
  constructor(settings, change) {
    this.settings = settings;
    this.change = change;
    /** @type {Choice} */
    this.choice = NO_SELECTION;
    this.fields = ["range-from", "range-to"].map((id) => element(id, HTMLInputElement));
    for (const field of this.fields) {
      field.addEventListener("change", () => {
        const [from, to] = this.fields.map(({ valueAsNumber }) =>
          valueAsNumber >= 0 ? valueAsNumber : null,
        );
        change({ from, to });
      });
    }
    this.boxes = settings.threads.map(() => create("input", { type: "checkbox", checked: true }));
    this.notes = document.querySelectorAll("#selection, .unselected");
    this.main = document.querySelector("main");
    this.listThreads();
    this.scales = [...document.querySelectorAll(".timeline svg[data-windows]")].map(
      (svg) => new TimeScale(/** @type {SVGSVGElement} */ (svg)),
    );
    for (const scale of this.scales) this.allowDragging(scale);
    element("selection-clear", HTMLButtonElement).addEventListener("click", () => change(NO_SELECTION));
    document.querySelector(".timeline")?.classList.add("selectable");
    document.getElementById("drag-hint")?.removeAttribute("hidden");
  }

  listThreads() {
    const { threads } = this.settings;
    const menu = element("thread-menu", HTMLDetailsElement);
    const list = element("thread-list", HTMLElement);
    menu.hidden = threads.length < 2;
    list.append(
      create("button", { type: "button", onclick: () => this.change({ threads: null }) }, "All"),
      " ",
      create("button", { type: "button", onclick: () => this.change({ threads: [] }) }, "None"),
    );
    threads.forEach(({ label, key, share }, place) => {
      list.append(
        create("label", {}, this.boxes[place], ` ${label} `, create("small", {}, `${key} · ${share}`)),
      );
    });
    list.addEventListener("change", () => {
      const ticked = threads.filter((_, place) => this.boxes[place].checked).map(({ index }) => index);
      this.change({ threads: ticked.length === threads.length ? null : ticked });
    });
    document.addEventListener(
      "click",
      ({ target }) => (menu.open &&= target instanceof Node && menu.contains(target)),
    );
  }

  /** @param {TimeScale} scale */
  allowDragging(scale) {
    // A dragged edge is rounded to what the pointer can resolve, which keeps the URL short.
    const grain = Math.max(
      this.settings.stepMs,
      10 ** Math.floor(Math.log10(scale.size.width / scale.unitsPerMs / 500)),
    );
    /** @param {PointerEvent} event */
    const timeOf = (event) => Math.round(scale.timeAt(scale.placeOf(event)) / grain) * grain;
    /** @type {PointerEvent | null} */
    let start = null;
    /** @type {(first: PointerEvent, last: PointerEvent) => {from: number, to: number}} */
    const between = (first, last) => ({
      from: Math.min(timeOf(first), timeOf(last)),
      to: Math.max(timeOf(first), timeOf(last)),
    });
    scale.svg.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = event;
      scale.svg.setPointerCapture(event.pointerId);
    });
    scale.svg.addEventListener("pointermove", (event) => start && this.drawRange(between(start, event)));
    scale.svg.addEventListener("pointercancel", () => {
      start = null;
      this.drawRange(this.choice);
    });
    scale.svg.addEventListener("pointerup", (event) => {
      if (!start) return;
      this.change(
        Math.abs(event.clientX - start.clientX) < 3 ? { from: null, to: null } : between(start, event),
      );
      start = null;
    });
  }

  /** @param {{from: number | null, to: number | null}} range */
  drawRange({ from, to }) {
    for (const scale of this.scales) {
      scale.svg.querySelector(".brush")?.remove();
      if (from === null && to === null) continue;
      const [left, right] = [from ?? 0, to ?? Infinity].map((time) => scale.shareAt(time) * 100);
      const brush = scale.svg.appendChild(document.createElementNS(SVG, "rect"));
      const attributes = {
        class: "brush",
        x: `${left}%`,
        width: `${Math.max(right - left, 0)}%`,
        y: "8",
        height: "114",
      };
      for (const [name, value] of Object.entries(attributes)) brush.setAttribute(name, value);
    }
  }

  /**
   * Moves the range onto the data's steps, so that the table and the flag agree.
   * @template {Choice} T
   * @param {T} choice
   * @returns {T}
   */
  snapped(choice) {
    const { stepMs } = this.settings;
    const [from, to] = [choice.from, choice.to].map((time) =>
      time === null ? null : Number((Math.round(time / stepMs) * stepMs).toFixed(6)),
    );
    return { ...choice, from, to };
  }

  /** @param {number} row */
  rowActions(row) {
    /** @type {(kind: "focus" | "drop", label: string, title: string) => Node} */
    const button = (kind, label, title) => {
      const onclick = () => this.change({ [kind]: [...new Set([...this.choice[kind], row])] });
      return create("button", { type: "button", title, onclick }, label);
    };
    const buttons = [
      button("focus", "only", "Only samples with this function"),
      button("drop", "without", "Only samples without this function"),
    ];
    return create("span", { className: "row-actions" }, ...buttons);
  }

  /**
   * @param {Choice} choice
   * @param {string} summary What the choice adds up to.
   * @param {(row: number) => string} nameOf
   */
  show(choice, summary, nameOf) {
    this.choice = choice;
    [choice.from, choice.to].forEach((time, index) => (this.fields[index].value = String(time ?? "")));
    const ticked = new Set(choice.threads);
    this.settings.threads.forEach(
      ({ index }, place) => (this.boxes[place].checked = !choice.threads || ticked.has(index)),
    );
    this.drawRange(choice);
    const isActive = isSelecting(choice);
    for (const note of this.notes) note.toggleAttribute("hidden", !isActive);
    this.main?.classList.toggle("selecting", isActive);
    element("selection-total", HTMLElement).textContent = summary;
    element("selection-parts", HTMLElement).replaceChildren(...this.removableParts(choice, nameOf));
    element("selection-command", HTMLElement).textContent = this.command(choice, nameOf);
  }

  /**
   * @param {Choice} choice
   * @param {(row: number) => string} nameOf
   */
  removableParts(choice, nameOf) {
    /** @type {[string, Partial<Choice>][]} */
    const parts = [];
    if (choice.from !== null || choice.to !== null)
      parts.push([
        `${choice.from ?? 0} ms to ${choice.to === null ? "the end" : `${choice.to} ms`}`,
        { from: null, to: null },
      ]);
    if (choice.threads)
      parts.push([`${choice.threads.length} of ${this.settings.threads.length} threads`, { threads: null }]);
    for (const kind of /** @type {const} */ (["focus", "drop"])) {
      for (const row of choice[kind]) {
        parts.push([
          `${kind === "focus" ? "with" : "without"} ${nameOf(row).slice(0, 80)}`,
          { [kind]: choice[kind].filter((other) => other !== row) },
        ]);
      }
    }
    return parts.map(([label, undo]) =>
      create("button", { type: "button", title: "Remove", onclick: () => this.change(undo) }, `${label} ×`),
    );
  }

  /**
   * @param {Choice} choice
   * @param {(row: number) => string} nameOf
   */
  command(choice, nameOf) {
    const { command, threads, threadPatterns, exactNames, fromMs, toMs } = this.settings;
    /** @param {string} text */
    const literal = (text) => text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");
    /** @type {(flag: string, pattern: string) => string} */
    const option = (flag, pattern) => `${flag} '${pattern.replaceAll("'", "'\\''")}'`;
    const keys = threads
      .filter(({ index }) => choice.threads?.includes(index))
      .map(({ key }) => literal(key));
    const [from, to] = [
      Math.max(choice.from ?? 0, fromMs),
      Math.min(choice.to ?? Infinity, toMs ?? Infinity),
    ];
    return [
      command,
      ...(choice.threads ? [`^(${keys.join("|")})$`] : threadPatterns).map((pattern) =>
        option("--thread", pattern),
      ),
      ...(from > 0 || to < Infinity ? [`--range ${from}..${to < Infinity ? to : ""}`] : []),
      ...choice.focus.map((row) => option("--focus", `^${literal(exactNames[row] ?? nameOf(row))}$`)),
      ...choice.drop.map((row) => option("--drop", `^${literal(exactNames[row] ?? nameOf(row))}$`)),
    ].join(" ");
  }
}
