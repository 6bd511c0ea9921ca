// The strip under a chart that shows only a part of the recording. It moves that part.

/** @import { Patches } from "./dom.js" */
/** @import { TimeScale } from "./time-scale.js" */
import { grouped } from "../format.js";
import { all, create } from "./dom.js";

export class Strip {
  /**
   * @param {TimeScale} scale
   * @param {SVGSVGElement} drawing Its units are the recording's buckets.
   * @param {(start: string) => void} onMove With the time at which the chart is to start, or "" for where it was made to.
   */
  constructor(scale, drawing, onMove) {
    const { start, width, count } = scale.buckets;
    this.scale = scale;
    this.drawing = drawing;
    this.home = { start, bucket: Number(drawing.dataset.first) };
    this.slider = create("input", {
      type: "range",
      max: `${drawing.viewBox.baseVal.width - count}`,
      ariaLabel: "Move the chart in the recording",
    });
    this.slider.oninput = () => {
      const buckets = this.slider.valueAsNumber - this.home.bucket;
      onMove(buckets ? `${Number((start + buckets * width).toFixed(6))}` : "");
    };
    drawing.after(this.slider);
  }

  /** @type {(start: string | undefined) => boolean} Whether the chart is now away from where it was made. */
  moveTo = (start) => {
    const { slider, home, scale } = this;
    const wanted = Math.round((Number(start || NaN) - home.start) / scale.bucketMs) || 0;
    slider.value = `${home.bucket + wanted}`;
    const buckets = slider.valueAsNumber - home.bucket;
    scale.startAt(home.start + buckets * scale.bucketMs);
    return buckets !== 0;
  };

  /** @param {Patches} patches Takes everything but the bars along. */
  redraw(patches) {
    const { scale, drawing } = this;
    const { start, width, count } = scale.buckets;
    const span = width * count;
    /** @type {(element: Element, name: string) => number} The time at which the report drew it. */
    const timeOf = (element, name) =>
      this.home.start + (parseFloat(element.getAttribute(name) ?? "") / 100) * span;
    /** @type {(element: Element, attributes: Record<string, string>) => Element} */
    const copy = (element, attributes) => {
      const copied = /** @type {Element} */ (element.cloneNode(true));
      for (const [name, value] of Object.entries(attributes)) copied.setAttribute(name, value);
      return copied;
    };
    /** @param {number} time */
    const placeOf = (time) => `${((time - start) / span) * 100}%`;
    const decimals = Math.max(0, -Math.floor(Math.log10(width)));
    for (const group of all(scale.svg, ".times")) {
      const labels = [...group.children].map((label) => {
        const time = timeOf(label, "x") + start - this.home.start;
        return Object.assign(copy(label, {}), { textContent: `${grouped(time, decimals)} ms` });
      });
      patches.set(group, labels);
    }
    for (const group of all(scale.svg, ".deopt-marks")) {
      const marks = [...group.children].map((mark) => {
        const name = mark.hasAttribute("cx") ? "cx" : "x";
        return copy(mark, { [name]: placeOf(timeOf(mark, name)) });
      });
      patches.set(group, marks);
    }
    const first = this.slider.valueAsNumber;
    patches.set(drawing, [copy(drawing.children[0], { d: `M${first} .5h${count}` })]);
    for (const caption of all(drawing.parentElement ?? drawing, "span"))
      patches.set(caption, [`${grouped(start, decimals)} to ${grouped(start + span, decimals)} ms.`]);
  }
}
