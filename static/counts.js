// Every figure of a selection but those of trees. As src/analysis does, a total counts a sample
// once, however often recursion repeats a function, line or instruction on its stack.

/** @import { Sampled, Samples, Tree } from "./model.js" */
/** @import { Selection } from "./query.js" */
import { cached } from "./cache.js";
import { FLAG } from "./model.js";
import { divided } from "./query.js";
import { allNodesOf, largest, leavesOf, nodesOf, ofOwners, stacksByFunction } from "./stacks.js";

/** @typedef {{own: number, total: number}} Cost */
/** @typedef {{own: Float64Array, total: Float64Array}} Costs */

/**
 * The cost of each key over the whole tree.
 * @param {Selection} selection
 * @param {Int32Array} keyOf For each frame.
 * @returns {Costs}
 */
export const tallyAll = (selection, keyOf) => ({
  own: selfWeights(selection, keyOf),
  total: totalWeights(selection, keyOf),
});

/** @type {(selection: Selection, frameOf: Int32Array) => Float64Array} The weight of each frame, given the one that gets each sampled node's. */
const frameWeights = ({ samples: { sampled, factor }, tree, before }, frameOf) => {
  const weights = new Float64Array(tree.functionOf.length);
  addSampled(sampled, before, frameOf, 0, frameOf.length, weights);
  return divided(weights, factor);
};

/** @type {(sampled: Sampled, before: Float64Array, keyOf: Int32Array, first: number, end: number, sums: Float64Array) => void} Adds the weight of some sampled nodes to their keys. */
export const addSampled = ({ starts }, before, keyOf, first, end, sums) => {
  for (let at = first, sum = before[starts[first]]; at < end; at++) {
    const next = before[starts[at + 1]];
    sums[keyOf[at]] += next - sum;
    sum = next;
  }
};

/** The self weight of each frame. */
const leafWeights = cached((/** @type {Selection} */ selection) =>
  frameWeights(selection, leavesOf(selection.samples, selection.tree)),
);

/** @type {(selection: Selection, keyOf: Int32Array) => Float64Array} Of each key, given for each frame. */
export const selfWeights = (selection, keyOf) => byKey(leafWeights(selection), keyOf);

/** @type {(weights: Float64Array, keyOf: Int32Array) => Float64Array} Adds up the frames of each key. */
export const byKey = (weights, keyOf) => {
  const sums = new Float64Array(largest(keyOf) + 1);
  for (let frame = 0; frame < weights.length; frame++) sums[keyOf[frame]] += weights[frame];
  return sums;
};

/**
 * The cost of each key over some nodes, given in depth-first order.
 * @template K
 * @param {Selection} selection
 * @param {ArrayLike<number>} nodes
 * @param {(node: number) => K} keyOf
 * @returns {Map<K, Cost>}
 */
export function tally(selection, nodes, keyOf) {
  const costs = new Map();
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    const self = selection.own(node);
    const all = selection.total(node);
    if (!self && !all) continue;
    const key = keyOf(node);
    let cost = costs.get(key);
    if (!cost) costs.set(key, (cost = { own: 0, total: 0, nestedUntil: 0 }));
    cost.own += self;
    if (node >= cost.nestedUntil) {
      cost.nestedUntil = selection.tree.ends[node];
      cost.total += all;
    }
  }
  return costs;
}

/** @type {(selection: Selection, nodes: number[]) => number} */
export const ownOf = (selection, nodes) => nodes.reduce((sum, node) => sum + selection.own(node), 0);

/** @type {(selection: Selection, nodes: ArrayLike<number>) => number} With each sample once. They are in depth-first order. */
export const totalOf = (selection, nodes) => {
  const { ends } = selection.tree;
  let sum = 0;
  for (let at = 0, nestedUntil = 0; at < nodes.length; at++) {
    const node = nodes[at];
    if (node < nestedUntil) continue;
    nestedUntil = ends[node];
    sum += selection.total(node);
  }
  return sum;
};

