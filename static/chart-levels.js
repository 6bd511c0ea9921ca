// What a chart offers under a selection: its scopes, the span of each level, and the samples of the
// finest. As analysis/chart.rs does. A range changes none of these, so that it can be moved.

/** @import { Buckets, Times } from "./model.js" */
/** @import { Scope, Subject } from "./over-time.js" */
/** @import { Selection } from "./query.js" */
import { remembering } from "./cache.js";
import { FLAG } from "./model.js";
import { barCounter, eachRecord, functionSubject, timelineSubject } from "./over-time.js";

/**
 * @typedef {object} Level
 * @property {Buckets} whole
 * @property {number} first The first bucket that is shown, unless the reader moves it.
 * @property {number} count How many are.
 */

/** @typedef {{time: number, series: number, lane: number}} Mark */

/**
 * @typedef {object} Strip The finest level, in which each sample is a bar of its own.
 * @property {[start: number, end: number][]} windows The stretches of time that are shown.
 * @property {Mark[]} marks In order of time.
 * @property {number} lanes
 * @property {boolean} isCut Whether later samples are not drawn.
 */

const latestSubjects = { nearest: remembering(), self: remembering(), total: remembering() };
const [latestScopes, latestLevels, latestStrip] = [remembering(), remembering(), remembering()];
const finestBars = barCounter();

/** @param {Selection} selection */
const withoutRange = ({ query }) => JSON.stringify({ ...query, from: null, to: null });

/** @type {(selection: Selection, id: number, scope: Scope) => Subject} `id` is a function, or −1 for the whole profile. */
export const subjectOf = (selection, id, scope) =>
  latestSubjects[scope]([selection.tree, selection.samples, id], () =>
    id < 0 ? timelineSubject(selection) : functionSubject(selection, id, scope),
  );

/** @type {(selection: Selection, id: number) => Scope[]} Those that have samples, the one to show first at the front. */
export const scopesOf = (selection, id) =>
  latestScopes([withoutRange(selection), id], () => {
    if (id < 0) return ["total"];
    /** @param {Scope} scope */
    const weigh = (scope) => {
      let sum = 0;
      const { weights } = selection.samples;
      eachRecord(selection, subjectOf(selection, id, scope), (record) => (sum += Math.abs(weights[record])));
      return sum;
    };
    const own = weigh("self");
    if (selection.model.flags[id] & FLAG.tiered)
      return own ? ["nearest", "self", "total"] : weigh("nearest") ? ["nearest", "total"] : ["total"];
    const total = weigh("total");
    return !own
      ? ["total"]
      : own * 2 < total
        ? ["total", "self"]
        : own < total * 0.95
          ? ["self", "total"]
          : ["self"];
  });

/** @type {(selection: Selection, times: Times, subject: Subject) => [number, number] | null} The time in which a function runs, but for stray samples. */
const activeSpan = (selection, { levels }, subject) => {
  const [finest, [pause, least]] = [levels[levels.length - 1], selection.model.rules.STRAY];
  const { shares } = finestBars(selection, subject, finest);
  /** @type {{first: number, last: number, sum: number}[]} */
  const runs = [];
  for (let bucket = 0; bucket < finest.count; bucket++) {
    const [sum, run] = [shares.reduce((sum, it) => sum + it[bucket], 0), runs.at(-1)];
    if (!sum) continue;
    if (run && bucket - run.last <= finest.count * pause)
      Object.assign(run, { last: bucket, sum: run.sum + sum });
    else runs.push({ first: bucket, last: bucket, sum });
  }
  const all = runs.reduce((sum, run) => sum + run.sum, 0);
  const kept = runs.filter((run) => run.sum >= all * least);
  if (!kept.length) return null;
  return [
    finest.start + kept[0].first * finest.width,
    finest.start + (kept[kept.length - 1].last + 1) * finest.width,
  ];
};

