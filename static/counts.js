// Every figure of a selection but those of trees. As src/analysis does, a total counts a sample
// once, however often recursion repeats a function, line or instruction on its stack.

/** @import { Tree } from "./model.js" */
/** @import { Selection } from "./query.js" */
import { cached } from "./cache.js";
import { FLAG } from "./model.js";
import { nodesOf } from "./query.js";

/** @typedef {{own: number, total: number}} Cost */
/** @typedef {{own: Float64Array, total: Float64Array}} Costs */

/** As in analysis/lines.rs. */
const HOTTEST = 7;
const LEAST_OF_HOTTEST = 0.01;

/**
 * The cost of each key over the whole tree.
 * @param {Selection} selection
 * @param {Int32Array} keyOf For each frame.
 * @returns {Costs}
 */
export function tallyAll({ tree: { frames, ends }, own, total, samples }, keyOf) {
  const size = keyOf.reduce((most, key) => Math.max(most, key), 0) + 1;
  const costs = { own: new Float64Array(size), total: new Float64Array(size) };
  const nestedUntil = new Int32Array(size);
  const canSkip = !samples.hasNegative;
  for (let node = 0; node < frames.length; node++) {
    if (total[node] === 0 && canSkip) {
      node = ends[node] - 1;
      continue;
    }
    const key = keyOf[frames[node]];
    costs.own[key] += own[node];
    if (node >= nestedUntil[key]) {
      nestedUntil[key] = ends[node];
      costs.total[key] += total[node];
    }
  }
  return costs;
}

/**
 * The cost of each key over some nodes, given in depth-first order.
 * @template K
 * @param {Selection} selection
 * @param {Iterable<number>} nodes
 * @param {(node: number) => K} keyOf
 * @returns {Map<K, Cost>}
 */
export function tally({ tree, own, total }, nodes, keyOf) {
  const costs = new Map();
  for (const node of nodes) {
    if (!own[node] && !total[node]) continue;
    const key = keyOf(node);
    const cost = costs.get(key) ?? { own: 0, total: 0, nestedUntil: 0 };
    cost.own += own[node];
    if (node >= cost.nestedUntil) {
      cost.nestedUntil = tree.ends[node];
      cost.total += total[node];
    }
    costs.set(key, cost);
  }
  return costs;
}

export const functionCosts = cached((/** @type {Selection} */ { tree, byLeaf, functionTotals }) => {
  const own = new Float64Array(functionTotals.length);
  for (let frame = 0; frame < byLeaf.length; frame++) own[tree.functionOf[frame]] += byLeaf[frame];
  return { own, total: functionTotals };
});

/** @type {(tree: Tree, isWanted: (frame: number) => unknown) => Int32Array} For each node, the innermost such on its path. */
const innermost = ({ parents, frames }, isWanted) => {
  const found = new Int32Array(parents.length);
  for (let node = 0; node < found.length; node++) {
    found[node] = isWanted(frames[node]) ? node : parents[node] < 0 ? -1 : found[parents[node]];
  }
  return found;
};

/** @type {(selection: Selection, isWanted: (frame: number) => unknown) => Float64Array} Self weight by the innermost such frame, or else by the leaf. */
const byInnermost = ({ tree, own }, isWanted) => {
  const [weights, found] = [new Float64Array(tree.functionOf.length), innermost(tree, isWanted)];
  for (let node = 0; node < own.length; node++)
    weights[tree.frames[found[node] < 0 ? node : found[node]]] += own[node];
  return weights;
};

/** @param {number} flag The self weight of each frame, but one with the flag has that of the others directly below it. */
const nearestWith = (flag) =>
  cached((/** @type {Selection} */ selection) => {
    const { model, tree } = selection;
    if (!model.flags.some((flags) => flags & flag)) return selection.byLeaf;
    return byInnermost(selection, (frame) => model.flags[tree.functionOf[frame]] & flag);
  });
const [byNearest, byNearestTiered] = [FLAG.script, FLAG.tiered].map(nearestWith);

