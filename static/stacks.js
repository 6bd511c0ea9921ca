// The tree of stacks: its indexes, and what folding makes of it. As query/folding.rs does.

/** @import { Model, Samples, Tree } from "./model.js" */
/** @import { Query } from "./query.js" */
import { cached, lazy, remembering } from "./cache.js";
import { FLAG } from "./model.js";

export const largest = cached((/** @type {Int32Array} */ values) => {
  let most = 0;
  for (let at = 0; at < values.length; at++) if (values[at] > most) most = values[at];
  return most;
});

// Folding leaves each node its number and its frame, so one index serves all foldings.
const nodesByFunction = cached((/** @type {Int32Array} */ frames) =>
  cached((/** @type {Int32Array} */ functionOf) => {
    const starts = new Int32Array(largest(functionOf) + 3);
    for (let node = 0; node < frames.length; node++) starts[functionOf[frames[node]] + 2]++;
    for (let id = 1; id < starts.length; id++) starts[id] += starts[id - 1];
    const nodes = new Int32Array(frames.length);
    for (let node = 0; node < frames.length; node++) nodes[starts[functionOf[frames[node]] + 1]++] = node;
    return { starts, nodes };
  }),
);

const knownNodes = cached(() => /** @type {Int32Array[]} */ ([]));

/** @type {(tree: Tree, id: number) => Int32Array} A function's nodes that are not folded, in depth-first order. */
export const nodesOf = (tree, id) => {
  const { frames, functionOf, owners, folds } = tree;
  const { starts, nodes } = nodesByFunction(frames)(functionOf);
  const all = nodes.subarray(starts[id] ?? 0, starts[id + 1] ?? 0);
  return folds.length ? (knownNodes(tree)[id] ??= all.filter((node) => owners[node] === node)) : all;
};

/** @type {(model: Model, id: number) => number[]} Those of a generic function, or else the function itself. */
export const instancesOf = ({ catalog, listed }, id) =>
  id < catalog.rowCount ? [id] : listed.filter((it) => it.generic === id).map((it) => it.id);

/** @type {(tree: Tree, ids: number[]) => Int32Array} */
export const nodesOfAny = (tree, ids) => {
  const parts = ids.map((id) => nodesOf(tree, id));
  const nodes = new Int32Array(parts.reduce((count, part) => count + part.length, 0));
  let at = 0;
  for (const part of parts) {
    nodes.set(part, at);
    at += part.length;
  }
  return parts.length > 1 ? nodes.sort() : nodes;
};

const leafColumns = cached((/** @type {Samples} */ { nodes, tree: { frames } }) => {
  const unfolded = new Int32Array(nodes.length);
  for (let record = 0; record < nodes.length; record++) unfolded[record] = frames[nodes[record]];
  return { unfolded, copy: lazy(() => unfolded.slice()), latest: remembering() };
});

/** @type {(samples: Samples, tree: Tree) => Int32Array} For each record, the frame that has its self weight. */
export const leavesOf = (samples, tree) => {
  const [{ unfolded, copy, latest }, { starts }, { folds, frames, owners }] = [
    leafColumns(samples),
    samples,
    tree,
  ];
  if (!folds.length) return unfolded;
  return latest([tree], () => {
    const leaves = copy();
    leaves.set(unfolded);
    for (let at = 0; at < folds.length; at++) {
      const node = folds[at];
      for (let record = starts[node]; record < starts[node + 1]; record++)
        leaves[record] = frames[owners[node]];
    }
    return leaves;
  });
};

/** Links the nodes that have the same functions on their stacks: each to the first of them, and to the next or 0. */
export const stacksByFunction = cached((/** @type {Tree} */ { ends, frames, functionOf }) => {
  const [firsts, nexts] = [0, 0].map(() => new Int32Array(frames.length));
  // For each function, its latest node and the stack under which that was seen.
  const [latest, under] = [0, 0].map(() => new Int32Array(largest(functionOf) + 1).fill(-2));
  /** @type {(stack: number, first: number, end: number) => void} */
  const link = (stack, first, end) => {
    for (let node = first; node < end; node = ends[node]) {
      const id = functionOf[frames[node]];
      if (under[id] === stack) nexts[latest[id]] = node;
      firsts[node] = under[id] === stack ? firsts[latest[id]] : node;
      under[id] = stack;
      latest[id] = node;
    }
  };
  link(-1, 0, ends.length);
  for (let stack = 0; stack < ends.length; stack++) {
    if (firsts[stack] !== stack) continue;
    let node = stack;
    do link(stack, node + 1, ends[node]);
    while ((node = nexts[node]));
  }
  return { firsts, nexts };
});

