// What a reader can ask, and which samples and frames that keeps. As src/query does.

/** @import { Model, Samples, Tree } from "./model.js" */
import { cached, remembering } from "./cache.js";
import { endsOf, FLAG } from "./model.js";

/**
 * @typedef {object} Query
 * @property {number | null} from In milliseconds.
 * @property {number | null} to
 * @property {number[] | null} threads Their indexes, or null for all.
 * @property {number[]} focus A stack must have each of these functions, and none of `drop`.
 * @property {number[]} drop
 * @property {number[]} hide These functions fold into their callers.
 * @property {string[]} hideMatching So do the functions, files and libraries that a pattern matches.
 * @property {boolean} myCode
 * @property {boolean} noInline
 * @property {boolean} mergeGenerics
 */

/** @type {Query} */
export const EVERYTHING = {
  from: null,
  to: null,
  threads: null,
  focus: [],
  drop: [],
  hide: [],
  hideMatching: [],
  myCode: false,
  noInline: false,
  mergeGenerics: false,
};

/** @param {Query} query */
export const isEverything = (query) => JSON.stringify(query) === JSON.stringify(EVERYTHING);

/**
 * @typedef {object} Selection The answer to a query. Its weights hold until the next one is asked.
 * @property {Model} model
 * @property {Samples} samples
 * @property {Tree} tree The stacks after folding.
 * @property {Int32Array} foldedNodes What each of the samples' nodes has become in it.
 * @property {Uint8Array} misses For each of the samples' nodes, 0 if focus and drop keep it.
 * @property {Uint8Array} isChosen For each thread.
 * @property {Float64Array} range The first step of time, and the one after the last.
 * @property {Float64Array} own The weight that ends at each node of the tree.
 * @property {Float64Array} total The weight that ends at or below it.
 * @property {Float64Array} byThread
 * @property {number} sum
 * @property {number} scale The sum without signs, which shares are shares of.
 */

const latestFolding = remembering();
const latestMisses = remembering();
const latestSelection = remembering();
const buffers = cached((/** @type {Samples} */ { tree }) =>
  [0, 0].map(() => new Float64Array(tree.ends.length)),
);

/**
 * One pass adds the chosen samples to their nodes, and one carries the nodes to their parents.
 * @type {(model: Model, samples: Samples, query: Query) => Selection}
 */
export const select = (model, samples, query) =>
  latestSelection([JSON.stringify(query)], () => {
    const { focus, drop, hide, hideMatching, myCode, noInline, mergeGenerics } = query;
    const folding = JSON.stringify([hide, hideMatching, myCode, noInline, mergeGenerics]);
    const { tree, foldedNodes } = latestFolding([folding], () => fold(model, samples, query));
    const misses = latestMisses([`${focus}`, `${drop}`, noInline], () => findMisses(model, samples, query));
    const isChosen = new Uint8Array(model.threadCount).fill(query.threads ? 0 : 1);
    for (const thread of query.threads ?? []) isChosen[thread] = 1;
    const edges = [query.from ?? 0, query.to ?? Infinity];
    const range = Float64Array.from(edges, (time) => Math.round(time / (model.catalog.stepMs ?? 1)));
    const [own, total] = buffers(samples).map((buffer) => buffer.subarray(0, tree.ends.length));
    const byThread = new Float64Array(model.threadCount);
    const scale = addSamples(samples, foldedNodes, misses, isChosen, range, own.fill(0), byThread);
    total.set(own);
    carryToParents(tree.parents, total);
    const sum = byThread.reduce((sum, weight) => sum + weight, 0);
    return { model, samples, tree, foldedNodes, misses, isChosen, range, own, total, byThread, sum, scale };
  });

/**
 * Each long loop is a function of its own, which lets the engine optimise it early.
 * @type {(samples: Samples, foldedNodes: Int32Array, misses: Uint8Array, isChosen: Uint8Array,
 *   range: Float64Array, own: Float64Array, byThread: Float64Array) => number}
 */
const addSamples = (
  { nodes, threads, steps, weights },
  foldedNodes,
  misses,
  isChosen,
  range,
  own,
  byThread,
) => {
  const first = range[0];
  const end = range[1];
  let scale = 0;
  for (let record = 0; record < nodes.length; record++) {
    const node = nodes[record];
    const thread = threads[record];
    // A product, because a branch here would be unpredictable.
    const counts =
      isChosen[thread] & +(misses[node] === 0) & +(steps[record] >= first) & +(steps[record] < end);
    const weight = weights[record] * counts;
    own[foldedNodes[node]] += weight;
    byThread[thread] += weight;
    scale += Math.abs(weight);
  }
  return scale;
};

/** @type {(parents: Int32Array, weights: Float64Array) => void} */
export const carryToParents = (parents, weights) => {
  for (let node = parents.length - 1; node >= 0; node--) {
    if (parents[node] >= 0) weights[parents[node]] += weights[node];
  }
};