/** @type {(selection: Selection, times: Times, id: number, subject: Subject) => {levels: Level[], usual: number}} With the level to show first. */
export const levelsOf = (selection, times, id, subject) =>
  latestLevels([withoutRange(selection), subject], () => {
    const { model, samples } = selection;
    const { CROPPED, SPARSE, USUAL_BUCKETS } = model.rules;
    const levels = times.levels.map((whole) => ({ whole, first: 0, count: whole.count }));
    if (id < 0) return { levels, usual: times.defaultLevel };
    let [records, weight] = [0, 0];
    eachRecord(selection, subject, (record) => {
      records++;
      weight += Math.abs(samples.weights[record]) / samples.factor;
    });
    // A few samples are best seen against the whole recording.
    const isSparse = records < SPARSE[0] && weight < model.metric.scale * SPARSE[1];
    const [[{ whole: widest }, ...finer], span] = [levels, activeSpan(selection, times, subject)];
    if (!span || widest.count < CROPPED[1] || span[1] - span[0] >= widest.width * widest.count * CROPPED[0])
      return { levels, usual: isSparse ? 0 : times.defaultLevel };
    for (const level of finer) {
      const { start, width, count } = level.whole;
      const [first, end] = span.map((time) => (time - start) / width);
      level.first = Math.max(Math.floor(first + 1e-7) - 1, 0);
      level.count = Math.min(Math.ceil(end - 1e-7) + 1, count) - level.first;
    }
    const distances = finer.map(({ count }) => Math.abs(Math.log(count / USUAL_BUCKETS)));
    return { levels, usual: isSparse ? 0 : 1 + distances.indexOf(Math.min(...distances)) };
  });

/** @type {(selection: Selection, times: Times, subject: Subject) => {samples: {time: number, series: number, thread: number}[], isCut: boolean}} */
const firstSamples = (selection, { interval, sampleWeight }, subject) => {
  const { model, query, samples } = selection;
  const { STRIP_SAMPLES, STRIP_START } = model.rules;
  const [{ steps, threads, weights, factor }, step] = [samples, model.catalog.stepMs ?? 1];
  /** @type {number[]} */
  const all = [];
  eachRecord(selection, subject, (record) => all.push(record));
  const last = Float64Array.from(all, (record) => steps[record]).sort()[STRIP_SAMPLES] ?? Infinity;
  const early = all.filter((record) => steps[record] <= last);
  early.sort((a, b) => steps[a] - steps[b] || threads[a] - threads[b]);
  // A record is all of a stack's samples in one step of time. They are laid out over that step.
  const areMerged = step > interval && !query.metric && !model.metric.quantum;
  const found = [];
  for (let at = 0, before = 0; at < early.length && found.length <= STRIP_SAMPLES; at++) {
    const [record, previous] = [early[at], early[at - 1]];
    if (steps[record] !== steps[previous] || threads[record] !== threads[previous]) before = 0;
    const count = areMerged ? Math.round(Math.abs(weights[record]) / factor / sampleWeight) || 1 : 1;
    for (let left = Math.min(count, STRIP_SAMPLES + 1); left; left--) {
      const time = steps[record] * step + (areMerged ? Math.min(before++ * interval, step) : 0);
      found.push({ time, series: subject.series[record], thread: threads[record] });
    }
  }
  const isCut = found.length > STRIP_SAMPLES;
  return { samples: found.sort((a, b) => a.time - b.time).slice(0, isCut ? STRIP_START : undefined), isCut };
};

/** @type {(selection: Selection, times: Times, subject: Subject) => Strip} */
export const stripOf = (selection, times, subject) =>
  latestStrip([withoutRange(selection), subject], () => {
    const [{ start, end, interval }, { WHOLE_STRIP, LONGEST_PAUSE }] = [times, selection.model.rules];
    const { samples, isCut } = firstSamples(selection, times, subject);
    /** @type {Strip["windows"]} */
    const windows = end - start <= interval * WHOLE_STRIP && !isCut ? [[start, end + interval]] : [];
    const [lastOf, laneOf] = [new Map(samples.map(({ thread, time }) => [thread, time])), new Map()];
    /** @type {number[]} Threads that run at the same time get a lane each. */
    const busyUntil = [];
    const marks = samples.map(({ time, series, thread }) => {
      const window = windows.at(-1);
      if (window && time - window[1] <= interval * LONGEST_PAUSE)
        window[1] = Math.max(window[1], time + 2 * interval);
      else windows.push([Math.max(time - interval, Math.min(start, time)), time + 2 * interval]);
      if (!laneOf.has(thread)) {
        const free = busyUntil.findIndex((until) => until <= time);
        laneOf.set(thread, free < 0 ? busyUntil.length : free);
        busyUntil[laneOf.get(thread)] = (lastOf.get(thread) ?? time) + interval;
      }
      return { time, series, lane: laneOf.get(thread) };
    });
    return {
      windows: windows.length ? windows : [[start, start + interval]],
      marks,
      lanes: busyUntil.length,
      isCut,
    };
  });
