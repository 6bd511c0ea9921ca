// The table of functions, or of their files, folders or libraries. Only the rows on show are made.

/** @import { Func, Model } from "../model.js" */
/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
import { literal } from "../command.js";
import { firstInOrder, functionCosts, functionTiers, tallyAll } from "../counts.js";
import { cached } from "../cache.js";
import { counted, grouped, printable } from "../format.js";
import { FLAG } from "../model.js";
import { inEveryMetric, isEverything } from "../query.js";
import {
  all,
  amountCells,
  button,
  create,
  functionLink,
  named,
  one,
  rowActions,
  searchField,
  selectors,
  tierBar,
} from "./dom.js";
import { metricCells } from "./metrics.js";

/**
 * @typedef {object} Rows What the table can list.
 * @property {number[]} ids
 * @property {ArrayLike<number>} own By id.
 * @property {ArrayLike<number>} total
 * @property {(Record<"own" | "total", ArrayLike<number>> | null)[]} byMetric
 * @property {(number[] | 0)[]} tiers
 * @property {(kind: string) => string[]} texts To search in, or to sort a column by.
 * @property {(id: number) => (Node | string)[][]} cells The name, the file and the library.
 */

const GROUPS = { "": "Function", file: "File", folder: "Folder", library: "Library" };
const TEXT_COLUMNS = ["name", "file", "library"];
/** `OWN_OF_PROFILE` in report/ranking.rs. */
const WRAPPER_SHARE = 0.01;
const LAST = "\uffff";

/** Each text's place in their order, since numbers compare much faster. */
const ranksOf = cached((/** @type {string[]} */ texts) => {
  const ranks = new Map([...new Set(texts)].sort().map((text, rank) => [text, rank]));
  return Float64Array.from(texts, (text) => ranks.get(text) ?? 0);
});

const functionTexts = cached((/** @type {Model} */ model) => {
  /** @type {Record<string, (it: Func) => string>} */
  const readers = {
    name: (it) => it.name,
    file: (it) => (it.file ? `${model.place(it.file, 0)}:${`${it.line}`.padStart(9, "0")}` : LAST),
    library: (it) => model.libraryName(it.library) || LAST,
    search: (it) =>
      [
        it.name,
        it.short,
        model.path(it.file),
        model.place(it.file, it.line),
        model.libraryName(it.library),
      ].join("\n"),
  };
  /** @type {Record<string, string[]>} */
  const known = {};
  return (/** @type {string} */ kind) =>
    (known[kind] ??= model.functions.map((it) => readers[kind](it).toLowerCase()));
});

const wholeReport = cached((/** @type {Model} */ model) => {
  const main = {
    own: Float64Array.from(model.functions, (it) => it?.own),
    total: Float64Array.from(model.functions, (it) => it?.total),
  };
  /** @param {number[]} listed */
  const byId = (listed) => {
    const weights = new Float64Array(model.functions.length);
    listed.forEach((weight, at) => (weights[model.listed[at].id] = weight));
    return weights;
  };
  const others = model.catalog.metrics.slice(1).map(({ functions }) => functions);
  return {
    ...main,
    ids: model.listed.map((it) => it.id).filter((id) => id < model.catalog.mainRowCount),
    tiers: model.functions.map((it) => it.tiers),
    byMetric: [main, ...others.map(({ own, total }) => ({ own: byId(own), total: byId(total) }))],
  };
});

/** @type {(costs: {own: Float64Array, total: Float64Array}) => number[]} */
const withWeight = ({ own, total }) => {
  const ids = [];
  for (let id = 0; id < own.length; id++) if (own[id] || total[id]) ids.push(id);
  return ids;
};

/** @param {Model} model Done ahead of need, so that the first filter and sort are as quick as later ones. */
export const preparations = (model) => [
  () => functionTexts(model)("search"),
  ...TEXT_COLUMNS.map((kind) => () => ranksOf(functionTexts(model)(kind))),
];

