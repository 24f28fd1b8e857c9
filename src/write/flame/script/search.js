// Finds the frames that a search matches, and adds them up.
import { formatWithShare, placeOf } from "./labels.js";
import { formatWeight } from "./numbers.js";
import { framesUpTo, listedTreeIndex } from "./tree.js";

/** @import { Data, Name } from "./data.js" */
/** @import { Frame, Tree } from "./tree.js" */

/**
 * @typedef {object} Search
 * @property {(name: Name) => boolean} matches
 * @property {boolean} isPlainText It is no regular expression.
 */

/**
 * Without the flag "u", a character beyond U+FFFF counts as two. With it, "\-" is an error.
 * @param {string} text
 * @param {string} flags
 */
function compilePattern(text, flags) {
  for (const unicode of ["u", ""]) {
    try {
      return new RegExp(text, flags + unicode);
    } catch {
      continue;
    }
  }
  return null;
}

/** @param {string} text */
export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * It matches a name in any of the forms that a label can show.
 * @param {string} text
 * @param {boolean} ignoresCase
 * @returns {Search}
 */
export function compileSearch(text, ignoresCase) {
  const flags = ignoresCase ? "i" : "";
  const given = compilePattern(text, flags);
  const pattern = given ?? new RegExp(escapePattern(text), flags);

  /** @type {Map<Name, boolean>} */
  const known = new Map();
  /** @param {Name} name */
  const matches = (name) => {
    if (!known.has(name)) {
      const forms = [name.full, name.short, name.core, placeOf(name)?.text ?? name.core];
      known.set(name, forms.some((form) => pattern.test(form)));
    }
    return !!known.get(name);
  };
  return { matches, isPlainText: !given };
}

/**
 * @param {Search} search
 * @param {Tree} tree
 * @param {Frame} frame
 */
export function isMatch(search, tree, frame) {
  return !!frame.parent && frame !== tree.kept && search.matches(frame.name);
}

/**
 * The matches from `base` on that are not inside another, so that no byte counts twice, and the
 * weight beside them that could not be searched.
 * @param {Search} search
 * @param {Tree} tree
 * @param {Frame} base
 */
export function findMatches(search, tree, base) {
  /** @type {Frame[]} */
  const frames = [];
  let unlisted = 0n;
  const waiting = [base];
  for (let frame; (frame = waiting.pop()); ) {
    if (isMatch(search, tree, frame)) {
      frames.push(frame);
      continue;
    }
    unlisted += frame.unlisted;
    for (let i = frame.children.length; i-- > 0; ) waiting.push(frame.children[i]);
  }
  return { frames, unlisted };
}

/**
 * @param {Frame[]} frames
 * @param {"before" | "after"} side
 */
function sumOf(frames, side) {
  return frames.reduce((total, frame) => total + frame[side], 0n);
}

/**
 * The weight whose site, the innermost frame of the user's code, is a match.
 * @param {Data} data
 * @param {Search} search
 * @param {number} column
 */
function weightAtSites(data, search, column) {
  const user = listedTreeIndex(data, "user");
  const lines = user < 0 || data.isReversed ? [] : data.lines;
  return lines.reduce((total, { ends, weights }) => {
    const { name } = data.trees[user].nodes[ends[user] >> 1];
    return !name.isLevel && search.matches(name) ? total + weights[column] : total;
  }, 0n);
}

/**
 * @param {Data} data
 * @param {Search} search
 * @param {Tree} tree
 * @param {Frame} zoomed
 * @param {number} column
 */
export function describeMatches(data, search, tree, zoomed, column) {
  const { frames, unlisted } = findMatches(search, tree, tree.frames[0]);
  const isInMatch = framesUpTo(zoomed).some((frame) => isMatch(search, tree, frame));
  const inView = sumOf(isInMatch ? [zoomed] : findMatches(search, tree, zoomed).frames, "after");

  /** @param {bigint} weight */
  const format = (weight) => formatWeight(weight, data.countName);
  const tooThin = `${format(unlisted)} is in frames too thin to be in this file`;
  if (unlisted && !frames.length) return `No match, but ${tooThin}`;

  const total = sumOf(frames, "after");
  const atSites = weightAtSites(data, search, column);
  return [
    search.isPlainText ? "As plain text, matched " : "Matched ",
    unlisted ? "at least " : "",
    formatWithShare(data, total, tree.span),
    data.showsLosses ? `, from ${format(sumOf(frames, "before"))}` : "",
    atSites && atSites < total ? `; ${format(atSites)} without your code that it calls` : "",
    zoomed.parent ? `; ${format(inView)} in view` : "",
    unlisted ? `; ${tooThin}` : "",
  ].join("");
}

/**
 * The frame choice in which the search matches the most, if that is more than in `tree`.
 * @param {Data} data
 * @param {Search} search
 * @param {Tree} tree
 * @param {number} column
 */
export function findBetterChoice(data, search, tree, column) {
  let best = null;
  let most = sumOf(findMatches(search, tree, tree.frames[0]).frames, "after");
  for (const [index, { frames, nodes }] of data.trees.entries()) {
    /** @type {boolean[]} */
    const isInMatch = [];
    for (const { parent, name } of nodes) {
      isInMatch.push(!!parent && (isInMatch[parent.index] || search.matches(name)));
    }

    const lines = data.lines.filter((line) => isInMatch[line.ends[index] >> 1]);
    const weight = lines.reduce((total, line) => total + line.weights[column], 0n);
    if (weight > most) best = { frames, weight: (most = weight) };
  }
  return best;
}
