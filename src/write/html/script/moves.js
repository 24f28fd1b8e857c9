// What a reader can do with the timeline, by key or by button.
import { scaleInterval, shiftInterval } from "./axis.js";
import { highestMomentIn, nextMark, peakMoment, rowsAt } from "./moments.js";
import { STACKINGS, hasTimeAxis } from "./state.js";

/** @import { Chart } from "./chart.js" */
/** @import { Stacking } from "./state.js" */
/** @typedef {(chart: Chart) => void} Move */

const ARROW_PIXELS = 4;
const PAN_SHARE = 0.4;

/**
 * The moment that is drawn a few pixels further, or else the next one.
 * @param {Chart} chart
 * @param {number} direction
 */
function momentBeside({ explorer, plot }, direction) {
  const { moment } = explorer.choices;
  const x = plot.xOfMoment(moment) + direction * ARROW_PIXELS;
  const isInView = x >= 0 && x < plot.raster.width;
  const drawn = isInView ? plot.momentAt(x) : plot.axis.momentAt(plot.positionAt(x));
  const next = direction > 0 ? Math.max(drawn, moment + 1) : Math.min(drawn, moment - 1);
  return Math.min(Math.max(next, 0), explorer.log.lastMoment);
}

/**
 * To the right it moves the range's end, and to the left its start.
 * @param {Chart} chart
 * @param {number} direction
 */
function widenRange(chart, direction) {
  const { explorer, plot } = chart;
  const since = explorer.choices.since || Math.max(explorer.choices.moment, 1);
  if (direction > 0) return explorer.goTo(momentBeside(chart, 1), { since }, false);
  const earlier = plot.axis.momentAt(plot.positionAt(plot.xOfMoment(since) - ARROW_PIXELS));
  explorer.change({ since: Math.max(Math.min(earlier, since - 1), 1) }, false);
}

/**
 * It keeps the chosen moment where it is, or else the middle.
 * @param {Chart} chart
 * @param {number} factor
 */
function zoomView({ explorer, plot }, factor) {
  const [low, high] = plot.view;
  const chosen = plot.axis.positions[explorer.choices.moment];
  const fixed = chosen >= low && chosen <= high ? chosen : (low + high) / 2;
  explorer.change({ view: plot.axis.fit(scaleInterval(plot.view, fixed, factor)) }, false);
}

/**
 * It keeps the picked allocation where it is, or else the top of the chosen moment.
 * @param {Chart} chart
 * @param {number} factor
 */
function zoomSizes({ explorer, plot }, factor) {
  const { log, choices } = explorer;
  const live = rowsAt(log, choices.moment);
  const isPicked = choices.stacking === "allocation" && live.includes(choices.row);
  const below = isPicked ? live.filter((row) => row < choices.row) : live;
  const bytes = below.reduce((sum, row) => sum + log.rows.size[row], 0);
  const middle = bytes + (isPicked ? log.rows.size[choices.row] / 2 : 0);
  const half = ((plot.sizes[1] - plot.sizes[0]) * factor) / 2;
  explorer.change({ sizes: plot.fitSizes([middle - half, middle + half]) }, false);
}

/**
 * @param {Chart} chart
 * @param {number} share
 */
function panView({ explorer, plot }, share) {
  explorer.change({ view: plot.axis.fit(shiftInterval(plot.view, share)) }, false);
}

/**
 * @param {Chart} chart
 * @param {number} direction
 */
function goToStep({ explorer }, direction) {
  const step = nextMark(explorer.log.steps, explorer.choices.moment, direction);
  if (step) explorer.goTo(highestMomentIn(explorer.log, step));
}

/**
 * From the last OOM back to the first, and round again.
 * @type {Move}
 */
function goToOom({ explorer }) {
  const { ooms } = explorer.log;
  const index = ooms.findIndex((oom) => oom.start === explorer.choices.moment);
  if (ooms.length) explorer.goTo(ooms[index > 0 ? index - 1 : ooms.length - 1].start);
}

/**
 * Picks the allocation above or below, or in a stacked chart lights that group.
 * @param {Chart} chart
 * @param {number} direction
 */
function pickNeighbour({ explorer }, direction) {
  const { log, choices, grouping } = explorer;
  const live = rowsAt(log, choices.moment);
  /** @type {(items: number[], present: number) => number} */
  const step = (items, present) => {
    const index = items.indexOf(present);
    if (index < 0) return items[direction > 0 ? 0 : items.length - 1] ?? -1;
    return items[index + direction] ?? present;
  };
  if (choices.stacking === "allocation") {
    return explorer.change({ row: step(live, choices.row) }, false);
  }

  const groups = [...new Set(live.map((row) => grouping.ofRow[row]))];
  groups.sort((a, b) => grouping.seriesOf[a] - grouping.seriesOf[b]);
  explorer.change({ group: step(groups, choices.group) }, false);
}

/**
 * @param {Chart} chart
 * @param {Stacking} stacking
 */
