// Tells the time span and the shares of the bar under the pointer.

/* exported TimeScale */

/** Converts between the times and the places of one chart. */
class TimeScale {
  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    this.plot = /** @type {SVGSVGElement} */ (svg.querySelector(".plot"));
    this.size = this.plot.viewBox.baseVal;
    this.unitsPerMs = Number(svg.dataset.unitsPerMs);
    this.bucketMs = Number(svg.dataset.bucketMs ?? 0);
    // Each stretch of time that is shown, as the time and the place at which it starts.
    this.windows = (svg.dataset.windows ?? "").split(" ").map((pair) => pair.split(":").map(Number));
  }

  /**
   * The pointer's place in the drawing's units.
   * @param {MouseEvent} event
   */
  placeOf(event) {
    const { left, width } = this.svg.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1) * this.size.width;
  }

  /** @param {number} place */
  timeAt(place) {
    const [time, start] = this.windows.findLast(([, start]) => start <= place) ?? this.windows[0];
    return time + (place - start) / this.unitsPerMs;
  }

  /**
   * A time's share of the chart's width. One in a pause that was cut lies at the cut.
   * @param {number} time
   */
  shareAt(time) {
    const index = Math.max(
      this.windows.findLastIndex(([start]) => start <= time),
      0,
    );
    const [start, place] = this.windows[index];
    const limit = this.windows[index + 1]?.[1] ?? this.size.width;
    return Math.min(Math.max(place + (time - start) * this.unitsPerMs, 0), limit) / this.size.width;
  }
}

/**
 * Follows a path of `m`, `h` and `v` steps.
 * @param {Element} path
 * @returns {Generator<{command: string, fromX: number, x: number, y: number}>}
 */
function* stepsOf(path) {
  let [x, y] = [0, 0];
  for (const [, command, first, second] of (path.getAttribute("d") ?? "").matchAll(
    /([mhv])(-?\d+) ?(-?\d+)?/g,
  )) {
    const fromX = x;
    if (command !== "v") x += Number(first);
    if (command !== "h") y += Number(second ?? first);
    yield { command, fromX, x, y };
  }
}

/**
 * @param {TimeScale} scale
 * @param {number} place
 * @returns {{heading: string, parts: [number, string][]}} Each part is a series and its figure.
 */
function describeBucket(scale, place) {
  const [origin] = scale.windows[0];
  const index = Math.floor((scale.timeAt(Math.min(place, scale.size.width - 0.5)) - origin) / scale.bucketMs);
  const middle = (index + 0.5) * scale.bucketMs * scale.unitsPerMs;
  const decimals = Math.max(0, -Math.floor(Math.log10(scale.bucketMs)));
  const [from, to] = [index, index + 1].map((edge) => formatNumber(origin + edge * scale.bucketMs, decimals));
  /** @type {[number, string][]} */
  const parts = [];
  // Each series reaches from the axis to its top, and the lowest was drawn last.
  let below = 0;
  for (const path of [...scale.plot.querySelectorAll("[data-series]")].reverse()) {
    const edge = [...stepsOf(path)].find(
      (step) => step.command === "h" && step.fromX < middle && middle < step.x,
    );
    if (!edge) continue;
    const top = (1 - edge.y / scale.size.height) * Number(scale.svg.dataset.top);
    parts.unshift([Number(path.getAttribute("data-series")), formatShare(Math.max(top - below, 1e-9))]);
    below = top;
  }
  return { heading: `${from} to ${to} ms${parts.length ? "" : ": nothing"}`, parts };
}

/**
 * @param {TimeScale} scale
 * @param {number} place
 * @returns {{heading: string, parts: [number, string][]}}
 */
function describeSample(scale, place) {
  for (const path of scale.plot.querySelectorAll("[data-series]")) {
    const [bar, gap] = (path.getAttribute("stroke-dasharray") ?? "").split(" ").map(Number);
    const run = [...stepsOf(path)].find(
      (step) => step.command === "h" && step.fromX <= place && place < step.x + gap,
    );
    if (!run) continue;
    const time = formatNumber(
      scale.timeAt(place - ((place - run.fromX) % (bar + gap))),
      scale.unitsPerMs > 50 ? 3 : 1,
    );
    return {
      heading: `A sample at about ${time} ms`,
      parts: [[Number(path.getAttribute("data-series")), ""]],
    };
  }
  return { heading: "", parts: [] };
}

const tooltip = create("div", { className: "tooltip", hidden: true });

/** @param {PointerEvent} event */
function showTooltip(event) {
  const target = event.target instanceof Element ? event.target : null;
  const svg = target?.closest("svg[data-windows]");
  // Markers have tooltips of their own.
  tooltip.hidden = !svg || Boolean(target?.closest(".bailout, .invalidation"));
  if (!(svg instanceof SVGSVGElement) || tooltip.hidden) return;
  const scale = new TimeScale(svg);
  const { heading, parts } = (scale.bucketMs ? describeBucket : describeSample)(scale, scale.placeOf(event));
  const legend = svg.closest(".scope")?.querySelectorAll(".legend li") ?? [];
  const items = parts.map(([series, figure]) => {
    const { className, firstChild } = legend[series];
    return create("li", { className }, `${firstChild?.textContent} `, create("b", {}, figure));
  });
  tooltip.replaceChildren(heading, create("ul", { className: "legend" }, ...items));
  tooltip.hidden = !heading;
  document.body.append(tooltip);
  const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 4);
  Object.assign(tooltip.style, { left: `${left}px`, top: `${event.clientY + 16}px` });
}

document.addEventListener("pointermove", showTooltip);
document.addEventListener("scroll", () => (tooltip.hidden = true), { capture: true, passive: true });
// A chart is a form only so that its radio buttons have names of their own.
document.addEventListener("submit", (event) => event.preventDefault());
