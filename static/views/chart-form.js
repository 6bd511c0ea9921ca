// Draws a chart from the model: its switches, its legend, and the one level that is chosen.

/** @import { Level, Strip } from "../chart-levels.js" */
/** @import { Times } from "../model.js" */
/** @import { Scope } from "../over-time.js" */
/** @import { Selection } from "../query.js" */
/** @import { View } from "../state.js" */
/** @import { App } from "./dom.js" */
import { levelsOf, scopesOf, stripOf, subjectOf } from "../chart-levels.js";
import { counted, duration, grouped, listed, percent, printable } from "../format.js";
import { barCounter } from "../over-time.js";
import { all, create, fromTemplate, named, one, setText, shape, withAttributes } from "./dom.js";
import { TimeScale } from "./time-scale.js";

/** @typedef {[time: number, count: number, causes: string[]]} Events Some that are close together. */

/**
 * @typedef {object} ChartNotes What the model does not tell. render/chart/mod.rs writes it.
 * @property {string} [meaning] Of the timeline's bars.
 * @property {string} [nearest] What the function is in that scope.
 * @property {[legend: string, groups: Events[]]} [bailout]
 * @property {[legend: string, groups: Events[]]} [invalidation]
 */

/** @typedef {{name: string, colour: string, number: number, shares: Float64Array, sum: number}} DrawnSeries */

const BUCKET_UNITS = 8;
const FULL_HEIGHT = 1000;
const NARROWEST_PIXELS = 280;
/** A level of fewer pixels is stretched to the page. */
const FITTED_PIXELS = 640;
const EVENT_KINDS = /** @type {const} */ (["invalidation", "bailout"]);

const countBars = barCounter();

/**
 * From the foot of a bar to its top. A series with weight outside the scale's span is among them.
 * @type {(selection: Selection, id: number, scope: Scope, scale: TimeScale) => DrawnSeries[]}
 */
export const seriesOf = (selection, id, scope, scale) => {
  const subject = subjectOf(selection, id, scope);
  const { shares, sums } = countBars(selection, subject, scale.buckets);
  return subject.legend.flatMap(({ name, colour, number }) =>
    number !== null && (sums[number] || shares[number].some(Boolean))
      ? [{ name: printable(name), colour, number, shares: shares[number], sum: sums[number] }]
      : [],
  );
};

/** @type {(drawing: Element) => HTMLInputElement} It lies unseen over the strip that shows where in the recording a level is. */
export const addSlider = (drawing) => {
  const slider = create("input", { type: "range", ariaLabel: "Move the chart in the recording" });
  drawing.after(slider);
  return named("chart-start", slider);
};

export class ChartForm {
  /** @type {Scope} */
  scope = "total";
  /** @type {TimeScale | undefined} Of the level that was drawn last. */
  scale = undefined;

  /**
   * @param {App} app
   * @param {number} id The function, or −1 for the timeline.
   * @param {Times} times
   * @param {ChartNotes} notes
   */
  constructor(app, id, times, notes) {
    this.app = app;
    this.id = id;
    this.times = times;
    this.notes = notes;
    this.element = fromTemplate(app.model, "chart");
    this.element.classList.toggle("timeline", id < 0);
    this.svg = /** @type {SVGSVGElement} */ (this.element.querySelector(".scroll > svg"));
    this.slider = addSlider(this.part(".overview"));
    this.part(".drag-hint").hidden = id >= 0;
  }

  /** @param {string} selector */
  part = (selector) => one(this.element, selector);

  /** @type {(view: View, selection: Selection) => void} */
  draw = (view, selection) => {
    const { id, times, notes, part } = this;
    const scopes = scopesOf(selection, id);
    const scope = (this.scope = scopes.find((it) => it === view.scope) ?? scopes[0]);
    const subject = subjectOf(selection, id, scope);
    const { levels, usual } = levelsOf(selection, times, id, subject);
    const buckets = [...levels.map(({ whole }) => `${whole.width}`), "sample"];
    const chosen = buckets.includes(view.bucket ?? "") ? buckets.indexOf(view.bucket ?? "") : usual;
    const widths = [...levels.map(({ whole }) => duration(whole.width)), "each sample"];
    this.showSwitch("scope", scopes, scopes, scopes.indexOf(scope), 0);
    this.showSwitch("bucket", buckets, widths, chosen, usual);

    const series =
      chosen < levels.length
        ? this.drawBuckets(selection, levels[chosen], view.start)
        : this.drawSamples(selection, stripOf(selection, times, subject));
    const whole = series.reduce((sum, it) => sum + it.sum, 0);
    const items = series.map(({ name, colour, sum }) => {
      const share = series.length > 1 ? create("small", {}, percent(sum / whole)) : "";
      return create("li", { className: colour }, create("span", {}, name), " ", share);
    });
    const events = EVENT_KINDS.flatMap((kind) =>
      notes[kind] ? [create("li", { className: kind }, notes[kind][0])] : [],
    );
    part(".legend").replaceChildren(...items, ...events);
    part(".level").hidden = !series.length;
    part(".empty").hidden = series.length > 0;
    const condition = { nearest: notes.nearest, self: "the innermost frame", total: "anywhere on the stack" }[
      scope
    ];
    const meaning = `Each bar is the share of its threads’ samples in which this function is ${condition}.`;
    setText(part(".meaning"), notes.meaning ?? meaning);
  };