const nodesByFunction = cached((/** @type {Tree} */ { frames, functionOf }) => {
  const starts = new Int32Array(functionOf.reduce((most, id) => Math.max(most, id), 0) + 3);
  for (let node = 0; node < frames.length; node++) starts[functionOf[frames[node]] + 2]++;
  for (let id = 1; id < starts.length; id++) starts[id] += starts[id - 1];
  const nodes = new Int32Array(frames.length);
  for (let node = 0; node < frames.length; node++) nodes[starts[functionOf[frames[node]] + 1]++] = node;
  return { starts, nodes };
});

/** @type {(tree: Tree, id: number) => Int32Array} A function's nodes, in depth-first order. */
export const nodesOf = (tree, id) => {
  const { starts, nodes } = nodesByFunction(tree);
  return nodes.subarray(starts[id] ?? 0, starts[id + 1] ?? 0);
};

/** @type {(model: Model, samples: Samples, query: Query) => Uint8Array} */
const findMisses = (model, { tree, frames }, { focus, drop, noInline }) => {
  const misses = new Uint8Array(tree.ends.length);
  /** @type {(id: number) => Int32Array} */
  const nodesWith = (id) => {
    const instances = id < model.catalog.rowCount ? [{ id }] : model.listed.filter((it) => it.generic === id);
    const nodes = Int32Array.from(instances.flatMap((it) => [...nodesOf(tree, it.id)])).sort();
    return noInline ? nodes.filter((node) => !frames.isInlined[tree.frames[node]]) : nodes;
  };
  for (const id of focus) {
    let done = 0;
    for (const node of nodesWith(id)) {
      if (node > done) misses.fill(1, done, node);
      done = Math.max(done, tree.ends[node]);
    }
    misses.fill(1, done);
  }
  for (const id of drop) for (const node of nodesWith(id)) misses.fill(1, node, tree.ends[node]);
  return misses;
};

const unfolded = cached((/** @type {Tree} */ tree) => tree.ends.map((_, node) => node));

/**
 * A folded frame gives its weight to the nearest caller that stays, or else to the outermost frame.
 * @type {(model: Model, samples: Samples, query: Query) => {tree: Tree, foldedNodes: Int32Array}}
 */
const fold = (model, samples, query) => {
  const { tree } = samples;
  const functionOf = query.mergeGenerics
    ? tree.functionOf.map((id) => model.functions[id].generic)
    : tree.functionOf;
  const folds = foldingFrames(model, samples, functionOf, query);
  if (!query.myCode && !folds.includes(1)) {
    return { tree: query.mergeGenerics ? { ...tree, functionOf } : tree, foldedNodes: unfolded(tree) };
  }
  const [foldedNodes, parents, frames] = [0, 0, 0].map(() => new Int32Array(tree.ends.length));
  const [hasScript, isStandIn] = [0, 0].map(() => new Uint8Array(tree.ends.length));
  let count = 0;
  for (let node = 0; node < foldedNodes.length; node++) {
    const parent = tree.parents[node];
    const frame = tree.frames[node];
    const isScript = model.flags[functionOf[frame]] & FLAG.script;
    hasScript[node] = isScript || (parent < 0 ? 0 : hasScript[parent]);
    const isFolded = folds[frame] || (query.myCode && hasScript[node] && !isScript);
    const above = parent < 0 ? -1 : foldedNodes[parent];
    if (isFolded && above >= 0) {
      foldedNodes[node] = above;
      continue;
    }
    // A folded root stays, without children, for the stacks that have no other frame left.
    isStandIn[count] = isFolded ? 1 : 0;
    parents[count] = above < 0 || isStandIn[above] ? -1 : above;
    frames[count] = frame;
    foldedNodes[node] = count++;
  }
  const kept = parents.subarray(0, count);
  return {
    tree: { parents: kept, ends: endsOf(kept), frames: frames.subarray(0, count), functionOf },
    foldedNodes,
  };
};

/** @type {(model: Model, samples: Samples, functionOf: Int32Array, query: Query) => Uint8Array} */
const foldingFrames = (model, { frames }, functionOf, query) => {
  const patterns = query.hideMatching.map((pattern) => new RegExp(pattern));
  /** @param {string} text */
  const matches = (text) => text !== "" && patterns.some((pattern) => pattern.test(text));
  const functions = model.functions.map(
    ({ id, generic, name, file, flags }) =>
      query.hide.includes(id) ||
      query.hide.includes(generic) ||
      (query.myCode && !(flags & FLAG.program)) ||
      matches(name) ||
      matches(model.path(file)),
  );
  const libraries = Object.keys(model.catalog.libraries).map(Number);
  const hidden = new Set(libraries.filter((library) => matches(model.libraryName(library))));
  return Uint8Array.from(functionOf, (id, frame) =>
    Number(functions[id] || hidden.has(frames.library[frame]) || (query.noInline && frames.isInlined[frame])),
  );
};
