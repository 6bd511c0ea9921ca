// Call trees of a selection, which grow as far as a view looks. As analysis/call_trees.rs does.

/** @import { Model, Tree } from "./model.js" */
/** @import { Selection } from "./query.js" */
import { heaviest, selfWeights, totalOf } from "./counts.js";
import { cached, lazy, remembering } from "./cache.js";
import { FLAG } from "./model.js";
import { divided } from "./query.js";
import { largest, leavesOf, nodesOf, stacksByFunction } from "./stacks.js";

/**
 * @typedef {object} Branch All occurrences of one path of calls.
 * @property {number} id Its function, or −1 if it has none.
 * @property {string} label What it stands for if it has no function.
 * @property {number} own
 * @property {number} total
 * @property {() => Branch[]} children The heaviest first.
 * @property {() => boolean} [hasChildren] Where that is quicker to tell than what they are.
 * @property {() => number[]} nodes Where its occurrences have got to, in the selection's tree.
 * @property {(search: Search) => number} found The weight in it that leads to a match.
 * @property {[colour: string, remark: string]} [paint] In a comparison.
 */

/**
 * @typedef {object} Search
 * @property {Uint8Array} matches For each function.
 * @property {number} weight Of the samples with a match on their stack.
 * @property {(node: number) => number} below The weight with a match at or below a node.
 * @property {() => Float64Array} byLeaf For each function, its self weight with a match on the stack.
 * @property {() => Uint8Array} above For each node, whether there is a match at or above it.
 */

/** @type {(branches: Branch[]) => Branch[]} */
const heaviestFirst = (branches) =>
  branches.filter((it) => it.total || it.own).sort((a, b) => Math.abs(b.total) - Math.abs(a.total));

/** @type {(weigh: (node: number) => number, nodes: number[]) => number} */
const sumOf = (weigh, nodes) => nodes.reduce((sum, node) => sum + weigh(node), 0);

const NO_RUNS = new Uint8Array();

/** For each node, whether it is unnamed and has samples of the program's code below it. */
const unnamedRuns = cached((/** @type {Selection} */ { model, tree, total }) => {
  if (!model.hasAny(FLAG.unnamed)) return NO_RUNS;
  const isInRun = new Uint8Array(tree.ends.length);
  const { firsts } = stacksByFunction(tree);
  for (let node = isInRun.length - 1, nextOwn = Infinity; node >= 0; node--) {
    const flags = model.flags[tree.functionOf[tree.frames[node]]];
    if (flags & FLAG.program && total(node)) nextOwn = node;
    else if (flags & FLAG.unnamed && nextOwn < tree.ends[node]) isInRun[firsts[node]] = 1;
  }
  // Stacks that differ only in their lines fold alike.
  for (let node = 0; node < isInRun.length; node++) isInRun[node] = isInRun[firsts[node]];
  return isInRun;
});

/**
 * Groups occurrences by their function, or by the library in which their unnamed run starts.
 * @param {Selection} selection
 * @param {Uint8Array | null} isInRun
 * @param {number[]} nodes
 * @returns {{id: number, label: string, places: number[]}[]} With their places among the nodes.
 */
function byFunction({ model, tree }, isInRun, nodes) {
  const groups = new Map();
  nodes.forEach((node, place) => {
    const id = tree.functionOf[tree.frames[node]];
    const key = isInRun?.[node] ? -1 - model.functions[id].library : id;
    if (!groups.has(key)) {
      const library = key < -1 ? ` in ${model.libraryName(-1 - key)}` : "";
      groups.set(key, {
        id: Math.max(key, -1),
        label: key < 0 ? `unnamed frames${library}` : "",
        places: [],
      });
    }
    groups.get(key).places.push(place);
  });
  return [...groups.values()];
}

/** @type {(tree: Tree, first: number, end: number, into: number[]) => number[]} */
const siblings = ({ ends, owners }, first, end, into) => {
  for (let node = first; node < end; node = ends[node]) if (owners[node] === node) into.push(node);
  return into;
};

