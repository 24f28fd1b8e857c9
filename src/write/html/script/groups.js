// Divides the rows by site, category or phase, and gives the largest groups a colour.
import { peakMoment } from "./moments.js";

/** @import { Log } from "./log.js" */

/**
 * @typedef {"site" | "category" | "phase"} Dimension
 *
 * @typedef {object} Grouping
 * @property {Dimension} dimension
 * @property {string[]} names
 * @property {Int32Array | Uint8Array} ofRow
 * @property {Uint8Array} seriesOf By group. Series are stacked from the bottom up.
 * @property {string[]} colors By series: a property of the style sheet.
 */

const SITES_AT_PEAK = 8;
const SITE_COLORS = 11;

/**
 * By group: its bytes at the peak, all that it allocated, and those times how long they lived.
 * @param {Log} log
 * @param {Int32Array | Uint8Array} ofRow
 * @param {number} count
 */
function measureGroups(log, ofRow, count) {
  const { start, end, size, length } = log.rows;
  const peak = peakMoment(log);
  const [atPeak, made, area] = [0, 1, 2].map(() => new Float64Array(count));
  for (let row = 0; row < length; row++) {
    if (start[row] <= peak && peak < end[row]) atPeak[ofRow[row]] += size[row];
    made[ofRow[row]] += size[row];
    area[ofRow[row]] += size[row] * (end[row] - start[row]);
  }
  return { atPeak, made, area };
}

/**
 * @param {Float64Array} figures
 * @returns {number[]} The groups that have any, the largest first.
 */
function groupsByFigure(figures) {
  return [...figures.keys()].filter((i) => figures[i] > 0).sort((a, b) => figures[b] - figures[a]);
}

/**
 * @param {Log} log
 * @param {ReturnType<typeof measureGroups>} measures
 * @returns {Map<number, string>}
 */
function colorSites(log, { atPeak, area }) {
  const largest = [...groupsByFigure(atPeak).slice(0, SITES_AT_PEAK), ...groupsByFigure(area)];
  const { stacklessSites } = log.facts;
  const sites = [...new Set(largest)].filter((site) => !stacklessSites.includes(site));
  return new Map([
    ...sites.slice(0, SITE_COLORS).map((site, i) => /** @type {const} */ ([site, `--s${i}`])),
    ...stacklessSites.map((site) => /** @type {const} */ ([site, "--s11"])),
  ]);
}

/**
 * @param {Log} log
 * @param {Dimension} dimension
 * @returns {Grouping}
 */
export function groupRows(log, dimension) {
  const { rows, facts } = log;
  const names = { site: facts.sites, category: facts.categories, phase: facts.phases }[dimension];
  const ofRow =
    dimension === "site" ? rows.origin.map((origin) => log.siteOfOrigin[origin]) : rows[dimension];
  const measures = measureGroups(log, ofRow, names.length);
  const prefix = dimension === "phase" ? "--p" : "--k";
  const colors =
    dimension === "site"
      ? colorSites(log, measures)
      : new Map(names.map((_, group) => [group, prefix + group]));

  // What lives longest lies at the bottom, so that the lower bands are steady.
  /** @param {number} group */
  const lifetime = (group) => measures.area[group] / (measures.made[group] || 1);
  const stacked = [...colors.keys()].sort((a, b) => lifetime(b) - lifetime(a));
  const seriesOf = new Uint8Array(names.length).fill(stacked.length);
  stacked.forEach((group, series) => (seriesOf[group] = series));
  const seriesColors = [...stacked.map((group) => colors.get(group) ?? ""), "--s12"];
  return { dimension, names, ofRow, seriesOf, colors: seriesColors };
}

/**
 * @param {Grouping} grouping
 * @param {number} group
 */
export function colorOfGroup(grouping, group) {
  return grouping.colors[grouping.seriesOf[group]];
}

/**
 * The groups of these rows, the largest first.
 * @param {Log} log
 * @param {Grouping} grouping
 * @param {number[]} rows
 */
export function rankGroups(log, { ofRow, names }, rows) {
  const [bytes, counts] = [0, 1].map(() => new Float64Array(names.length));
  for (const row of rows) {
    bytes[ofRow[row]] += log.rows.size[row];
    counts[ofRow[row]] += log.rows.count[row];
  }
  return groupsByFigure(bytes).map((group) => ({
    group,
    bytes: bytes[group],
    count: counts[group],
  }));
}
