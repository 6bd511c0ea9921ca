// The figures beside a function's source lines and instructions.

/** @import { Cost } from "../counts.js" */
/** @import { Selection } from "../query.js" */
/** @import { App, Patches } from "./dom.js" */
import { cached, lazy } from "../cache.js";
import { costOf, heaviest, linesOf, tally, tallyAll, tiersUnder, totalOf, totalsOf } from "../counts.js";
import { percent } from "../format.js";
import { inEveryMetric } from "../query.js";
import { nodesOf } from "../stacks.js";
import { all, barClass, functionLink, lineLink, tierBar } from "./dom.js";
import { showMetrics } from "./metrics.js";

/** As in render/parts/source.rs. */
const NAMED_CALLEES = 4;
const SHORTCUTS = 5;
const HEAT_STEPS = [0.15, 0.5];

/** @type {Cost} */
const NOTHING = { own: 0, total: 0 };

/**
 * @typedef {object} Listing A function under a selection, and where changes to a part of its page go.
 * @property {App} app
 * @property {Patches} patches
 * @property {Selection} selection
 * @property {number} id The function.
 * @property {Cost} cost
 * @property {number} room The pixels from the part's head to the foot of the window.
 */

/** @typedef {{byLine: Map<string, number[]>, assumed: number[]}} Lines Nodes by `file:line`, and those without a recorded position. */

const knownLines = cached(() => /** @type {Lines[]} */ ([]));

/** @type {(selection: Selection, frame: number) => string} As a row's `data-line` has it. */
const lineKey = ({ samples: { frames } }, frame) => `${frames.file[frame]}:${frames.line[frame]}`;

/** @type {(selection: Selection, id: number) => Lines} */
const findLines = (selection, id) => {
  const [{ tree, samples }, lineOf] = [selection, linesOf(selection)];
  const [byFrame, assumed] = [new Map(), /** @type {number[]} */ ([])];
  for (const node of nodesOf(tree, id)) {
    const first = lineOf[tree.frames[node]];
    (byFrame.get(first) ?? byFrame.set(first, []).get(first)).push(node);
    if (samples.frames.isAssumed[tree.frames[node]]) assumed.push(node);
  }
  return {
    byLine: new Map([...byFrame].map(([frame, nodes]) => [lineKey(selection, frame), nodes])),
    assumed,
  };
};

/** @type {(selection: Selection, nodes: number[]) => Map<number, Cost>} Column 0 is none. */
const byColumn = (selection, nodes) => {
  const [{ frames }, { column, isAssumed }] = [selection.tree, selection.samples.frames];
  return tally(selection, nodes, (node) => (isAssumed[frames[node]] ? 0 : column[frames[node]]));
};

/** @type {(selection: Selection, nodes: number[]) => number} The weight of those without a recorded position. */
const assumedOf = (selection, nodes) => {
  const [{ frames }, { isAssumed }] = [selection.tree, selection.samples.frames];
  return totalOf(
    selection,
    nodes.filter((node) => isAssumed[frames[node]]),
  );
};

/** What all rows of a function's listings share. Each is counted when a row first needs it. */
export class Counts {
  /**
   * @param {Selection} selection
   * @param {number} id
   */
  constructor(selection, id) {
    const { tree, samples } = selection;
    const { byLine, assumed } = (knownLines(tree)[id] ??= findLines(selection, id));
    this.lines = byLine;
    this.byMetric = inEveryMetric(selection);
    this.hottest = lazy(() => {
      const [heats, unplaced] = [nodesOf(tree, id), assumed].map((it) =>
        totalsOf(selection, it, linesOf(selection)),
      );
      for (let frame = 0; frame < heats.length; frame++)
        heats[frame] = samples.frames.line[frame] ? Math.abs(heats[frame] - unplaced[frame]) : 0;
      return heaviest(heats, SHORTCUTS).map((frame) => ({
        key: lineKey(selection, frame),
        heat: heats[frame],
      }));
    });
    this.symbols = lazy(() => totalsOf(selection, nodesOf(tree, id), samples.frames.symbol));
    this.hottestColumn = lazy(() =>
      [...this.lines.values()]
        .flatMap((nodes) => [...byColumn(selection, nodes)])
        .reduce((most, [column, { total }]) => (column ? Math.max(most, Math.abs(total)) : most), 0),
    );
    this.instructions = lazy(() =>
      this.byMetric.map((it) => it && tallyAll(it, it.samples.frames.instruction)),
    );
  }
}

/** @type {(listing: Listing, counts: Counts, block: Element) => void} */
export const showRows = (listing, counts, block) => {
  for (const row of all(block, "[data-line]")) showLine(listing, counts, row);
  for (const row of all(block, "[data-code]")) showInstruction(listing, counts, row);
};

