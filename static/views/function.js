// The figures of a function's page.

/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
/** @import { Listing } from "./listing.js" */
import { percent } from "../format.js";
import { FunctionCounts } from "../function-counts.js";
import { isEverything } from "../query.js";
import { nodesOf } from "../stacks.js";
import { showCalls, showStack } from "./calls.js";
import { all, create, one, Patches, selectors } from "./dom.js";
import { loopsOf, showRows, showShortcuts, showSymbol } from "./listing.js";
import { showMetrics } from "./metrics.js";
import { keepsRendered } from "./pages.js";
import { showPaths } from "./paths.js";

/**
 * @typedef {object} Part Of a page. It is drawn and restored in a turn of its own.
 * @property {HTMLElement[]} elements
 * @property {Patches} patches
 * @property {(listing: Listing, ...elements: HTMLElement[]) => void} show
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
    const buttons = app.model.functions[id] ? selectors(app, () => id, "page") : [];
    one(page, ".heading > div").append(create("p", { className: "selectors" }, ...buttons));
    this.loops = loopsOf(page);
    this.isSlow = Boolean(page.querySelector(".long"));
    /** @type {(elements: HTMLElement[], show: Part["show"]) => Part} */
    const part = (elements, show) => ({ elements, show, patches: new Patches() });
    /** @type {(selector: string, show: Part["show"]) => Part[][]} */
    const each = (selector, show) => all(page, selector).map((element) => [part([element], show)]);
    /** The parts of each stand below one another. */
    this.columns = [
      ...each(".figures", showFigures),
      ...each(".beside tbody", showOtherMetrics),
      ...each(".shortcuts", showShortcuts),
      ...each(".source > thead th:nth-child(4)", ({ patches, selection }, head) =>
        patches.set(head, [`of ${wholeOf(selection)}`]),
      ),
      ...all(page, ".scroll > :is(.source, .asm):has(> tbody)").map((table) =>
        all(table, ":scope > tbody").map((block) => part([block], showRows)),
      ),
      ...each("[data-symbol]", showSymbol),
      ...each(".callers, .callees", showCalls),
      [part(all(page, ".heaviest small, .heaviest + .stack"), showStack)],
      ...each(".paths", showPaths),
    ];
  }

  /** @param {State} state */
  needsSamples = ({ query }) => !keepsRendered(this.app.model, query);

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ query }, selection) => {
    const { app, id, loops } = this;
    this.note.hidden = true;
    if (!selection || keepsRendered(app.model, query)) {
      for (const column of this.columns)
        this.inTurns(
          column.filter((it) => it.patches.originals.size),
          (it) => it.patches.restore(),
        );
      return;
    }
    const counts = new FunctionCounts(selection, id);
    const { cost } = counts;
    const isInstance = query.mergeGenerics && (app.model.functions[id]?.generic ?? id) !== id;
    this.note.hidden = cost.total !== 0 && !isInstance;
    this.note.textContent = cost.total
      ? "This page counts one instance alone. A report made with --merge-generics has one page for all."
      : nodesOf(selection.tree, id).length
        ? isEverything(query)
          ? "This function has samples only in another metric."
          : "This function has no samples in the selection."
        : "This function is folded into its callers, or has none of the samples that this file holds.";
    for (const column of this.columns)
      this.inTurns(column, ({ elements, patches, show }, room) =>
        show({ app, patches, selection, id, cost, counts, loops, room }, ...elements),
      );
  };

  /** @type {(column: Part[], draw: (part: Part, room: number) => void) => void} */
  inTurns = (column, draw) => {
    // Asking where something in a closed section is would lay it out.
    const closed = column[0]?.elements[0]?.closest("details:not([open])");
    this.app.turns.addColumn(
      column.map((part) => ({ parts: closed ? [closed] : part.elements, draw: (room) => draw(part, room) })),
    );
  };
}

/** @param {Selection} selection What its shares are shares of. */
const wholeOf = ({ query }) => (isEverything({ ...query, metric: 0 }) ? "profile" : "selection");

/** @type {Part["show"]} */
const showFigures = ({ app, patches, selection, cost }, list) =>
  all(list, "dd").forEach((figure, at) => {
    const weight = at ? cost.total : cost.own;
    patches.set(figure, [
      `${app.model.unit.figure(weight)} `,
      create("small", {}, `${percent(weight / selection.scale)} of ${wholeOf(selection)}`),
    ]);
  });

/** @type {Part["show"]} */
const showOtherMetrics = (listing, table) => {
  const costs = listing.counts.byMetric().map((it) => it && listing.counts.costIn(it));
  all(table, "tr").forEach((row, at) =>
    showMetrics(listing, row, (metric) => costs[metric]?.[at ? "total" : "own"]),
  );
};
