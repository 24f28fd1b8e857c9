// Builds the tree of frames for one view of the data, and weighs it.
import { levelName } from "./data.js";
import { parseWeight } from "./numbers.js";

/** @import { Data, Line, Name, Node } from "./data.js" */

/**
 * @typedef {object} View
 * @property {string} frames A choice of --frames.
 * @property {boolean} isBottomUp
 *
 * @typedef {object} Frame
 * @property {number} id Its place in the tree's `frames`, which is the same at every moment.
 * @property {number} order Among siblings of one width.
 * @property {number} depth
 * @property {Name} name
 * @property {Frame | null} parent
 * @property {Frame[]} children From left to right. Only those with a width.
 * @property {number} lineCount These four include its descendants.
 * @property {bigint} width
 * @property {bigint} before
 * @property {bigint} after
 * @property {bigint} start
 * @property {bigint} unlisted Of `after`: what goes on from here in frames that the data lacks.
 *
 * @typedef {object} Tree
 * @property {View} view
 * @property {Frame[]} frames The root first, and each frame before its children.
 * @property {Frame[]} leaves By line, as is the next.
 * @property {boolean[]} isCut
 * @property {Frame | null} kept The frame that holds a zoom that was kept from another view.
 * @property {bigint} span What stands for 100%.
 * @property {number} largestChange
 *
 * @typedef {object} KeptZoom
 * @property {Name} name
 * @property {boolean[]} hasLine
 */

const NO_WEIGHTS = { width: 0n, before: 0n, after: 0n, start: -1n, unlisted: 0n };

/**
 * @param {Data} data
 * @param {string} frames
 */
export function listedTreeIndex(data, frames) {
  return data.trees.findIndex((tree) => tree.frames === frames);
}

/**
 * The nodes of a line in one listed tree, without the root.
 * @param {Data} data
 * @param {Line} line
 * @param {number} tree
 */
export function pathOf(data, line, tree) {
  const path = [];
  for (let node = data.trees[tree].nodes[line.ends[tree] >> 1]; node.parent; node = node.parent) {
    path.push(node);
  }
  return path.reverse();
}

/**
 * A path that goes from the allocating line to its callers. The levels stay at the root.
 * @param {Node[]} path
 * @param {Name | null} site
 * @param {Node | null} standIn For the code, if its innermost frames are not in the data.
 */
function turnPath(path, site, standIn) {
  const firstCode = path.findIndex((node) => !node.name.isLevel);
  const levels = firstCode < 0 ? path : path.slice(0, firstCode);
  if (standIn) return [...levels, standIn];

  const code = path.slice(levels.length).reverse();
  return [...levels, ...code.slice(Math.max(code.findIndex((node) => node.name === site), 0))];
}

/**
 * @param {Data} data
 * @param {View} view
 * @returns {(line: Line) => Node[]}
 */
function pathFinder(data, view) {
  const tree = listedTreeIndex(data, view.frames);
  if (view.isBottomUp === data.isReversed) return (line) => pathOf(data, line, tree);

  const name = levelName("(smaller stacks)", data.rootPaint, "too thin to be in this file");
  const smaller = { index: Infinity, parent: null, name };
  if (data.isReversed) {
    return (line) => (line.ends[tree] & 1 ? [smaller] : pathOf(data, line, tree).reverse());
  }

  const user = listedTreeIndex(data, "user");
  return (line) => {
    const site = user < 0 ? null : data.trees[user].nodes[line.ends[user] >> 1].name;
    return turnPath(pathOf(data, line, tree), site, line.ends[tree] & 1 ? smaller : null);
  };
}

/**
 * @param {Frame[]} frames
 * @param {Frame | null} parent
 * @param {Node} node
 */
function addFrame(frames, parent, node) {
  const place = { id: frames.length, order: node.index, depth: parent ? parent.depth + 1 : 0 };
  frames.push({ ...place, name: node.name, parent, children: [], lineCount: 0, ...NO_WEIGHTS });
  return frames[place.id];
}

/**
 * @param {Data} data
 * @param {View} view
 * @param {KeptZoom | null} zoom Its lines get a frame of their own, next to the root.
 * @returns {Tree}
 */