/** @type {(selection: Selection, nodes: ArrayLike<number>, keyOf: Int32Array) => Float64Array} Likewise for each key, given for each frame. */
const totalsOf = (selection, nodes, keyOf) => {
  const { frames, ends } = selection.tree;
  const totals = new Float64Array(largest(keyOf) + 1);
  const nestedUntil = new Int32Array(totals.length);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    const key = keyOf[frames[node]];
    if (node < nestedUntil[key]) continue;
    nestedUntil[key] = ends[node];
    totals[key] += selection.total(node);
  }
  return totals;
};

/**
 * The records from which and up to which each key is on the stack, which no selection changes.
 * @type {(samples: Samples, tree: Tree, keyOf: Int32Array) => Record<"ids" | "from" | "to", Int32Array> & {foldedRoots: number[]}}
 */
const findSpans = ({ starts, tree: { ends: wholeEnds } }, { frames, ends, owners }, keyOf) => {
  const [ids, from, to] = [0, 0, 0].map(() => new Int32Array(frames.length));
  const nestedUntil = new Int32Array(largest(keyOf) + 1);
  const foldedRoots = [];
  let count = 0;
  // Arithmetic, because branches here would be unpredictable.
  for (let node = 0; node < frames.length; node++) {
    const id = keyOf[frames[node]];
    const end = ends[node];
    const isShown = +(owners[node] === node);
    if (isShown & +(end !== wholeEnds[node])) {
      foldedRoots.push(node);
      continue;
    }
    const counts = isShown & +(node >= nestedUntil[id]);
    nestedUntil[id] += (end - nestedUntil[id]) & -counts;
    ids[count] = id;
    from[count] = starts[node];
    to[count] = starts[end];
    count += counts;
  }
  return { ids: ids.subarray(0, count), from, to, foldedRoots };
};

const spansOf = cached((/** @type {Samples} */ samples) =>
  cached((/** @type {Tree} */ tree) =>
    cached((/** @type {Int32Array} */ keyOf) => findSpans(samples, tree, keyOf)),
  ),
);

/** @type {(spans: Record<"ids" | "from" | "to", Int32Array>, before: Float64Array, totals: Float64Array) => void} */
const addSpans = ({ ids, from, to }, before, totals) => {
  for (let span = 0; span < ids.length; span++) totals[ids[span]] += before[to[span]] - before[from[span]];
};

/** Below this share of the report, it is quicker to pass over the stacks that are not selected. */
const SPARSE = 0.02;

/** The unfolded nodes with a selected sample at or below them. */
const selectedNodes = cached((/** @type {Selection} */ { samples, tree: { owners }, sizeBefore }) => {
  const [{ starts }, { ends }] = [samples, samples.tree];
  const nodes = [];
  for (let node = 0; node < ends.length; node++) {
    if (sizeBefore[starts[node]] === sizeBefore[starts[ends[node]]]) node = ends[node] - 1;
    else if (owners[node] === node) nodes.push(node);
  }
  return nodes;
});

/** @type {(selection: Selection, keyOf: Int32Array) => Float64Array} Of each key, given for each frame. */
const totalWeights = (selection, keyOf) => {
  const { model, samples, tree, before, scale } = selection;
  if (scale < model.metric.scale * SPARSE) return totalsOf(selection, selectedNodes(selection), keyOf);
  const [spans, sums] = [spansOf(samples)(tree)(keyOf), new Float64Array(largest(keyOf) + 1)];
  addSpans(spans, before, sums);
  const totals = divided(sums, samples.factor);
  for (const root of spans.foldedRoots) totals[keyOf[tree.frames[root]]] += selection.own(root);
  return totals;
};

/** A node takes about so many times as long to add alone as in one pass over all. */
const SLOWER_ALONE = 40;

/** A table needs few totals, so each is counted when it is asked for, until one pass for all is quicker. */
export const functionCosts = cached((/** @type {Selection} */ selection) => {
  const { model, tree, scale } = selection;
  const own = selfWeights(selection, tree.functionOf);
  const totals = new Float64Array(own.length).fill(NaN);
  // The whole report's totals rule out few functions for a small part of it.
  let allowance = scale < model.metric.scale / 2 ? 0 : tree.ends.length / SLOWER_ALONE;
  /** @param {number} id */
  const total = (id) => {
    if (Number.isNaN(totals[id])) {
      allowance -= allNodesOf(tree, id).length;
      if (allowance < 0) totals.set(totalWeights(selection, tree.functionOf));
      else totals[id] = totalOf(selection, allNodesOf(tree, id));
    }
    return totals[id];
  };
  return { own, total };
});

