// The columns of other metrics. The metric on screen changes places with the main one.

/** @import { State } from "../state.js" */
/** @import { App, Patches } from "./dom.js" */
import { grouped, percent, printable } from "../format.js";
import { all, button, create, named } from "./dom.js";

/** @type {(app: App) => number[]} The metric of each column. Those of the ratios follow. */
const columnsOf = ({ model, state }) =>
  model.units.map((_, metric) => (metric === state.query.metric ? 0 : metric)).slice(1);

/** @type {(app: App, weights: (number | undefined)[]) => string[]} From a weight in each metric, as in report/side_by_side.rs. */
export const figuresOf = (app, weights) => [
  ...columnsOf(app).map((metric) => (weights[metric] ? app.model.units[metric].figure(weights[metric]) : "")),
  ...app.model.catalog.ratios.map(({ numerator, denominator, isRate }) => {
    const [above, below] = [weights[numerator] ?? 0, weights[denominator] ?? 0];
    if (below <= 0) return "";
    return isRate ? percent(above / below) : grouped(above / below, Math.abs(above / below) < 100 ? 2 : 0);
  }),
];

/** @type {(view: {app: App, patches: Patches}, row: Element, weightIn: (metric: number) => number | undefined) => void} */
export const showMetrics = ({ app, patches }, row, weightIn) => {
  if (app.model.units.length < 2) return;
  const weights = app.model.units.map((_, metric) => weightIn(metric));
  const figures = figuresOf(app, weights);
  all(row, ":scope > .m").forEach((cell, at) => patches.set(cell, [figures[at]]));
};

/** What names a metric or a unit on a page. The head of a column switches to its metric. */
export class MetricNames {
  shown = -1;

  /**
   * @param {App} app
   * @param {HTMLElement} page
   */
  constructor(app, page) {
    this.app = app;
    this.page = page;
  }

  /** @param {State} state */
  update = ({ query }) => {
    const { app, page } = this;
    if (this.shown === query.metric || app.model.units.length < 2) return;
    this.shown = query.metric;
    for (const name of all(page, "[data-unit]")) name.textContent = app.model.unit.name;
    for (const row of all(page, "thead > tr")) {
      const heads = all(row, ":scope > .m");
      columnsOf(app).forEach((metric, at) => {
        const { name, unit, canSelect } = app.model.catalog.metrics[metric];
        const choose = button(printable(name), () => app.select({ metric }), "Make it the main metric");
        const label = canSelect ? named(`metric ${at}`, choose) : printable(name);
        heads[at]?.replaceChildren(label, " ", create("small", {}, unit.shortName));
      });
    }
  };
}
