// Sorts and filters the function table. Only the rows on show are laid out.

/* exported FunctionTable */

/**
 * @typedef {object} Totals The figures of each row.
 * @property {ArrayLike<number>} own
 * @property {ArrayLike<number>} total
 * @property {number} scale What shares are shares of.
 */

/** @typedef {Totals & {decimals: number, divisor: number, firstRows: number}} Figures `Figures` in table.rs. */

const COLUMNS = { name: 4, tiers: 5, file: 6, library: 7 };

const TEXT_COLUMNS = ["name", "file", "library"];

/** `OWN_OF_PROFILE` in ranking.rs. */
const WRAPPER_SHARE = 0.01;

class FunctionTable {
  /** @param {(row: number) => Node | null} makeActions The buttons of a row. */
  constructor(makeActions) {
    this.table = element("function-table", HTMLTableElement);
    /** @type {Figures} */
    this.figures = JSON.parse(element("figures", HTMLScriptElement).text);
    /** @type {Totals} */
    this.totals = this.figures;
    const [first, unfold, more] = this.table.tBodies;
    this.rows = /** @type {HTMLTableRowElement[]} */ ([...first.children, ...(more?.children ?? [])]);
    for (const part of [unfold, more]) part?.setAttribute("hidden", "");
    this.table.classList.add("scripted");
    this.showWrappers = /** @type {HTMLInputElement | null} */ (document.getElementById("wrappers"));
    this.makeActions = makeActions;
    this.limit = this.figures.firstRows;
    /** @type {number[]} The rows that pass the filter. */
    this.matching = [];
    /** @type {(a: number, b: number) => number} */
    this.compare = (a, b) => a - b;
    /** @type {Map<number, Totals>} The figures that each row was last given. */
    this.shownWith = new Map();
    /** @type {Map<string, ArrayLike<string | number>>} */
    this.keys = new Map();
    element("more-rows", HTMLButtonElement).addEventListener("click", () => {
      this.limit *= 5;
      this.show();
    });
  }

  /**
   * A cell's whole text, which its tooltip holds where the cell is abridged.
   * @param {number} row
   * @param {number} column
   */
  text(row, column) {
    const cell = this.rows[row].children[column];
    return (
      cell.getAttribute("title") ??
      cell.firstElementChild?.getAttribute("title") ??
      cell.firstChild?.textContent?.trim() ??
      ""
    );
  }

  /** @param {number} row */
  name(row) {
    return this.text(row, COLUMNS.name);
  }

  /**
   * What to sort or search by, read from the page when it is first needed.
   * @param {string} kind
   * @returns {ArrayLike<string | number>}
   */
  keysOf(kind) {
    if (kind === "self") return this.totals.own;
    const { name, tiers, file, library } = COLUMNS;
    /** @type {(row: number, column: number) => string} */
    const shown = (row, column) =>
      this.rows[row].children[column].textContent?.trim().toLowerCase() || "\uffff";
    /** @type {Record<string, (row: number) => string | number>} */
    const readers = {
      name: (row) => this.name(row).toLowerCase(),
      file: (row) => shown(row, file).replace(/\d+$/, (line) => line.padStart(9, "0")),
      library: (row) => shown(row, library),
      tiers: (row) => unoptimisedShare(this.rows[row].children[tiers]),
      search: (row) =>
        [name, file, library]
          .map((column) => this.text(row, column))
          .join("\n")
          .toLowerCase(),
    };
    if (!Object.hasOwn(readers, kind)) return this.totals.total;
    let keys = this.keys.get(kind);
    if (keys) return keys;
    const read = this.rows.map((_, row) => readers[kind](row));
    // Numbers sort much faster than text.
    keys = TEXT_COLUMNS.includes(kind) ? ranksOf(read) : read;
    this.keys.set(kind, keys);
    return keys;
  }

