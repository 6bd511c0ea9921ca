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
