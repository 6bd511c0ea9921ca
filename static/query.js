// What a reader can ask, and which samples and frames that keeps. As src/query does.

/** @import { Model, Samples, Tree } from "./model.js" */
import { cached, remembering } from "./cache.js";
import { endsOf, FLAG } from "./model.js";

/**
 * @typedef {object} Query
 * @property {number} metric Its place in the catalog.
 * @property {number[]} facets A sample must have one of these markers, and one of these values of each label.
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
  metric: 0,
  facets: [],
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
 * @property {Query} query
 * @property {Samples} samples
 * @property {Float64Array} weights For each record; 0 where it lacks the facets.
 * @property {Tree} tree The stacks after folding.
 * @property {Int32Array} foldedNodes What each of the samples' nodes has become in it.
 * @property {Uint8Array} misses For each of the samples' nodes, 0 if focus and drop keep it.
 * @property {Uint8Array} isChosen For each thread.
 * @property {Float64Array} range The first step of time, and the one after the last.
 * @property {Float64Array} own The weight that ends at each node of the tree.
 * @property {Float64Array} total The weight that ends at or below it.
 * @property {Float64Array} byThread
 * @property {Float64Array} byLeaf The self weight of each frame.
 * @property {Float64Array} functionTotals
 * @property {number} sum
 * @property {number} scale The sum without signs, which shares are shares of.
 */

const latestFolding = remembering();
const latestMisses = remembering();
const latestOf = cached(() => ({ selection: remembering(), weights: remembering() }));
const buffers = cached((/** @type {Samples} */ { tree }) =>
  [0, 0].map(() => new Float64Array(tree.ends.length)),
);

/**
 * One pass adds the chosen samples to their nodes, and one carries the nodes to their parents.
 * @type {(model: Model, samples: Samples, query: Query) => Selection}
 */
export const select = (model, { byMetric }, query) =>
  latestOf(byMetric[query.metric]).selection([JSON.stringify(query)], () => {
    const samples = byMetric[query.metric];
    const weights = latestOf(samples).weights([`${query.facets}`], () => weightsWith(model, samples, query));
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
    const byLeaf = new Float64Array(tree.functionOf.length);
    const functionTotals = new Float64Array(model.functions.length + 1);
    const parts = {
      model,
      query,
      samples,
      weights,
      tree,
      foldedNodes,
      misses,
      isChosen,
      range,
      own,
      total,
      byThread,
      byLeaf,
    };
    own.fill(0);
    addSamples({ ...samples, weights }, foldedNodes, tree.frames, misses, isChosen, range, own, byThread, byLeaf);
    total.set(own);
    carryToFunctions(tree.parents, outermostFunctions(tree), total, functionTotals);
    const sum = byThread.reduce((sum, weight) => sum + weight, 0);
    const scale = samples.hasNegative ? sizeOf(parts) : sum;
    return { ...parts, functionTotals: functionTotals.subarray(1), sum, scale };
  });

/** @type {(selection: Selection) => (Selection | null)[]} The same query in each metric whose samples are here. */
export const inEveryMetric = ({ model, samples, query }) =>
  model.catalog.metrics.map((it, metric) => (it.canSelect ? select(model, samples, { ...query, metric }) : null));

/** @type {(model: Model, samples: Samples, query: Query) => Float64Array} */
const weightsWith = ({ catalog }, { weights, combinations, combinationOf }, { facets }) => {
  if (!facets.length) return weights;
  const keys = new Set(facets.map((facet) => catalog.facets[facet].key));
  const passes = Uint8Array.from(combinations, (own) => {
    const met = own.filter((facet) => facets.includes(facet)).map((facet) => catalog.facets[facet].key);
    return Number(new Set(met).size === keys.size);
  });
  const kept = new Float64Array(weights.length);
  for (let record = 0; record < combinationOf.length; record++)
    kept[record] = weights[record] * passes[combinationOf[record]];
  return kept;
};

/**
 * Each long loop is a function of its own, which lets the engine optimise it early.
 * @type {(samples: Samples, foldedNodes: Int32Array, frames: Int32Array, misses: Uint8Array, isChosen: Uint8Array,
 *   range: Float64Array, own: Float64Array, byThread: Float64Array, byLeaf: Float64Array) => void}
 */