/** For each function that has tiers, its weight in each tier in the `nearest` scope. */
export const functionTiers = cached((/** @type {Selection} */ selection) => {
  const { model, samples, tree } = selection;
  /** @type {number[][]} */
  const tiers = [];
  if (!model.catalog.tiers.length) return tiers;
  const isAllScript = model.flags.every((flags) => flags & FLAG.script || !(flags & FLAG.tiered));
  (isAllScript ? byNearest : byNearestTiered)(selection).forEach((weight, frame) => {
    const [id, tier] = [tree.functionOf[frame], samples.frames.tier[frame]];
    if (weight && tier && model.flags[id] & FLAG.tiered) {
      (tiers[id] ??= model.catalog.tiers.map(() => 0))[tier - 1] += weight;
    }
  });
  return tiers;
});

/**
 * The weight at or below some nodes, by the tier of the innermost of them.
 * @type {(selection: Selection, nodes: number[]) => number[]}
 */
export const tiersUnder = ({ model, samples, tree, total }, nodes) => {
  const weights = [0, ...model.catalog.tiers.map(() => 0)];
  /** @type {number[]} */
  const enclosing = [];
  for (const node of nodes) {
    while (enclosing.length && tree.ends[enclosing[enclosing.length - 1]] <= node) enclosing.pop();
    if (enclosing.length)
      weights[samples.frames.tier[tree.frames[enclosing[enclosing.length - 1]]]] -= total[node];
    weights[samples.frames.tier[tree.frames[node]]] += total[node];
    enclosing.push(node);
  }
  return weights.slice(1);
};

/** @type {(selection: Selection) => Map<number, number>} Self weight by the innermost category. */
export const categoryWeights = (selection) => {
  const { category } = selection.samples.frames;
  const weights = new Map();
  byInnermost(selection, (frame) => category[frame]).forEach((weight, frame) =>
    weights.set(category[frame], (weights.get(category[frame]) ?? 0) + weight),
  );
  return weights;
};

/** @type {(selection: Selection) => Float64Array} The selected weight that has each facet. */
export const facetWeights = ({ model, samples, weights, misses, isChosen, range: [first, end] }) => {
  const { nodes, threads, steps, combinations, combinationOf } = samples;
  const sums = new Float64Array(combinations.length);
  for (let record = 0; record < combinationOf.length; record++) {
    const isInRange = steps[record] >= first && steps[record] < end;
    if (isInRange && isChosen[threads[record]] && !misses[nodes[record]])
      sums[combinationOf[record]] += weights[record];
  }
  const byFacet = new Float64Array(model.catalog.facets.length);
  combinations.forEach((facets, at) => facets.forEach((facet) => (byFacet[facet] += sums[at])));
  return byFacet;
};

/** @typedef {{id: number, file: number, line: number, weight: number}} HotLine */

/** @type {WeakMap<Int32Array, Int32Array>} */
const knownLines = new WeakMap();

/** @type {(selection: Selection) => Int32Array} For each frame, the first one of the same function and line. */
const linesOf = ({ tree: { functionOf }, samples: { frames } }) => {
  const firsts = new Map();
  const lines =
    knownLines.get(functionOf) ??
    functionOf.map((id, frame) => {
      const key = `${id} ${frames.file[frame]} ${frames.line[frame]}`;
      return firsts.get(key) ?? firsts.set(key, frame).get(key);
    });
  knownLines.set(functionOf, lines);
  return lines;
};

