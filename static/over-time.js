// Weight over time, for a selection. As analysis/chart.rs does.

/** @import { Samples, Series } from "./model.js" */
/** @import { Selection } from "./query.js" */
import { remembering } from "./cache.js";
import { firstInOrder, functionCosts } from "./counts.js";
import { FLAG } from "./model.js";
import { nodesOf } from "./query.js";

/** @typedef {"nearest" | "self" | "total"} Scope */

/** @typedef {{start: number, width: number, count: number}} Buckets In milliseconds. */

const UNCLASSIFIED = { name: "everything else", colour: "c-none" };

/**
 * @typedef {object} Subject What a chart shows.
 * @property {Series[]} legend From the foot of a bar to its top.
 * @property {Int32Array} series For each of the samples' nodes, its series in the chart, or −1.
 * @property {Int32Array} present Not negative where a sample makes its thread one of the chart's.
 */

/** @type {(selection: Selection, id: number, scope: Scope) => Subject} The series are tiers, and 0 is none. */
export const functionSubject = ({ model, samples, tree, foldedNodes }, id, scope) => {
  const isTiered = model.flags[id] & FLAG.tiered;
  // Both are for the folded tree, and only the function's own subtrees need a look.
  const [tierOf, anywhere] = [0, 0].map(() => new Int32Array(tree.ends.length).fill(-1));
  let [done, hasTiers] = [0, false];
  for (const entry of nodesOf(tree, id)) {
    for (let node = Math.max(entry, done); node < tree.ends[entry]; node++) {
      const frame = tree.frames[node];
      const inherits =
        scope === "total" || (scope === "nearest" && !(model.flags[tree.functionOf[frame]] & FLAG.tiered));
      anywhere[node] = 0;
      if (tree.functionOf[frame] === id) tierOf[node] = isTiered ? samples.frames.tier[frame] : 0;
      else if (inherits) tierOf[node] = tierOf[tree.parents[node]];
      hasTiers ||= tierOf[node] > 0;
    }
    done = Math.max(done, tree.ends[entry]);
  }
  const [series, present] = [tierOf, anywhere].map((values) =>
    tree.ends === samples.tree.ends ? values : foldedNodes.map((node) => values[node]),
  );
  const tiers = model.catalog.tiers.map((tier, at) => ({ ...tier, number: at + 1 }));
  const untiered = hasTiers ? UNCLASSIFIED : { name: "running", colour: model.catalog.colours.plain[0] };
  return {
    legend: [...tiers, { ...untiered, number: 0 }],
    series,
    present,
  };
};

/**
 * A chart's bars for the whole recording, and its series' sums within the range. A bar's height
 * is a share of all samples in the bucket, on the threads where the subject ever runs.
 * @param {Selection} selection
 * @param {Subject} subject
 * @param {Buckets} buckets
 * @returns {{shares: Float64Array[], sums: Float64Array}} For each series.
 */
export function overTime(selection, { legend, series, present }, buckets) {
  const { misses, isChosen, model, range, samples, weights } = selection;
  const { count } = buckets;
  const seriesCount = Math.max(...legend.map((it) => it.number ?? 0)) + 1;
  /** @type {ReturnType<typeof bucketsOf>} */
  const { bucketOf, byThread } = latestBuckets([buckets, samples], () => bucketsOf(selection, buckets));
  const [parts, sums] = [new Float64Array(seriesCount * (count + 1)), new Float64Array(seriesCount)];
  const isActive = new Uint8Array(model.threadCount);
  const kept = { ...samples, weights };
  addToBuckets(kept, series, present, misses, isChosen, range, bucketOf, count + 1, parts, sums, isActive);
  const wholes = new Float64Array(count + 1);
  byThread.forEach(
    (weights, thread) => isActive[thread] && weights.forEach((it, bucket) => (wholes[bucket] += it)),
  );
  const shares = Array.from(sums, (_, at) =>
    wholes.subarray(0, count).map((whole, bucket) => parts[at * (count + 1) + bucket] / whole || 0),
  );
  return { shares, sums };
}

