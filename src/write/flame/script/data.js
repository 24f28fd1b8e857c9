// Reads the JSON that script_data.c writes. Beside the settings, it has:
//
//   names  [[full, 4 * paint + 2 * is free + is level, short, core, hint], ...]
//   trees  [{frames, nodes: "depth,name;..."}, ...], one for each frame choice. The first is drawn.
//          Each node comes before its children. One without a depth is the child of the one before,
//          and one without a name has the next unused name.
//   lines  "end,...,weight,...;...", with an end for each tree, as in model/flame_graph.h.
//          An empty weight is the same as the one before.
import { parseWeight } from "./numbers.js";

/**
 * @typedef {object} Settings
 * @property {number} margin These are in pixels, up to `minWidth`.
 * @property {number} inset
 * @property {number} fontSize
 * @property {number} cellWidth
 * @property {number} frameHeight
 * @property {number} minWidth
 * @property {number} minShare
 * @property {string} total What stands for 100%, if it is above the real total.
 * @property {string} countName
 * @property {string} nameType
 * @property {boolean} hasFixedWidth
 * @property {boolean} isInverted The root is at the top.
 * @property {boolean} isReversed The trees begin with the innermost frames.
 * @property {boolean} keepsOrder
 * @property {boolean} isDifferential The two weights are before and after.
 * @property {boolean} showsLosses A stack is as wide as the larger of the two.
 * @property {number} rootPaint
 * @property {number} unchangedPaint The steps of growth follow it, and those of shrinking precede.
 * @property {number} gonePaint
 * @property {Record<number, [string, string]>} paints Their class and their legend.
 * @property {Record<string, number>} cells The characters that are not one cell wide.
 *
 * @typedef {object} Name
 * @property {string} full
 * @property {string} short
 * @property {string} core
 * @property {string} hint
 * @property {number} paint
 * @property {boolean} isLevel It is no code, but a stream or a state, say.
 * @property {boolean} isFree
 *
 * @typedef {object} Node
 * @property {number} index
 * @property {Node | null} parent
 * @property {Name} name
 *
 * @typedef {object} Line
 * @property {number[]} ends
 * @property {bigint[]} weights
 *
 * @typedef {{frames: string, nodes: Node[]}} ListedTree
 * @typedef {Settings & {trees: ListedTree[], lines: Line[]}} Data
 */

/**
 * A name for a frame that is no code.
 * @param {string} text
 * @param {number} paint
 * @returns {Name}
 */
export function levelName(text, paint, hint = "") {
  return { full: text, short: text, core: text, hint, paint, isLevel: true, isFree: false };
}

/**
 * @param {[string, number, string?, string?, string?]} record
 * @returns {Name}
 */
function readName([full, code, short, core, hint = ""]) {
  const forms = { full, short: short || full, core: core || short || full, hint };
  return { ...forms, paint: code >> 2, isLevel: !!(code & 1), isFree: !!(code & 2) };
}

/** @param {string} text */
function recordsOf(text) {
  return text.split(";").slice(0, -1).map((record) => record.split(","));
}

/**
 * @param {string} text
 * @param {Name} rootName
 * @param {(number: string | undefined) => Name} findName
 */
function readNodes(text, rootName, findName) {
  /** @type {Node[]} */
  const nodes = [{ index: 0, parent: null, name: rootName }];
  const path = [nodes[0]];
  let depth = 0;
  for (const [givenDepth, name] of recordsOf(text)) {
    depth = Number(givenDepth) || depth + 1;
    const node = { index: nodes.length, parent: path[depth - 1], name: findName(name) };
    path[depth] = node;
    nodes.push(node);
  }
  return nodes;
}

/**
 * @param {string[]} fields
 * @param {number} treeCount
 * @returns {Line}
 */
function readLine(fields, treeCount) {
  let weight = 0n;
  return {
    ends: fields.slice(0, treeCount).map(Number),
    weights: fields.slice(treeCount).map((text) => (weight = text ? parseWeight(text) : weight)),
  };
}

/**
 * @param {Element} element
 * @returns {Data}
 */
export function readData(element) {
  const raw = JSON.parse(element.textContent ?? "");
  const names = raw.names.map(readName);
  const rootName = levelName("all", raw.rootPaint);

  let unused = 0;
  /** @param {string | undefined} number */
  const findName = (number) => names[number ? Number(number) : unused++];
  const trees = raw.trees.map((/** @type {{frames: string, nodes: string}} */ tree) => ({
    frames: tree.frames,
    nodes: readNodes(tree.nodes, rootName, findName),
  }));
  return { ...raw, trees, lines: recordsOf(raw.lines).map((line) => readLine(line, trees.length)) };
}
