// The figures beside a function's source lines and instructions.

/** @import { Cost } from "../counts.js" */
/** @import { Selection } from "../query.js" */
/** @import { App, Patches } from "./dom.js" */
import { tally, tallyAll, tiersUnder } from "../counts.js";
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
 * @typedef {object} Listing
 * @property {App} app
 * @property {HTMLElement} page
 * @property {Patches} patches
 * @property {Selection} selection
 * @property {number} id The function.
 * @property {Cost} cost
 */

/** @param {Listing} listing */
export function showLines(listing) {
  const { app, page, patches, selection, id, cost } = listing;
  const { model, tree } = selection;
  const { file, line, column, isAssumed } = selection.samples.frames;
  /** @param {number} node */
  const lineOf = (node) => `${file[tree.frames[node]]}:${line[tree.frames[node]]}`;
  const nodes = nodesOf(tree, id);
  /** @type {Map<string, number[]>} */
  const nodesByLine = new Map();
  for (const node of nodes)
    (nodesByLine.get(lineOf(node)) ?? nodesByLine.set(lineOf(node), []).get(lineOf(node)))?.push(node);
  const lines = tally(selection, nodes, lineOf);
  const columns = tally(
    selection,
    nodes,
    (node) => `${lineOf(node)}:${isAssumed[tree.frames[node]] ? 0 : column[tree.frames[node]]}`,
  );
  const assumed = tally(
    selection,
    nodes.filter((node) => isAssumed[tree.frames[node]]),
    lineOf,
  );
  const heats = [...lines].map(([key, { total }]) => ({
    key,
    heat: Math.abs(total - (assumed.get(key)?.total ?? 0)),
  }));
  const hottest = heats
    .filter(({ key, heat }) => heat && !key.endsWith(":0"))
    .sort((a, b) => b.heat - a.heat);
  const hottestColumn = [...columns].reduce(
    (most, [key, it]) => (key.endsWith(":0") ? most : Math.max(most, Math.abs(it.total))),
    0,
  );

  const byMetric = inEveryMetric(selection).map((it) => it && tally(it, nodes, lineOf));
  for (const row of all(page, "[data-line]")) {
    const key = row.dataset.line ?? "";
    const { own, total } = lines.get(key) ?? NOTHING;
    const cells = row.children;
    patches.set(row, null, { class: key === hottest[0]?.key ? "hottest" : "" });
    showGutter(listing, row, { own, total });
    showMetrics(listing, row, (metric) => byMetric[metric]?.get(key)?.total);
    patches.set(cells[2], [total ? percent(total / cost.total) : ""], {
      class: total ? barClass(total / cost.total) : "",
    });
    patches.set(cells[3], [total ? percent(total / selection.scale) : ""]);
    patches.set(cells[4], [tierBar(model, tiersUnder(selection, nodesByLine.get(key) ?? []))]);
    for (const calls of all(row, "[data-calls]"))
      patches.set(calls, calleesOf(listing, nodesByLine.get(key) ?? []));
    for (const label of all(row, "[data-assumed]")) {
      const part = assumed.get(key)?.total ?? 0;
      patches.set(
        label,
        [`position not recorded${part === total ? "" : ` for ${model.unit.amount(part)}`}`],
        { class: part ? "label" : "gone" },
      );
    }
    for (const mark of all(row, "mark")) {
      const { own, total } = columns.get(`${key}:${mark.dataset.column}`) ?? NOTHING;
      const level = total
        ? 1 + HEAT_STEPS.filter((step) => Math.abs(total) >= step * hottestColumn).length
        : 0;
      const figures = `self ${model.unit.figure(own)}, total ${model.unit.amount(total)}, ${percent(total / cost.total)} of the function`;
      patches.set(mark, null, { class: `h${level}`, title: `Column ${mark.dataset.column}: ${figures}` });
    }
  }
  const shortcuts = hottest.slice(0, SHORTCUTS).flatMap(({ key, heat }, at) => {
    const [file, line] = key.split(":").map(Number);
    return [
      at ? " · " : "Hottest: ",
      lineLink(app, id, file, line),
      ` ${percent(heat / Math.abs(cost.total))}`,
    ];
  });
  for (const paragraph of all(page, ".shortcuts")) patches.set(paragraph, shortcuts);
}

/** @type {(listing: Listing, nodes: number[]) => (Node | string)[]} */
const calleesOf = ({ app, selection }, nodes) => {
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

/** @param {Listing} listing */
export function showInstructions(listing) {
  const { page, patches, selection, id, cost } = listing;
  const { model, tree, samples } = selection;
  const rows = all(page, "[data-code]");
  const byMetric = inEveryMetric(selection).map((it) =>
    it && rows.length ? tallyAll(it, samples.frames.instruction) : null,
  );
  const costs = byMetric[selection.query.metric];
  for (const row of rows) {
    const [own = 0, total = 0] = [costs?.own, costs?.total].map((it) => it?.[Number(row.dataset.code)]);
    showGutter(listing, row, { own, total });
    showMetrics(listing, row, (metric) => byMetric[metric]?.total[Number(row.dataset.code)]);
    patches.set(row.children[1], null, { class: total ? barClass(total / cost.total) : "" });
  }
  const symbols = tally(selection, nodesOf(tree, id), (node) => samples.frames.symbol[tree.frames[node]]);
  for (const caption of all(page, "[data-symbol]")) {
    patches.set(caption, [model.unit.amount(symbols.get(Number(caption.dataset.symbol))?.total ?? 0)]);
  }
}

/** @type {(listing: Listing, row: Element, cost: Cost) => void} Nothing reads better than 0. */
const showGutter = ({ app, patches }, row, { own, total }) =>
  [own, total].forEach((weight, at) =>
    patches.set(row.children[at], [weight ? app.model.unit.figure(weight) : ""]),
  );
