// Connects the index's controls, its table and the URL.

class IndexPage {
  constructor() {
    const settings = document.getElementById("live-settings");
    const canSelect = settings && "DecompressionStream" in window;
    this.selection = canSelect
      ? new SelectionControls(JSON.parse(settings.textContent ?? ""), (change) => this.change(change))
      : null;
    this.table = new FunctionTable((row) => this.selection?.rowActions(row) ?? null);
    this.filter = element("filter", HTMLInputElement);
    this.linksHome = document.querySelectorAll(".single .to-index, .single .home");
    this.state = readState();
    /** @type {Promise<LiveData> | undefined} */
    this.data = undefined;
    /** @type {{key: string, totals: Totals & {sum: number}} | undefined} The latest recount. */
    this.counted = undefined;

    this.filter.addEventListener("input", () => this.change({ filter: this.filter.value }));
    this.table.showWrappers?.addEventListener("change", () => this.apply(this.state));
    for (const head of this.table.table.querySelectorAll("th")) {
      const sort = head.dataset.sort ?? "";
      const onclick = () => this.change({ sort, reversed: sort === this.state.sort && !this.state.reversed });
      head.replaceChildren(create("button", { type: "button", onclick }, head.textContent?.trim() ?? ""));
    }
    // Other fragments lead to pages and anchors, and leave the state as it is.
    addEventListener("hashchange", () => /^$|^#index$|=/.test(location.hash) && this.apply(readState()));
    element("table-tools", HTMLElement).hidden = false;
    this.apply(this.state);
    // Done ahead of need and in steps, so that the first selection, filter and sort are as quick as the others.
    const steps = [
      () => this.table.detachHidden(),
      () => this.count({ ...this.state, ...NO_SELECTION, drop: [this.table.rows.length - 1] }),
      ...["search", "name", "file"].map((kind) => () => this.table.keysOf(kind)),
    ];
    whenLoaded().then(() => steps.forEach((step, index) => setTimeout(step, 200 + index * 100)));
  }

  /** @param {Partial<State>} change */
  change(change) {
    this.apply({ ...this.state, ...change });
    try {
      history.replaceState(null, "", writeState(this.state));
    } catch {
      // A sandboxed frame may refuse, and the page works all the same.
    }
  }

  /** @param {State} wanted */
  async apply(wanted) {
    /** @param {number} row */
    const exists = (row) => row < this.table.rows.length;
    const checked = { ...wanted, focus: wanted.focus.filter(exists), drop: wanted.drop.filter(exists) };
    const state = (this.state = this.selection?.snapped(checked) ?? { ...checked, ...NO_SELECTION });
    if (this.filter.value !== state.filter) this.filter.value = state.filter;
    for (const link of this.linksHome) {
      link.setAttribute("href", writeState(state).replace(/^#$/, "#index"));
    }
    const totals = isSelecting(state) ? await this.count(state) : null;
    if (state !== this.state) return;
    this.table.update(state, totals);
    const { decimals, divisor, scale } = this.table.figures;
    const summary = totals
      ? `${formatNumber(totals.sum / divisor, decimals)} ${this.selection?.settings.unit} selected, ${formatShare(totals.scale / scale)} of the report`
      : "";
    this.selection?.show(state, summary, (row) => this.table.name(row));
  }

  /** @param {State} state */
  async count(state) {
    const data = await this.load();
    if (!data || !this.selection) return null;
    const key = writeState({ ...state, sort: "", reversed: false, filter: "" });
    if (this.counted?.key !== key)
      this.counted = {
        key,
        totals: recount(data, state, this.selection.settings.stepMs, this.table.rows.length),
      };
    return this.counted.totals;
  }

  load() {
    const settings = this.selection?.settings;
    if (settings) this.data ??= whenLoaded().then(async () => decode(await inflate("live-data"), settings));
    return this.data;
  }
}

if (document.getElementById("function-table")) new IndexPage();