  /** @type {(field: "scope" | "bucket", values: string[], labels: string[], chosen: number, usual: number) => void} */
  showSwitch = (field, values, labels, chosen, usual) => {
    const group = all(this.element, "fieldset")[Number(field === "bucket")];
    group.hidden = values.length < 2;
    // Buttons that stay keep the focus.
    if (
      all(group, "label")
        .map((it) => it.textContent)
        .join() !== labels.join()
    ) {
      const switches = labels.map((text) => {
        const label = fromTemplate(this.app.model, "switch");
        label.append(text);
        return label;
      });
      group.replaceChildren(one(group, "legend"), ...switches);
    }
    all(group, "input").forEach((button, at) => {
      const onchange = () => this.app.show({ [field]: at === usual ? "" : values[at], start: "" });
      Object.assign(named(`${field} ${labels[at]}`, button), {
        name: field,
        checked: at === chosen,
        onchange,
      });
    });
  };

  /** @type {(selection: Selection, level: Level, wanted: string | undefined) => DrawnSeries[]} `wanted` is the time at which it is to start. */
  drawBuckets = (selection, { whole, first: home, count }, wanted) => {
    const [{ slider, part }, { rules }] = [this, selection.model];
    /** @param {number} bucket */
    const timeOf = (bucket) => Number((whole.start + bucket * whole.width).toFixed(6));
    const asked = Math.round((Number(wanted || NaN) - whole.start) / whole.width);
    const first = Math.min(Math.max(isNaN(asked) ? home : asked, 0), whole.count - count);
    const [from, to] = [timeOf(first), timeOf(first + count)];
    const scale = TimeScale.over(rules, [[from, to]], BUCKET_UNITS / whole.width, whole.width);
    const series = seriesOf(selection, this.id, this.scope, scale);
    const feet = new Float64Array(count);
    const highest = Math.max(
      ...feet.map((_, bucket) => series.reduce((sum, it) => sum + it.shares[bucket], 0)),
    );
    const top = rules.TOPS.find((top) => highest <= top + 1e-6) ?? 1;
    const paths = series.map(({ shares }) =>
      shares.reduce((path, share, bucket) => {
        const [size, foot] = [(share / top) * FULL_HEIGHT, FULL_HEIGHT - feet[bucket]];
        feet[bucket] += size;
        return size
          ? `${path}M${bucket * BUCKET_UNITS} ${foot}h${BUCKET_UNITS}v${-size}h${-BUCKET_UNITS}z`
          : path;
      }, ""),
    );
    const pixels = count * rules.BUCKET_PIXELS;
    const labelPixels = rules.LABEL_PIXELS * (pixels > rules.PAGE_PIXELS ? 2 : 1);
    const spacing = (labelPixels * scale.length) / Math.max(pixels, rules.PAGE_PIXELS);
    this.drawPlot(scale, { pixels, height: FULL_HEIGHT, spacing }, series, paths);
    this.svg.ariaLabel = `Share of samples over time, in buckets of ${duration(whole.width)}`;
    const shares = [top, top / 2, 0].map((share) =>
      create("span", {}, `${percent(share).replace(".0%", "%")} `),
    );
    part(".scale").replaceChildren(...shares);
    part(".caveats").hidden = true;

    part(".span").hidden = count === whole.count;
    withAttributes(part(".overview"), { viewBox: `0 0 ${whole.count} 1` });
    withAttributes(part(".overview path"), { d: `M${first} .5h${count}` });
    const decimals = Math.max(0, -Math.floor(Math.log10(whole.width)));
    const moved = `${grouped(from, decimals)} to ${grouped(to, decimals)} ms.`;
    setText(
      part(".span span"),
      first === home ? `Its active span, ${duration(from)} to ${duration(to)}.` : moved,
    );
    Object.assign(slider, { max: whole.count - count, value: first });
    slider.oninput = () =>
      this.app.show({ start: slider.valueAsNumber === home ? "" : `${timeOf(slider.valueAsNumber)}` });
    return series;
  };

