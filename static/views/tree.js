// Call trees. The rows are a flat list, so that no depth is too much for a browser.

/** @import { Branch, Rest, Search } from "../branches.js" */
/** @import { Model } from "../model.js" */
/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
import { bottomUp, search, topDown } from "../branches.js";
import { counted, percent, printable } from "../format.js";
import { FLAG } from "../model.js";
import { hashOf, stepOf } from "../state.js";
import {
  barClass,
  button,
  create,
  functionLink,
  named,
  one,
  revealFound,
  rowActions,
  searchField,
  selectors,
} from "./dom.js";

/** Siblings beyond these wait behind a button. */
const FIRST_SIBLINGS = 50;
const MOST_ROWS = 2500;
/** A search opens the ways to matches, the heaviest first, until it has so many of them or of rows. */
const OPENED_MATCHES = 25;
const OPENED_ROWS = 100;
const ROW_PIXELS = 24;
/** Below this depth, an only child stands under its parent without an indent. */
const STEEP = 16;
const INDENT_PIXELS = 12;
const NO_REST = { count: 0, total: 0 };

/**
 * @typedef {object} Place A branch, and where it is in a tree.
 * @property {Branch} branch
 * @property {Place | null} parent
 * @property {string} key Stays the same when the selection changes.
 * @property {number} depth
 */

/**
 * @typedef {object} TreeStyle
 * @property {string} name Tells the trees of one page apart.
 * @property {number} whole What shares are shares of.
 * @property {boolean} hasSelf
 * @property {boolean} [takesTurns] The rows below the window may follow a moment later.
 * @property {Rest} [rest] The roots that follow those given.
 * @property {(place: Place) => boolean} opens Unless the reader has decided.
 * @property {(place: Place) => boolean} [shows]
 * @property {(place: Place) => boolean} [isMarked]
 * @property {(place: Place) => boolean} [ends] It is not followed further.
 * @property {(place: Place) => (Node | string)[]} [describe] Takes the place of the function's name.
 * @property {(place: Place) => HTMLElement[]} [actions]
 */

/** @type {(branch: Branch, parent: Place | null) => Place} */
export const placeOf = (branch, parent) => ({
  branch,
  parent,
  key: parent || branch.id < 0 ? hashOf(`${parent?.key} ${branch.id} ${branch.label}`) : `f${branch.id}`,
  depth: parent ? parent.depth + 1 : 0,
});

/** @type {(model: Model, place: Place | null) => string} The way to a place, as the address holds it. */
export const zoomTo = (model, place) => {
  const steps = [];
  for (; place; place = place.parent) steps.push(stepOf(model, place.branch));
  return steps.reverse().join(".");
};

/** @type {(model: Model, roots: Branch[], zoom: string | undefined) => Place | null} As far as the tree has that way. */
export const zoomed = (model, roots, zoom) => {
  /** @type {Place | null} */
  let place = null;
  for (const step of zoom ? zoom.split(".") : []) {
    /** @type {Branch | undefined} */
    const next = (place ? place.branch.children() : roots).find((it) => stepOf(model, it) === step);
    if (!next) break;
    place = placeOf(next, place);
  }
  return place;
};

/**
 * @param {App} app
 * @param {Place[]} roots
 * @param {TreeStyle} style
 * @returns {HTMLElement}
 */
