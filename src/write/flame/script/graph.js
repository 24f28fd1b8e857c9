// The interactive flame graph, which the SVG and the report share.
import { FRAME_CHOICES, Footer, Toolbar, frameChoicesOf } from "./controls.js";
import { appendHtml, update } from "./dom.js";
import { commandFor } from "./keys.js";
import { factsOf } from "./labels.js";
import { formatWeight } from "./numbers.js";
import { Picture } from "./picture.js";
import {
  compileSearch, describeMatches, findBetterChoice, findMatches, isMatch,
} from "./search.js";
import { framesUpTo, weighTree, widestOf } from "./tree.js";
import { frameById, positionAtFrame, positionInView, presentZoom, treeAt } from "./views.js";

/** @import { Data } from "./data.js" */
/** @import { Search } from "./search.js" */
/** @import { Frame, View } from "./tree.js" */
/** @import { Position } from "./views.js" */

/**
 * All that the reader has chosen.
 * @typedef {object} State
 * @property {Position} position
 * @property {string} search
 * @property {boolean} ignoresCase
 */

/** A match that is narrower than this many characters is zoomed to. */
const READABLE_CELLS = 5;
/** With fewer, the result of a search gets a line of its own. */
const NARROW_CELLS = 135;

/**
 * @param {Data} data
 * @returns {State}
 */
export function firstState(data) {
  const position = [{ frames: data.trees[0].frames, isBottomUp: data.isReversed, zoom: 0 }];
  return { position, search: "", ignoresCase: false };
}

/**
 * Equal for positions that have the same tree.
 * @param {Position} position
 */
function treeKeyOf(position) {
  return JSON.stringify([position.slice(0, -1), { ...presentZoom(position), zoom: 0 }]);
}

export class FlameGraph {
  /**
   * It shows nothing until the first call of show().
   * @param {Element} parent
   * @param {Data} data
   * @param {number} column Of the lines' weights.
   */
  constructor(parent, data, column) {
    this.data = data;
    this.column = column;
    this.state = firstState(data);
    this.tree = treeAt(data, this.state.position);
    /** @type {Search | null} */
    this.search = null;
    /** @type {Frame | null} */
    this.cursor = null;
    this.isTyping = false;
    /**
     * Is told of what the reader does, and whether Back should undo it as a step of its own.
     * @type {(isNewStep: boolean) => void}
     */
    this.onChange = () => {};
    /** Is called whenever the height may have changed. */
    this.onLayout = () => {};

    this.element = appendHtml(parent, "div", { class: "graph" });
    this.toolbar = new Toolbar(this.element, data);
    this.picture = new Picture(this.element, data, this.tree);
    this.footer = new Footer(this.element);
    this.listenToToolbar();
    this.listenToPicture();
  }

  get view() {
    const { frames, isBottomUp } = presentZoom(this.state.position);
    return { frames, isBottomUp };
  }

  /** A frame may hold nothing at this moment. */
  get zoomed() {
    const frame = frameById(this.tree, presentZoom(this.state.position).zoom);
    return frame.width ? frame : this.tree.frames[0];
  }

  listenToToolbar() {
    const { choices, bottomUp, search, ignoreCase, reset, better } = this.toolbar;
    for (const button of choices) {
      const frames = button.dataset.frames ?? "";
      button.addEventListener("click", () => this.switchView({ ...this.view, frames }));
    }
    bottomUp.addEventListener("click", () => this.toggleBottomUp());
    ignoreCase.addEventListener("click", () => this.toggleCase());
    reset.addEventListener("click", () => this.reset());
    better.addEventListener("click", () => this.goToBetterChoice(true));
    search.addEventListener("blur", () => (this.isTyping = false));
    search.addEventListener("input", () => {
      this.change({ search: search.value }, !this.isTyping);
      this.isTyping = true;
    });
  }

  listenToPicture() {
    const { picture } = this;
    picture.layer.addEventListener("click", (event) => this.zoomTo(picture.frameAt(event)));
    picture.layer.addEventListener("mouseover", (event) => this.describe(picture.frameAt(event)));
    picture.layer.addEventListener("mouseleave", () => this.describe());

    const redraw = () => picture.isStale() && this.draw();
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(picture.scroller);
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const command = commandFor(this, event);
    if (command) event.preventDefault();
    command?.(this);
  }

  // Showing

  /** @param {State} state */
  show(state, hasNewWeights = false) {
    const isNewTree = treeKeyOf(state.position) !== treeKeyOf(this.state.position);
    const isUnweighed = isNewTree || hasNewWeights || !this.picture.rows;
    const isMoved = isUnweighed || state.position !== this.state.position;
    if (state.search !== this.state.search) this.cursor = null;
    this.state = state;
    this.search = state.search ? compileSearch(state.search, state.ignoresCase) : null;

    if (isNewTree) this.tree = treeAt(this.data, state.position);
    if (isUnweighed) {
      weighTree(this.data, this.tree, this.column);
      this.footer.showLegend(this.data, this.tree);
    }
    this.showToolbar();
    if (isMoved) {
      this.cursor = this.cursor && !isUnweighed ? this.zoomed : null;
      this.draw();
      this.picture.reveal(this.zoomed);
    } else {
      this.picture.highlight(this.search);
      this.picture.placeCursor(this.cursor);
      this.describe();
      this.onLayout();
    }
  }