/** @type {(selection: Selection, isInRun: Uint8Array | null, all: number[]) => Branch[]} */
const callees = (selection, isInRun, all) => {
  const { tree, own, total, samples } = selection;
  const sampled = samples.hasNegative ? all : all.filter((node) => total(node));
  const branches = byFunction(selection, isInRun, sampled).map(({ id, label, places }) => {
    const nodes = places.map((place) => sampled[place]);
    const parts = [...nodes];
    /** @type {number[]} */
    const below = [];
    const findChildren = () => {
      for (const part of parts) {
        for (const child of siblings(tree, part + 1, tree.ends[part], [])) {
          (id < 0 && isInRun?.[child] ? parts : below).push(child);
        }
      }
    };
    // A run's self weight lies in all its frames.
    if (id < 0) findChildren();
    return {
      id,
      label,
      own: sumOf(own, parts),
      total: totalOf(selection, nodes.length > 1 ? Int32Array.from(nodes).sort() : nodes),
      children: lazy(() => {
        if (id >= 0) findChildren();
        return callees(selection, isInRun, below);
      }),
      nodes: () => nodes,
      found: (/** @type {Search} */ search) => sumOf(search.below, nodes),
    };
  });
  return heaviestFirst(branches);
};

/**
 * @param {Selection} selection
 * @param {Uint8Array | null} isInRun
 * @param {number[]} origins Where each occurrence started.
 * @param {number[]} reached
 * @param {(origins: number[]) => number} weigh
 * @returns {Branch[]}
 */
function callers(selection, isInRun, origins, reached, weigh) {
  const { parents } = selection.tree;
  const going = origins.filter((_, at) => parents[reached[at]] >= 0);
  const above = reached.map((node) => parents[node]).filter((node) => node >= 0);
  for (let at = 0; isInRun && at < above.length; at++) {
    while (isInRun[above[at]] && isInRun[parents[above[at]]]) above[at] = parents[above[at]];
  }
  const branches = byFunction(selection, isInRun, above).map(({ id, label, places }) => {
    const [starts, nodes] = [going, above].map((all) => places.map((place) => all[place]));
    return upwards(selection, isInRun, { id, label, total: weigh(starts) }, () => [starts, nodes], weigh);
  });
  // Only a bottom-up tree adds up, so only there is the rest worth a row.
  const rest = isInRun && going.length ? weigh(origins.filter((_, at) => parents[reached[at]] < 0)) : 0;
  const end = { id: -1, label: "no caller recorded", total: rest };
  return [
    ...heaviestFirst(branches),
    ...(rest ? [upwards(selection, null, end, () => [[], []], weigh)] : []),
  ];
}

/**
 * @type {(selection: Selection, isInRun: Uint8Array | null, head: {id: number, label: string, total: number},
 *   occurrences: () => number[][], weigh: (origins: number[]) => number) => Branch}
 */
const upwards = (selection, isInRun, { id, label, total }, occurrences, weigh) => ({
  id,
  label,
  total,
  own: 0,
  children: lazy(() => callers(selection, isInRun, occurrences()[0], occurrences()[1], weigh)),
  nodes: () => occurrences()[1],
  found: (search) => weigh(occurrences()[0].filter((_, at) => search.above()[occurrences()[1][at]])),
});

/** The roots. */
export const topDown = cached((/** @type {Selection} */ selection) =>
  callees(selection, unnamedRuns(selection), siblings(selection.tree, 0, selection.tree.ends.length, [])),
);

/** A function's self weight. Its callers are looked for only once it is opened. */
class Leaf {
  label = "";
  own = 0;
  /** @type {Branch | undefined} */
  opened = undefined;

  /**
   * @param {Selection} selection
   * @param {number} id
   * @param {number} total
   */
  constructor(selection, id, total) {
    this.selection = selection;
    this.id = id;
    this.total = total;
  }

  open() {
    if (this.opened) return this.opened;
    const { selection } = this;
    const leaves = [...nodesOf(selection.tree, this.id).filter((node) => selection.own(node))];
    /** @param {number[]} origins */
    const weigh = (origins) => sumOf(selection.own, origins);
    return (this.opened = upwards(selection, unnamedRuns(selection), this, () => [leaves, leaves], weigh));
  }

  children() {
    return this.open().children();
  }

  hasChildren() {
    const { tree, own } = this.selection;
    return nodesOf(tree, this.id).some((node) => own(node) && tree.parents[node] >= 0);
  }

  nodes() {
    return this.open().nodes();
  }

  /** @param {Search} search */
  found(search) {
    return search.byLeaf()[this.id];
  }
}

