// Reads one device's tables, in the order in which log_data.c writes them.
//
// A moment is an index of `events`. The first is the start of the log, and the last is the dump.
// What has a `start` and an `end` is there at the moments from `start` up to, but not at, `end`.

/** @import { Unpacker } from "./packed.js" */

/**
 * @typedef {object} Facts
 * @property {string[]} sites
 * @property {string[]} annotations
 * @property {string[]} categories
 * @property {string[]} phases
 * @property {number[]} stacklessSites
 * @property {number} peakEvent
 * @property {number} isPeakBeforeLog Then that event is only the highest point of the log.
 * @property {number} eventCount
 * @property {number} capacity 0 if unknown.
 * @property {number} timeStride Only each such moment has its true time.
 * @property {number} hasTimes
 * @property {number} hasLayout
 * @property {number} smallGranule
 * @property {number} largeGranule
 * @property {number} mergedCount
 * @property {number} largestMerged
 * @property {number} segmentsLeftOut
 * @property {number} marksLeftOut
 *
 * @typedef {object} Segment
 * @property {number} start
 * @property {number} end
 * @property {number} size
 * @property {bigint} address
 * @property {bigint} stream
 * @property {boolean} isExpandable
 * @property {boolean} isSmall
 * @property {boolean} isPrivate
 *
 * @typedef {object} Mark
 * @property {number} start
 * @property {number} end
 * @property {number} first Its first event.
 * @property {number} value As in analysis/log_table/log_table.h, as is the next.
 * @property {number} origin
 * @property {number} depth The number of marks of its kind that it lies in.
 *
 * @typedef {ReturnType<typeof readLog>} Log
 */

export const NEVER = 2 ** 31 - 1;
export const ROW_IS_MERGED = 1;
export const ROW_IS_LOGGED = 2;
export const ROW_HAS_FREED_STACK = 4;

/**
 * The first index whose value is at least `value`, or the length.
 * @param {Int32Array | Float64Array} sorted
 * @param {number} value
 */
