// Figures and names as text. Each function gives what its namesake in text.rs does.

/** @type {(value: number, decimals?: number) => string} */
export const grouped = (value, decimals = 0) => {
  const rounded = Math.round(Math.abs(value) * 10 ** decimals) / 10 ** decimals;
  const [whole, fraction] = rounded.toFixed(decimals).split(".");
  const digits = whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
  return value < 0 && /[1-9]/.test(digits) ? `−${digits}` : digits;
};

/** @param {number} share */
export function percent(share) {
  if (!share || !isFinite(share)) return "0%";
  if (Math.abs(share - 1) < 1e-9) return "100%";
  if (share >= 0.9995 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${grouped(share * 100, 1)}%`;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} millis */
export function duration(millis) {
  const [size, seconds] = [Math.abs(millis), Math.round(millis / 1e3)];
  if (size >= 600_000) return `${grouped(Math.trunc(seconds / 60))} min ${seconds % 60} s`;
  const [factor, unit] = !size
    ? [1, "ms"]
    : size < 1e-3
      ? [1e6, "ns"]
      : size < 1
        ? [1e3, "µs"]
        : size < 1e3
          ? [1, "ms"]
          : [1e-3, "s"];
  const decimals = Number(size * factor < 100) + Number(size * factor < 10);
  const figure = grouped(millis * factor, decimals);
  return `${decimals ? figure.replace(/\.?0*$/, "") : figure} ${unit}`;
}

/** @type {(items: string[], most: number) => string} */
export const listed = (items, most) => {
  const words = [
    ...items.slice(0, most),
    ...(items.length > most ? [`${grouped(items.length - most)} more`] : []),
  ];
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} and ${words.at(-1)}` : words.join("");
};

/** @param {string} text */
export const printable = (text) =>
  text.replace(/[^\P{Cc}\n\t]/gu, (it) =>
    it < " " ? String.fromCharCode(0x2400 + it.charCodeAt(0)) : "\ufffd",
  );

/** Weights in the profile's unit, as in report/units.rs. */
export class Unit {
  /** @param {{name: string, divisor: number, decimals: number}} unit */
  constructor({ name, divisor, decimals }) {
    this.name = printable(name);
    /** @param {number} weight */
    this.figure = (weight) => grouped(weight / divisor, decimals);
    /** @param {number} weight */
    this.amount = (weight) =>
      `${this.figure(weight)} ${weight === 1 && name === "samples" ? "sample" : this.name}`;
  }
}