/** @typedef {{count: number, total: number}} Rest The siblings that are left out. */

/**
 * The functions with most self weight, of those that lead to a match if there is a search.
 * @type {(selection: Selection, most: number, found: Search | null) => {branches: Branch[], rest: Rest}}
 */
export const bottomUp = (selection, most, found) => {
  const own = selfWeights(selection, selection.tree.functionOf);
  found?.byLeaf().forEach((weight, id) => weight || found.matches[id] || (own[id] = 0));
  const branches = heaviest(own, most).map((id) => new Leaf(selection, id, own[id]));
  for (const { id } of branches) own[id] = 0;
  const rest = { count: 0, total: 0 };
  for (let id = 0; id < own.length; id++) {
    rest.count += Number(own[id] !== 0);
    rest.total += own[id];
  }
  return { branches, rest };
};

/** @type {(selection: Selection, id: number) => {callers: Branch[], callees: Branch[]}} */
export const neighbours = (selection, id) => {
  const { tree, own, total } = selection;
  const nodes = [...nodesOf(tree, id)].filter((node) => total(node) || own(node));
  return {
    callers: callers(selection, null, nodes, nodes, (origins) =>
      totalOf(selection, Int32Array.from(origins).sort()),
    ),
    callees: callees(
      selection,
      null,
      nodes.flatMap((node) => siblings(tree, node + 1, tree.ends[node], [])),
    ),
  };
};

/** @typedef {[depth: number, subject: number | string, total: number, colour: string, remark: string][]} Drawn */

/** @type {(nodes: Drawn) => Branch[]} A tree that was counted when the report was made. */
export const drawnTree = (nodes) => {
  /** @type {Branch[][]} */
  const levels = [[]];
  for (const [depth, subject, total, ...paint] of nodes) {
    /** @type {Branch[]} */
    const children = (levels[depth + 1] = []);
    const [id, label] = typeof subject === "string" ? [-1, subject] : [subject, ""];
    levels[depth].push({
      id,
      label,
      own: 0,
      total,
      children: () => children,
      nodes: () => [],
      found: () => 0,
      paint,
    });
  }
  return levels[0];
};

/** @type {(model: Model, text: string) => Uint8Array} For each function, whether its name holds the text. */
export const matchesOf = (model, text) =>
  Uint8Array.from(model.functions, (it) =>
    Number(Boolean(it) && `${it.name}\n${it.short}`.toLowerCase().includes(text)),
  );

/** @type {(model: Model, tree: Tree, text: string) => Pick<Search, "matches" | "above"> & {outermost: number[]}} */
const findMatches = (model, { ends, frames, functionOf, owners }, text) => {
  const matches = matchesOf(model, text);
  /** @type {number[]} */
  const outermost = [];
  for (let node = 0; node < ends.length; node++) {
    if (!matches[functionOf[frames[node]]] || owners[node] !== node) continue;
    outermost.push(node);
    node = ends[node] - 1;
  }
  const above = lazy(() =>
    outermost.reduce((all, node) => all.fill(1, node, ends[node]), new Uint8Array(ends.length)),
  );
  return { matches, outermost, above };
};

const latestMatches = remembering();

/** @type {(sorted: number[], value: number) => number} How many are smaller. */
const rankOf = (sorted, value) => {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
};

/** @type {(selection: Selection, text: string) => Search} */
export const search = ({ model, samples, tree, total, before }, text) => {
  /** @type {ReturnType<typeof findMatches>} */
  const { matches, outermost, above } = latestMatches([tree, text], () => findMatches(model, tree, text));
  const sums = new Float64Array(outermost.length + 1);
  outermost.forEach((node, at) => (sums[at + 1] = sums[at] + total(node)));
  /** @param {number} node */
  const below = (node) => sums[rankOf(outermost, tree.ends[node])] - sums[rankOf(outermost, node)];
  const byLeaf = lazy(() => {
    const [{ starts, factor }, leaves] = [samples, leavesOf(samples, tree)];
    const weights = new Float64Array(largest(tree.functionOf) + 1);
    for (const node of outermost) {
      for (let record = starts[node]; record < starts[tree.ends[node]]; record++)
        weights[tree.functionOf[leaves[record]]] += before[record + 1] - before[record];
    }
    return divided(weights, factor);
  });
  return { matches, weight: sums[outermost.length], below, above, byLeaf };
};
