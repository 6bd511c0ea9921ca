// A chart over time: its switches, the range that is dragged on it, its bars under a selection,
// and the figures of the bar under the pointer.

/** @import { Scope, Subject } from "../over-time.js" */
/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
import { functionSubject, overTime, samplesUntil, timelineSubject } from "../over-time.js";
import { remembering } from "../cache.js";
import { grouped, percent, printable } from "../format.js";
import { isEverything, select } from "../query.js";
import { all, create, NO_PATCHES, Patches, shape } from "./dom.js";
import { Strip } from "./strip.js";
import { TimeScale } from "./time-scale.js";

/** The shares that the top of the scale can stand for, as in render/chart/plot.rs. */
const TOPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1];
const SAMPLE_UNITS = 3;

const tooltip = create("div", { className: "tooltip", hidden: true });
document.addEventListener("scroll", () => (tooltip.hidden = true), { capture: true, passive: true });

export class Chart {
  patches = new Patches();
  latestSubject = remembering();
  latestBars = remembering();
  /** @type {PointerEvent | null} */
  dragStart = null;
  /** @type {Map<TimeScale, Strip>} */
  strips = new Map();
  isMoved = false;

  /**
   * @param {App} app
   * @param {HTMLElement} form
   * @param {number} id The function, or −1 for the timeline.
   */
  constructor(app, form, id) {
    this.app = app;
    this.form = form;
    this.id = id;
    this.scopes = /** @type {Scope[]} */ ((form.dataset.scopes ?? "").split(" "));
    this.scopeButtons = /** @type {HTMLInputElement[]} */ (all(form, "[name=scope]"));
    this.widthButtons = /** @type {HTMLInputElement[]} */ (all(form, "[name=width]"));
    this.scales = [...form.querySelectorAll("svg[data-windows]")].map(
      (svg) => new TimeScale(/** @type {SVGSVGElement} */ (svg)),
    );
    this.widths = this.widthButtons.map((_, at) => `${this.scales[at]?.bucketMs || "sample"}`);
    // A chart is a form only so that its radio buttons have names of their own.
    form.onsubmit = (event) => event.preventDefault();
    form.onchange = ({ target }) => {
      if (target instanceof HTMLInputElement && target.type !== "radio") return;
      const [scope, width] = [this.scopeButtons, this.widthButtons].map((buttons) =>
        buttons.findIndex((it) => it.checked && !it.defaultChecked),
      );
      app.show({ scope: this.scopes[scope] ?? "", bucket: this.widths[width] ?? "", start: "" });
    };
    if (!app.model.catalog.canSelect) return;
    for (const hint of all(form, ".drag-hint")) hint.hidden = false;
    for (const scale of this.scales) this.listen(scale);
  }