export function setStacking({ explorer }, stacking) {
  const { choices } = explorer;
  const keepsGroup = [stacking, choices.stacking].every((each) => /site|allocation/.test(each));
  explorer.change({ stacking, group: keepsGroup ? choices.group : -1 });
}

/**
 * The same events stay in view.
 * @param {Chart} chart
 * @param {"time" | "event"} axis
 */
export function setAxis({ explorer, plot }, axis) {
  const [start, last] = plot.view.map((position) => plot.axis.momentAt(position));
  const view = explorer.choices.view && explorer.axisOf(axis).viewOf(start, last + 1, 0);
  if (hasTimeAxis(explorer.log)) explorer.change({ axis, view });
}

/** @type {Move} */
function nextStacking(chart) {
  const stackings = /** @type {Stacking[]} */ (Object.keys(STACKINGS));
  const index = stackings.indexOf(chart.explorer.choices.stacking);
  setStacking(chart, stackings[(index + 1) % stackings.length]);
}

/**
 * To the range, or else to the life of the picked allocation.
 * @type {Move}
 */
function zoomToChoice({ explorer, plot }) {
  const { since, moment, row } = explorer.choices;
  const { start, end } = explorer.log.rows;
  if (since) explorer.change({ view: plot.axis.viewOf(since, moment + 1) });
  else if (row >= 0) explorer.change({ view: plot.axis.viewOf(start[row], end[row]) });
}

/**
 * To the step, phase or annotation that holds the moment, in one of the rows under the axis.
 * @param {Chart} chart
 * @param {number} row
 */
function zoomToMark(chart, row) {
  const { moment } = chart.explorer.choices;
  const mark = chart.bands[row]?.marks.find(({ start, end }) => start <= moment && moment < end);
  if (mark) chart.zoomTo(mark);
}

/**
 * @param {Chart} chart
 * @param {number} direction
 */
function goToNextMoment({ explorer }, direction) {
  const moment = explorer.choices.moment + direction;
  if (moment >= 0 && moment <= explorer.log.lastMoment) explorer.goTo(moment, {}, false);
}

/** @type {Record<string, Move>} */
export const MOVES = {
  ArrowLeft: (chart) => chart.explorer.goTo(momentBeside(chart, -1), {}, false),
  ArrowRight: (chart) => chart.explorer.goTo(momentBeside(chart, 1), {}, false),
  ShiftArrowLeft: (chart) => widenRange(chart, -1),
  ShiftArrowRight: (chart) => widenRange(chart, 1),
  ArrowUp: (chart) => pickNeighbour(chart, 1),
  ArrowDown: (chart) => pickNeighbour(chart, -1),
  ",": (chart) => goToNextMoment(chart, -1),
  ".": (chart) => goToNextMoment(chart, 1),
  Home: ({ explorer }) => explorer.goTo(0),
  End: ({ explorer }) => explorer.goTo(explorer.log.lastMoment),
  p: ({ explorer }) => explorer.goTo(peakMoment(explorer.log)),
  o: goToOom,
  s: (chart) => goToStep(chart, 1),
  S: (chart) => goToStep(chart, -1),
  "+": (chart) => zoomView(chart, 0.5),
  "=": (chart) => zoomView(chart, 0.5),
  "-": (chart) => zoomView(chart, 2),
  v: (chart) => zoomSizes(chart, 0.5),
  V: (chart) => zoomSizes(chart, 2),
  "[": (chart) => panView(chart, -PAN_SHARE),
  "]": (chart) => panView(chart, PAN_SHARE),
  z: zoomToChoice,
  0: ({ explorer }) => explorer.change({ view: null, sizes: null }),
  1: (chart) => zoomToMark(chart, 0),
  2: (chart) => zoomToMark(chart, 1),
  3: (chart) => zoomToMark(chart, 2),
  4: (chart) => zoomToMark(chart, 3),
  g: nextStacking,
  t: (chart) => setAxis(chart, chart.plot.axis.isTime ? "event" : "time"),
  Escape: ({ explorer }) => explorer.clearChoice(),
};

/** The keys or the gesture, and what they do. */
export const MOVE_HELP = [
  ["click", "choose a moment"],
  ["drag, Shift ← →", "choose a range"],
  ["← →", "move the moment"],
  [", .", "one event back, forward"],
  ["p, o, Home, End", "the peak, an OOM, the start, the end"],
  ["s, S", "the next step's peak, the one before"],
  ["↑ ↓", "the band or allocation above, below"],
  ["Ctrl wheel, + -", "zoom in, out"],
  ["Alt wheel, v V", "zoom the sizes in, out"],
  ["Shift drag, [ ]", "pan"],
  ["z", "zoom to the range or allocation"],
  ["1 to 4", "zoom to the step, phase or annotation in that row"],
  ["0", "show the whole log"],
  ["g, t", "the next stacking; time or events"],
  ["Esc", "close, or clear what is chosen"],
];