/**
 * @param {(selection: Selection, frame: number) => unknown} isWanted The same under each query.
 * @returns {(selection: Selection) => Float64Array} Self weight by the innermost such frame, or else by the leaf.
 */
const byInnermost = (isWanted) => {
  const known = cached(() => /** @type {(Int32Array | null)[]} */ ([]));
  return cached((/** @type {Selection} */ selection) => {
    const { tree, samples, query } = selection;
    const byMetric = known(tree);
    if (byMetric[query.metric] === undefined) {
      const wanted = new Uint8Array(tree.functionOf.length);
      for (let frame = 0; frame < wanted.length; frame++) wanted[frame] = isWanted(selection, frame) ? 1 : 0;
      const isMixed = wanted.includes(0) && wanted.includes(1);
      byMetric[query.metric] = isMixed ? ofOwners(samples, tree, innermost(tree, wanted)) : null;
    }
    const frameOf = byMetric[query.metric];
    return frameOf ? frameWeights(selection, frameOf) : leafWeights(selection);
  });
};

/** @type {(tree: Tree, isWanted: Uint8Array) => Int32Array} For each node the innermost such frame, or else its own. */
const innermost = ({ parents, frames }, isWanted) => {
  const found = frames.slice();
  for (let node = 0; node < found.length; node++) {
    const parent = parents[node];
    if (!isWanted[frames[node]] && parent >= 0 && isWanted[found[parent]]) found[node] = found[parent];
  }
  return found;
};

/** @param {number} flag The self weight of each frame, but one with the flag has that of the others directly below it. */
const nearestWith = (flag) => {
  const weigh = byInnermost(({ model, tree }, frame) => model.flags[tree.functionOf[frame]] & flag);
  return (/** @type {Selection} */ selection) =>
    selection.model.hasAny(flag) ? weigh(selection) : leafWeights(selection);
};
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
export const tiersUnder = (selection, nodes) => {
  const { model, samples, tree } = selection;
  const weights = [0, ...model.catalog.tiers.map(() => 0)];
  /** @type {number[]} */
  const enclosing = [];
  for (const node of nodes) {
    while (enclosing.length && tree.ends[enclosing[enclosing.length - 1]] <= node) enclosing.pop();
    if (enclosing.length)
      weights[samples.frames.tier[tree.frames[enclosing[enclosing.length - 1]]]] -= selection.total(node);
    weights[samples.frames.tier[tree.frames[node]]] += selection.total(node);
    enclosing.push(node);
  }
  return weights.slice(1);
};

const byCategory = byInnermost(({ samples }, frame) => samples.frames.category[frame]);

/** @type {(selection: Selection) => Map<number, number>} Self weight by the innermost category. */
export const categoryWeights = (selection) => {
  const { category } = selection.samples.frames;
  const weights = new Map();
  byCategory(selection).forEach((weight, frame) =>
    weights.set(category[frame], (weights.get(category[frame]) ?? 0) + weight),
  );
  return weights;
};

/** @type {(selection: Selection, keyOf: Int32Array, count: number) => Float64Array} The selected weight of each key, given for each record. */
export const recordWeights = ({ samples: { factor }, before }, keyOf, count) => {
  const sums = new Float64Array(count);
  for (let record = 0; record < Math.min(before.length - 1, keyOf.length); record++)
    sums[keyOf[record]] += before[record + 1] - before[record];
  return divided(sums, factor);
};

/** @type {(selection: Selection) => Float64Array} The selected weight that has each facet. */
export const facetWeights = (selection) => {
  const [{ model }, { combinations, combinationOf }] = [selection, selection.samples];
  const sums = recordWeights(selection, combinationOf, combinations.length);
  const byFacet = new Float64Array(model.catalog.facets.length);
  combinations.forEach((facets, at) => facets.forEach((facet) => (byFacet[facet] += sums[at])));
  return byFacet;
};