export class FunctionTable {
  /**
   * @param {App} app
   * @param {HTMLElement} page
   */
  constructor(app, page) {
    this.app = app;
    this.table = /** @type {HTMLTableElement} */ (one(page, ".functions"));
    this.defaultSort = page.id === "index" ? "total" : "self";
    this.table.classList.add("scripted");
    for (const part of all(this.table, "tbody + tbody, tfoot")) part.remove();
    this.foot = this.table.createTFoot();
    this.heads = all(this.table, "th[data-sort]");
    for (const head of this.heads) {
      const sort = head.dataset.sort ?? "";
      const onclick = () => {
        const { view } = app.state;
        const order = sort === (view.sort || this.defaultSort) && !view.order ? "reversed" : "";
        app.show({ sort: sort === this.defaultSort ? "" : sort, order, rows: "" });
      };
      head.replaceChildren(button(head.textContent?.trim() ?? "", onclick));
    }
    this.filter = searchField("Filter by name, file or library", (filter) => app.show({ filter, rows: "" }));
    this.filter.id = page.id === "index" ? "filter" : "";
    const options = Object.entries(GROUPS).map(([value, label]) =>
      create("option", { value }, label.toLowerCase()),
    );
    this.group = create(
      "select",
      { onchange: () => app.show({ group: this.group.value, filter: "", rows: "" }) },
      ...options,
    );
    const grouping = app.model.catalog.canSelect
      ? create("label", {}, "Totals by ", this.group)
      : create("small", {}, "The size limit left no room for selection in this file.");
    (page.querySelector(".table-head h2") ?? one(page, "h1")).after(
      create("div", { className: "toolbar" }, this.filter, grouping),
    );
    this.wrappers = /** @type {HTMLInputElement | null} */ (page.querySelector("#wrappers"));
    this.wrappers?.addEventListener("change", () =>
      app.show({ wrappers: this.wrappers?.checked ? "shown" : "" }),
    );
    this.count = create("span", { role: "status" });
    this.more = named(
      "more",
      button("Show more", () => app.show({ rows: `${this.limit(app.state) * 5}` })),
    );
    this.table.after(create("p", { className: "table-end" }, this.count, " ", this.more));
  }

  /** @param {State} state */
  limit = ({ view }) => Math.max(Math.floor(Number(view.rows)) || 0, this.app.model.catalog.firstRows);

  /** @param {State} state */
  needsSamples = ({ view }) => Boolean(view.group);

