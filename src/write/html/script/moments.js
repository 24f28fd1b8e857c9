// What is live at a moment, and the moments that a reader jumps to.
import { momentFrom } from "./log.js";

/** @import { Log, Mark } from "./log.js" */

/**
 * The rows that are allocated at `moment`, and were made at `since` or later.
 * @param {Log} log
 * @param {number} moment
 */
export function rowsAt({ rows }, moment, since = 0) {
  const { start, end, length } = rows;
  const live = [];
  for (let row = 0; row < length && start[row] <= moment; row++) {
    if (end[row] > moment && start[row] >= since) live.push(row);
  }
  return live;
}

/**
 * @param {Log} log
 * @param {number[]} rows
 */
export function bytesOf(log, rows) {
  return rows.reduce((bytes, row) => bytes + log.rows.size[row], 0);
}

/**
 * @param {Log} log
 * @param {number[]} rows
 */
export function blockCountOf(log, rows) {
  return rows.reduce((count, row) => count + log.rows.count[row], 0);
}

/**
 * The outermost first.
 * @param {Mark[]} marks
 * @param {number} moment
 */
export function marksAt(marks, moment) {
  return marks.filter((mark) => mark.start <= moment && moment < mark.end);
}

/** @param {Log} log */
export function peakMoment(log) {
  return log.facts.eventCount ? momentFrom(log.events, log.facts.peakEvent) : log.lastMoment;
}

/**
 * The last OOM, or else the peak.
 * @param {Log} log
 */
export function firstShownMoment(log) {
  return log.ooms[log.ooms.length - 1]?.start ?? peakMoment(log);
}

/**
 * @param {Log} log
 * @param {{start: number, end: number}} stretch
 */
export function highestMomentIn(log, { start, end }) {
  let highest = Math.min(start, log.lastMoment);
  for (let moment = start; moment < end; moment++) {
    if (log.allocated[moment] > log.allocated[highest]) highest = moment;
  }
  return highest;
}

/**
 * The nearest mark that lies wholly after `moment`, or with a `direction` of -1 before it.
 * @param {Mark[]} marks
 * @param {number} moment
 * @param {number} direction
 * @returns {Mark | undefined}
 */
export function nextMark(marks, moment, direction) {
  if (direction > 0) return marks.find((mark) => mark.start > moment && mark.end > mark.start);
  return marks.filter((mark) => mark.end <= moment && mark.end > mark.start).pop();
}