  /**
   * @param {View} view
   * @param {Totals | null} totals Those of a selection, or null for the whole report.
   */
  update({ sort, reversed, filter }, totals) {
    this.totals = totals ?? this.figures;
    this.table.classList.toggle("recounted", totals !== null);
    const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
    const texts = words.length ? this.keysOf("search") : [];
    const { own, total } = this.totals;
    const keys = this.keysOf(sort);
    // Figures start with the largest, and text with A.
    const isAscending = TEXT_COLUMNS.includes(sort) !== reversed;
    const sign = isAscending ? 1 : -1;
    // Another order or a filter brings its own rows to the top.
    const canFold = keys === total && !reversed && !words.length;
    if (this.showWrappers?.parentElement) this.showWrappers.parentElement.hidden = !canFold;
    const folds = canFold && this.showWrappers?.checked === false;
    const negligible = this.totals.scale * WRAPPER_SHARE;
    this.matching = [];
    for (let row = 0; row < this.rows.length; row++) {
      if (totals && !total[row] && !own[row]) continue;
      if (folds && this.rows[row].className === "wrapper" && Math.abs(own[row]) <= negligible) continue;
      if (!words.length || words.every((word) => String(texts[row]).includes(word))) this.matching.push(row);
    }
    this.compare = (a, b) =>
      sign * (Number(keys[a]) - Number(keys[b])) || total[b] - total[a] || own[b] - own[a] || a - b;
    for (const head of this.table.querySelectorAll("th")) head.removeAttribute("aria-sort");
    const heads = [...this.table.querySelectorAll("th")].filter((head) => head.dataset.sort === sort);
    // A narrow page shows only the second of the two columns for self or total.
    heads
      .at(matchMedia("(max-width: 760px)").matches ? -1 : 0)
      ?.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    this.limit = this.figures.firstRows;
    this.show();
  }

  /** Takes the hidden rows out of the document, which makes every later change to it cheaper. */
  detachHidden() {
    this.table.tBodies[2]?.remove();
  }

  show() {
    const shown = firstInOrder(this.matching, this.limit, this.compare);
    const rows = document.createDocumentFragment();
    for (const row of shown) rows.append(this.refreshed(row));
    this.table.tBodies[0].replaceChildren(rows);
    const [some, all] = [shown.length, this.matching.length].map((count) => formatNumber(count, 0));
    const count = element("row-count", HTMLElement);
    count.textContent = !shown.length
      ? "No function matches."
      : some === all
        ? ""
        : `${some} of ${all} functions`;
    element("more-rows", HTMLButtonElement).hidden = some === all;
    /** @type {HTMLElement} */ (count.parentElement).hidden = false;
  }

  /**
   * The row's element, with its buttons and the current figures.
   * @param {number} row
   */
  refreshed(row) {
    const { cells } = this.rows[row];
    if (!this.shownWith.has(row)) cells[COLUMNS.name].append(this.makeActions(row) ?? "");
    if ((this.shownWith.get(row) ?? this.figures) !== this.totals) {
      [this.totals.own[row], this.totals.total[row]].forEach((weight, index) => {
        const share = weight / this.totals.scale;
        cells[index * 2].textContent = formatNumber(weight / this.figures.divisor, this.figures.decimals);
        cells[index * 2 + 1].textContent = formatShare(share);
        cells[index * 2 + 1].className = `bar p${Math.round(Math.abs(share) * 100) || 0}`;
      });
    }
    this.shownWith.set(row, this.totals);
    return this.rows[row];
  }
}

/**
 * The percentage of a tier bar that lies outside the optimising tiers; −1 where there is no bar.
 * @param {Element} cell
 */
function unoptimisedShare(cell) {
  if (!cell.firstElementChild) return -1;
  const lower = [...cell.querySelectorAll(".t-int, .t-bli, .t-base, .t-wbase")];
  return lower.reduce((sum, part) => sum + Number(part.classList[1].slice(1)), 0);
}

/**
 * Each value's place among the distinct ones.
 * @param {(string | number)[]} values
 */
function ranksOf(values) {
  const ranks = new Map([...new Set(values)].sort().map((value, rank) => [value, rank]));
  return Float64Array.from(values, (value) => ranks.get(value) ?? 0);
}

/**
 * The first rows in an order, without sorting all the others.
 * @param {number[]} rows
 * @param {number} count
 * @param {(a: number, b: number) => number} compare
 */
function firstInOrder(rows, count, compare) {
  /** @type {number[]} */
  const best = [];
  let last = -1;
  for (const row of rows) {
    if (last >= 0 && compare(row, last) > 0) continue;
    if (best.push(row) < count * 2) continue;
    best.sort(compare).length = count;
    last = best[count - 1];
  }
  return best.sort(compare).slice(0, count);
}