  /** @type {(state: State, selection: Selection | null) => void} */
  update = (state, selection) => {
    const { model } = this.app;
    const { view } = state;
    const group = selection && view.group && Object.hasOwn(GROUPS, view.group) ? view.group : "";
    const isWhole = !group && isEverything(state.query);
    const rows =
      group && selection ? this.groupRows(selection, group) : this.functionRows(isWhole ? null : selection);
    const scale = selection && !isWhole ? selection.scale : model.metric.scale;
    const { own, total } = rows;
    const sort = this.heads.some((head) => head.dataset.sort === view.sort)
      ? `${view.sort}`
      : this.defaultSort;
    const words = (view.filter ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const texts = words.length ? rows.texts("search") : [];
    // Another order or a filter brings its own rows to the top.
    const canFold = sort === "total" && !view.order && !words.length && !group;
    const folds = canFold && this.wrappers && !view.wrappers;
    const matching = rows.ids.filter(
      (id) =>
        !(folds && model.flags[id] & FLAG.wrapper && Math.abs(own[id]) <= scale * WRAPPER_SHARE) &&
        words.every((word) => texts[id].includes(word)),
    );
    const keys = this.keys(rows, sort);
    // Figures start with the largest, and text with A.
    const sign = TEXT_COLUMNS.includes(sort) === !view.order ? 1 : -1;
    const shown = firstInOrder(
      matching,
      this.limit(state),
      (a, b) => sign * (keys[a] - keys[b]) || total[b] - total[a] || own[b] - own[a] || a - b,
    );

    const basis = sort === "self" ? "own" : "total";
    for (const word of all(this.table.parentElement ?? this.table, "[data-basis]"))
      word.textContent = sort === "self" ? sort : basis;
    const body = document.createDocumentFragment();
    for (const id of shown) {
      const [name, ...places] = rows.cells(id);
      const cells = [name, [tierBar(model, rows.tiers[id])], ...places].map((content) =>
        create("td", {}, ...content),
      );
      body.append(
        create(
          "tr",
          {},
          ...amountCells(model, own[id], scale),
          ...amountCells(model, total[id], scale),
          ...cells,
          ...metricCells(
            this.app,
            rows.byMetric.map((costs) => costs?.[basis][id]),
          ),
        ),
      );
    }
    this.table.tBodies[0].replaceChildren(body);
    this.foot.replaceChildren(isWhole && !words.length ? this.remainder() : "");
    this.table.classList.toggle("grouped", Boolean(group));
    const noun = GROUPS[/** @type {keyof GROUPS} */ (group)];
    one(this.table, "[data-sort=name] button").textContent = noun;
    const sorted = this.heads.filter((head) => head.dataset.sort === sort);
    // A narrow page shows only the second of the two columns for self or total.
    const marked = sorted.at(matchMedia("(max-width: 760px)").matches ? -1 : 0);
    for (const head of this.heads)
      head.ariaSort = head === marked ? (sign > 0 ? "ascending" : "descending") : null;
    if (this.filter.value !== (view.filter ?? "")) this.filter.value = view.filter ?? "";
    this.group.value = group;
    if (this.wrappers) this.wrappers.checked = Boolean(view.wrappers);
    this.wrappers?.parentElement?.classList.toggle("idle", !canFold);
    this.more.hidden = shown.length === matching.length;
    const part = this.more.hidden ? "" : `${grouped(shown.length)} of ${counted(matching.length, "row")}`;
    this.count.textContent = shown.length ? part : `No ${noun.toLowerCase()} matches.`;
  };

  /** @type {(rows: Rows, sort: string) => ArrayLike<number>} */
  keys = (rows, sort) => {
    if (TEXT_COLUMNS.includes(sort)) return ranksOf(rows.texts(sort));
    if (sort !== "tiers") return sort === "self" ? rows.own : rows.total;
    const { tiers } = this.app.model.catalog;
    return Float64Array.from(rows.own, (_, id) => {
      const weights = rows.tiers[id] || [];
      const lower = weights.reduce((sum, weight, at) => sum + (tiers[at].isLower ? weight : 0), 0);
      return weights.length ? lower / weights.reduce((sum, weight) => sum + weight) : -1;
    });
  };

  /** @type {(selection: Selection | null) => Rows} */
  functionRows = (selection) => {
    const { app } = this;
    const { model } = app;
    const costs = selection && functionCosts(selection);
    return {
      ...(costs
        ? {
            ...costs,
            ids: withWeight(costs),
            tiers: functionTiers(selection),
            byMetric: inEveryMetric(selection).map((it) => it && functionCosts(it)),
          }
        : wholeReport(model)),
      texts: functionTexts(model),
      cells: (id) => {
        const { file, line, library } = model.functions[id];
        return [
          [functionLink(app, id), rowActions(selectors(app, id, `${id}`))],
          [create("span", { title: printable(model.path(file)) }, model.place(file, line))],
          [printable(model.libraryName(library))],
        ];
      },
    };
  };

  /** @type {(selection: Selection, group: string) => Rows} */
  groupRows = (selection, group) => {
    const { app } = this;
    const { model, tree, samples } = selection;
    const [numbers, byPart] = [new Map([["", 0]]), new Map()];
    /** @type {(part: number) => number} From a file or a library to its group. */
    const numberOf = (part) => {
      const path = group === "library" ? model.libraryName(part) : model.path(part);
      const name = group === "folder" ? path.replace(/[^\\/]*$/, "") : path;
      return numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
    };
    const keyOf = tree.functionOf.map((id, frame) => {
      const part = group === "library" ? samples.frames.library[frame] : model.functions[id].file;
      return byPart.get(part) ?? byPart.set(part, numberOf(part)).get(part);
    });
    const [costs, names] = [tallyAll(selection, keyOf), [...numbers.keys()]];
    const texts = names.map((name) => name.toLowerCase() || LAST);
    /** @param {string} name */
    const actions = (name) => {
      const pattern = `^${literal(name)}${group === "folder" ? "[^\\\\/]*" : ""}$`;
      return rowActions([
        named(
          `list ${name}`,
          button("functions", () => app.show({ group: "", filter: name }), "List its functions"),
        ),
        named(
          `fold ${name}`,
          button(
            "fold",
            () => app.select({ hideMatching: [...app.state.query.hideMatching, pattern] }),
            "Count it as part of its callers",
          ),
        ),
      ]);
    };
    return {
      ...costs,
      ids: withWeight(costs),
      tiers: [],
      byMetric: inEveryMetric(selection).map((it) => (it === selection ? costs : it && tallyAll(it, keyOf))),
      texts: () => texts,
      cells: (id) => [
        id
          ? [create("span", {}, printable(names[id])), actions(names[id])]
          : [create("em", {}, `no ${group}`)],
        [],
        [],
      ],
    };
  };

  /** The functions for which the size limit left no room. */
  remainder() {
    const { model } = this.app;
    const [{ unlisted }, { total, scale }] = [model.catalog, model.metric];
    if (!unlisted) return "";
    const own = model.listed.reduce((rest, it) => rest - it.own, total);
    const label = create("em", {}, counted(unlisted, "colder function"));
    return create(
      "tr",
      {},
      ...amountCells(model, own, scale),
      ...["", "", label, "", "", ""].map((it) => create("td", {}, it)),
    );
  }
}
