// All that is known of one allocation or one failed request: beside the pointer, or on a card.
import { appendHtml } from "../../flame/script/dom.js";
import { listedTreeIndex, pathOf } from "../../flame/script/tree.js";
import { addressOf } from "./heap.js";
import { NEVER, ROW_HAS_FREED_STACK, ROW_IS_LOGGED, ROW_IS_MERGED } from "./log.js";
import { place } from "./marks.js";
import { appendButton, appendPhrase, refill } from "./widgets.js";
import {
  circumstancesOf, counted, exactSize, formatAddress, formatLogTime, nameEvent, sizeElement,
} from "./words.js";

/** @import { Explorer } from "./explorer.js" */
/** @import { Block, Heap } from "./heap.js" */
/** @import { Log } from "./log.js" */

const FRAMES_BESIDE_POINTER = 5;
const POINTER_GAP = 16;

/**
 * The innermost frame comes first. It has the frames that the flame graph has.
 * @param {Element} parent
 * @param {Explorer} explorer
 * @param {number} origin
 */
export function appendStack(parent, { log, graph }, origin, most = Infinity) {
  const { data, view } = graph;
  const tree = listedTreeIndex(data, view.frames);
  const line = data.lines[log.lineOfOrigin[origin]];
  const names = pathOf(data, line, tree).map((node) => node.name);
  const list = appendHtml(parent, "ol", { class: "stack" });
  if (line.ends[tree] & 1) {
    const site = log.facts.sites[log.siteOfOrigin[origin]];
    appendHtml(list, "li", {}, `${site} (the inner frames are not in this page)`);
  }
  for (const name of names.reverse().slice(0, most)) {
    const isOwn = data.paints[name.paint][0].includes("user");
    appendHtml(list, "li", { title: name.full, class: isOwn ? "own" : "" }, name.short);
  }
  if (names.length > most) appendHtml(list, "li", {}, `… ${names.length - most} more`);
}

/**
 * @param {Log} log
 * @param {number} row
 */
export function isFreedInLog({ rows, facts }, row) {
  return rows.released[row] >= 0 && rows.released[row] < facts.eventCount;
}

/**
 * @param {Log} log
 * @param {number} event
 * @param {number} moment
 */
function describeEvent(log, event, moment) {
  const circumstances = circumstancesOf(log, moment).join(", ");
  return `at ${nameEvent(log, event)}${circumstances && ` (${circumstances})`}`;
}

/**
 * @param {Log} log
 * @param {number} row
 */
function describeLifetime(log, row) {
  const { rows, times, facts } = log;
  const isWhole = rows.flags[row] & ROW_IS_LOGGED && isFreedInLog(log, row);
  const events = Math.min(rows.released[row], facts.eventCount) - Math.max(rows.born[row], 0);
  const end = Math.min(rows.end[row], log.lastMoment);
  const time = times && formatLogTime(log, times[end] - times[rows.start[row]]);
  const lengths = [counted(events, "event"), time].filter(Boolean);
  return `Lives for ${isWhole ? "" : "at least "}${lengths.join(", ")}`;
}

/**
 * @param {Element} parent
 * @param {Explorer} explorer
 * @param {number} row
 * @param {number} mostFrames
 */
function appendLife(parent, explorer, row, mostFrames) {
  const { log } = explorer;
  const { rows } = log;
  const birth = describeEvent(log, rows.born[row], rows.start[row]);
  const unlogged = log.facts.eventCount && rows.born[row] < 0 ? "before the log" : "by";
  appendHtml(parent, "h4", {}, `Made ${rows.flags[row] & ROW_IS_LOGGED ? birth : unlogged}`);
  appendStack(parent, explorer, rows.origin[row], mostFrames);
  if (!isFreedInLog(log, row)) {
    const isLive = rows.released[row] === NEVER;
    appendHtml(parent, "h4", {}, isLive ? "Still live at the end" : "Freed outside the log");
    return;
  }

  appendHtml(parent, "h4", {}, `Freed ${describeEvent(log, rows.released[row], rows.end[row])}`);
  if (rows.flags[row] & ROW_HAS_FREED_STACK) {
    appendStack(parent, explorer, rows.freedOrigin[row], mostFrames);
  } else {
    appendHtml(parent, "p", {}, "The file has no stack for this free.");
  }
}

/**
 * @param {Element} parent
 * @param {Explorer} explorer
 * @param {number} row
 */
