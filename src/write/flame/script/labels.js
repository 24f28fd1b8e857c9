// The text in and about a frame. label.c and frames.c have the same rules.
import { formatChange, formatExactly, formatShare, formatWeight, shareOf } from "./numbers.js";

/** @import { Data, Name } from "./data.js" */
/** @import { Frame } from "./tree.js" */

const FEWEST_CELLS = 3;
const FEWEST_FUNCTION_CELLS = 4;

/**
 * @param {Data} data
 * @param {string} text
 */
function widthOf(data, text) {
  let cells = 0;
  for (const character of text) cells += data.cells[character] ?? 1;
  return cells;
}

/**
 * As much of `text` as fits with an ellipsis, and then `tail`.
 * @param {Data} data
 * @param {string} text
 * @param {string} tail
 * @param {number} cells
 */
function cutText(data, text, tail, cells) {
  let kept = "";
  let left = cells - 1 - tail.length;
  for (const character of text) {
    if ((left -= widthOf(data, character)) < 0) break;
    kept += character;
  }
  return `${kept}…${tail}`;
}

/**
 * The file and the line of "file:line:function", if the name has them.
 * @param {Name} name
 */
export function placeOf(name) {
  const [, file, line] = /^([^]*?)(:-?\d+):/.exec(name.core) ?? [];
  return line ? { file, line, text: file + line } : null;
}

/**
 * @param {Data} data
 * @param {Name} name
 * @param {number} cells
 * @param {number} spare A shorter form is taken if that leaves this many cells.
 */
function fitName(data, name, cells, spare) {
  const { short, core } = name;
  const place = placeOf(name);
  const beside = spare ? [short, core, place?.text ?? core] : [];
  const whole =
    beside.find((form) => widthOf(data, form) <= Math.max(cells - spare, 0)) ??
    [short, core].find((form) => widthOf(data, form) <= cells);
  if (whole !== undefined) return whole;

  const left = place ? cells - widthOf(data, place.text) : 0;
  if (place && left >= 0 && left < FEWEST_FUNCTION_CELLS) return place.text;
  if (place && left < 0 && cells >= place.line.length + FEWEST_CELLS) {
    return cutText(data, place.file.split(".")[0], place.line, cells);
  }
  return cells >= FEWEST_CELLS ? cutText(data, core, "", cells) : "";
}

/**
 * Where a width is neither of the two counts, the change says more.
 * @param {Data} data
 * @param {Frame} frame
 */
function figureOf(data, frame) {
  if (!data.showsLosses) return formatWeight(frame.width, data.countName);
  const change = frame.after - frame.before;
  return change ? formatChange(change, data.countName) : "";
}

/**
 * The name, and then the figure and the hint as far as there is room.
 * @param {Data} data
 * @param {Frame} frame
 * @param {number} cells
 * @param {boolean} isZoomed
 */
export function labelOf(data, frame, cells, isZoomed) {
  if (!cells) return [];

  const own = figureOf(data, frame);
  const figure = isZoomed || !frame.parent || own !== figureOf(data, frame.parent) ? own : "";
  const parts = [fitName(data, frame.name, cells, figure ? figure.length + 2 : 0)];
  let left = cells - widthOf(data, parts[0]);
  for (const extra of [figure, frame.name.hint]) {
    if (extra && extra.length + 2 <= left) {
      parts.push("\u00a0 " + extra);
      left -= extra.length + 2;
    }
  }
  return parts;
}

/**
 * @param {Data} data
 * @param {bigint} weight
 * @param {bigint} span What stands for 100%.
 */
export function formatWithShare(data, weight, span) {
  const exact = formatExactly(weight, data.countName);
  return data.showsLosses ? exact : `${exact}, ${formatShare(shareOf(weight, span))}`;
}

/**
 * A frame's weight and, in a differential graph, its change.
 * @param {Data} data
 * @param {Frame} frame
 * @param {bigint} span
 */
export function factsOf(data, frame, span) {
  const facts = [formatWithShare(data, frame.after, span)];
  if (data.isDifferential) {
    const change = formatChange(frame.after - frame.before, data.countName);
    facts.push(`${change} from ${formatExactly(frame.before, data.countName)}`);
  }
  return facts;
}
