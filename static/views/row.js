// A row of the table of functions. It is kept and given other figures, which a browser draws much sooner than a new one.

/** @import { App } from "./dom.js" */
import { percent } from "../format.js";
import { barClass, create, named, rowActions, selectors, setClass, setText } from "./dom.js";
import { figuresOf } from "./metrics.js";

/**
 * @typedef {object} Label What a row is about.
 * @property {HTMLElement} name
 * @property {HTMLElement[]} [actions] A function's row has those that select by it.
 * @property {string} [place]
 * @property {string} [path]
 * @property {string} [library]
 */

export class Row {
  /** The function, or −1. */
  id = -1;

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    const kinds = ["num", "bar", "num", "bar", "", "", "", "", ...figuresOf(app, []).map(() => "m")];
    this.cells = kinds.map((className) => create("td", className ? { className } : {}));
    this.element = create("tr", {}, ...this.cells);
    this.selectors = selectors(app, () => this.id, "");
    this.actions = rowActions(this.selectors);
  }

  /** @type {(id: number, describe: () => Label) => void} */
  showLabel = (id, describe) => {
    if (id >= 0 && id === this.id) return;
    const { name, actions, place = "", path = "", library = "" } = describe();
    const [, , , , nameCell, , placeCell, libraryCell] = this.cells;
    if (id >= 0 && this.id >= 0) nameCell.firstChild?.replaceWith(name);
    else nameCell.replaceChildren(name, actions ? rowActions(actions) : this.actions);
    if (this.actions instanceof Element) this.actions.classList.remove("open");
    for (const control of this.selectors) named(`${control.textContent} ${id}`, control);
    setText(placeCell, place);
    if (placeCell.title !== path) placeCell.title = path;
    setText(libraryCell, library);
    this.id = id;
  };

  /** @type {(weights: number[], scale: number, tiers: Node | string, metrics: string[]) => void} Self and total. */
  showFigures = (weights, scale, tiers, metrics) => {
    const { cells } = this;
    weights.forEach((weight, at) => {
      setText(cells[at * 2], this.app.model.unit.figure(weight));
      setText(cells[at * 2 + 1], percent(weight / scale));
      setClass(cells[at * 2 + 1], barClass(weight / scale));
    });
    if (tiers || cells[5].firstElementChild) cells[5].replaceChildren(tiers);
    metrics.forEach((figure, at) => setText(cells[8 + at], figure));
  };
}
