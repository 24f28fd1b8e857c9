// Keeps the zoom when the view changes: the same memory fills the width before and after.
import { levelName } from "./data.js";
import { buildTree, framesUpTo, linesThrough } from "./tree.js";

/** @import { Data } from "./data.js" */
/** @import { Frame, Tree, View } from "./tree.js" */

/**
 * A view, and the id of the frame that fills its width.
 * @typedef {View & {zoom: number}} Zoom
 *
 * What is shown. If no frame of a view holds just the memory of the zoom that it was reached from,
 * that zoom stays in the list, and the memory gets a frame of its own. The last is the present one.
 * @typedef {Zoom[]} Position
 */

/**
 * @param {View} a
 * @param {View} b
 */
function isSameView(a, b) {
  return a.frames === b.frames && a.isBottomUp === b.isBottomUp;
}

/** @param {Position} position */
export function presentZoom(position) {
  return position[position.length - 1];
}

/**
 * @param {Tree} tree
 * @param {number} id
 */
export function frameById(tree, id) {
  return tree.frames[id] ?? tree.frames[0];
}

/**
 * The tree of the position's present view.
 * @param {Data} data
 * @param {Position} position
 * @returns {Tree}
 */
export function treeAt(data, position) {
  const earlier = position.slice(0, -1);
  if (!earlier.length) return buildTree(data, presentZoom(position), null);

  const tree = treeAt(data, earlier);
  const frame = frameById(tree, presentZoom(earlier).zoom);
  const name = levelName(frame.name.short, data.rootPaint, "the zoom of the earlier view");
  return buildTree(data, presentZoom(position), { name, hasLine: linesThrough(tree, frame) });
}

/**
 * The frame that has just these lines, if there is one. Of several, the one with this name, or
 * else the innermost.
 * @param {Tree} tree
 * @param {boolean[]} hasLine
 * @param {Frame} like
 */
function findFrameOfLines(tree, hasLine, like) {
  const counts = tree.frames.map(() => 0);
  tree.leaves.forEach((leaf, line) => (counts[leaf.id] += Number(hasLine[line])));
  for (const frame of tree.frames.slice().reverse()) {
    if (frame.parent) counts[frame.parent.id] += counts[frame.id];
  }

  const exact = tree.frames.filter(
    (frame) => frame.lineCount === like.lineCount && counts[frame.id] === like.lineCount,
  );
  const innermost = tree.view.isBottomUp ? exact.find((frame) => !frame.name.isLevel) : undefined;
  return exact.find((frame) => frame.name === like.name) ?? innermost ?? exact.pop();
}

/**
 * @param {Data} data
 * @param {Position} position
 * @param {View} view
 * @returns {Position}
 */
export function positionInView(data, position, view) {
  const present = presentZoom(position);
  if (isSameView(present, view)) return position;
  if (!present.zoom) return [{ ...view, zoom: 0 }];

  const tree = treeAt(data, position);
  const zoomed = frameById(tree, present.zoom);
  if (zoomed === tree.kept) return positionInView(data, position.slice(0, -1), view);

  const same = findFrameOfLines(buildTree(data, view, null), linesThrough(tree, zoomed), zoomed);
  return same ? [{ ...view, zoom: same.id }] : [...position, { ...view, zoom: 1 }];
}

/**
 * @param {Position} position
 * @param {Tree} tree The position's.
 * @param {Frame} frame
 * @returns {Position}
 */
export function positionAtFrame(position, tree, frame) {
  const present = presentZoom(position);
  if (tree.kept && !framesUpTo(frame).includes(tree.kept)) return [{ ...present, zoom: 0 }];
  return [...position.slice(0, -1), { ...present, zoom: frame.id }];
}