/** @type {(selection: Selection) => {lines: HotLine[], includesNative: boolean}} */
export const hottestLines = (selection) => {
  const { model, tree } = selection;
  const { frames } = selection.samples;
  /** @param {Float64Array} weights */
  const inScripts = (weights) =>
    weights.reduce(
      (sum, it, frame) => (model.flags[tree.functionOf[frame]] & FLAG.script ? sum + it : sum),
      0,
    );
  const includesNative = inScripts(selection.byLeaf) < inScripts(byNearest(selection)) / 4;
  const weights = includesNative ? byNearest(selection) : selection.byLeaf;
  const [lineOf, byLine] = [linesOf(selection), new Float64Array(weights.length)];
  // A function without any recorded position stands for itself.
  const [unplaced, isPlaced] = [new Float64Array(model.flags.length), new Uint8Array(model.flags.length)];
  for (let frame = 0; frame < weights.length; frame++) {
    const id = tree.functionOf[frame];
    if (!weights[frame]) continue;
    if (frames.isAssumed[frame]) unplaced[id] += weights[frame];
    else isPlaced[id] = 1;
    const isNowhere = model.flags[id] & FLAG.unnamed && !model.functions[id].library;
    if (!frames.isAssumed[frame] && !isNowhere) byLine[lineOf[frame]] += weights[frame];
  }
  /** @param {Float64Array} all */
  const heaviest = (all) =>
    firstInOrder(nonZero(all), HOTTEST, (a, b) => Math.abs(all[b]) - Math.abs(all[a]) || a - b);
  const candidates = [
    ...heaviest(byLine).map((frame) => ({
      id: tree.functionOf[frame],
      file: frames.file[frame],
      line: frames.line[frame],
      weight: byLine[frame],
    })),
    ...heaviest(unplaced.map((it, id) => (isPlaced[id] ? 0 : it))).map((id) => ({
      id,
      file: 0,
      line: 0,
      weight: unplaced[id],
    })),
  ];
  const lines = candidates.sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight)).slice(0, HOTTEST);
  const least = Math.abs(lines[0]?.weight) * LEAST_OF_HOTTEST;
  return { lines: lines.filter((line) => Math.abs(line.weight) >= least), includesNative };
};

/** For each node the first with the same functions on its stack, and room for a sum. */
export const stacksByFunction = cached((/** @type {Tree} */ { parents, frames, functionOf }) => {
  const firsts = new Int32Array(frames.length);
  // A hash table by parent and function. A Map of this size would take seconds.
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(frames.length * 2 + 2))).fill(-1);
  /** @param {number} node */
  const above = (node) => (parents[node] < 0 ? -1 : firsts[parents[node]]);
  for (let node = 0; node < frames.length; node++) {
    const id = functionOf[frames[node]];
    let slot = (Math.imul(above(node), 0x9e3779b1) + Math.imul(id, 0x85ebca6b)) & (slots.length - 1);
    while (
      slots[slot] >= 0 &&
      (above(slots[slot]) !== above(node) || functionOf[frames[slots[slot]]] !== id)
    ) {
      slot = (slot + 1) & (slots.length - 1);
    }
    if (slots[slot] < 0) slots[slot] = node;
    firsts[node] = slots[slot];
  }
  return { firsts, sums: new Float64Array(frames.length) };
});

/** @type {(selection: Selection, id: number) => {stack: number[], weight: number}} The heaviest stack through a function, from its root. */
export const heaviestStack = ({ tree, own }, id) => {
  const { parents, ends, frames, functionOf } = tree;
  // Stacks that differ only in their lines are one, which the first of them stands for.
  const { firsts, sums } = stacksByFunction(tree);
  let leaf = -1;
  let weight = 0;
  let done = 0;
  sums.fill(0);
  for (const entry of nodesOf(tree, id)) {
    for (let node = Math.max(entry, done); node < ends[entry]; node++) {
      const sum = (sums[firsts[node]] += own[node]);
      if (Math.abs(sum) <= Math.abs(weight)) continue;
      leaf = node;
      weight = sum;
    }
    done = Math.max(done, ends[entry]);
  }
  const stack = [];
  for (let node = leaf; node >= 0; node = parents[node]) stack.push(functionOf[frames[node]]);
  return { stack: stack.reverse(), weight };
};

/** @type {(values: Float64Array) => number[]} */
const nonZero = (values) => {
  const indexes = [];
  for (let index = 0; index < values.length; index++) if (values[index]) indexes.push(index);
  return indexes;
};

/**
 * The first items in an order, without sorting all the others.
 * @template T
 * @param {T[]} items
 * @param {number} count
 * @param {(a: T, b: T) => number} compare
 */
export function firstInOrder(items, count, compare) {
  /** @type {T[]} */
  const best = [];
  let last;
  for (const item of items) {
    if (last !== undefined && compare(item, last) > 0) continue;
    if (best.push(item) < count * 2) continue;
    best.sort(compare).length = count;
    last = best[count - 1];
  }
  return best.sort(compare).slice(0, count);
}