  draw() {
    const isNarrow = this.element.clientWidth < NARROW_CELLS * this.data.cellWidth;
    this.element.classList.toggle("narrow", isNarrow);
    this.picture.draw(this.tree, this.zoomed, (this.cursor?.depth ?? 0) + 1, this.onLayout);
    this.picture.highlight(this.search);
    this.picture.placeCursor(this.cursor);
    this.describe();
  }

  showToolbar() {
    const { data, search, state, toolbar, tree, zoomed } = this;
    toolbar.showView(this.view);
    if (toolbar.search.value !== state.search) toolbar.search.value = state.search;
    update(toolbar.ignoreCase, { "aria-pressed": state.ignoresCase });
    toolbar.reset.toggleAttribute("disabled", !zoomed.parent && !search);
    toolbar.result.classList.toggle("is-shown", !!search);
    toolbar.matched.textContent =
      search && describeMatches(data, search, tree, zoomed, this.column);

    const better = search && findBetterChoice(data, search, tree, this.column);
    toolbar.better.hidden = !better;
    if (!better) return;
    const where = better.frames === this.view.frames ? "top-down" : FRAME_CHOICES[better.frames][0];
    toolbar.better.textContent = `Show ${formatWeight(better.weight, data.countName)} in ${where}`;
  }

  /**
   * The status line is about the frame under the pointer, or else the cursor or the zoom.
   * @param {Frame} [pointed]
   */
  describe(pointed) {
    const frame = pointed ?? this.cursor ?? (this.zoomed.parent && this.zoomed);
    const words = frame && [
      factsOf(this.data, frame, this.tree.span).join(", ") + " ",
      this.data.nameType,
      frame.name.full,
      frame.name.hint && `(${frame.name.hint})`,
    ];
    this.footer.showStatus(words ? words.filter(Boolean).join(" ") : "");
  }

  // What the reader can do

  /** @param {Partial<State>} changes */
  change(changes, isNewStep = true) {
    this.show({ ...this.state, ...changes });
    this.onChange(isNewStep);
  }

  /** @param {Frame | null | undefined} frame */
  zoomTo(frame, isNewStep = true) {
    if (!frame) return;
    this.change({ position: positionAtFrame(this.state.position, this.tree, frame) }, isNewStep);
  }

  /** @param {Frame | null | undefined} frame */
  moveCursor(frame) {
    if (!frame) return;
    this.cursor = frame;
    if (frame.depth >= this.picture.rows) this.draw();
    this.picture.placeCursor(frame);
    this.picture.reveal(frame);
    this.picture.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.describe();
  }

  /** @param {View} view */
  switchView(view) {
    this.change({ position: positionInView(this.data, this.state.position, view) });
  }

  nextFrameChoice() {
    const choices = frameChoicesOf(this.data);
    const frames = choices[(choices.indexOf(this.view.frames) + 1) % choices.length];
    this.switchView({ ...this.view, frames });
  }

  toggleBottomUp() {
    this.switchView({ ...this.view, isBottomUp: !this.view.isBottomUp });
  }

  toggleCase() {
    this.change({ ignoresCase: !this.state.ignoresCase }, false);
  }

  reset() {
    this.cursor = null;
    this.change({ position: [{ ...this.view, zoom: 0 }], search: "" });
  }

  /** @param {boolean} isNewStep */
  goToBetterChoice(isNewStep) {
    const better = this.search && findBetterChoice(this.data, this.search, this.tree, this.column);
    if (!better) return;

    const view = { frames: better.frames, isBottomUp: this.data.isReversed };
    this.change({ position: positionInView(this.data, this.state.position, view) }, isNewStep);
    if (!this.largestMatch()) this.zoomTo(this.tree.frames[0], false);
    this.zoomToLargestMatch();
  }

  /** Of those in the zoom, or else the one that the zoom is in. */
  largestMatch() {
    const { search, tree, zoomed } = this;
    if (!search) return undefined;
    const inside = widestOf(findMatches(search, tree, zoomed).frames);
    return inside ?? framesUpTo(zoomed).find((frame) => isMatch(search, tree, frame));
  }

  /** Zooms in no further than it takes to read the match. */
  zoomToLargestMatch() {
    const match = this.largestMatch();
    if (!match) return;

    const { cellWidth, inset } = this.data;
    const least = Math.max(READABLE_CELLS * cellWidth + 2 * inset, this.picture.thinnestDrawn);
    const outer = framesUpTo(match).slice(this.zoomed.depth);
    const target = outer.find((frame) => this.picture.pixelsOf(match.width, frame) >= least);
    if (outer.length && target !== this.zoomed) this.zoomTo(target ?? match, false);
    this.moveCursor(match);
  }

  /** Leaves the zoom, and then the frame choice, if they have no match. */
  goToLargestMatch() {
    const { search, tree } = this;
    if (!search) return;
    if (!findMatches(search, tree, tree.frames[0]).frames.length) {
      return this.goToBetterChoice(false);
    }
    if (!this.largestMatch()) this.zoomTo(tree.frames[0], false);
    this.zoomToLargestMatch();
  }
}
