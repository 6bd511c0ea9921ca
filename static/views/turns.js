// Where drawing is slow, what is in sight is drawn first, and the rest in steps once that is on screen.

/**
 * @typedef {object} Turn
 * @property {Element[]} parts
 * @property {(room: number) => void} draw Changes nothing but the parts. Of their pixels, the first `room` are due now.
 */

/** The time for script in one step. The browser needs several times as long to lay out what that changed. */
const STEP_MS = 6;

/** @param {() => void} step */
export const afterFrame = (step) => requestAnimationFrame(() => setTimeout(step, 10));

/** @param {Turn} turn How far above and below the window its nearest parts are. `above` is negative in sight. */
const placed = (turn) => {
  let [above, below, room] = [Infinity, Infinity, 0];
  for (const part of turn.parts) {
    const { top, bottom, width } = part.getBoundingClientRect();
    if (!width && top === bottom) continue;
    room = Math.max(room, innerHeight - top);
    if (top < innerHeight) above = Math.min(above, -bottom);
    else below = Math.min(below, top - innerHeight);
  }
  return { turn, above, below, room };
};

export class Turns {
  /** @type {Set<Turn>} The nearest to the window first. */
  waiting = new Set();
  isSlow = false;

  /** @param {HTMLElement} main */
  constructor(main) {
    this.main = main;
    for (const type of ["copy", "beforeprint"]) addEventListener(type, () => this.drawAll());
    for (const type of ["scroll", "resize", "toggle"])
      addEventListener(type, () => this.waiting.size && this.uncover(), { capture: true, passive: true });
  }

  /** @param {boolean} isSlow For when the page is drawn anew. */
  begin(isSlow) {
    this.isSlow = isSlow;
    this.waiting = new Set();
    this.main.style.clipPath = "";
  }

  /** @type {(parts: Element[], draw: Turn["draw"]) => void} */
  add = (parts, draw) => {
    if (this.isSlow) this.waiting.add({ parts, draw });
    else draw(Infinity);
  };

  /** @param {Turn} turn */
  take(turn, room = Infinity) {
    this.waiting.delete(turn);
    turn.draw(room);
  }

  drawAll() {
    for (const turn of this.waiting) this.take(turn);
    this.main.style.clipPath = "";
  }

  /** @param {() => void} settle Runs before each look, since drawing may move things. */
  drawInSight(settle) {
    this.uncover(settle);
    const { waiting } = this;
    const step = () => {
      if (waiting !== this.waiting || !waiting.size) return;
      const end = performance.now() + STEP_MS;
      for (const turn of waiting) if (performance.now() < end) this.take(turn);
      this.uncover();
      afterFrame(step);
    };
    afterFrame(step);
  }

  /** Draws what is in sight, and shows the page as far around it as it is drawn. */
  uncover(settle = () => {}) {
    settle();
    const { waiting, main } = this;
    const places = [...waiting].map(placed);
    const due = places.filter(({ above }) => above < 0);
    for (const { turn, room } of due) this.take(turn, room);
    if (due.length) return void this.uncover(settle);
    waiting.clear();
    for (const { turn } of places.sort(
      (a, b) => Math.min(a.above, a.below) - Math.min(b.above, b.below) || 0,
    ))
      waiting.add(turn);
    if (!waiting.size) return void (main.style.clipPath = "");
    // Whoever scrolls meanwhile must not see old figures. Hiding each part would take as long as drawing it.
    const { top, bottom } = main.getBoundingClientRect();
    const head = places.reduce((most, it) => Math.max(most, -it.above - top), 0);
    const foot = places.reduce((most, it) => Math.max(most, bottom - innerHeight - it.below), 0);
    main.style.clipPath = `inset(${Math.ceil(head)}px -100vw ${Math.ceil(foot)}px)`;
  }
}