const addSamples = (
  { nodes, threads, steps, weights },
  foldedNodes,
  frames,
  misses,
  isChosen,
  range,
  own,
  byThread,
  byLeaf,
) => {
  const first = range[0];
  const end = range[1];
  for (let record = 0; record < nodes.length; record++) {
    const node = foldedNodes[nodes[record]];
    const thread = threads[record];
    const step = steps[record];
    // A product, because a branch here would be unpredictable.
    const weight =
      weights[record] *
      (isChosen[thread] & +(misses[nodes[record]] === 0) & +(step >= first) & +(step < end));
    own[node] += weight;
    byLeaf[frames[node]] += weight;
    byThread[thread] += weight;
  }
};

/** @type {(selection: Pick<Selection, "samples" | "weights" | "misses" | "isChosen" | "range">) => number} */
const sizeOf = ({ samples: { nodes, threads, steps }, weights, misses, isChosen, range: [first, end] }) =>
  nodes.reduce((sum, node, record) => {
    const counts =
      !misses[node] && isChosen[threads[record]] && steps[record] >= first && steps[record] < end;
    return counts ? sum + Math.abs(weights[record]) : sum;
  }, 0);

/** @type {(parents: Int32Array, functions: Int32Array, total: Float64Array, functionTotals: Float64Array) => void} */
const carryToFunctions = (parents, functions, total, functionTotals) => {
  for (let node = parents.length - 1; node >= 0; node--) {
    const weight = total[node];
    const parent = parents[node];
    functionTotals[functions[node]] += weight;
    if (parent >= 0) total[parent] += weight;
  }
};

/** @type {(functionOf: Int32Array) => number} */
const functionCount = (functionOf) => functionOf.reduce((most, id) => Math.max(most, id), 0) + 1;

/** For each node its function plus one, or 0 under another node of that function: a total counts a sample once. */
const outermostFunctions = cached((/** @type {Tree} */ { frames, ends, functionOf }) => {
  const [functions, nestedUntil] = [new Int32Array(frames.length), new Int32Array(functionCount(functionOf))];
  for (let node = 0; node < frames.length; node++) {
    const id = functionOf[frames[node]];
    if (node < nestedUntil[id]) continue;
    nestedUntil[id] = ends[node];
    functions[node] = id + 1;
  }
  return functions;
});

const nodesByFunction = cached((/** @type {Tree} */ { frames, functionOf }) => {
  const starts = new Int32Array(functionCount(functionOf) + 2);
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
  const isScript = Uint8Array.from(functionOf, (id) => (query.myCode ? model.flags[id] & FLAG.script : 0));
  const count = foldNodes(tree, folds, isScript, foldedNodes, parents, frames);
  const kept = parents.subarray(0, count);
  return {
    tree: { parents: kept, ends: endsOf(kept), frames: frames.subarray(0, count), functionOf },
    foldedNodes,
  };
};

/**
 * Fills the last three, and gives the number of nodes that stay. Under a script, only scripts do.
 * @type {(tree: Tree, folds: Uint8Array, isScript: Uint8Array, foldedNodes: Int32Array, parents: Int32Array, frames: Int32Array) => number}
 */
const foldNodes = (tree, folds, isScript, foldedNodes, parents, frames) => {
  let count = 0;
  let scriptUntil = 0;
  // A folded root stays, without children, for the stacks that have no other frame left.
  let standIn = -1;
  for (let node = 0; node < foldedNodes.length; node++) {
    const parent = tree.parents[node];
    const frame = tree.frames[node];
    const isFolded = folds[frame] === 1 || (node < scriptUntil && isScript[frame] === 0);
    if (isScript[frame] && node >= scriptUntil) scriptUntil = tree.ends[node];
    const above = parent < 0 ? -1 : foldedNodes[parent];
    if (isFolded && above >= 0) {
      foldedNodes[node] = above;
      continue;
    }
    if (isFolded) standIn = count;
    parents[count] = above === standIn ? -1 : above;
    frames[count] = frame;
    foldedNodes[node] = count++;
  }
  return count;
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
