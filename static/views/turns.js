// Under a large profile, what is in sight is drawn first, and the rest once that is on screen.

/** @param {Element} element */
const isInSight = (element) => {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
};

/** @param {() => void} step */
export const afterFrame = (step) => requestAnimationFrame(() => setTimeout(step, 10));

export class Turns {
  /** @type {{parts: Element[], draw: () => void}[]} */
  waiting = [];

  /**
   * @param {HTMLElement} main
   * @param {boolean} isLarge
   */
  constructor(main, isLarge) {
    this.main = main;
    this.isLarge = isLarge;
    for (const type of ["copy", "beforeprint"]) addEventListener(type, () => this.drawAll());
  }

  /** @type {(parts: Element[], draw: () => void) => void} `draw` changes nothing but these parts. */
  add = (parts, draw) => {
    if (this.isLarge) this.waiting.push({ parts, draw });
    else draw();
  };

  /** For when the page is drawn anew. */
  forget() {
    this.waiting = [];
    this.main.style.clipPath = "";
  }

  drawAll() {
    const { waiting } = this;
    this.forget();
    for (const { draw } of waiting) draw();
  }

  /** @param {() => void} settle Runs before each look, since drawing may move things. */
  drawInSight(settle) {
    settle();
    const due = new Set(this.waiting.filter(({ parts }) => parts.some(isInSight)));
    const waiting = (this.waiting = this.waiting.filter((turn) => !due.has(turn)));
    for (const { draw } of due) draw();
    if (due.size) this.drawInSight(settle);
    else if (waiting.length) {
      // Whoever scrolls meanwhile must not see old figures. Hiding each part would take as long as drawing it.
      const { top, bottom } = this.main.getBoundingClientRect();
      this.main.style.clipPath = `inset(${-top}px -100vw ${bottom - innerHeight}px)`;
      afterFrame(() => this.waiting === waiting && this.drawAll());
    }
  }
}
