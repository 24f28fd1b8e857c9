// All that the reader has chosen for one device, and how it stands in the URL.
import { momentFrom } from "./log.js";
import { firstShownMoment } from "./moments.js";

/** @import { Log } from "./log.js" */

/**
 * @typedef {[number, number]} Interval
 * @typedef {keyof typeof STACKINGS} Stacking
 *
 * @typedef {object} Choices
 * @property {number} moment
 * @property {number} since The first moment of a range that ends at `moment`; 0 if there is none.
 * @property {Stacking} stacking
 * @property {"time" | "event"} axis
 * @property {Interval | null} view In microseconds or events. It is null for the whole log.
 * @property {Interval | null} sizes In bytes. It is null for all that there are in the view.
 * @property {number} group The one that is lit, or -1.
 * @property {number} row The one that is picked, or -1.
 * @property {"largest" | "pins"} list
 * @property {number} moreGroups The rows that its table has beyond the usual.
 * @property {number} moreAllocations
 */

export const STACKINGS = {
  site: "Site",
  category: "Category",
  phase: "Phase",
  allocation: "Allocations",
};

/** These stand in the URL as they are. */
const PLAIN_CHOICES = /** @type {const} */ ([
  "stacking", "axis", "group", "row", "list", "moreGroups", "moreAllocations",
]);

/** @param {Log} log */
export function hasTimeAxis({ times, lastMoment }) {
  return !!times && times[lastMoment] > times[0];
}

/**
 * @param {Log} log
 * @returns {Choices}
 */
export function firstChoices(log) {
  return {
    moment: firstShownMoment(log),
    since: 0,
    stacking: "site",
    axis: hasTimeAxis(log) ? "time" : "event",
    view: null,
    sizes: null,
    group: -1,
    row: -1,
    list: "largest",
    moreGroups: 0,
    moreAllocations: 0,
  };
}

/**
 * @param {URLSearchParams} fields
 * @param {Log} log
 * @param {Choices} choices
 */
export function writeChoices(fields, log, choices) {
  const first = firstChoices(log);
  if (choices.moment !== first.moment) fields.set("at", String(log.events[choices.moment]));
  if (choices.since) fields.set("from", String(log.events[choices.since]));
  for (const key of PLAIN_CHOICES) {
    if (choices[key] !== first[key]) fields.set(key, String(choices[key]));
  }
  for (const key of /** @type {const} */ (["view", "sizes"])) {
    if (choices[key]) fields.set(key, choices[key].map((end) => +end.toFixed(3)).join("_"));
  }
}

/**
 * @param {string | null} text
 * @returns {Interval | null}
 */
function parseInterval(text) {
  const [low, high] = (text ?? "").split("_").map(Number);
  return Number.isFinite(low) && Number.isFinite(high) && low < high ? [low, high] : null;
}

/**
 * What is missing or makes no sense is as it is at first.
 * @param {URLSearchParams} fields
 * @param {Log} log
 * @returns {Choices}
 */
export function readChoices(fields, log) {
  const first = firstChoices(log);
  /** @type {(key: string, limit: number) => number} */
  const index = (key, limit) => {
    const value = parseInt(fields.get(key) ?? "");
    return value >= 0 && value < limit ? value : -1;
  };
  /** @type {(key: string, otherwise: number) => number} */
  const momentOf = (key, otherwise) => {
    const event = Math.max(parseInt(fields.get(key) ?? ""), -1);
    return isNaN(event) ? otherwise : Math.min(momentFrom(log.events, event), log.lastMoment);
  };

  const stackings = /** @type {Stacking[]} */ (Object.keys(STACKINGS));
  const moment = momentOf("at", first.moment);
  return {
    moment,
    since: Math.min(momentOf("from", 0), moment),
    stacking: stackings.find((each) => each === fields.get("stacking")) ?? first.stacking,
    axis: fields.get("axis") === "event" ? "event" : first.axis,
    view: parseInterval(fields.get("view")),
    sizes: parseInterval(fields.get("sizes")),
    group: index("group", Infinity),
    row: index("row", log.rows.length),
    list: fields.get("list") === "pins" ? "pins" : first.list,
    moreGroups: Math.max(index("moreGroups", Infinity), 0),
    moreAllocations: Math.max(index("moreAllocations", Infinity), 0),
  };
}
