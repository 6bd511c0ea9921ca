// Sets of nodes as stretches of consecutive ones. A long function has tens of thousands of nodes but far
// fewer stretches, and no selection changes them, so its weights are quick to count again.

/** @import { Tree } from "./model.js" */
/** @import { Selection } from "./query.js" */

/** @typedef {number[]} Stretches The first node of each, and the one after its last, in turn. */

/** @type {(stretches: Stretches, first: number, end: number) => void} */
const extend = (stretches, first, end) => {
  if (stretches[stretches.length - 1] === first) stretches[stretches.length - 1] = end;
  else stretches.push(first, end);
};

/** @type {(stretches: Stretches, selection: Selection, node: number) => void} By a node and those folded into it. */
const extendByOwn = (stretches, { samples, tree: { owners } }, node) => {
  const { ends } = samples.tree;
  for (let part = node; part < ends[node];) {
    if (owners[part] === node) extend(stretches, part, ++part);
    else part = ends[part];
  }
};

/** @type {(selection: Selection, nodes: ArrayLike<number>) => Stretches} Those with the nodes' self weight. */
export const stretchesAt = (selection, nodes) => {
  /** @type {Stretches} */
  const stretches = [];
  for (let at = 0; at < nodes.length; at++) extendByOwn(stretches, selection, nodes[at]);
  return stretches;
};

/** @type {(selection: Selection, nodes: ArrayLike<number>) => Stretches} Those with their total. They are in depth-first order. */
export const stretchesUnder = (selection, nodes) => {
  const [{ ends }, { ends: wholeEnds }] = [selection.tree, selection.samples.tree];
  /** @type {Stretches} */
  const stretches = [];
  for (let at = 0, nestedUntil = 0; at < nodes.length; at++) {
    const node = nodes[at];
    if (node < nestedUntil) continue;
    nestedUntil = ends[node];
    if (ends[node] === wholeEnds[node]) extend(stretches, node, ends[node]);
    else extendByOwn(stretches, selection, node);
  }
  return stretches;
};

/** @type {(selection: Selection, stretches: Stretches) => number} */
export const weightIn = ({ samples: { starts, factor }, before }, stretches) => {
  let sum = 0;
  for (let at = 0; at < stretches.length; at += 2)
    sum += before[starts[stretches[at + 1]]] - before[starts[stretches[at]]];
  return sum / factor;
};

/** @type {(tree: Tree, nodes: ArrayLike<number>) => Map<number, number>} The stretches of siblings among the nodes, with all below them: for the first node of each, its end. */
export const siblingStretches = ({ parents, ends }, nodes) => {
  const stretches = new Map();
  for (let at = 0; at < nodes.length;) {
    const first = nodes[at];
    let end = ends[first];
    while (nodes[++at] === end && parents[end] === parents[first]) end = ends[end];
    stretches.set(first, end);
  }
  return stretches;
};
