// A function's page under a selection.

/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
/** @import { Listing } from "./listing.js" */
/** @import { Place } from "./tree.js" */
import { neighbours } from "../branches.js";
import { heaviestStack, tally } from "../counts.js";
import { counted, percent, printable } from "../format.js";
import { FLAG } from "../model.js";
import { inEveryMetric, isEverything } from "../query.js";
import { nodesOf } from "../stacks.js";
import { all, create, functionLink, lineLink, NO_PATCHES, one, Patches, selectors } from "./dom.js";
import { showInstructions, showLines } from "./listing.js";
import { showMetrics } from "./metrics.js";
import { drawTree, placeOf } from "./tree.js";

/** A longer stack loses its middle, as in render/parts/calls.rs. */
const STACK_FRAMES = 40;

export class FunctionPage {
  patches = new Patches();

  /**
   * @param {App} app
   * @param {HTMLElement} page
   * @param {number} id
   */
  constructor(app, page, id) {
    this.app = app;
    this.page = page;
    this.id = id;
    this.note = create("p", { className: "missing", hidden: true });
    one(page, ".heading").after(this.note);
    one(page, ".heading > div").append(
      create("p", { className: "selectors" }, ...selectors(app, () => id, "page")),
    );
  }

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ query }, selection) => {
    const { app, page, patches, id } = this;
    this.note.hidden = true;
    if (!selection || isEverything(query)) return patches.restore();
    const listing = this.listing(selection, patches);
    const { cost } = listing;
    const isInstance = query.mergeGenerics && app.model.functions[id].generic !== id;
    this.note.hidden = cost.total !== 0 && !isInstance;
    this.note.textContent = cost.total
      ? "This page counts one instance alone. A report made with --merge-generics has one page for all."
      : nodesOf(selection.tree, id).length
        ? "This function has no samples in the selection."
        : "This function is folded into its callers, or has none of the samples that this file holds.";
    all(page, ".figures dd").forEach((figure, at) => {
      const weight = at ? cost.total : cost.own;
      patches.set(figure, [
        `${app.model.unit.figure(weight)} `,
        create("small", {}, `${percent(weight / selection.scale)} of selection`),
      ]);
    });
    for (const head of all(page, ".source > thead th:nth-child(4)")) patches.set(head, ["of selection"]);
    const costs = inEveryMetric(selection).map(
      (it) => it && tally(it, nodesOf(it.tree, id), () => id).get(id),
    );
    all(page, ".beside tbody tr").forEach((row, at) =>
      showMetrics(listing, row, (metric) => costs[metric]?.[at ? "total" : "own"]),
    );
    showLines(listing);
    // Asking where a closed line's instructions are would lay them out.
    const assembly = all(page, "[data-code]:not(details:not([open]) *), [data-symbol]");
    app.turns.add(assembly, () => showInstructions(listing));
    app.turns.add(all(page, ".callers, .callees"), () => showCalls(listing));
    app.turns.add(all(page, ".heaviest small, .heaviest + .stack"), () => showStack(listing));
  };

  /** @param {Selection} selection */
  rehearse = (selection) => {
    const listing = this.listing(selection, NO_PATCHES);
    for (const show of [showLines, showInstructions, showCalls, showStack]) show(listing);
  };

  /** @type {(selection: Selection, patches: Patches) => Listing} */
  listing = (selection, patches) => {
    const { app, page, id } = this;
    const cost = tally(selection, nodesOf(selection.tree, id), () => id).get(id) ?? { own: 0, total: 0 };
    return { app, page, patches, selection, id, cost };
  };
}

/** @param {Listing} listing */
function showCalls({ app, page, patches, selection, id, cost }) {
  const { tree, samples } = selection;
  /** @param {Place} place */
  const isRecursion = ({ branch, parent }) => {
    while (parent && parent.branch.id !== branch.id) parent = parent.parent;
    return branch.id === id || Boolean(parent);
  };
  /** @type {(nodes: number[]) => [number, number]} The file and line with most weight among some nodes. */
  const busiestLine = (nodes) => {
    const frames = tally(selection, Int32Array.from(nodes).sort(), (node) => tree.frames[node]);
    const placed = [...frames].filter(([frame]) => samples.frames.line[frame]);
    const [frame] = placed.sort((a, b) => Math.abs(b[1].total) - Math.abs(a[1].total))[0] ?? [-1];
    return [samples.frames.file[frame] ?? 0, samples.frames.line[frame] ?? 0];
  };
  for (const [name, branches] of Object.entries(neighbours(selection, id))) {
    const isCallers = name === "callers";
    /** @param {Place} place A caller's name leads to the line of its call. */
    const describe = (place) => {
      const { branch, parent } = place;
      const [file, line] = busiestLine(
        isCallers ? branch.nodes() : parent ? [] : branch.nodes().map((node) => tree.parents[node]),
      );
      return [
        isCallers ? functionLink(app, branch.id, file, line) : functionLink(app, branch.id),
        " ",
        line ? create("small", {}, lineLink(app, isCallers ? branch.id : id, file, line)) : "",
        isRecursion(place) ? create("em", {}, " recursion") : "",
      ];
    };
    const drawn = drawTree(
      app,
      branches.map((branch) => placeOf(branch, null)),
      {
        name,
        whole: cost.total,
        hasSelf: !isCallers,
        opens: ({ branch, depth }) => Math.abs(branch.total / cost.total) >= 0.25 && depth < 3,
        ends: isRecursion,
        describe,
      },
    );
    const column = one(page, `.${name}`);
    patches.set(column, [
      one(column, "h2"),
      branches.length ? drawn : create("p", { className: "hint" }, "None in the selection."),
    ]);
  }
}

/** @param {Listing} listing */
function showStack({ app, page, patches, selection, id, cost }) {
  const { model } = app;
  const { stack, weight } = heaviestStack(selection, id);
  /** @param {number} other Repeats, and unnamed frames of one library, are one step. */
  const kindOf = (other) =>
    model.flags[other] & FLAG.unnamed && other !== id ? -1 - model.functions[other].library : other;
  /** @type {number[][]} */
  const runs = [];
  for (const other of stack) {
    const last = runs.at(-1);
    if (last && kindOf(last[0]) === kindOf(other)) last.push(other);
    else runs.push([other]);
  }
  const here = runs.findIndex((run) => run[0] === id);
  /** @param {number} at */
  const isShown = (at) =>
    runs.length <= STACK_FRAMES ||
    at < STACK_FRAMES / 8 ||
    at + STACK_FRAMES / 4 >= runs.length ||
    Math.abs(at - here) <= STACK_FRAMES / 3;
  let skipped = 0;
  const steps = runs.flatMap((run, at) => {
    if (!isShown(at)) {
      skipped += run.length;
      return [];
    }
    const gap = skipped ? [create("li", {}, create("small", {}, counted(skipped, "more frame")))] : [];
    skipped = 0;
    const library = printable(model.libraryName(model.functions[run[0]].library));
    const content = run.some((other) => other !== run[0])
      ? [create("small", {}, `${counted(run.length, "frame")} in ${library}`)]
      : [functionLink(app, run[0]), run.length > 1 ? create("small", {}, ` × ${run.length}`) : ""];
    return [...gap, create("li", { className: run[0] === id ? "current" : "" }, ...content)];
  });
  patches.set(one(page, ".heaviest small"), [
    `${model.unit.amount(weight)}, ${percent(weight / cost.total)} of this function’s total`,
  ]);
  patches.set(one(page, ".heaviest + .stack"), steps);
}
