// Helpers for the other scripts. They are joined into one function, so they share a scope.

/* exported element, create, formatNumber, formatShare, whenLoaded, inflate */

/**
 * The element with an id, which the templates guarantee to exist.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page lacks #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function create(tag, properties, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/**
 * As `grouped` in text.rs.
 * @param {number} value
 * @param {number} decimals
 */
function formatNumber(value, decimals) {
  const [whole, fraction] = (Math.round(Math.abs(value) * 10 ** decimals) / 10 ** decimals)
    .toFixed(decimals)
    .split(".");
  const digits = whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
  return value < 0 && /[1-9]/.test(digits) ? `−${digits}` : digits;
}

/**
 * As `percent` in text.rs.
 * @param {number} share
 */
function formatShare(share) {
  if (!share) return "0%";
  if (share > 1 - 1e-9) return "100%";
  if (share >= 0.9995) return ">99.9%";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${formatNumber(share * 100, 1)}%`;
}

/**
 * The script runs right after the first page, while a single file's other pages still load.
 * @returns {Promise<unknown>}
 */
function whenLoaded() {
  if (document.readyState !== "loading") return Promise.resolve();
  return new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
}

/**
 * The content of a block of data, which is deflated and in base64.
 * @param {string} id
 */
async function inflate(id) {
  const text = atob(element(id, HTMLScriptElement).text);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) deflated[index] = text.charCodeAt(index);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