  /** @param {TimeScale} scale */
  listen(scale) {
    const { svg } = scale;
    const overview = svg.closest(".level")?.querySelector(".overview");
    if (overview instanceof SVGSVGElement)
      this.strips.set(scale, new Strip(scale, overview, (start) => this.app.show({ start })));
    // A finger scrolls a chart that is wider than the window.
    svg.classList.add("selectable", svg.width.baseVal.value < innerWidth ? "fits" : "wide");
    // A dragged edge is rounded to what the pointer can resolve, which keeps the address short.
    const grain = 10 ** Math.floor(Math.log10(scale.size.width / scale.unitsPerMs / 500));
    /** @type {(...events: PointerEvent[]) => {from: number, to: number}} */
    const between = (...events) => {
      const times = events.map((event) => Math.round(scale.timeAt(scale.placeOf(event)) / grain) * grain);
      return { from: Math.min(...times), to: Math.max(...times) };
    };
    svg.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.dragStart = event;
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = (event) => {
      if (this.dragStart) this.drawRange(between(this.dragStart, event));
      this.showTooltip(scale, event);
    };
    svg.onpointerleave = () => {
      this.pointed = undefined;
      tooltip.hidden = true;
    };
    svg.onpointercancel = () => {
      this.dragStart = null;
      this.drawRange(this.app.state.query);
    };
    svg.onpointerup = (event) => {
      const start = this.dragStart;
      this.dragStart = null;
      if (start)
        this.app.select(
          Math.abs(event.clientX - start.clientX) < 3 ? { from: null, to: null } : between(start, event),
        );
    };
  }

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ query, view }, selection) => {
    /** @type {(buttons: HTMLInputElement[], place: number) => number} */
    const check = (buttons, place) => {
      buttons.forEach((it, at) => (it.checked = place < 0 ? it.defaultChecked : at === place));
      return Math.max(
        buttons.findIndex((it) => it.checked),
        0,
      );
    };
    const scope = check(
      this.scopeButtons,
      this.scopes.findIndex((it) => it === view.scope),
    );
    const width = check(this.widthButtons, this.widths.indexOf(view.bucket ?? ""));
    this.scope = this.scopes[scope];
    const scale = (this.shown = this.scales.find(({ svg }) => svg.closest(`.s${scope} .w${width}`)));
    this.isMoved = Boolean(scale && this.strips.get(scale)?.moveTo(view.start));
    this.drawRange(query);
    if (!scale || !selection || (isEverything(query) && !this.isMoved)) return this.patches.restore();
    this.app.turns.add([this.form], () => this.redraw(scale, selection, this.patches));
  };

  /** @param {State} state */
  needsSamples = ({ view }) => Boolean(view.start);

  /** @param {Selection} selection */
  rehearse = (selection) => this.shown && this.redraw(this.shown, selection, NO_PATCHES);

  /** @param {{from: number | null, to: number | null}} range */
  drawRange({ from, to }) {
    for (const scale of this.scales) {
      scale.svg.querySelector(".brush")?.remove();
      if (from === null && to === null) continue;
      const [left, right] = [from ?? 0, to ?? Infinity].map(
        (time) => (scale.placeAt(time) / scale.size.width) * 100,
      );
      scale.svg.append(
        shape("rect", { class: "brush", x: `${left}%`, width: `${right - left}%`, y: "8", height: "114" }),
      );
    }
  }

  /** @type {(scale: TimeScale, selection: Selection) => {subject: Subject, series: {name: string, colour: string, number: number, shares: Float64Array, sum: number}[]}} From the foot of a bar to its top. */
  bars = (scale, selection) =>
    this.latestBars([scale.buckets, selection, this.scope], () => {
      /** @type {Subject} */
      const subject = this.latestSubject([selection.tree, selection.samples, this.scope], () =>
        this.id < 0 ? timelineSubject(selection) : functionSubject(selection, this.id, this.scope ?? "total"),
      );
      const { shares, sums } = overTime(selection, subject, scale.buckets);
      const drawn = subject.legend.flatMap(({ name, colour, number }) =>
        number !== null && shares[number].some(Boolean)
          ? [{ name: printable(name), colour, number, shares: shares[number], sum: sums[number] }]
          : [],
      );
      return { subject, series: drawn };
    });

  /** @type {(scale: TimeScale, selection: Selection) => {place: number, time: number, series: number}[]} */
  marks = (scale, selection) => {
    const samples = samplesUntil(
      selection,
      this.bars(scale, selection).subject,
      scale.timeAt(scale.size.width),
    );
    return samples.map((it) => ({ ...it, place: scale.placeAt(it.time) }));
  };

  /** @type {(scale: TimeScale, selection: Selection, patches: Patches) => void} */
  redraw = (scale, selection, patches) => {
    patches.restore();
    const { series } = this.bars(scale, selection);
    const [scope, level] = [".scope", ".level"].map((selector) => scale.svg.closest(selector) ?? this.form);
    const whole = series.reduce((sum, it) => sum + it.sum, 0);
    const items = series.map(({ name, colour, sum }) =>
      create(
        "li",
        { className: colour },
        create("span", {}, name),
        " ",
        series.length > 1 ? create("small", {}, percent(sum / whole)) : "",
      ),
    );
    for (const legend of all(scope, ".legend"))
      patches.set(legend, [...items, ...all(legend, ".invalidation, .bailout")]);
    if (this.isMoved) this.strips.get(scale)?.redraw(patches);
    // A range alone leaves the bars as they are, so that it can be moved.
    else if (isEverything({ ...selection.query, from: null, to: null })) return;
    const { width, height } = scale.size;
    const paths = series.map(() => "");
    if (scale.bucketMs) {
      const feet = new Float64Array(scale.buckets.count);
      const highest = Math.max(
        ...feet.map((_, bucket) => series.reduce((sum, it) => sum + it.shares[bucket], 0)),
      );
      const [top, step] = [TOPS.find((top) => highest <= top + 1e-6) ?? 1, width / feet.length];
      series.forEach(({ shares }, at) =>
        shares.forEach((share, bucket) => {
          const size = (share / top) * height;
          if (size) paths[at] += `M${bucket * step} ${height - feet[bucket]}h${step}v${-size}h${-step}z`;
          feet[bucket] += size;
        }),
      );
      all(level, ".scale span").forEach((label, at) =>
        patches.set(label, [percent(top * (1 - at / 2)).replace(".0%", "%")]),
      );
    } else {
      for (const mark of this.marks(scale, selection)) {
        paths[series.findIndex((it) => it.number === mark.series)] +=
          `M${mark.place} 0h${SAMPLE_UNITS}V${height}h${-SAMPLE_UNITS}z`;
      }
    }
    const grid = scale.plot.firstElementChild?.cloneNode() ?? "";
    patches.set(scale.plot, [
      grid,
      ...series.map(({ colour }, at) => shape("path", { class: `${colour} counted`, d: paths[at] })),
    ]);
  };

  /** @type {(scale: TimeScale, event: PointerEvent) => Promise<void>} */
  showTooltip = async (scale, event) => {
    const { model } = this.app;
    this.pointed = event;
    const samples = await model.samples();
    if (this.pointed !== event) return;
    const { query } = this.app.state;
    const selection = select(model, samples, this.id < 0 ? query : { ...query, mergeGenerics: false });
    const { series } = this.bars(scale, selection);
    const place = Math.min(scale.placeOf(event), scale.size.width - 0.5);
    /** @type {(name: string, className: string, figure: string) => Node} */
    const item = (name, className, figure) =>
      create("li", { className }, `${name} `, create("b", {}, figure));
    let [heading, items] = ["", /** @type {Node[]} */ ([])];
    if (scale.bucketMs) {
      const { start, width } = scale.buckets;
      const bucket = Math.floor((scale.timeAt(place) - start) / width);
      const [from, to] = [bucket, bucket + 1].map((edge) =>
        grouped(start + edge * width, Math.max(0, -Math.floor(Math.log10(width)))),
      );
      const about = model.metric.quantum ? "about " : "";
      items = series
        .filter((it) => it.shares[bucket])
        .map((it) => item(it.name, it.colour, about + percent(it.shares[bucket])))
        .reverse();
      heading = `${from} to ${to} ms${items.length ? "" : ": nothing"}`;
    } else {
      const before = this.marks(scale, selection).filter(
        (it) => it.place <= place + 1 && place - it.place < Math.max(scale.unitsPerMs, 6),
      );
      const mark = before.sort((a, b) => b.place - a.place)[0];
      items = series.filter((it) => it.number === mark?.series).map((it) => item(it.name, it.colour, ""));
      heading = mark ? `A sample at about ${grouped(mark.time, scale.unitsPerMs > 50 ? 3 : 1)} ms` : "";
    }
    tooltip.replaceChildren(heading, create("ul", { className: "legend" }, ...items));
    // Markers have tooltips of their own.
    tooltip.hidden =
      !heading ||
      (event.target instanceof Element && Boolean(event.target.closest(".bailout, .invalidation")));
    document.body.append(tooltip);
    const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 4);
    Object.assign(tooltip.style, { left: `${left}px`, top: `${event.clientY + 16}px` });
  };
}
