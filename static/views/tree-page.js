// The top-down and the bottom-up page.

/** @import { Search } from "../branches.js" */
/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
/** @import { TreeStyle } from "./tree.js" */
import { bottomUp, search, topDown } from "../branches.js";
import { button, one, revealFound } from "./dom.js";
import { describeSearch, TreeToolbar } from "./tree-toolbar.js";
import { FIRST_SIBLINGS, MOST_ROWS, NO_REST, Place, TreeView, zoomed, zoomTo } from "./tree.js";

/** A search opens the ways to matches, the heaviest first, until it has so many of them or of rows. */
const OPENED_MATCHES = 25;
const OPENED_ROWS = 100;

export class TreePage {
  reveals = false;

  /**
   * @param {App} app
   * @param {HTMLElement} page
   */
  constructor(app, page) {
    this.app = app;
    this.isTopDown = page.id === "top-down";
    this.plain = one(page, ".tree");
    this.tree = new TreeView(app, this.isTopDown);
    /** @type {Place[]} */
    this.roots = [];
    const beforeSearch = () => {
      app.memory.tree = {};
      this.reveals = true;
    };
    const heaviest = button("Open the heaviest path", () => this.openHeaviest());
    this.toolbar = new TreeToolbar(app, "Search by name", beforeSearch, heaviest);
    this.plain.before(this.toolbar.element);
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
      place = new Place(place.branch.children()[0], place);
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
    this.roots = top ? [top] : branches.map((branch) => new Place(branch, null));
    const [least, levels] = isTopDown ? [0.1, Infinity] : [0.2, 2];
    const whole = Math.abs(top?.branch.total ?? selection.scale);
    this.tree.draw(this.roots, {
      name: "tree",
      whole: selection.scale,
      room: app.turns.isSlow && !this.reveals ? scrollY + innerHeight : Infinity,
      rest,
      opens: ({ branch, depth }) =>
        Math.abs(branch.total) >= whole * least && depth < levels + (top?.depth ?? 0),
      isMarked: ({ key }) => key === this.heaviest,
      zoom: (place) => app.show({ zoom: zoomTo(app.model, place) }),
      ...(found && this.searching(found)),
    });
    if (this.plain.isConnected) this.plain.replaceWith(this.tree.element);
    if (this.reveals) revealFound(this.tree.element);
    this.reveals = false;
    this.heaviest = undefined;
    this.toolbar.show(view, selection.scale ? describeSearch(found, selection) : "No sample is selected.");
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
        const children = leading(parent.branch.children().map((child) => new Place(child, parent)));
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