/** @type {(listing: Listing, counts: Counts, row: HTMLElement) => void} */
const showLine = (listing, counts, row) => {
  const { patches, selection, cost } = listing;
  const { model } = selection;
  const key = row.dataset.line ?? "";
  const nodes = counts.lines.get(key) ?? [];
  const { own, total } = costOf(selection, nodes);
  const cells = row.children;
  patches.set(row, null, { class: key === counts.hottest()[0]?.key ? "hottest" : "" });
  showGutter(listing, row, { own, total });
  const { byMetric } = counts;
  showMetrics(listing, row, (metric) => (byMetric[metric] ? totalOf(byMetric[metric], nodes) : undefined));
  patches.set(cells[2], [total ? percent(total / cost.total) : ""], {
    class: total ? barClass(total / cost.total) : "",
  });
  patches.set(cells[3], [total ? percent(total / selection.scale) : ""]);
  if (model.catalog.tiers.length) patches.set(cells[4], [tierBar(model, tiersUnder(selection, nodes))]);
  for (const calls of all(row, "[data-calls]")) patches.set(calls, describeCallees(listing, nodes));
  for (const label of all(row, "[data-assumed]")) {
    const part = assumedOf(selection, nodes);
    patches.set(label, [`position not recorded${part === total ? "" : ` for ${model.unit.amount(part)}`}`], {
      class: part ? "label" : "gone",
    });
  }
  const columns = lazy(() => byColumn(selection, nodes));
  for (const mark of all(row, "mark")) {
    const { own, total } = columns().get(Number(mark.dataset.column)) ?? NOTHING;
    const steps = HEAT_STEPS.filter((step) => Math.abs(total) >= step * counts.hottestColumn());
    const figures = `self ${model.unit.figure(own)}, total ${model.unit.amount(total)}, ${percent(total / cost.total)} of the function`;
    const title = `Column ${mark.dataset.column}: ${figures}`;
    patches.set(mark, null, { class: `h${total ? 1 + steps.length : 0}`, title });
  }
};

/** @type {(listing: Listing, counts: Counts, paragraph: Element) => void} */
export const showShortcuts = ({ app, patches, id, cost }, counts, paragraph) => {
  const shortcuts = counts.hottest().flatMap(({ key, heat }, at) => {
    const [file, line] = key.split(":").map(Number);
    return [
      at ? " · " : "Hottest: ",
      lineLink(app, id, file, line),
      ` ${percent(heat / Math.abs(cost.total))}`,
    ];
  });
  patches.set(paragraph, shortcuts);
};

/** @type {(listing: Listing, nodes: number[]) => (Node | string)[]} */
const describeCallees = ({ app, selection }, nodes) => {
  const { ends, frames, functionOf } = selection.tree;
  const children = [];
  for (const node of nodes)
    for (let child = node + 1; child < ends[node]; child = ends[child]) children.push(child);
  const costs = tally(selection, Int32Array.from(children).sort(), (child) => functionOf[frames[child]]);
  const callees = [...costs].sort((a, b) => Math.abs(b[1].total) - Math.abs(a[1].total));
  const named = callees
    .slice(0, NAMED_CALLEES)
    .flatMap(([id, { total }], at) => [
      at ? ", " : "calls ",
      functionLink(app, id),
      ` (${app.model.unit.figure(total)})`,
    ]);
  return [...named, callees.length > NAMED_CALLEES ? ` and ${callees.length - NAMED_CALLEES} more` : ""];
};

/** @type {(listing: Listing, counts: Counts, row: HTMLElement) => void} */
const showInstruction = (listing, counts, row) => {
  const [byMetric, number] = [counts.instructions(), Number(row.dataset.code)];
  const costs = byMetric[listing.selection.query.metric];
  const [own = 0, total = 0] = [costs?.own[number], costs?.total[number]];
  showGutter(listing, row, { own, total });
  showMetrics(listing, row, (metric) => byMetric[metric]?.total[number]);
  listing.patches.set(row.children[1], null, { class: total ? barClass(total / listing.cost.total) : "" });
};

/** @type {(listing: Listing, counts: Counts, caption: HTMLElement) => void} */
export const showSymbol = ({ app, patches }, counts, caption) =>
  patches.set(caption, [app.model.unit.amount(counts.symbols()[Number(caption.dataset.symbol)] ?? 0)]);

/** @type {(listing: Listing, row: Element, cost: Cost) => void} Nothing reads better than 0. */
const showGutter = ({ app, patches }, row, { own, total }) =>
  [own, total].forEach((weight, at) =>
    patches.set(row.children[at], [weight ? app.model.unit.figure(weight) : ""]),
  );
