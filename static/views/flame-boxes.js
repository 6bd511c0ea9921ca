// Where the frames of a flame graph stand, and the shapes of those too narrow for a name.

/** @import { Branch } from "../branches.js" */
import { Place } from "./tree.js";

export const ROW_PIXELS = 19;
/** Whole numbers are much quicker to write into a path. */
export const STEPS_PER_PIXEL = 10;
const NARROWEST_PIXELS = 2;
const MOST_FRAMES = 8000;

/** A frame. Its edge and width are shares of the graph's width. */
export class Box extends Place {
  /** Whether it has a match in a callee that is too narrow to draw. */
  hidesMatch = false;

  /**
   * @param {Branch} branch
   * @param {Place | null} parent
   * @param {number} left
   * @param {number} width
   */
  constructor(branch, parent, left, width) {
    super(branch, parent);
    this.left = left;
    this.width = width;
  }
}

/**
 * The frames that are wide enough to draw, each before its callees.
 * @param {Branch[]} roots
 * @param {Place | null} parent Of the roots.
 * @param {number} whole The weight that fills the width.
 * @param {number} pixels
 * @param {((branch: Branch) => unknown) | null} holdsMatch
 */
export function boxesOf(roots, parent, whole, pixels, holdsMatch) {
  /** @type {Box[]} */
  const pending = [];
  /** @type {(branches: Branch[], above: Box | null) => void} */
  const queue = (branches, above) => {
    const first = pending.length;
    let left = above?.left ?? 0;
    const right = left + (above?.width ?? 1);
    for (const branch of branches) {
      const width = Math.min(Math.abs(branch.total) / whole, right - left);
      if (width * pixels >= NARROWEST_PIXELS) {
        pending.splice(first, 0, new Box(branch, above ?? parent, left, width));
        left += width;
      } else if (above && holdsMatch?.(branch)) above.hidesMatch = true;
    }
  };
  queue(roots, null);
  const boxes = [];
  for (let box; boxes.length < MOST_FRAMES && (box = pending.pop());) {
    boxes.push(box);
    queue(box.branch.children(), box);
  }
  return boxes;
}

/** @type {(box: Box, pixels: number, rise: number) => string} From its foot upwards, in steps across and in pixels down. */
const outline = ({ left, width, depth }, pixels, rise) => {
  const size = Math.round((width * pixels - 1) * STEPS_PER_PIXEL);
  return `M${Math.round(left * pixels * STEPS_PER_PIXEL)} ${(depth + 1) * ROW_PIXELS - 1}h${size}v-${rise}h-${size}z`;
};

/**
 * The data of paths: one for each colour, one for the lines between rows and one for the marks of hidden matches.
 * A stack of like slivers is one shape, which those lines divide.
 * @type {(slivers: Box[], pixels: number, rows: number, colourOf: (branch: Branch) => string) => {fills: Map<string, string>, gaps: string, marks: string}}
 */
export const pathsOf = (slivers, pixels, rows, colourOf) => {
  const [fills, colours] = [new Map(), slivers.map((it) => colourOf(it.branch))];
  let [marks, stacked] = ["", 0];
  slivers.forEach((box, at) => {
    const [next, colour] = [slivers[at + 1], colours[at]];
    if (box.hidesMatch) marks += outline(box, pixels, 3);
    stacked++;
    if (next?.parent === box && next.branch.total === box.branch.total && colours[at + 1] === colour) return;
    fills.set(colour, (fills.get(colour) ?? "") + outline(box, pixels, stacked * ROW_PIXELS - 1));
    stacked = 0;
  });
  const gap = `h${pixels * STEPS_PER_PIXEL}v1H0z`;
  const gaps = Array.from({ length: rows }, (_, row) => `M0 ${(row + 1) * ROW_PIXELS - 1}${gap}`).join("");
  return { fills, gaps, marks };
};
