// Draws the frames. frames.c and paint.c have the same rules.
import { appendHtml, appendSvg, update } from "./dom.js";
import { factsOf, labelOf } from "./labels.js";
import { shareOf } from "./numbers.js";
import { findMatches, isMatch } from "./search.js";
import { framesUpTo } from "./tree.js";

/** @import { Data } from "./data.js" */
/** @import { Search } from "./search.js" */
/** @import { Frame, Tree } from "./tree.js" */

const CHANGE_STEPS = 4;
const CHANGE_NOISE = 0.005;
const THINNEST_CURSOR = 5;

/**
 * A key of the data's paints.
 * @param {Data} data
 * @param {Tree} tree
 * @param {Frame} frame
 */
export function paintOf(data, tree, frame) {
  if (!data.isDifferential) return frame.name.paint;

  const change = Number(frame.after - frame.before);
  const scale = Math.min(Number(frame.width), tree.largestChange);
  if (Math.abs(change) <= (data.showsLosses ? CHANGE_NOISE * scale : 0)) return data.unchangedPaint;
  if (!frame.after) return data.gonePaint;

  const strength = Math.min(Math.abs(change) / tree.largestChange, 1);
  const step = Math.min(Math.floor(strength * CHANGE_STEPS) + 1, CHANGE_STEPS);
  return data.unchangedPaint + Math.sign(change) * step;
}

export class Picture {
  /**
   * @param {Element} parent
   * @param {Data} data
   * @param {Tree} tree
   */
  constructor(parent, data, tree) {
    this.data = data;
    this.tree = tree;
    this.zoomed = tree.frames[0];
    this.pixels = 0;
    this.rows = 0;
    /** @type {Map<Frame, Element>} */
    this.elements = new Map();
    /** @type {Map<Element | null, Frame>} */
    this.framesByElement = new Map();

    const label = "Flame graph. The arrow keys move between frames, and Enter zooms.";
    const attributes = { tabindex: 0, role: "application", "aria-label": label };
    this.scroller = appendHtml(parent, "div", { class: "scroller", ...attributes });
    this.svg = appendSvg(this.scroller, "svg", { width: "100%", "aria-hidden": true });
    this.layer = appendSvg(this.svg, "g", { class: "frames" });
    this.cursor = appendSvg(this.svg, "rect", { class: "frame-cursor", display: "none" });
  }

  get thinnestDrawn() {
    return Math.max(this.data.minWidth, this.data.minShare * this.pixels);
  }

  /** @param {Event} event */
  frameAt(event) {
    return this.framesByElement.get(/** @type {Element} */ (event.target).closest("g"));
  }

  /**
   * @param {bigint} weight
   * @param {Frame} zoomed
   */
  pixelsOf(weight, zoomed = this.zoomed) {
    return shareOf(weight, zoomed.parent ? zoomed.width : this.tree.span) * this.pixels;
  }

  /**
   * The frames from `zoomed` on that are wide enough to draw, in drawing order.
   * @param {Frame} zoomed
   */
  framesFrom(zoomed) {
    const least = this.thinnestDrawn;
    const frames = [];
    const waiting = [zoomed];
    for (let frame; (frame = waiting.pop()); ) {
      frames.push(frame);
      for (const child of frame.children.slice().reverse()) {
        if (this.pixelsOf(child.width, zoomed) >= least) waiting.push(child);
      }
    }
    return frames;
  }

  /** @param {Frame} frame */
  boxOf(frame) {
    const isAncestor = frame.depth < this.zoomed.depth;
    const row = this.data.isInverted ? frame.depth : this.rows - 1 - frame.depth;
    return {
      x: isAncestor ? 0 : this.pixelsOf(frame.start - this.zoomed.start),
      y: row * this.data.frameHeight,
      width: this.pixelsOf(isAncestor ? this.zoomed.width : frame.width),
    };
  }

