// Where the moments lie along the timeline, by time or by event, and what each column shows.
import { firstAtLeast } from "./log.js";

/** @import { Log } from "./log.js" */
/** @import { Interval } from "./state.js" */

/** In microseconds or events. */
const NARROWEST_VIEW = 4;
/** Of the log's time: the room for the dump, which has none of its own. */
const END_SHARE = 0.004;

/**
 * `interval`, moved and cut so that it lies in `whole`. It is null if it is all of that.
 * @param {Interval} interval
 * @param {Interval} whole
 * @param {number} narrowest
 * @returns {Interval | null}
 */
export function fitInterval([low, high], whole, narrowest) {
  const length = Math.max(high - low, narrowest);
  if (length >= (whole[1] - whole[0]) * (1 - 1e-9)) return null;
  const start = Math.min(Math.max((low + high - length) / 2, whole[0]), whole[1] - length);
  return [start, start + length];
}

/**
 * @param {Interval} interval
 * @param {number} fixed The point that stays where it is.
 * @param {number} factor Below 1 it zooms in.
 * @returns {Interval}
 */
export function scaleInterval([low, high], fixed, factor) {
  return [fixed + (low - fixed) * factor, fixed + (high - fixed) * factor];
}

/**
 * @param {Interval} interval
 * @param {number} share Of its length.
 * @returns {Interval}
 */
export function shiftInterval([low, high], share) {
  return [low + (high - low) * share, high + (high - low) * share];
}

export class Axis {
  /**
   * @param {Log} log
   * @param {"time" | "event"} kind
   */
  constructor(log, kind) {
    const times = kind === "time" && log.times;
    const last = log.lastMoment;
    this.log = log;
    this.isTime = !!times;

    /** A moment lasts from its own position to the next. */
    this.positions = new Float64Array(last + 2);
    this.positions.set(times || log.events);
    this.positions[last + 1] = this.positions[last] + (times ? times[last] * END_SHARE : 1);
    /** @type {Interval} */
    this.whole = [this.positions[0], this.positions[last + 1]];
  }

  /** @param {Interval | null} view */
  fit(view) {
    return view && fitInterval(view, this.whole, NARROWEST_VIEW);
  }

  /**
   * The last moment that does not begin after `position`.
   * @param {number} position
   */
  momentAt(position) {
    const next = firstAtLeast(this.positions, position + Math.abs(position) * 1e-15 + 1e-9);
    return Math.min(Math.max(next - 1, 0), this.log.lastMoment);
  }

  /**
   * The view of the moments from `start` up to `end`, with a margin on each side.
   * @param {number} start
   * @param {number} end
   */
  viewOf(start, end, margin = 0.04) {
    const [low, high] = [this.positions[start], this.positions[end]];
    return this.fit([low - (high - low) * margin, high + (high - low) * margin]);
  }

  /**
   * Each column shows its highest moment, so that no peak is lost.
   * @param {Interval} view
   * @param {number} count
   */
  sample([low, high], count) {
    const { positions } = this;
    const { allocated, reserved, lastMoment } = this.log;
    const columns = { moments: new Int32Array(count), reserved: new Float64Array(count) };
    let next = firstAtLeast(positions, low);
    for (let x = 0; x < count; x++) {
      const end = low + ((high - low) * (x + 1)) / count;
      let highest = next <= lastMoment && positions[next] < end ? next : Math.max(next - 1, 0);
      let most = reserved[highest];
      for (; next <= lastMoment && positions[next] < end; next++) {
        if (allocated[next] > allocated[highest]) highest = next;
        if (reserved[next] > most) most = reserved[next];
      }
      columns.moments[x] = highest;
      columns.reserved[x] = most;
    }
    return columns;
  }
}
