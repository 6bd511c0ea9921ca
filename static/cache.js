// Spares work that was done already.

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

/** @type {<T>(compute: () => T) => () => T} Computes a value when it is first asked for. */
export const lazy = (compute) => {
  /** @type {any} */
  let value;
  return () => (value ??= compute());
};
