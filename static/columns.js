// Reads the columns that analysis/packed.rs writes.

/**
 * Columns of LEB128 numbers or of doubles, one after another.
 * @param {Uint8Array} bytes
 * @param {[name: string, count: number, hasFractions: boolean][]} layout
 * @param {RegExp} wide The columns whose numbers may not fit 31 bits.
 */
export function readColumns(bytes, layout, wide) {
  /** @type {Record<string, Int32Array | Float64Array>} */
  const columns = {};
  const doubles = new DataView(bytes.buffer);
  let at = 0;
  for (const [name, count, hasFractions] of layout) {
    const values = (columns[name] = wide.test(name) ? new Float64Array(count) : new Int32Array(count));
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
