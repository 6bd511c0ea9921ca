// Weight over time, for a selection. As analysis/chart.rs does.

/** @import { Series } from "./model.js" */
/** @import { Selection } from "./query.js" */
import { firstInOrder, innermost } from "./counts.js";
import { FLAG } from "./model.js";

/** @typedef {"nearest" | "self" | "total"} Scope */

const UNCLASSIFIED = { name: "everything else", colour: "c-none" };

/**
 * @typedef {object} Subject What a chart shows.
 * @property {Series[]} legend From the foot of a bar to its top.
 * @property {Int32Array} series For each of the samples' nodes, its series in the chart, or −1.
 * @property {Int32Array} present Not negative where a sample makes its thread one of the chart's.
 */

/** @type {(selection: Selection, id: number, scope: Scope) => Subject} The series are tiers, and 0 is none. */
export const functionSubject = ({ model, samples, tree, foldedNodes }, id, scope) => {
  /** @param {number} frame */
  const isOwn = (frame) => tree.functionOf[frame] === id;
  const anywhere = innermost(tree, isOwn);
  const nearest =
    scope === "nearest" && innermost(tree, (it) => model.flags[tree.functionOf[it]] & FLAG.script);
  const series = foldedNodes.map((node) => {
    const owner = scope === "self" ? node : (nearest || anywhere)[node];
    if (owner < 0 || !isOwn(tree.frames[owner])) return -1;
    return model.flags[id] & FLAG.script ? samples.frames.tier[tree.frames[owner]] : 0;
  });
  const tiers = model.catalog.tiers.map((tier, at) => ({ ...tier, number: at + 1 }));
  const untiered = series.some((tier) => tier > 0)
    ? UNCLASSIFIED
    : { name: "running", colour: model.catalog.colours.plain[0] };
  return {
    legend: [...tiers, { ...untiered, number: 0 }],
    series,
    present: foldedNodes.map((node) => anywhere[node]),
  };
};

/**
 * A chart's bars for the whole recording, and its series' sums within the range. A bar's height
 * is a share of all samples in the bucket, on the threads where the subject ever runs.
 * @param {Selection} selection
 * @param {Subject} subject
 * @param {{start: number, width: number, count: number}} buckets In milliseconds.
 * @returns {{shares: Float64Array[], sums: Float64Array}} For each series.
 */
export function overTime(selection, { legend, series, present }, { start, width, count }) {
  const { misses, isChosen, model, range } = selection;
  const { nodes, threads, steps, weights } = selection.samples;
  const stepMs = model.catalog.stepMs ?? 1;
  const seriesCount = Math.max(...legend.map((it) => it.number ?? 0)) + 1;
  const [origin, perStep, first, end] = [start / width - 1e-7, stepMs / width, range[0], range[1]];
  const [parts, sums] = [new Float64Array(seriesCount * count), new Float64Array(seriesCount)];
  const [wholes, isActive] = [new Float64Array(count), new Uint8Array(isChosen.length)];
  for (let record = 0; record < nodes.length; record++) {
    const node = nodes[record];
    if (misses[node] || !isChosen[threads[record]] || present[node] < 0) continue;
    isActive[threads[record]] = 1;
    if (series[node] < 0) continue;
    const weight = Math.abs(weights[record]);
    const step = steps[record];
    parts[series[node] * count + Math.min((step * perStep - origin) | 0, count - 1)] += weight;
    if (step >= first && step < end) sums[series[node]] += weight;
  }
  for (let record = 0; record < steps.length; record++) {
    const bucket = Math.min((steps[record] * perStep - origin) | 0, count - 1);
    wholes[bucket] += Math.abs(weights[record]) * isActive[threads[record]];
  }
  const shares = Array.from(sums, (_, at) =>
    wholes.map((whole, bucket) => parts[at * count + bucket] / whole || 0),
  );
  return { shares, sums };
}

/** @type {(selection: Selection, subject: Subject, until: number) => {time: number, series: number}[]} A chart's samples up to a time. */
export const samplesUntil = ({ model, samples, misses, isChosen }, { series }, until) => {
  const stepMs = model.catalog.stepMs ?? 1;
  const found = [];
  for (let record = 0; record < samples.nodes.length; record++) {
    const node = samples.nodes[record];
    const time = samples.steps[record] * stepMs;
    if (time < until && series[node] >= 0 && !misses[node] && isChosen[samples.threads[record]]) {
      found.push({ time, series: series[node] });
    }
  }
  return found;
};

/** @type {(selection: Selection) => Subject} Where the timeline tells functions apart, folding brings others to the top. */
export const timelineSubject = ({ model, samples, tree, foldedNodes }) => {
  const { series: legend, colours } = model.catalog;
  const leaves = legend.filter((it) => it.isLeaf);
  if (tree === samples.tree || leaves.length < 2)
    return { legend, series: samples.series, present: samples.series };
  const isLeaf = legend.map((_, number) => leaves.some((it) => it.number === number));
  /** @param {number} node */
  const leafOf = (node) => tree.functionOf[tree.frames[foldedNodes[node]]];
  const weights = new Float64Array(model.functions.length);
  samples.nodes.forEach((node, record) => {
    if (isLeaf[samples.series[node]]) weights[leafOf(node)] += Math.abs(samples.weights[record]);
  });
  const hottest = firstInOrder(
    [...weights.keys()].filter((id) => weights[id]),
    colours.plain.length,
    (a, b) => weights[b] - weights[a],
  );
  const named = hottest.map((id, at) => ({
    name: model.functions[id].short.slice(0, 48),
    colour: colours.plain[at],
    number: legend.length + at + 1,
  }));
  const series = samples.series.map((number, node) =>
    isLeaf[number] ? legend.length + hottest.indexOf(leafOf(node)) + 1 : number,
  );
  return {
    legend: [...legend.filter((it) => !it.isLeaf), ...named, { ...UNCLASSIFIED, number: legend.length }],
    series,
    present: series,
  };
};
