// Figures and moments as people read them, and the small elements that hold them.
import { appendHtml, update } from "../../flame/script/dom.js";
import { formatWeight, parseWeight } from "../../flame/script/numbers.js";
import { marksAt, peakMoment } from "./moments.js";

/** @import { Log } from "./log.js" */
/** @typedef {(string | Node)[]} Phrase */

/** @param {number} count */
export function withCommas(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function weightOfBytes(bytes) {
  return parseWeight(String(BigInt(Math.round(bytes))));
}

/**
 * @param {string} tag
 * @param {string} text
 */
export function textElement(tag, text) {
  const element = document.createElement(tag);
  element.textContent = text;
  return element;
}

/**
 * A site or the like. It is wrapped between its parts.
 * @param {string} name
 */
export function codeElement(name) {
  const element = textElement("code", "");
  for (const part of name.match(/[^:/]*[:/]*/g) ?? []) element.append(part, textElement("wbr", ""));
  return element;
}

/**
 * A size that has its exact bytes on hover.
 * @param {number} bytes
 */
export function sizeElement(bytes, tag = "span") {
  const element = textElement(tag, formatWeight(weightOfBytes(bytes), "bytes"));
  update(element, { class: "size", title: counted(bytes, "byte") });
  return element;
}

/**
 * The same with the bytes in view, for a place that the pointer cannot enter.
 * @param {number} bytes
 * @returns {Phrase}
 */
export function exactSize(bytes) {
  return [sizeElement(bytes, "b"), bytes < 1024 ? "" : ` (${counted(bytes, "byte")})`];
}

/** @param {bigint} address */
export function formatAddress(address) {
  return `0x${address.toString(16)}`;
}

/** @param {number} microseconds */
export function formatTime(microseconds) {
  const whole = Math.round(microseconds);
  if (whole >= 1e6 || !whole) return `${whole / 1e6} s`;
  return whole >= 1000 ? `${whole / 1000} ms` : `${whole} us`;
}

/**
 * Empty if the log has no times.
 * @param {Log} log
 * @param {number} microseconds
 */
export function formatLogTime(log, microseconds) {
  const isExact = log.facts.timeStride === 1 && log.lastMoment === log.facts.eventCount + 1;
  return log.times ? (isExact ? "" : "about ") + formatTime(microseconds) : "";
}

/**
 * @param {Log} log
 * @param {number} event
 */
export function nameEvent(log, event) {
  if (event >= log.facts.eventCount) return "the end";
  return event < 0 ? "the start of the log" : `event ${event}`;
}

/**
 * "the peak (event 5163)", "event 12" or "the end".
 * @param {Log} log
 * @param {number} moment
 */
export function nameMoment(log, moment) {
  const name = nameEvent(log, log.events[moment]);
  if (log.ooms.some((oom) => oom.first === log.events[moment])) {
    return `${log.ooms.length > 1 ? "an" : "the"} OOM (${name})`;
  }
  if (moment !== peakMoment(log) || !log.facts.eventCount) return name;
  return `the ${log.facts.isPeakBeforeLog ? "log's highest point" : "peak"} (${name})`;
}

/**
 * Its time, its step, its phase and its innermost annotation, as far as it has them.
 * @param {Log} log
 * @param {number} moment
 */
export function circumstancesOf(log, moment) {
  const { facts } = log;
  const phases = marksAt(log.phases, moment).filter((mark) => mark.value);
  return [
    formatLogTime(log, log.times?.[moment] ?? 0),
    ...marksAt(log.steps, moment).map((mark) => `step ${mark.value}`),
    ...phases.map((mark) => facts.phases[mark.value]).filter((name) => name !== "other"),
    ...marksAt(log.annotations, moment).slice(-1).map((mark) => facts.annotations[mark.value]),
  ].filter(Boolean);
}

/**
 * @param {Element} parent
 * @param {string} color A property of the style sheet.
 */
export function appendSwatch(parent, color) {
  appendHtml(parent, "i", { class: "swatch" }).style.background = `var(${color})`;
}
