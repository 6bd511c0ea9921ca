// What the reader has chosen on the index. It lives in the URL's fragment, so that it can be linked to.

/* exported readState, writeState, isSelecting, NO_SELECTION */

/**
 * @typedef {object} Choice Which samples count.
 * @property {number | null} from Milliseconds.
 * @property {number | null} to
 * @property {number[] | null} threads Their indexes, or null for all.
 * @property {number[]} focus Rows of the table.
 * @property {number[]} drop
 */

/**
 * @typedef {object} View How the table is shown.
 * @property {string} sort
 * @property {boolean} reversed
 * @property {string} filter
 */

/** @typedef {Choice & View} State */

/** @type {Choice} */
const NO_SELECTION = { from: null, to: null, threads: null, focus: [], drop: [] };

/** @returns {State} */
function readState() {
  const fields = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const list = (name) => fields.get(name)?.match(/\d+/g)?.map(Number) ?? [];
  const [from = null, to = null] = (fields.get("range") ?? "")
    .split("..")
    .map((text) => (text && Number(text) >= 0 ? Number(text) : null));
  return {
    sort: fields.get("sort") ?? "total",
    reversed: fields.get("order") === "reversed",
    filter: fields.get("filter") ?? "",
    from,
    to,
    threads: fields.has("threads") ? list("threads") : null,
    focus: list("focus"),
    drop: list("drop"),
  };
}

/**
 * @param {State} state
 * @returns {string} The fragment.
 */
function writeState(state) {
  const fields = [
    ["sort", state.sort === "total" ? null : encodeURIComponent(state.sort)],
    ["order", state.reversed ? "reversed" : null],
    ["filter", encodeURIComponent(state.filter) || null],
    ["range", state.from === null && state.to === null ? null : `${state.from ?? ""}..${state.to ?? ""}`],
    ["threads", state.threads?.join(",") ?? null],
    ["focus", state.focus.join(",") || null],
    ["drop", state.drop.join(",") || null],
  ];
  const pairs = fields.filter(([, value]) => value !== null).map((pair) => pair.join("="));
  return `#${pairs.join("&")}`;
}

/** @param {Choice} choice */
function isSelecting(choice) {
  return (
    choice.from !== null ||
    choice.to !== null ||
    choice.threads !== null ||
    choice.focus.length + choice.drop.length > 0
  );
}