  /** @param {Frame} frame */
  drawFrame(frame) {
    const { data, tree } = this;
    const { x, y, width } = this.boxOf(frame);
    const [className] = data.paints[paintOf(data, tree, frame)];
    const element = appendSvg(this.layer, "g", { class: className });
    const tooltip = [frame.name.full, ...factsOf(data, frame, tree.span)];
    appendSvg(element, "title", {}, tooltip.concat(frame.name.hint || []).join("\n"));

    const height = data.frameHeight - 1;
    appendSvg(element, "rect", { x, y, width: width - Math.min(width / 5, 1), height });

    const cells = Math.floor(Math.max(width - 2 * data.inset, 0) / data.cellWidth);
    const [name, ...extras] = labelOf(data, frame, cells, frame === this.zoomed);
    if (name) {
      const baseline = y + height / 2 + data.fontSize * 0.35;
      const text = appendSvg(element, "text", { x: x + data.inset, y: baseline }, name);
      for (const extra of extras) appendSvg(text, "tspan", {}, extra);
    }
    this.elements.set(frame, element);
    this.framesByElement.set(element, frame);
  }

  /**
   * A zoom never makes the picture lower, so the root stays where it is.
   * @param {number} leastRows
   */
  plan(leastRows) {
    this.pixels = this.svg.getBoundingClientRect().width;
    const shown = [...framesUpTo(this.zoomed).slice(0, -1), ...this.framesFrom(this.zoomed)];
    const all = this.zoomed.parent ? shown.concat(this.framesFrom(this.tree.frames[0])) : shown;
    this.rows = all.reduce((rows, frame) => Math.max(rows, frame.depth + 1), leastRows);
    update(this.svg, { height: this.rows * this.data.frameHeight });
    return shown;
  }

  /**
   * Scrolls so that the root stays as far out of view as it was before `change`.
   * @param {() => void} change
   */
  keepRootInPlace(change) {
    const { scroller } = this;
    const hidden = () => scroller.scrollHeight - scroller.clientHeight;
    const belowView = hidden() - scroller.scrollTop;
    change();
    if (!this.data.isInverted) scroller.scrollTop = hidden() - belowView;
  }

  /**
   * @param {Tree} tree
   * @param {Frame} zoomed
   * @param {number} leastRows
   * @param {() => void} onHeight Is called once the height is set.
   */
  draw(tree, zoomed, leastRows, onHeight) {
    Object.assign(this, { tree, zoomed });
    this.keepRootInPlace(() => this.plan(leastRows));
    onHeight();

    // The height may have brought a scroll bar, which takes from the width.
    const shown = this.plan(leastRows);
    this.elements.clear();
    this.framesByElement.clear();
    this.layer.replaceChildren();
    for (const frame of tree.frames[0].width ? shown : []) this.drawFrame(frame);
  }

  /** Before its first drawing, its tree may not have been weighed. */
  isStale() {
    return this.rows > 0 && this.svg.getBoundingClientRect().width !== this.pixels;
  }

  /** @param {Search | null} search */
  highlight(search) {
    // A dashed outline marks a frame that holds matches too thin to draw.
    const holders = new Set();
    for (const match of search ? findMatches(search, this.tree, this.zoomed).frames : []) {
      let frame = match;
      while (frame.parent && !this.elements.has(frame)) frame = frame.parent;
      if (frame !== match) holders.add(frame);
    }

    for (const [frame, { classList }] of this.elements) {
      const matches = !!search && isMatch(search, this.tree, frame);
      classList.toggle("match", matches);
      classList.toggle("holds-match", holders.has(frame));
      classList.toggle("faded", search ? !matches : frame.depth < this.zoomed.depth);
    }
  }

  /**
   * The cursor shows even on a frame that is too thin to draw.
   * @param {Frame | null} frame
   */
  placeCursor(frame) {
    update(this.cursor, { display: frame ? "inline" : "none" });
    if (!frame) return;

    const box = this.boxOf(frame);
    const width = Math.max(box.width - 2, THINNEST_CURSOR);
    const x = Math.min(box.x, this.pixels - width - 2) + 1;
    const height = Math.max(this.data.frameHeight - 2, 1);
    update(this.cursor, { x, y: box.y + 0.5, width, height });
  }

  /**
   * Scrolls, if need be, so that there is some room on both sides of the frame.
   * @param {Frame} frame
   */
  reveal(frame) {
    const { scroller } = this;
    const { y } = this.boxOf(frame);
    const height = this.data.frameHeight;
    if (y < scroller.scrollTop || y + height > scroller.scrollTop + scroller.clientHeight) {
      scroller.scrollTop = y + (height - scroller.clientHeight) / 2;
    }
  }
}
