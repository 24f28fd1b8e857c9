// The keyboard. The arrow keys move a cursor, which reaches every frame, however thin.
import { framesUpTo, widestOf } from "./tree.js";

/** @import { FlameGraph } from "./graph.js" */
/** @import { Frame } from "./tree.js" */
/** @typedef {Record<string, ((graph: FlameGraph) => void) | undefined>} Commands */

/**
 * Frames of one width look the same when zoomed, so the zoom keys move between runs of them.
 * @param {Frame} frame
 */
function startOfRun(frame) {
  while (frame.parent && frame.parent.width === frame.width) frame = frame.parent;
  return frame;
}

/** @param {FlameGraph} graph */
function zoomIn(graph) {
  let child = widestOf(graph.zoomed.children);
  while (child && child.width === graph.zoomed.width) child = widestOf(child.children);
  graph.zoomTo(child);
}

/**
 * @param {FlameGraph} graph
 * @param {number} step
 */
function zoomToSibling(graph, step) {
  const frame = startOfRun(graph.zoomed);
  const siblings = frame.parent && frame !== graph.tree.kept ? frame.parent.children : [];
  graph.zoomTo(siblings[siblings.indexOf(frame) + step]);
}

/**
 * The first key only shows the cursor.
 * @param {FlameGraph} graph
 * @param {(cursor: Frame) => Frame | null | undefined} findNext
 */
function stepCursor(graph, findNext) {
  graph.moveCursor(graph.cursor ? findNext(graph.cursor) : graph.zoomed);
}

/**
 * @param {FlameGraph} graph
 * @param {boolean} isUpward
 */
function moveVertically(graph, isUpward) {
  stepCursor(graph, (cursor) => {
    if (isUpward === graph.data.isInverted) return cursor.parent;
    return framesUpTo(graph.zoomed)[cursor.depth + 1] ?? widestOf(cursor.children);
  });
}

/**
 * @param {FlameGraph} graph
 * @param {number} step It stops at the ends of the row.
 */
function moveInRow(graph, step) {
  stepCursor(graph, (cursor) => {
    let row = [cursor.depth > graph.zoomed.depth ? graph.zoomed : cursor];
    while (row[0].depth < cursor.depth) row = row.flatMap((frame) => frame.children);
    return row[Math.min(Math.max(row.indexOf(cursor) + step, 0), row.length - 1)];
  });
}

/** @param {FlameGraph} graph */
function openSearch(graph) {
  graph.toolbar.search.focus();
  graph.toolbar.search.select();
}

/** @type {Commands} */
const COMMANDS = {
  "/": openSearch,
  Escape: (graph) => graph.reset(),
  Enter: (graph) => graph.zoomTo(graph.cursor),
  ArrowUp: (graph) => moveVertically(graph, true),
  ArrowDown: (graph) => moveVertically(graph, false),
  ArrowLeft: (graph) => moveInRow(graph, -1),
  ArrowRight: (graph) => moveInRow(graph, 1),
  Home: (graph) => moveInRow(graph, -Infinity),
  End: (graph) => moveInRow(graph, Infinity),
  u: (graph) => graph.zoomTo(startOfRun(graph.zoomed).parent ?? graph.tree.frames[0]),
  d: zoomIn,
  n: (graph) => zoomToSibling(graph, 1),
  p: (graph) => zoomToSibling(graph, -1),
  f: (graph) => graph.nextFrameChoice(),
  b: (graph) => graph.toggleBottomUp(),
  i: (graph) => graph.toggleCase(),
};

/** @type {Commands} */
const SEARCH_BOX_COMMANDS = {
  Enter: (graph) => {
    graph.picture.scroller.focus({ preventScroll: true });
    graph.goToLargestMatch();
  },
  Escape: (graph) => {
    graph.change({ search: "" }, !graph.isTyping);
    graph.picture.scroller.focus({ preventScroll: true });
  },
};

/**
 * @param {FlameGraph} graph
 * @param {KeyboardEvent} event
 */
export function commandFor(graph, event) {
  if (event.ctrlKey || event.metaKey) return event.key === "f" ? openSearch : undefined;
  if (event.altKey || event.isComposing) return undefined;
  if (event.target === graph.toolbar.search) return SEARCH_BOX_COMMANDS[event.key];

  // Enter presses a button that has the focus, until an arrow key moves that to the frames.
  if (event.key.startsWith("Arrow")) graph.picture.scroller.focus({ preventScroll: true });
  const isForButton = event.key === "Enter" && event.target instanceof HTMLButtonElement;
  return isForButton ? undefined : COMMANDS[event.key];
}