export function drawTree(app, roots, style) {
  const { model } = app;
  /** @type {Record<string, number>} For each key, how many children the reader has asked to see. */
  const asked = (app.memory[style.name] ??= {});
  /** @type {(key: string, count: number) => () => void} */
  const ask = (key, count) => () => {
    asked[key] = count;
    app.show({});
  };
  const lists = [create("ul", { role: "none" }), create("ul", { role: "none" })];
  let [list] = lists;
  /** @type {(indent: number, depth: number, total: number, own: number, ...content: (Node | string)[]) => HTMLElement} */
  const addRow = (indent, depth, total, own, ...content) => {
    const share = total / style.whole;
    const cells = [
      create("b", {}, model.unit.figure(total)),
      " ",
      create("b", { className: barClass(share) }, percent(share)),
      " ",
    ];
    if (own && style.hasSelf) cells.push(create("b", {}, model.unit.figure(own)));
    const row = create(
      "li",
      { role: "treeitem", ariaLevel: `${depth + 1}` },
      create("span", { className: "cells" }, ...cells),
      ...content,
    );
    row.style.paddingLeft = `${indent * INDENT_PIXELS}px`;
    return list.appendChild(row);
  };
  /** @type {(() => void)[]} */
  const pending = [];
  /** @type {(places: Place[], key: string, indent: number, beyond?: Rest) => void} */
  const queue = (places, key, indent, beyond = NO_REST) => {
    const [shown, rest] = [
      places.slice(0, asked[key] || FIRST_SIBLINGS),
      places.slice(asked[key] || FIRST_SIBLINGS),
    ];
    if (rest.length + beyond.count) {
      const more = named(
        `more ${style.name} ${key}`,
        button(counted(rest.length + beyond.count, "smaller function"), ask(key, shown.length * 5)),
      );
      pending.push(() =>
        addRow(
          indent,
          shown[0].depth,
          rest.reduce((sum, it) => sum + it.branch.total, beyond.total),
          0,
          " ",
          more,
        ),
      );
    }
    for (const place of shown.reverse()) pending.push(() => addPlace(place, indent));
  };
  /** @type {(place: Place, indent: number) => void} */
  const addPlace = (place, indent) => {
    const { branch, key, depth } = place;
    const hasChildren = !style.ends?.(place) && (branch.hasChildren?.() ?? branch.children().length > 0);
    const isOpen = hasChildren && (key in asked ? asked[key] > 0 : style.opens(place));
    const twist = named(`twist ${style.name} ${key}`, button("", ask(key, isOpen ? 0 : FIRST_SIBLINGS)));
    Object.assign(twist, { className: "twist", ariaExpanded: `${isOpen}`, ariaLabel: "Branch" });
    const name =
      branch.id < 0
        ? [create("em", {}, printable(branch.label))]
        : (style.describe?.(place) ?? [functionLink(app, branch.id)]);
    const row = addRow(
      indent,
      depth,
      branch.total,
      branch.own,
      hasChildren ? twist : "",
      " ",
      ...name,
      rowActions(style.actions?.(place) ?? []),
    );
    row.classList.toggle("runtime", Boolean(model.flags[branch.id] & FLAG.runtime));
    row.classList.toggle("found", Boolean(style.isMarked?.(place)));
    if (!isOpen) return;
    const places = branch
      .children()
      .map((child) => placeOf(child, place))
      .filter(style.shows ?? Boolean);
    queue(places, key, indent + Number(indent < STEEP || places.length > 1));
  };
  queue(roots.filter(style.shows ?? Boolean), "", 0, style.rest);
  /** @param {number} count */
  const addRows = (count) => {
    for (let rows = 0; pending.length && rows < count; rows++) pending.pop()?.();
  };
  const toFoot = Math.ceil((scrollY + innerHeight) / ROW_PIXELS);
  const first = style.takesTurns ? Math.min(toFoot, MOST_ROWS) : MOST_ROWS;
  const end = create("div", {});
  const addRest = () => {
    [, list] = lists;
    addRows(MOST_ROWS - first);
    if (pending.length)
      end.append(create("p", { className: "hint" }, "Close a branch or zoom in to see the rows that follow."));
  };
  addRows(first);
  if (style.takesTurns && pending.length) app.turns.add([lists[1]], addRest);
  else addRest();
  const heads = ["Total", "Share", ...(style.hasSelf ? ["Self"] : [])].map((text) =>
    create("span", {}, text),
  );
  return create(
    "div",
    { className: `tree flat scroll${style.hasSelf ? " with-self" : ""}` },
    create("p", { className: "head" }, create("span", { className: "cells" }, ...heads), " Function"),
    create("div", { role: "tree" }, ...lists),
    end,
  );
}

/** @type {(found: Search | null, selection: Selection) => string} */
export const describeSearch = (found, { model, scale }) =>
  found ? `Matches are in ${model.unit.amount(found.weight)}, ${percent(found.weight / scale)}` : "";

/** The top-down or the bottom-up page. */
export class TreePage {
  reveals = false;

  /**
   * @param {App} app
   * @param {HTMLElement} page
   */
  constructor(app, page) {
    this.app = app;
    this.isTopDown = page.id === "top-down";
    this.tree = one(page, ".tree");
    this.field = searchField("Search by name", (text) => {
      app.memory.tree = {};
      this.reveals = true;
      app.show({ search: text });
    });
    this.zoomOut = named(
      "zoom-out",
      button("Zoom out", () => app.show({ zoom: "" })),
    );
    this.status = create("output", { className: "hint" });
    /** @type {Place[]} */
    this.roots = [];
    const heaviest = button("Open the heaviest path", () => this.openHeaviest());
    this.tree.before(
      create("div", { className: "toolbar sticky" }, this.field, heaviest, this.zoomOut, this.status),
    );
  }