const latestBuckets = remembering();

/** @type {(selection: Selection, buckets: Buckets) => {bucketOf: Uint16Array, byThread: Float64Array[]}} Each record's bucket, and each thread's weight in them. One more bucket takes what lies outside the chart. */
const bucketsOf = ({ model, samples: { threads, steps, weights } }, { start, width, count }) => {
  const perStep = (model.catalog.stepMs ?? 1) / width;
  const origin = start / width - 1e-7;
  const bucketOf = new Uint16Array(steps.length);
  /** @type {Float64Array[]} */
  const byThread = [];
  for (let record = 0; record < steps.length; record++) {
    const place = steps[record] * perStep - origin;
    const bucket = (bucketOf[record] = place >= 0 && place < count ? place | 0 : count);
    (byThread[threads[record]] ??= new Float64Array(count + 1))[bucket] += Math.abs(weights[record]);
  }
  return { bucketOf, byThread };
};

/**
 * @type {(samples: Samples, series: Int32Array, present: Int32Array, misses: Uint8Array, isChosen: Uint8Array, range: Float64Array,
 *   bucketOf: Uint16Array, count: number, parts: Float64Array, sums: Float64Array, isActive: Uint8Array) => void}
 */
const addToBuckets = (
  { nodes, threads, steps, weights },
  series,
  present,
  misses,
  isChosen,
  range,
  bucketOf,
  count,
  parts,
  sums,
  isActive,
) => {
  const first = range[0];
  const end = range[1];
  for (let record = 0; record < nodes.length; record++) {
    const node = nodes[record];
    if (present[node] < 0) continue;
    const counts = isChosen[threads[record]] & +(misses[node] === 0) & +(weights[record] !== 0);
    isActive[threads[record]] |= counts;
    if (series[node] < 0) continue;
    const weight = Math.abs(weights[record]) * counts;
    parts[series[node] * count + bucketOf[record]] += weight;
    sums[series[node]] += weight * (+(steps[record] >= first) & +(steps[record] < end));
  }
};

/** @type {(selection: Selection, subject: Subject, until: number) => {time: number, series: number}[]} A chart's samples up to a time. */
export const samplesUntil = ({ model, samples, weights, misses, isChosen }, { series }, until) => {
  const stepMs = model.catalog.stepMs ?? 1;
  const found = [];
  for (let record = 0; record < samples.nodes.length; record++) {
    const node = samples.nodes[record];
    const time = samples.steps[record] * stepMs;
    const counts = weights[record] && !misses[node] && isChosen[samples.threads[record]];
    if (time < until && series[node] >= 0 && counts) {
      found.push({ time, series: series[node] });
    }
  }
  return found;
};

/** @type {(selection: Selection) => Subject} Where the timeline tells functions apart, folding brings others to the top. */
export const timelineSubject = (selection) => {
  const { model, samples, tree, foldedNodes } = selection;
  const [legend, { colours }] = [model.catalog.metrics[selection.query.metric].series, model.catalog];
  const leaves = legend.filter((it) => it.isLeaf);
  if (tree === samples.tree || leaves.length < 2)
    return { legend, series: samples.series, present: samples.series };
  const isLeaf = legend.map((_, number) => leaves.some((it) => it.number === number));
  const weights = functionCosts(selection).own.map(Math.abs);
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
  const ofFrame = tree.functionOf.map((id) => legend.length + hottest.indexOf(id) + 1);
  const series = samples.series.slice();
  for (let node = 0; node < series.length; node++) {
    if (isLeaf[series[node]]) series[node] = ofFrame[tree.frames[foldedNodes[node]]];
  }
  return {
    legend: [...legend.filter((it) => !it.isLeaf), ...named, { ...UNCLASSIFIED, number: legend.length }],
    series,
    present: series,
  };
};
