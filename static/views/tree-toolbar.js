// The controls above a call tree or a flame graph.

/** @import { Search } from "../branches.js" */
/** @import { Selection } from "../query.js" */
/** @import { View } from "../state.js" */
/** @import { App } from "./dom.js" */
import { percent } from "../format.js";
import { button, create, named, searchField } from "./dom.js";

/** @type {(found: Search | null, selection: Selection) => string} */
export const describeSearch = (found, { model, scale }) =>
  found ? `Matches are in ${model.unit.amount(found.weight)}, ${percent(found.weight / scale)}` : "";

export class TreeToolbar {
  status = create("output", { className: "hint" });

  /**
   * @param {App} app
   * @param {string} label Of the search field.
   * @param {() => void} beforeSearch
   * @param {HTMLElement[]} buttons
   */
  constructor(app, label, beforeSearch, ...buttons) {
    this.field = searchField(label, (search) => {
      beforeSearch();
      app.show({ search });
    });
    this.zoomOut = named(
      "zoom-out",
      button("Zoom out", () => app.show({ zoom: "" })),
    );
    this.element = create(
      "div",
      { className: "toolbar sticky" },
      this.field,
      ...buttons,
      this.zoomOut,
      this.status,
    );
  }

  /** @type {(view: View, ...status: (Node | string)[]) => void} */
  show = ({ search = "", zoom }, ...status) => {
    if (this.field.value !== search) this.field.value = search;
    this.zoomOut.disabled = !zoom;
    this.status.replaceChildren(...status);
  };
}