export function appendAllocation(parent, explorer, row, mostFrames = FRAMES_BESIDE_POINTER) {
  const { log } = explorer;
  const { rows, facts } = log;
  const address = addressOf(log, row);
  const place = address === null ? "" : ` at ${formatAddress(address)}`;
  appendPhrase(parent, "p", [...exactSize(rows.size[row]), place], { class: "block" });

  const category = `Category: ${facts.categories[rows.category[row]]}. `;
  if (rows.flags[row] & ROW_IS_MERGED) {
    const merged = `${counted(rows.count[row], "small allocation")}, merged by stack.`;
    appendHtml(parent, "p", {}, category + merged);
    appendStack(parent, explorer, rows.origin[row], mostFrames);
    return;
  }

  const requested = sizeElement(rows.size[row] - rows.rounding[row]);
  appendPhrase(parent, "p", [
    ...(rows.rounding[row] ? [requested, " was requested. "] : []),
    category,
    facts.eventCount ? `${describeLifetime(log, row)}.` : "",
  ]);
  appendLife(parent, explorer, row, mostFrames);
}

/**
 * @param {Element} parent
 * @param {Heap} heap
 * @param {Block} block
 */
export function appendSegment(parent, heap, { segment, pinned }) {
  const kind = (segment.isExpandable ? "expandable " : "") + (segment.isPrivate ? "private " : "");
  const pins = [" It pins ", sizeElement(pinned), " of free memory."];
  const phrase = [
    `In the ${kind}segment at ${formatAddress(segment.address)}: `,
    sizeElement(segment.size),
    `, stream ${segment.stream}.`,
    ...(pinned && !heap.mergedBytes ? pins : []),
  ];
  appendPhrase(parent, "p", phrase, { class: "segment" });
}

/** Follows the pointer. */
export class Tooltip {
  constructor() {
    this.element = appendHtml(document.body, "div", { class: "details tooltip", hidden: "" });
    window.addEventListener("scroll", () => this.hide());
  }

  /**
   * @param {PointerEvent} event
   * @param {(element: HTMLElement) => void} fill
   */
  show({ clientX, clientY, pointerType }, fill) {
    const { element } = this;
    if (pointerType === "touch") return;
    element.hidden = false;
    refill(element, () => fill(element));

    const { clientWidth, clientHeight } = document.documentElement;
    const [width, height] = [element.offsetWidth, element.offsetHeight];
    const fitsRight = clientX + POINTER_GAP + width <= clientWidth;
    const left = fitsRight ? clientX + POINTER_GAP : clientX - POINTER_GAP - width;
    const top = Math.min(clientY + POINTER_GAP, clientHeight - height);
    place(element, { left: Math.max(left, 0), top: Math.max(top, 0) });
  }

  hide() {
    this.element.hidden = true;
  }
}

/** Shows the allocation that was picked, until it is closed. */
export class Card {
  /**
   * @param {Element} parent
   * @param {Explorer} explorer
   */
  constructor(parent, explorer) {
    const attributes = { class: "details card", "aria-label": "Allocation", "aria-live": "polite" };
    this.element = appendHtml(parent, "aside", attributes);
    this.explorer = explorer;
  }

  /** @param {number} row */
  appendButtons(row) {
    const { explorer } = this;
    const { rows } = explorer.log;
    const bar = appendHtml(this.element, "div", { class: "buttons" });
    /** @type {(key: string, text: string, onClick: () => void) => Element} */
    const add = (key, text, onClick) => appendButton(bar, text, { "data-key": key }, onClick);

    if (rows.flags[row] & ROW_IS_LOGGED) {
      add("made", "Go to where it is made", () => explorer.goTo(rows.start[row]));
    }
    if (isFreedInLog(explorer.log, row)) {
      add("freed", "Go to where it is freed", () => explorer.goTo(rows.end[row]));
    }
    add("close", "Close", () => explorer.change({ row: -1 }));
  }

  draw() {
    const { row } = this.explorer.choices;
    this.element.hidden = row < 0;
    refill(this.element, () => {
      if (row < 0) return;
      this.appendButtons(row);
      appendAllocation(this.element, this.explorer, row, Infinity);
      const { heap } = this.explorer;
      const block = heap.segments.flat().find((each) => each.row === row);
      if (block) appendSegment(this.element, heap, block);
    });
  }
}
