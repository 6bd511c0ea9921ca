// Converts between the times and the places of one level of a chart.

export class TimeScale {
  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    this.plot = /** @type {SVGSVGElement} */ (svg.querySelector(".plot"));
    this.size = this.plot.viewBox.baseVal;
    this.unitsPerMs = Number(svg.dataset.unitsPerMs);
    /** 0 at the level that draws each sample. */
    this.bucketMs = Number(svg.dataset.bucketMs ?? 0);
    // Each stretch of time that is shown, as the time and the place at which it starts.
    this.windows = (svg.dataset.windows ?? "").split(" ").map((pair) => pair.split(":").map(Number));
    const count = this.bucketMs ? Math.round(this.size.width / this.unitsPerMs / this.bucketMs) : 1;
    this.buckets = { start: this.windows[0][0], width: this.bucketMs || Infinity, count };
  }

  /** @param {MouseEvent} event The pointer's place in the drawing's units. */
  placeOf(event) {
    const { left, width } = this.svg.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1) * this.size.width;
  }

  /** @param {number} place */
  timeAt(place) {
    const [time, start] = this.windows.findLast(([, start]) => start <= place) ?? this.windows[0];
    return time + (place - start) / this.unitsPerMs;
  }

  /** @param {number} time One in a pause that was cut lies at the cut. */
  placeAt(time) {
    const index = Math.max(
      this.windows.findLastIndex(([start]) => start <= time),
      0,
    );
    const [start, place] = this.windows[index];
    const limit = this.windows[index + 1]?.[1] ?? this.size.width;
    return Math.min(Math.max(place + (time - start) * this.unitsPerMs, 0), limit);
  }
}