export function firstAtLeast(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The first moment that is not before `event`.
 * @param {Int32Array} events
 * @param {number} event
 */
export function momentFrom(events, event) {
  const hasEveryEvent = events[events.length - 1] + 2 === events.length;
  return hasEveryEvent ? Math.min(event + 1, events.length) : firstAtLeast(events, event);
}

/**
 * @param {Unpacker} input
 * @param {Facts} facts
 */
function readEvents(input, facts) {
  const events = new Int32Array(input.number());
  const hasEveryEvent = events.length === facts.eventCount + 2;
  events[0] = -1;
  for (let i = 1; i < events.length; i++) {
    events[i] = events[i - 1] + (hasEveryEvent ? 1 : input.number());
  }
  return events;
}

/**
 * @param {Unpacker} input
 * @param {number} count
 */
function readRuns(input, count) {
  const values = new Float64Array(count);
  for (let start = 0; start < count; ) {
    const end = start + input.number();
    values.fill(input.number(), start, (start = end));
  }
  return values;
}

/**
 * In microseconds.
 * @param {Unpacker} input
 * @param {number} count
 * @param {number} stride
 */
function readTimes(input, count, stride) {
  const times = new Float64Array(count);
  times[0] = input.number();
  for (let from = 0; from < count - 1; from += stride) {
    const steps = Math.min(stride, count - 1 - from);
    const change = input.number();
    for (let i = 1; i <= steps; i++) times[from + i] = times[from] + (change * i) / steps;
  }
  return times;
}

/**
 * @param {Unpacker} input
 * @param {number} count
 */
function readBirths(input, count) {
  const events = input.fill(new Int32Array(count));
  for (let i = 0, event = -1; i < count; i++) events[i] = event += events[i];
  return events;
}

/**
 * @param {Unpacker} input
 * @param {Int32Array} earlier
 */
function readLaterEvents(input, earlier) {
  const events = input.fill(new Int32Array(earlier.length));
  for (let i = 0; i < events.length; i++) {
    events[i] = events[i] && earlier[i] !== NEVER ? earlier[i] + events[i] - 1 : NEVER;
  }
  return events;
}

/**
 * @param {Unpacker} input
 * @param {number} rowCount
 */
function readAddresses(input, rowCount) {
  const ids = input.fill(new Int32Array(rowCount));
  let count = 0;
  for (let i = 0; i < rowCount; i++) ids[i] = ids[i] ? ids[i] - 2 : count++;

  const addresses = new BigUint64Array(count);
  for (let i = 0, address = 0n; i < count; i++) {
    addresses[i] = address += input.number() ? -input.bigint() : input.bigint();
  }
  return { addressId: ids, addresses };
}

/**
 * In order of birth. A row's `addressId` is -1 if it has no address.
 * @param {Unpacker} input
 * @param {Int32Array} events
 */
function readRows(input, events) {
  const length = input.number();
  const born = readBirths(input, length);
  const released = readLaterEvents(input, born);
  const done = readLaterEvents(input, released);
  /** @param {number} event */
  const toMoment = (event) => momentFrom(events, event);
  return {
    length,
    born,
    released,
    start: born.map(toMoment),
    end: released.map(toMoment),
    activeEnd: done.map(toMoment),
    size: input.fill(new Float64Array(length)),
    rounding: input.fill(new Float64Array(length)),
    count: input.fill(new Int32Array(length)),
    origin: input.fill(new Int32Array(length)),
    freedOrigin: input.fill(new Int32Array(length)),
    category: input.fill(new Uint8Array(length)),
    phase: input.fill(new Uint8Array(length)),
    flags: input.fill(new Uint8Array(length)),
    ...readAddresses(input, length),
  };
}

/**
 * In order of address.
 * @param {Unpacker} input
 * @param {Int32Array} events
 * @returns {Segment[]}
 */
function readSegments(input, events) {
  const born = readBirths(input, input.number());
  const released = readLaterEvents(input, born);
  const sizes = input.fill(new Float64Array(born.length));
  const flags = input.fill(new Uint8Array(born.length));
  const addresses = Array.from(born, () => input.bigint());
  const segments = addresses.map((address, i) => ({
    start: momentFrom(events, born[i]),
    end: momentFrom(events, released[i]),
    size: sizes[i],
    address,
    stream: input.bigint(),
    isExpandable: !!(flags[i] & 1),
    isSmall: !!(flags[i] & 2),
    isPrivate: !!(flags[i] & 4),
  }));
  return segments.sort((a, b) => Number(a.address - b.address));
}

/**
 * @param {Unpacker} input
 * @param {Int32Array} events
 * @returns {Mark[]}
 */
function readMarks(input, events) {
  let event = 0;
  const firsts = Array.from({ length: input.number() }, () => (event += input.change()));
  const [lengths, values, origins] = [0, 1, 2].map(() => firsts.map(() => input.number()));

  /** @type {number[]} */
  const openUntil = [];
  return firsts.map((first, i) => {
    while (openUntil[openUntil.length - 1] < first) openUntil.pop();
    const depth = openUntil.push(first + lengths[i]) - 1;
    const [start, end] = [first, first + lengths[i] + 1].map((each) => momentFrom(events, each));
    return { start, end, first, value: values[i], origin: origins[i], depth };
  });
}

/**
 * @param {ReturnType<typeof readRows>} rows
 * @param {number} momentCount
 */
function sumAllocated(rows, momentCount) {
  const allocated = new Float64Array(momentCount + 1);
  for (let row = 0; row < rows.length; row++) {
    allocated[rows.start[row]] += rows.size[row];
    allocated[rows.end[row]] -= rows.size[row];
  }
  for (let i = 1; i < momentCount; i++) allocated[i] += allocated[i - 1];
  return allocated.subarray(0, momentCount);
}

/** @param {Unpacker} input */
export function readLog(input) {
  /** @type {Facts} */
  const facts = input.json();
  const lineOfOrigin = input.fill(new Int32Array(input.number()));
  const siteOfOrigin = input.fill(new Int32Array(lineOfOrigin.length));
  const events = readEvents(input, facts);
  const reserved = readRuns(input, events.length);
  const times = facts.hasTimes ? readTimes(input, events.length, facts.timeStride) : null;
  const rows = readRows(input, events);
  const segments = readSegments(input, events);
  const [steps, phases, annotations, ooms] = [0, 1, 2, 3].map(() => readMarks(input, events));
  return {
    facts,
    lineOfOrigin,
    siteOfOrigin,
    events,
    times,
    reserved,
    allocated: sumAllocated(rows, events.length),
    lastMoment: events.length - 1,
    rows,
    segments,
    steps,
    phases,
    annotations,
    ooms,
  };
}
