// The flame graph, and that of a comparison.

/** @import { Branch } from "../branches.js" */
/** @import { Selection } from "../query.js" */
/** @import { State } from "../state.js" */
/** @import { App } from "./dom.js" */
/** @import { Place } from "./tree.js" */
import { drawnTree, matchesOf, search, topDown } from "../branches.js";
import { percent, printable } from "../format.js";
import { FLAG } from "../model.js";
import {
  button,
  create,
  functionLink,
  hrefOf,
  named,
  one,
  revealFound,
  searchField,
  selectors,
} from "./dom.js";
import { describeSearch, placeOf, zoomed, zoomTo } from "./tree.js";

const ROW_PIXELS = 19;
const CHARACTER_PIXELS = 6.8;
const NARROWEST_PIXELS = 2;
const NAMED_PIXELS = 20;
const MOST_FRAMES = 8000;
const HELP = "Click a frame to zoom in, and click it again to open its page.";

/** A name's outermost module, unless only a closure or arguments follow it. As `tail` in names.rs. */
const OUTER_MODULE = /^\w+::(?!\{|<…)/;

export class FlameGraph {
  /** @type {Map<EventTarget | null, Place>} */
  places = new Map();
  reveals = false;

  /**
   * @param {App} app
   * @param {HTMLElement} container
   */
  constructor(app, container) {
    this.app = app;
    const data = container.querySelector("script")?.text;
    this.drawn = data ? drawnTree(JSON.parse(data)) : null;
    this.graph = one(container, ".flame");
    this.field = searchField("Highlight by name", (text) => {
      this.reveals = true;
      app.show({ search: text });
    });
    this.zoomOut = named(
      "zoom-out",
      button("Zoom out", () => app.show({ zoom: "" })),
    );
    this.status = create("output", { className: "hint" });
    this.toolbar = create("div", { className: "toolbar sticky" }, this.field, this.zoomOut, this.status);
    container.prepend(this.toolbar);
    container.addEventListener("click", (event) => {
      const place = this.places.get(event.target);
      if (!place || place.key === this.top?.key || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      app.show({ zoom: zoomTo(app.model, place) });
    });
    container.addEventListener("pointerover", ({ target }) => {
      const place = this.places.get(target);
      if (!place || !(target instanceof HTMLAnchorElement)) return;
      target.title = `${this.nameOf(place.branch)}\n${this.figures(place.branch)}`;
      this.link(target, place.branch);
    });
    container.addEventListener("keydown", ({ key }) => key === "Escape" && app.show({ zoom: "" }));
    this.scale = app.model.catalog.metrics[0].scale;
    this.unit = app.model.unit;
  }

  needsSamples = () => !this.drawn;

  /** @param {Branch} branch */
  nameOf = ({ id, label }) => printable(id < 0 ? label : this.app.model.functions[id].short);

  /** @param {Branch} branch */
  figures = ({ total, paint }) =>
    `${this.unit.amount(total)}, ${percent(total / this.scale)}${paint?.[1] ?? ""}`;

  /** @type {(state: State, selection: Selection | null) => void} */
  update = ({ view }, selection) => {
    const { app } = this;
    const counted = this.drawn ? null : selection;
    this.unit = this.drawn ? app.model.units[0] : app.model.unit;
    const roots = counted ? topDown(counted) : (this.drawn ?? []);
    this.scale = counted?.scale ?? app.model.catalog.metrics[0].scale;
    const top = (this.top = zoomed(app.model, roots, view.zoom));
    const text = view.search?.trim().toLowerCase();
    const found = text && counted ? search(counted, text) : null;
    const matches = found?.matches ?? (text ? matchesOf(app.model, text) : null);
    const graph = create("div", { className: "flame", role: "group", ariaLabel: "Flame graph" });
    const pixels = Math.min(innerWidth, 1400);
    /** @type {[place: Place, left: number, width: number][]} In shares of the graph's width. */
    const pending = [];
    /** @type {(branches: Branch[], parent: Place | null, left: number, room: number, whole: number) => void} */
    const queue = (branches, parent, left, room, whole) => {
      const first = pending.length;
      for (const branch of branches) {
        const width = Math.min(Math.abs(branch.total) / whole, room);
        if (width * pixels < NARROWEST_PIXELS) {
          // What is too narrow to draw still shows that it holds a match.
          if (found && parent && (matches?.[branch.id] || branch.found(found))) hidingMatches.add(parent.key);
          continue;
        }
        pending.push([placeOf(branch, parent), left, width]);
        [left, room] = [left + width, room - width];
      }
      pending.push(...pending.splice(first).reverse());
    };
    const [whole, hidingMatches] = [Math.abs(top?.branch.total ?? this.scale), new Set()];
    this.places.clear();
    const above = [];
    for (let place = top?.parent; place; place = place.parent) above.push(this.frame(place, 0, 1, pixels));
    for (const frame of above.reverse()) graph.appendChild(frame).classList.add("above");
    if (top) pending.push([top, 0, 1]);
    else queue(roots, null, 0, 1, whole);
    let depth = 0;
    for (let next; this.places.size < MOST_FRAMES + above.length && (next = pending.pop());) {
      const [place, left, width] = next;
      queue(place.branch.children(), place, left, width, whole);
      const { classList } = graph.appendChild(this.frame(place, left, width, pixels));
      if (matches?.[place.branch.id]) classList.add("found");
      else if (hidingMatches.has(place.key)) classList.add("hiding");
      depth = Math.max(depth, place.depth + 1);
    }
    graph.style.height = `${depth * ROW_PIXELS}px`;
    this.graph.replaceWith(graph);
    this.graph = graph;
    if (this.reveals) revealFound(graph);
    this.reveals = false;

    if (this.field.value !== (view.search ?? "")) this.field.value = view.search ?? "";
    this.zoomOut.disabled = !view.zoom;
    const id = top?.branch.id ?? -1;
    const subject = top
      ? [id < 0 ? this.nameOf(top.branch) : functionLink(app, id), `: ${this.figures(top.branch)} `]
      : [];
    const share = counted
      ? describeSearch(found, counted)
      : matches
        ? `Matching frames cover ${percent(covered(roots, matches) / this.scale)} of the graph`
        : "";
    this.status.replaceChildren(
      ...subject,
      ...(counted && id >= 0 ? selectors(app, () => id, "zoomed") : []),
      share || (top ? "" : this.scale ? HELP : "No sample is selected."),
    );
  };

  /** @type {(frame: HTMLAnchorElement, branch: Branch) => void} */
  link = (frame, { id }) => {
    const href = id < 0 ? "" : hrefOf(this.app, id);
    if (href) frame.href = href;
  };

  /** @type {(place: Place, left: number, width: number, pixels: number) => HTMLElement} */
  frame = (place, left, width, pixels) => {
    const { functions, catalog } = this.app.model;
    const { id, paint } = place.branch;
    const frame = document.createElement("a");
    // Links are slow to style, so a frame too narrow for a name becomes one only under the pointer.
    if (width * pixels >= NAMED_PIXELS) {
      this.link(frame, place.branch);
      let name = this.nameOf(place.branch);
      while (name.length > (width * pixels) / CHARACTER_PIXELS && OUTER_MODULE.test(name))
        name = name.replace(OUTER_MODULE, "");
      frame.textContent = name;
      frame.dataset.control = `frame ${place.key}`;
    } else frame.tabIndex = -1;
    const { flags = 0, library = 0 } = functions[id] ?? {};
    const { remainder, script, other } = catalog.colours;
    const colour =
      paint?.[0] ??
      (id < 0 ? remainder : flags & FLAG.script ? script : (catalog.libraries[library]?.colour ?? other));
    if (flags & FLAG.runtime && !paint) frame.className = "runtime";
    frame.style.cssText = `left:${left * 100}%;width:${width * 100}%;top:${place.depth * ROW_PIXELS}px;background-color:${colour}`;
    this.places.set(frame, place);
    return frame;
  };
}

/** @type {(branches: Branch[], matches: Uint8Array) => number} */
const covered = (branches, matches) =>
  branches.reduce((sum, it) => sum + (matches[it.id] ? it.total : covered(it.children(), matches)), 0);