export function buildTree(data, view, zoom) {
  /** @type {Frame[]} */
  const frames = [];
  const root = addFrame(frames, null, data.trees[0].nodes[0]);
  const kept = zoom && addFrame(frames, root, { index: 0, parent: null, name: zoom.name });
  const findPath = pathFinder(data, view);
  const isAsListed = view.isBottomUp === data.isReversed;

  // A flame chart has neighbours of one name that are not merged.
  /** @type {Map<Node | Name, Frame>[]} */
  const childrenByKey = [];
  const leaves = data.lines.map((line, index) => {
    let frame = kept && zoom.hasLine[index] ? kept : root;
    for (const node of findPath(line)) {
      const children = childrenByKey[frame.id] ?? (childrenByKey[frame.id] = new Map());
      const key = isAsListed ? node : node.name;
      frame = children.get(key) ?? addFrame(frames, frame, node);
      children.set(key, frame);
    }
    frame.lineCount++;
    return frame;
  });
  for (const frame of frames.slice().reverse()) {
    if (frame.parent) frame.parent.lineCount += frame.lineCount;
  }

  const listed = listedTreeIndex(data, view.frames);
  const isCut = data.lines.map((line) => !!(line.ends[listed] & 1));
  return { view, frames, leaves, isCut, kept, span: 0n, largestChange: 0 };
}

/**
 * By line, whether it passes through `frame`.
 * @param {Tree} tree
 * @param {Frame} frame
 */
export function linesThrough(tree, frame) {
  /** @type {boolean[]} */
  const isInside = [];
  for (const each of tree.frames) {
    isInside.push(each === frame || (!!each.parent && isInside[each.parent.id]));
  }
  return tree.leaves.map((leaf) => isInside[leaf.id]);
}

/**
 * From the root to `frame`.
 * @param {Frame} frame
 */
export function framesUpTo(frame) {
  const path = [frame];
  while (frame.parent) path.push((frame = frame.parent));
  return path.reverse();
}

/**
 * @param {Frame[]} frames
 * @returns {Frame | undefined}
 */
export function widestOf(frames) {
  return frames.reduce((a, b) => (b.width > a.width ? b : a), frames[0]);
}

/**
 * Free memory is always on the right, however much there is.
 * @param {Frame} a
 * @param {Frame} b
 */
function compareBySize(a, b) {
  const byFree = Number(a.name.isFree) - Number(b.name.isFree);
  return byFree || Number(b.width - a.width) || a.order - b.order;
}

/** @param {Tree} tree */
function placeBySize(tree) {
  tree.frames[0].start = 0n;
  for (const frame of tree.frames) {
    let start = frame.start;
    for (const child of frame.children.sort(compareBySize)) {
      child.start = start;
      start += child.width;
    }
  }
}

/**
 * @param {Data} data
 * @param {Tree} tree
 * @param {number} column
 */
function placeInOrder(data, tree, column) {
  let start = 0n;
  data.lines.forEach((line, index) => {
    /** @type {Frame | null} */
    let frame = tree.leaves[index];
    for (; frame && frame.start < 0n; frame = frame.parent) frame.start = start;
    start += line.weights[column];
  });
  for (const frame of tree.frames) frame.children.sort((a, b) => Number(a.start - b.start));
}

/**
 * Sets the weights, the children and the places of all frames.
 * @param {Data} data
 * @param {Tree} tree
 * @param {number} column In a differential graph 1, and else 0.
 */
export function weighTree(data, tree, column) {
  for (const frame of tree.frames) Object.assign(frame, NO_WEIGHTS, { children: [] });
  data.lines.forEach((line, index) => {
    const leaf = tree.leaves[index];
    leaf.before += line.weights[data.isDifferential ? 0 : column];
    leaf.after += line.weights[column];
    leaf.unlisted += tree.isCut[index] ? line.weights[column] : 0n;
    leaf.width = data.showsLosses && leaf.before > leaf.after ? leaf.before : leaf.after;
  });

  tree.largestChange = 0;
  for (const frame of tree.frames.slice().reverse()) {
    if (!frame.parent) continue;
    frame.parent.before += frame.before;
    frame.parent.after += frame.after;
    frame.parent.width += frame.width;
    if (frame.width) frame.parent.children.push(frame);
    tree.largestChange = Math.max(tree.largestChange, Math.abs(Number(frame.after - frame.before)));
  }

  const given = parseWeight(data.total);
  tree.span = given > tree.frames[0].width ? given : tree.frames[0].width;
  const isChart = data.keepsOrder && tree.view.isBottomUp === data.isReversed && !tree.kept;
  if (isChart) placeInOrder(data, tree, column);
  else placeBySize(tree);
}
