// A function's page under a selection.

/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
/** @import { Listing } from "./listing.js" */
import { costOf } from "../counts.js";
import { percent } from "../format.js";
import { isEverything } from "../query.js";
import { nodesOf } from "../stacks.js";
import { showCalls, showStack } from "./calls.js";
import { all, create, NO_PATCHES, one, Patches, selectors } from "./dom.js";
import { Counts, showRows, showShortcuts, showSymbol } from "./listing.js";
import { showMetrics } from "./metrics.js";

/**
 * @typedef {object} Part Of a page. It is drawn and restored in a turn of its own.
 * @property {HTMLElement[]} elements
 * @property {Patches} patches
 * @property {(listing: Listing, counts: Counts, ...elements: HTMLElement[]) => void} show
 */

export class FunctionPage {
  /**
   * @param {App} app
   * @param {HTMLElement} page
   * @param {number} id
   */
  constructor(app, page, id) {
    this.app = app;
    this.id = id;
    this.note = create("p", { className: "missing", hidden: true });
    one(page, ".heading").after(this.note);
    one(page, ".heading > div").append(
      create("p", { className: "selectors" }, ...selectors(app, () => id, "page")),
    );
    this.isSlow = Boolean(page.querySelector(".long"));
    /** @type {(elements: HTMLElement[], show: Part["show"]) => Part} */
    const part = (elements, show) => ({ elements, show, patches: new Patches() });
    /** @type {(selector: string, show: Part["show"]) => Part[]} */
    const each = (selector, show) => all(page, selector).map((element) => part([element], show));
    this.parts = [
      ...each(".figures", showFigures),
      ...each(".beside tbody", showOtherMetrics),
      ...each(".shortcuts", showShortcuts),
      ...each(".source > thead th:nth-child(4)", ({ patches }, _, head) =>
        patches.set(head, ["of selection"]),
      ),
      ...each(".scroll > :is(.source, .asm) > tbody", showRows),
      ...each("[data-symbol]", showSymbol),
      ...each(".callers, .callees", (listing, _, column) => showCalls(listing, column)),
      part(all(page, ".heaviest small, .heaviest + .stack"), (listing, _, caption, list) =>
        showStack(listing, caption, list),
      ),
    ];
  }

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ query }, selection) => {
    const { app, id } = this;
    this.note.hidden = true;
    if (!selection || isEverything(query)) {
      for (const { elements, patches } of this.parts)
        if (patches.originals.size) app.turns.add(elements.map(outside), () => patches.restore());
      return;
    }
    const [cost, counts] = [costOf(selection, nodesOf(selection.tree, id)), new Counts(selection, id)];
    const isInstance = query.mergeGenerics && app.model.functions[id].generic !== id;
    this.note.hidden = cost.total !== 0 && !isInstance;
    this.note.textContent = cost.total
      ? "This page counts one instance alone. A report made with --merge-generics has one page for all."
      : nodesOf(selection.tree, id).length
        ? "This function has no samples in the selection."
        : "This function is folded into its callers, or has none of the samples that this file holds.";
    for (const { elements, patches, show } of this.parts)
      app.turns.add(elements.map(outside), (room) =>
        show({ app, patches, selection, id, cost, room }, counts, ...elements),
      );
  };

  /** @param {Selection} selection */
  rehearse = (selection) => {
    const { app, id } = this;
    const [cost, counts] = [costOf(selection, nodesOf(selection.tree, id)), new Counts(selection, id)];
    for (const { elements, show } of this.parts)
      show({ app, patches: NO_PATCHES, selection, id, cost, room: Infinity }, counts, ...elements);
  };
}

/** @param {HTMLElement} element Asking where something in a closed section is would lay it out. */
const outside = (element) => element.closest("details:not([open])") ?? element;

/** @type {Part["show"]} */
const showFigures = ({ app, patches, selection, cost }, _, list) =>
  all(list, "dd").forEach((figure, at) => {
    const weight = at ? cost.total : cost.own;
    patches.set(figure, [
      `${app.model.unit.figure(weight)} `,
      create("small", {}, `${percent(weight / selection.scale)} of selection`),
    ]);
  });

/** @type {Part["show"]} */
const showOtherMetrics = (listing, { byMetric }, table) => {
  const costs = byMetric.map((it) => it && costOf(it, nodesOf(it.tree, listing.id)));
  all(table, "tr").forEach((row, at) =>
    showMetrics(listing, row, (metric) => costs[metric]?.[at ? "total" : "own"]),
  );
};
