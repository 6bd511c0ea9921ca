// The compressed blocks of data that a report carries.

/**
 * The script runs right after the first page, while a single file's other pages still load.
 * @returns {Promise<unknown>}
 */
export function whenLoaded() {
  if (document.readyState !== "loading") return Promise.resolve();
  return new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
}

/**
 * A block is deflated and in base64. A folder's shared script brings its own.
 * @param {string} id
 */
export async function inflate(id) {
  const text = atob(Reflect.get(window, "sharedData")?.[id] ?? document.getElementById(id)?.textContent);
  const deflated = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) deflated[index] = text.charCodeAt(index);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} id */
export const inflateText = async (id) => new TextDecoder().decode(await inflate(id));

/**
 * Columns of LEB128 numbers or of doubles, one after another.
 * @param {Uint8Array} bytes
 * @param {[name: string, count: number, hasFractions: boolean][]} layout
 * @param {string[]} wide The columns whose numbers may not fit 31 bits.
 */
export function readColumns(bytes, layout, wide) {
  /** @type {Record<string, Int32Array | Float64Array>} */
  const columns = {};
  const doubles = new DataView(bytes.buffer);
  let at = 0;
  for (const [name, count, hasFractions] of layout) {
    const values = (columns[name] = wide.includes(name) ? new Float64Array(count) : new Int32Array(count));
    if (!hasFractions) at = readNumbers(bytes, at, values);
    else for (let index = 0; index < count; index++, at += 8) values[index] = doubles.getFloat64(at, true);
  }
  return columns;
}

/** @type {(bytes: Uint8Array, at: number, values: Int32Array | Float64Array) => number} */
const readNumbers = (bytes, at, values) => {
  for (let index = 0; index < values.length; index++) {
    let value = bytes[at] & 127;
    for (let factor = 128; bytes[at++] > 127; factor *= 128) value += (bytes[at] & 127) * factor;
    values[index] = value;
  }
  return at;
};

/**
 * Computes a value again only when its key changes.
 * @template T
 * @returns {(key: unknown[], compute: () => T) => T}
 */
export function remembering() {
  /** @type {{key: unknown[], value: T} | undefined} */
  let latest;
  return (key, compute) => {
    if (!latest?.key.every((part, index) => part === key[index])) latest = { key, value: compute() };
    return latest.value;
  };
}

/**
 * Computes a value once for each object.
 * @template {object} K, T
 * @param {(key: K) => T} compute
 * @returns {(key: K) => T}
 */
export function cached(compute) {
  const values = new WeakMap();
  return (key) => (values.has(key) ? values : values.set(key, compute(key))).get(key);
}