/** @typedef {{id: number, file: number, line: number, weight: number}} HotLine */

/** @type {WeakMap<Int32Array, Int32Array>} */
const knownLines = new WeakMap();

/** @type {(selection: Selection) => Int32Array} For each frame, the first one of the same function and line. */
export const linesOf = ({ tree: { functionOf }, samples: { frames } }) => {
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
  const [{ frames }, { HOTTEST, LEAST_OF_HOTTEST }] = [selection.samples, model.rules];
  /** @param {Float64Array} weights */
  const inScripts = (weights) =>
    weights.reduce(
      (sum, it, frame) => (model.flags[tree.functionOf[frame]] & FLAG.script ? sum + it : sum),
      0,
    );
  const includesNative =
    model.hasAny(FLAG.script) && inScripts(leafWeights(selection)) < inScripts(byNearest(selection)) / 4;
  const weights = includesNative ? byNearest(selection) : leafWeights(selection);
  const [lineOf, byLine] = [linesOf(selection), new Float64Array(weights.length)];
  // A function without any recorded position stands for itself.
  const [unplaced, isPlaced] = [new Float64Array(model.flags.length), new Uint8Array(model.flags.length)];
  for (let frame = 0; frame < weights.length; frame++) {
    const id = tree.functionOf[frame];
    if (!weights[frame]) continue;
    if (frames.isAssumed[frame]) {
      if (!isPlaced[id]) unplaced[id] += weights[frame];
      continue;
    }
    isPlaced[id] = 1;
    unplaced[id] = 0;
    const isNowhere = model.flags[id] & FLAG.unnamed && !model.functions[id].library;
    if (!isNowhere) byLine[lineOf[frame]] += weights[frame];
  }
  const candidates = [
    ...heaviest(byLine, HOTTEST).map((frame) => ({
      id: tree.functionOf[frame],
      file: frames.file[frame],
      line: frames.line[frame],
      weight: byLine[frame],
    })),
    ...heaviest(unplaced, HOTTEST).map((id) => ({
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

/** @type {(selection: Selection, node: number) => number} The weight at or below a node for which it is the nearest script, or else the leaf. */
const nearestWeight = (selection, node) => {
  const { ends, frames, functionOf, parents, owners } = selection.tree;
  /** @param {number} other */
  const isScript = (other) => selection.model.flags[functionOf[frames[other]]] & FLAG.script;
  if (!isScript(node)) {
    for (let above = parents[node]; above >= 0; above = parents[above]) if (isScript(above)) return 0;
    return selection.own(node);
  }
  let weight = selection.total(node);
  for (let below = node + 1; below < ends[node]; below++) {
    if (owners[below] !== below || !isScript(below)) continue;
    weight -= selection.total(below);
    below = ends[below] - 1;
  }
  return weight;
};

/**
 * For a hot line without source, the calling line whose code stands in for it, with the part of the hot
 * line's weight under that. As `callers` in analysis/lines.rs and `weight_under` in analysis/detail.rs do.
 * @type {(selection: Selection, hot: HotLine, includesNative: boolean) => HotLine | null}
 */
export const quotedCaller = (selection, { id, file, line }, includesNative) => {
  const { model, tree } = selection;
  const [{ frames }, { files }, lineOf] = [selection.samples, model.catalog, linesOf(selection)];
  if (line ? files[file]?.[3] : model.flags[id] & FLAG.script) return null;
  if (!Object.values(files).some((it) => it[3])) return null;
  /** @param {number} frame */
  const isOwn = (frame) => frames.file[frame] && model.flags[tree.functionOf[frame]] & FLAG.program;
  /** @type {(node: number, isWanted: (frame: number) => unknown) => number} The nearest such caller's line, or −1. */
  const caller = (node, isWanted) => {
    for (let left = model.rules.CALLERS; left && (node = tree.parents[node]) >= 0; left--) {
      const frame = tree.frames[node];
      if (!frames.isAssumed[frame] && isWanted(frame)) return lineOf[frame];
    }
    return -1;
  };
  /** @type {(node: number, isWanted: (frame: number) => unknown) => number} The program's own come first. */
  const preferred = (node, isWanted) => {
    const own = caller(node, (frame) => isOwn(frame) && isWanted(frame));
    return own < 0 ? caller(node, isWanted) : own;
  };
  /** @param {number} node */
  const size = (node) => Math.abs(includesNative ? selection.total(node) : selection.own(node));
  const nodes = nodesOf(tree, id).filter((node) => {
    const frame = tree.frames[node];
    return frames.line[frame] === line && (!line || frames.file[frame] === file) && size(node);
  });
  /** @type {Map<number, {sum: number, node: number}>} By the calling line, with the heaviest node under it. */
  const groups = new Map();
  for (const node of nodes) {
    const key = preferred(node, () => true);
    const group = groups.get(key) ?? { sum: 0, node };
    groups.set(key, {
      sum: group.sum + size(node),
      node: size(node) >= size(group.node) ? node : group.node,
    });
  }
  /** @param {number} frame */
  const nameOf = (frame) => model.functions[tree.functionOf[frame]]?.name ?? "";
  const [heaviest] = [...groups].sort(
    ([a, first], [b, second]) =>
      second.sum - first.sum ||
      (frames.line[a] ?? -1) - (frames.line[b] ?? -1) ||
      (nameOf(a) < nameOf(b) ? -1 : 1),
  );
  const quoted = heaviest ? preferred(heaviest[1].node, (frame) => files[frames.file[frame]]?.[3]) : -1;
  if (quoted < 0) return null;
  let weight = 0;
  for (const node of nodes) {
    let above = node;
    while (above >= 0 && lineOf[tree.frames[above]] !== quoted) above = tree.parents[above];
    if (above >= 0 && !frames.isAssumed[tree.frames[node]])
      weight += includesNative ? nearestWeight(selection, node) : selection.own(node);
  }
  return { id: tree.functionOf[quoted], file: frames.file[quoted], line: frames.line[quoted], weight };
};

/** @type {(selection: Selection, id: number) => {stack: number[], weight: number}} The heaviest stack through a function, from its root. */
export const heaviestStack = (selection, id) => {
  const { tree } = selection;
  const { parents, ends, frames, functionOf } = tree;
  // Stacks that differ only in their lines are one, which the first of them stands for.
  const { firsts, nexts } = stacksByFunction(tree);
  let leaf = -1;
  let weight = 0;
  let done = 0;
  for (const entry of nodesOf(tree, id)) {
    for (let node = Math.max(entry, done); node < ends[entry]; node++) {
      if (firsts[node] !== node) continue;
      let sum = selection.own(node);
      for (let other = nexts[node]; other; other = nexts[other]) sum += selection.own(other);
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

/** @type {(weights: Float64Array, count: number) => number[]} The places of the largest, whatever their signs. */
export const heaviest = (weights, count) => {
  /** @type {number[]} */
  const best = [];
  /** @type {(a: number, b: number) => number} */
  const compare = (a, b) => Math.abs(weights[b]) - Math.abs(weights[a]) || a - b;
  for (let place = 0, least = 0; place < weights.length; place++) {
    if (Math.abs(weights[place]) <= least || best.push(place) < count * 2) continue;
    best.sort(compare).length = count;
    least = Math.abs(weights[best[count - 1]]);
  }
  return best.sort(compare).slice(0, count);
};

/**
 * The first items in an order, without sorting all the others.
 * @template T
 * @param {T[]} items
 * @param {number} count
 * @param {(a: T, b: T) => number} compare
 * @param {(item: T) => unknown} accepts It is asked only about those that come early enough.
 */
export function firstInOrder(items, count, compare, accepts) {
  /** @type {T[]} */
  const best = [];
  let last;
  for (const item of items) {
    if ((last !== undefined && compare(item, last) > 0) || !accepts(item)) continue;
    if (best.push(item) < count * 2) continue;
    best.sort(compare).length = count;
    last = best[count - 1];
  }
  return best.sort(compare).slice(0, count);
}