  needsSamples = () => true;

  openHeaviest() {
    const asked = (this.app.memory.tree ??= {});
    let [place] = this.roots;
    while (
      place?.branch.children().length &&
      Math.abs(place.branch.children()[0].total) >= Math.abs(place.branch.own)
    ) {
      asked[place.key] ||= FIRST_SIBLINGS;
      place = placeOf(place.branch.children()[0], place);
    }
    this.heaviest = place?.key;
    this.reveals = true;
    this.app.show({ search: "" });
  }

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ view }, selection) => {
    if (!selection) return;
    const { app, isTopDown } = this;
    const text = view.search?.trim().toLowerCase();
    const found = text ? search(selection, text) : null;
    const most = view.zoom ? Infinity : app.memory.tree?.[""] || FIRST_SIBLINGS;
    const { branches, rest } = isTopDown
      ? { branches: topDown(selection), rest: NO_REST }
      : bottomUp(selection, most, view.zoom ? null : found);
    const top = zoomed(app.model, branches, view.zoom);
    this.roots = top ? [top] : branches.map((branch) => placeOf(branch, null));
    const [least, levels] = isTopDown ? [0.1, Infinity] : [0.2, 2];
    const whole = Math.abs(top?.branch.total ?? selection.scale);
    const tree = drawTree(app, this.roots, {
      name: "tree",
      whole: selection.scale,
      hasSelf: isTopDown,
      takesTurns: app.model.isLarge && !this.reveals,
      rest,
      opens: ({ branch, depth }) =>
        Math.abs(branch.total) >= whole * least && depth < levels + (top?.depth ?? 0),
      isMarked: ({ key }) => key === this.heaviest,
      actions: (place) => [
        named(
          `zoom ${place.key}`,
          button("zoom", () => app.show({ zoom: zoomTo(app.model, place) }), "Show only this branch"),
        ),
        ...(place.branch.id < 0 ? [] : selectors(app, () => place.branch.id, place.key)),
      ],
      ...(found && this.searching(found)),
    });
    this.tree.replaceWith(tree);
    this.tree = tree;
    if (this.reveals) revealFound(tree);
    this.reveals = false;
    this.heaviest = undefined;
    if (this.field.value !== (view.search ?? "")) this.field.value = view.search ?? "";
    this.zoomOut.disabled = !view.zoom;
    this.status.textContent = selection.scale ? describeSearch(found, selection) : "No sample is selected.";
  };

  /** @type {(found: Search) => Partial<TreeStyle>} Only the ways to matches show, and the heaviest are open. */
  searching = (found) => {
    /** @param {Place} place */
    const isMarked = ({ branch }) => Boolean(found.matches[branch.id]);
    /** @param {Place} place */
    const weighed = (place) => ({
      place,
      weight: Math.abs(isMarked(place) ? place.branch.total : place.branch.found(found)),
    });
    /** @param {Place[]} places The heaviest comes last. */
    const leading = (places) =>
      places
        .map(weighed)
        .filter((it) => it.weight)
        .slice(0, FIRST_SIBLINGS)
        .sort((a, b) => a.weight - b.weight);
    const [open, waiting] = [new Set(), leading(this.roots)];
    for (let matches = 0, rows = 0; matches < OPENED_MATCHES && rows < OPENED_ROWS; matches++) {
      let place = waiting.sort((a, b) => a.weight - b.weight).pop()?.place;
      while (place && !isMarked(place) && open.size < MOST_ROWS / 4) {
        const parent = place;
        const children = leading(parent.branch.children().map((child) => placeOf(child, parent)));
        open.add(parent.key);
        rows += children.length;
        place = children.pop()?.place;
        waiting.push(...children);
      }
    }
    /** @param {Place | null} place */
    const isUnderMatch = (place) => {
      while (place && !isMarked(place)) place = place.parent;
      return Boolean(place);
    };
    return {
      isMarked,
      opens: ({ key }) => open.has(key),
      shows: (place) => weighed(place).weight > 0 || isUnderMatch(place),
    };
  };
}