const latestFolding = remembering();
/** Each folding takes back the one before and reuses its columns, which is quicker than copying them. */
const workingCopy = cached((/** @type {Tree} */ tree) => ({
  ...tree,
  parents: tree.parents.slice(),
  ends: tree.ends.slice(),
  owners: tree.owners.slice(),
  folds: new Int32Array(tree.ends.length).subarray(0, 0),
}));
const genericOf = remembering();

/**
 * A folded frame gives its weight to the nearest caller that stays, or else to the outermost frame.
 * Its node is left as an empty leaf beside its former children. The tree holds until the next is asked for.
 * @type {(model: Model, samples: Samples, query: Query) => Tree}
 */
export const folded = (model, samples, query) => {
  const { hide, hideMatching, myCode, noInline, mergeGenerics } = query;
  const { tree } = samples;
  if (!(hide.length || hideMatching.length || myCode || noInline || mergeGenerics)) return tree;
  return latestFolding([JSON.stringify([hide, hideMatching, myCode, noInline, mergeGenerics])], () => {
    const functionOf = mergeGenerics
      ? genericOf([], () => tree.functionOf.map((id) => model.functions[id].generic))
      : tree.functionOf;
    const hidden = mergeGenerics ? hide : hide.flatMap((id) => instancesOf(model, id));
    const kinds = kindsOfFrames(model, samples, functionOf, { ...query, hide: hidden });
    const isByHand = !(hideMatching.length || myCode || noInline);
    const candidates = isByHand ? nodesOfAny({ ...tree, functionOf }, hidden) : tree.owners;
    const copy = workingCopy(tree);
    unfoldNodes(tree, copy);
    const room = new Int32Array(copy.folds.buffer);
    copy.folds = room.subarray(0, foldNodes(tree, copy, kinds, candidates, room));
    return copy.folds.length || mergeGenerics ? { ...copy, functionOf } : tree;
  });
};

/** What a frame does. Under a `SCRIPT`, all frames fold that are none. */
const FOLDS = 1;
const SCRIPT = 2;

/** @type {(tree: Tree, copy: Tree, kinds: Uint8Array, candidates: Int32Array, folds: Int32Array) => number} Lists the folded nodes, and gives their number. */
const foldNodes = ({ frames, parents: callers }, { parents, ends, owners }, kinds, candidates, folds) => {
  let count = 0;
  for (let at = 0, scriptUntil = 0; at < candidates.length; at++) {
    const node = candidates[at];
    const kind = kinds[frames[node]];
    if (kind === 0 && node >= scriptUntil) continue;
    const end = ends[node];
    if (kind & SCRIPT && node >= scriptUntil) scriptUntil = end;
    if (kind === SCRIPT) continue;
    for (let child = node + 1; child < end; child = ends[child]) parents[child] = parents[node];
    ends[node] = node + 1;
    // A folded root keeps the weight of the stacks that have no other frame left.
    owners[node] = callers[node] < 0 ? node : owners[callers[node]];
    folds[count++] = node;
  }
  return count;
};

/** @type {(tree: Tree, copy: Tree) => void} */
const unfoldNodes = ({ ends }, copy) => {
  for (let at = 0; at < copy.folds.length; at++) {
    const node = copy.folds[at];
    for (let child = node + 1; child < ends[node]; child = ends[child]) copy.parents[child] = node;
    copy.ends[node] = ends[node];
    copy.owners[node] = node;
  }
};

/** @type {(model: Model, samples: Samples, functionOf: Int32Array, query: Query) => Uint8Array} */
const kindsOfFrames = (model, { frames }, functionOf, { hide, hideMatching, myCode, noInline }) => {
  const patterns = hideMatching.map((pattern) => new RegExp(pattern));
  /** @param {string} text */
  const matches = (text) => text !== "" && patterns.some((pattern) => pattern.test(text));
  const libraries = Object.keys(model.catalog.libraries).map(Number);
  const hidden = libraries.filter((library) => matches(model.libraryName(library)));
  const kinds = new Uint8Array(functionOf.length);
  /** @type {boolean[]} */
  const isMatched = patterns.length
    ? model.functions.map((it) => matches(it.name) || matches(model.path(it.file)))
    : [];
  const isHidden = new Uint8Array(model.functions.length);
  for (const id of hide) isHidden[id] = 1;
  for (let frame = 0; frame < kinds.length; frame++) {
    const id = functionOf[frame];
    const folds =
      isHidden[id] ||
      (patterns.length && (isMatched[id] || hidden.includes(frames.library[frame]))) ||
      (myCode && !(model.flags[id] & FLAG.program)) ||
      (noInline && frames.isInlined[frame]);
    kinds[frame] = (folds ? FOLDS : 0) | (myCode && model.flags[id] & FLAG.script ? SCRIPT : 0);
  }
  return kinds;
};
