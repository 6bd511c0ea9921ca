// Zooms and searches the flame graph.

/**
 * @typedef {object} FlameFrame
 * @property {Element} link
 * @property {Element} box
 * @property {string} name
 * @property {string} figures
 * @property {number} x In percent of the whole graph.
 * @property {number} width
 * @property {number} y
 */

const CHARACTER_PIXELS = 6.8;

/** A name's outermost module, unless only a closure or arguments follow it. As `tail` in names.rs. */
const OUTER_MODULE = /^\w+::(?!\{|<…)/;

class FlameGraph {
  /** @param {Element} container */
  constructor(container) {
    const svg = (this.svg = /** @type {SVGSVGElement} */ (container.querySelector(".flame")));
    const toolbar = /** @type {HTMLElement} */ (container.querySelector(".toolbar"));
    const [search, reset, status] = toolbar.children;
    /** @type {FlameFrame[] | undefined} */
    this.read = undefined;
    this.status = status;
    this.reset = /** @type {HTMLButtonElement} */ (reset);
    /** @type {FlameFrame | null} */
    this.zoomed = null;
    svg.addEventListener("click", (event) => {
      const frame = this.frames().find(
        ({ link }) => event.target instanceof Node && link.contains(event.target),
      );
      if (!frame || frame === this.zoomed || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.zoom(frame);
    });
    this.reset.addEventListener("click", () => this.zoom(null));
    svg.addEventListener("keydown", (event) => event.key === "Escape" && this.zoom(null));
    search.addEventListener("input", () =>
      this.search(/** @type {HTMLInputElement} */ (search).value.trim().toLowerCase()),
    );
    toolbar.hidden = false;
  }

  /** In depth-first order. */
  frames() {
    this.read ??= [...this.svg.children].map((link) => {
      const [title, box] = link.children;
      const text = title.textContent ?? "";
      const cut = text.lastIndexOf("\n");
      const [x, width, y] = ["x", "width", "y"].map((name) => parseFloat(box.getAttribute(name) ?? ""));
      return { link, box, name: text.slice(0, cut), figures: text.slice(cut + 1), x, width, y };
    });
    return this.read;
  }

  /** @param {FlameFrame | null} target */
  zoom(target) {
    this.zoomed = target;
    this.reset.disabled = !target;
    const { x, width, y } = target ?? { x: 0, width: 100, y: 0 };
    const characters = this.svg.clientWidth / CHARACTER_PIXELS;
    for (const frame of this.frames()) {
      const isAbove = frame.y < y;
      // Edges are rounded, so a frame is placed by its middle.
      const [inner, outer] = isAbove ? [{ x, width }, frame] : [frame, { x, width }];
      const middle = inner.x + inner.width / 2;
      const isShown = outer.x <= middle && middle <= outer.x + outer.width;
      frame.link.setAttribute("display", isShown ? "inline" : "none");
      if (!isShown) continue;
      const share = isAbove ? 100 : (frame.width / width) * 100;
      frame.link.classList.toggle("above", isAbove);
      frame.box.setAttribute("x", `${isAbove ? 0 : ((frame.x - x) / width) * 100}%`);
      frame.box.setAttribute("width", `${share}%`);
      if (share >= 1.5) this.label(frame, (share / 100) * characters);
    }
    const href = target?.link.getAttribute("href");
    this.status.replaceChildren(
      ...(target ? [href ? create("a", { href }, target.name) : target.name, `: ${target.figures}`] : []),
    );
  }

  /**
   * @param {FlameFrame} frame
   * @param {number} room In characters.
   */
  label(frame, room) {
    let { name } = frame;
    while (name.length > room && OUTER_MODULE.test(name)) name = name.replace(OUTER_MODULE, "");
    const text =
      frame.box.querySelector("text") ?? frame.box.appendChild(document.createElementNS(SVG, "text"));
    text.setAttribute("x", "4");
    text.setAttribute("y", "13");
    text.textContent = name;
  }

  /** @param {string} wanted */
  search(wanted) {
    let share = 0;
    // The row of the match that encloses the current frame. What lies below it is counted already.
    let enclosing = Infinity;
    for (const frame of this.frames()) {
      const isFound = wanted !== "" && frame.name.toLowerCase().includes(wanted);
      frame.link.classList.toggle("found", isFound);
      if (frame.y <= enclosing) enclosing = Infinity;
      if (!isFound || enclosing < Infinity) continue;
      enclosing = frame.y;
      share += frame.width / 100;
    }
    this.status.textContent =
      wanted && `Matching frames cover ${formatShare(Math.round(share * 1e5) / 1e5)} of the graph`;
  }
}

whenLoaded().then(() => document.querySelectorAll(".flame-graph").forEach((graph) => new FlameGraph(graph)));
