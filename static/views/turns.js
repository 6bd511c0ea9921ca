// Where drawing is slow, what is in sight is drawn first, and the rest in steps once that is on screen.

/**
 * @typedef {object} Drawing
 * @property {Element[]} parts None if it changes nothing that shows.
 * @property {(room: number) => void} draw Changes nothing but the parts. Of their pixels, the first `room` are due now.
 */

/**
 * @typedef {object} Column Many drawings below one another. Measuring each would take longer than drawing those in sight.
 * @property {Element[]} parts Of the first and the last.
 * @property {Drawing[]} drawings
 */

/** @typedef {{turn: Drawing | Column, above: number, below: number, room: number}} Placed How far above and below the window a turn is. */

/** The time for script in one step. The browser needs several times as long to lay out what that changed. */
const STEP_MS = 6;

/** @param {() => void} step */
export const afterFrame = (step) => requestAnimationFrame(() => setTimeout(step, 10));

/** @type {(drawings: Drawing[]) => Drawing | Column} */
const columnOf = (drawings) =>
  drawings.length > 1
    ? { parts: [...drawings[0].parts, ...drawings[drawings.length - 1].parts], drawings }
    : drawings[0];

/** @param {Column} column */
const halves = ({ drawings }) =>
  [drawings.slice(0, drawings.length >> 1), drawings.slice(drawings.length >> 1)].map(columnOf);

/** @type {(turn: Drawing | Column) => Placed[]} A column is cut up as far as it is in sight. `above` is negative in sight. */
const placed = (turn) => {
  const boxes = turn.parts.map((it) => it.getBoundingClientRect()).filter((it) => it.width || it.height);
  const [top, bottom] = [Math.min(...boxes.map((it) => it.top)), Math.max(...boxes.map((it) => it.bottom))];
  const [above, below] = top < innerHeight ? [-bottom, Infinity] : [Infinity, top - innerHeight];
  const mayShow = above < 0 || (boxes.length > 0 && boxes.length < turn.parts.length);
  return "drawings" in turn && mayShow
    ? halves(turn).flatMap(placed)
    : [{ turn, above, below, room: innerHeight - top }];
};

/** @param {Placed} place What does not show may be opened at a click, so it counts as near. */
const distanceOf = ({ turn, above, below }) => (turn.parts.length ? Math.min(above, below) : 0);

export class Turns {
  /** @type {(Drawing | Column)[]} */
  waiting = [];
  /** @type {Placed[]} Those that were measured, with the nearest to the window last. */
  queue = [];
  /** Counts the drawings of the page, so that the steps of an earlier one end. */
  round = 0;
  isSlow = false;

  /** @param {HTMLElement} main */
  constructor(main) {
    this.main = main;
    for (const type of ["copy", "beforeprint"]) addEventListener(type, () => this.drawAll());
    for (const type of ["scroll", "resize", "toggle"])
      addEventListener(type, () => this.queue.length && this.uncover(), { capture: true, passive: true });
  }

  /** @param {boolean} isSlow For when the page is drawn anew. */
  begin(isSlow) {
    this.isSlow = isSlow;
    this.waiting = [];
    this.queue = [];
    this.round++;
    this.main.style.clipPath = "";
  }

  /** @type {(parts: Element[], draw: Drawing["draw"]) => void} */
  add = (parts, draw) => this.addColumn([{ parts, draw }]);

  /** @param {Drawing[]} drawings From top to bottom. */
  addColumn(drawings) {
    if (!this.isSlow) for (const { draw } of drawings) draw(Infinity);
    else if (drawings.length) this.waiting.push(columnOf(drawings));
  }

  /** All that are not drawn yet. They are the caller's to draw or to queue again. */
  takeAll = () => [...this.waiting.splice(0), ...this.queue.splice(0).map(({ turn }) => turn)];

  drawAll() {
    for (let turns; (turns = this.takeAll()).length;)
      for (const { draw } of turns.flatMap((it) => ("drawings" in it ? it.drawings : it))) draw(Infinity);
    this.main.style.clipPath = "";
  }

  /** @param {() => void} settle Runs before each look, since drawing may move things. */
  drawInSight(settle) {
    this.uncover(settle);
    const { round } = this;
    const step = () => {
      if (round !== this.round || !this.queue.length) return;
      this.drawNearest(performance.now() + STEP_MS);
      this.uncover();
      afterFrame(step);
    };
    afterFrame(step);
  }

  /** @param {number} until */
  drawNearest(until) {
    for (let next; performance.now() < until && (next = this.queue.pop());) {
      const { turn, above, below } = next;
      if ("draw" in turn) turn.draw(Infinity);
      else
        for (const half of above < below ? halves(turn) : halves(turn).reverse())
          this.queue.push({ ...next, turn: half });
    }
  }

  /** Draws what is in sight, and shows the page as far around it as it is drawn. */
  uncover(settle = () => {}) {
    settle();
    const places = this.takeAll().flatMap(placed);
    const due = places.filter(({ above }) => above < 0);
    this.queue = places.filter(({ above }) => above >= 0).sort((a, b) => distanceOf(b) - distanceOf(a) || 0);
    for (const { turn, room } of due) if ("draw" in turn) turn.draw(room);
    if (due.length) return void this.uncover(settle);
    const { main } = this;
    if (!places.length) return void (main.style.clipPath = "");
    // Whoever scrolls meanwhile must not see old figures. Hiding each part would take as long as drawing it.
    const { top, bottom } = main.getBoundingClientRect();
    const head = places.reduce((most, it) => Math.max(most, -it.above - top), 0);
    const foot = places.reduce((most, it) => Math.max(most, bottom - innerHeight - it.below), 0);
    main.style.clipPath = `inset(${Math.ceil(head)}px -100vw ${Math.ceil(foot)}px)`;
  }
}
