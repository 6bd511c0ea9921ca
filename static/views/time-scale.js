// Converts between the times and the places of one level of a chart. As render/chart/axis.rs does.

/** @import { Buckets, Rules } from "../model.js" */
import { grouped } from "../format.js";

/** @param {number} least The first of 1, 2, 5, 10, 20, 50 … nanoseconds that is so long, in milliseconds. */
const roundStep = (least) => {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1e-6)));
  return power * ([1, 2, 5].find((digit) => digit * power >= least * (1 - 1e-9)) ?? 10);
};

export class TimeScale {
  /**
   * @param {{start: number, end: number, place: number}[]} windows Each stretch of time that is shown, and where it starts.
   * @param {number} unitsPerMs
   * @param {number} length In the drawing's units.
   * @param {number} bucketMs 0 at the level that draws each sample.
   */
  constructor(windows, unitsPerMs, length, bucketMs) {
    this.windows = windows;
    this.unitsPerMs = unitsPerMs;
    this.length = length;
    this.bucketMs = bucketMs;
    const count = bucketMs ? Math.round(length / unitsPerMs / bucketMs) : 1;
    /** @type {Buckets} */
    this.buckets = { start: windows[0].start, width: bucketMs || Infinity, count };
  }

  /** @param {SVGSVGElement} svg A level that was rendered with the report. */
  static of(svg) {
    const { windows = "", unitsPerMs, bucketMs = 0 } = svg.dataset;
    const pairs = windows.split(" ").map((pair) => pair.split(":").map(Number));
    const { width } = /** @type {SVGSVGElement} */ (svg.querySelector(".plot")).viewBox.baseVal;
    const stretches = pairs.map(([start, place]) => ({ start, end: Infinity, place }));
    return new TimeScale(stretches, Number(unitsPerMs), width, Number(bucketMs));
  }

  /** @type {(rules: Rules, stretches: [number, number][], unitsPerMs: number, bucketMs: number) => TimeScale} With a cut between each two. */
  static over = ({ CUT }, stretches, unitsPerMs, bucketMs) => {
    let length = -CUT;
    const windows = stretches.map(([start, end]) => {
      const place = Math.round(length + CUT);
      length = place + (end - start) * unitsPerMs;
      return { start, end, place };
    });
    return new TimeScale(windows, unitsPerMs, Math.max(Math.round(length), 1), bucketMs);
  };

  /** @param {number} place */
  timeAt(place) {
    const window = this.windows.findLast((it) => it.place <= place) ?? this.windows[0];
    return window.start + (place - window.place) / this.unitsPerMs;
  }

  /** @param {number} time One in a pause that was cut lies at the cut. */
  placeAt(time) {
    const index = Math.max(
      this.windows.findLastIndex(({ start }) => start <= time),
      0,
    );
    const { start, place } = this.windows[index];
    const limit = this.windows[index + 1]?.place ?? this.length;
    return Math.min(Math.max(place + (time - start) * this.unitsPerMs, 0), limit);
  }

  /** @param {number} place As an attribute of the drawing. */
  percentAt = (place) => `${(place / this.length) * 100}%`;

  /**
   * Round times at least `spacing` units apart. A narrow page would cut off the late ones.
   * @type {(rules: Rules, spacing: number) => {place: number, text: string, isLate: boolean}[]}
   */
  labels = ({ USUAL_LABEL, LABEL_WIDTH, LABEL_WIDTH_ON_NARROW_PAGE }, spacing) => {
    const { windows, unitsPerMs, length } = this;
    /** @type {(time: number, step: number) => string} */
    const text = (time, step) => {
      const [unit, size] = step >= 500 ? ["s", 1000] : ["ms", 1];
      return `${grouped(time / size, Math.max(0, -Math.floor(Math.log10(step / size) + 1e-9)))} ${unit}`;
    };
    const longest = text(windows[windows.length - 1].end, roundStep(spacing / unitsPerMs)).length;
    const room = spacing * Math.max(longest / USUAL_LABEL, 1);
    const step = roundStep(room / unitsPerMs);
    const labels = [];
    let freeFrom = 0;
    for (const { start, end } of windows) {
      // A short stretch between two cuts may hold no round time, and still needs a label.
      const times = windows.length > 1 ? [start] : [];
      for (let index = Math.ceil(start / step - 1e-9); index * step <= end; index++) times.push(index * step);
      for (const time of times) {
        const place = this.placeAt(time);
        if (place < freeFrom || place + room * 0.99 * LABEL_WIDTH > length) continue;
        freeFrom = place + room * 0.99;
        labels.push({
          place,
          text: text(time, step),
          isLate: place + room * LABEL_WIDTH_ON_NARROW_PAGE > length,
        });
      }
    }
    return labels;
  };
}