  /** @type {(selection: Selection, strip: Strip) => DrawnSeries[]} */
  drawSamples = (selection, { windows, marks, lanes, isCut }) => {
    const [{ part }, { interval }, { rules, catalog, metric }] = [this, this.times, selection.model];
    const { SAMPLE_UNITS, LANE_HEIGHT } = rules;
    const intervals = windows.reduce((sum, [start, end]) => sum + (end - start) / interval, 0);
    // A short recording is spread over the page.
    const pitch = Math.max(Math.floor(rules.PAGE_PIXELS / Math.max(intervals, 1)), SAMPLE_UNITS);
    const bar = Math.floor((pitch / SAMPLE_UNITS) * rules.SAMPLE_BAR);
    const scale = TimeScale.over(rules, windows, pitch / interval, 0);
    const series = seriesOf(selection, this.id, this.scope, scale);
    const paths = series.map(() => "");
    /** @type {number[]} A sample that follows another too closely moves aside, to stay a bar of its own. */
    const freeFrom = [];
    for (const { time, series: number, lane } of marks) {
      const left = Math.max(Math.round(scale.placeAt(time)), freeFrom[lane] ?? 0);
      freeFrom[lane] = left + bar + 1;
      paths[series.findIndex((it) => it.number === number)] +=
        `M${left} ${lane * (LANE_HEIGHT + 1)}h${bar}v${LANE_HEIGHT}h${-bar}z`;
    }
    const pixels = pitch > SAMPLE_UNITS ? Math.floor(intervals * SAMPLE_UNITS) : scale.length;
    const height = Math.max(lanes, 1) * (LANE_HEIGHT + 1) - 1;
    this.drawPlot(scale, { pixels, height, spacing: rules.LABEL_PIXELS * 2 }, series, paths);
    this.svg.ariaLabel = "Each sample over time";
    part(".scale").replaceChildren();
    part(".span").hidden = true;
    const step = catalog.stepMs ?? 0;
    const caveats = [
      isCut && `The first ${counted(marks.length, "sample")} are drawn, and later markers gather at the end.`,
      windows.length > 1 && "Pauses are cut out at the dotted lines.",
      lanes > 1 && "Threads that run at the same time have a row each.",
      metric.quantum
        ? "The file holds only a part of the samples."
        : step > interval && `Within each ${duration(step)}, the order of the samples is not known.`,
    ];
    const textContent = caveats.filter(Boolean).join(" ");
    Object.assign(part(".caveats"), { textContent, hidden: !textContent });
    return series;
  };

  /** @type {(scale: TimeScale, size: {pixels: number, height: number, spacing: number}, series: DrawnSeries[], paths: string[]) => void} Narrower than `pixels`, it scrolls. */
  drawPlot = (scale, { pixels, height, spacing }, series, paths) => {
    const [{ part }, { model }] = [this, this.app];
    const [{ length, percentAt }, { rules }] = [(this.scale = scale), model];
    part(".level").classList.toggle("fitted", pixels < FITTED_PIXELS);
    withAttributes(this.svg, { width: Math.max(pixels, NARROWEST_PIXELS) });
    const labels = scale.labels(rules, spacing);
    const grid = `${labels.map(({ place }) => `M${place} 0V${height}`).join("")}M0 0H${length}M0 ${height}H${length}`;
    withAttributes(part(".plot"), { viewBox: `0 0 ${length} ${height}` }).replaceChildren(
      withAttributes(part(".plot path"), { d: grid }),
      ...series.map(({ colour }, at) => shape("path", { class: `${colour} counted`, d: paths[at] })),
    );
    const texts = labels.map(({ place, text, isLate }) =>
      Object.assign(shape("text", { x: percentAt(place), class: isLate ? "late" : "" }), {
        textContent: text,
      }),
    );
    part(".times").replaceChildren(...texts);
    const shapes = fromTemplate(model, "events");
    /** @type {(selector: string, attributes: Record<string, string>) => Element} */
    const copy = (selector, attributes) =>
      withAttributes(/** @type {Element} */ (one(shapes, selector).cloneNode(true)), attributes);
    const cuts = scale.windows
      .slice(1, rules.MOST_MARKERS)
      .map(({ place }) => percentAt(place - rules.CUT / 2));
    part(".cuts").replaceChildren(...cuts.map((x) => copy("line", { x1: x, x2: x })));
    const slots = Math.min(Math.max(pixels, rules.PAGE_PIXELS) / rules.MARKER_PIXELS, rules.MOST_MARKERS);
    const markers = EVENT_KINDS.toReversed().flatMap((kind) =>
      merged(this.notes[kind]?.[1] ?? [], (time) => Math.floor((scale.placeAt(time) / length) * slots)).map(
        ([time, count, causes]) => {
          const marker = copy(`.${kind}`, {
            [kind === "bailout" ? "cx" : "x"]: percentAt(scale.placeAt(time)),
          });
          const why = causes.length ? `: ${listed([...new Set(causes)].sort(), 3)}` : "";
          setText(one(marker, "title"), printable(`${counted(count, kind)} at ${duration(time)}${why}`));
          return marker;
        },
      ),
    );
    part(".events").replaceChildren(...markers);
  };
}

/** @type {(groups: Events[], slotOf: (time: number) => number) => Events[]} Those in one slot are drawn as one. */
const merged = (groups, slotOf) => {
  /** @type {Map<number, Events>} */
  const slots = new Map();
  for (const [time, count, causes] of groups) {
    const [first, before, earlier] = slots.get(slotOf(time)) ?? [time, 0, []];
    slots.set(slotOf(time), [first, before + count, [...earlier, ...causes]]);
  }
  return [...slots.values()];
};
