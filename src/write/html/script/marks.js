// What is written on and under the timeline: scales, the peak, OOMs, the capacity and the spans.
import { appendHtml } from "../../flame/script/dom.js";
import { peakMoment } from "./moments.js";
import { appendPhrase } from "./widgets.js";
import { formatTime, sizeElement, withCommas } from "./words.js";

/** @import { Mark } from "./log.js" */
/** @import { Plot } from "./plot.js" */

const PIXELS_PER_LEVEL = 38;
const PIXELS_PER_TICK = 120;
/** Narrower marks are drawn as one stretch. */
const NARROWEST_MARK = 4;
const ANNOTATION_BANDS = 2;

/**
 * @param {HTMLElement} element
 * @param {Record<string, number>} pixels
 */
export function place(element, pixels) {
  for (const [side, value] of Object.entries(pixels)) element.style.setProperty(side, `${value}px`);
  return element;
}

/**
 * @param {[number, number]} interval
 * @param {number} step
 */
function multiplesIn([low, high], step) {
  const first = Math.ceil(Math.max(low, 0) / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * @param {Element} layer
 * @param {Plot} plot
 */
function drawLevels(layer, plot) {
  const least = ((plot.sizes[1] - plot.sizes[0]) * PIXELS_PER_LEVEL) / plot.raster.height;
  let before = "";
  for (const bytes of multiplesIn(plot.sizes, 2 ** Math.max(Math.ceil(Math.log2(least)), 0))) {
    const label = sizeElement(bytes);
    const text = label.textContent ?? "";
    const level = appendPhrase(layer, "span", text === before ? [] : [label], { class: "level" });
    place(level, { top: plot.yOf(bytes) });
    before = text;
  }
}

/**
 * @param {Element} layer
 * @param {Plot} plot
 */
function drawTicks(layer, plot) {
  const { width } = plot.raster;
  const least = Math.max(((plot.view[1] - plot.view[0]) * PIXELS_PER_TICK) / width, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least * 0.8) ?? 10);
  multiplesIn(plot.view, step).forEach((position, i) => {
    const event = `${i ? "" : "event "}${withCommas(position)}`;
    const text = plot.axis.isTime ? formatTime(position) : event;
    const left = plot.xOf(position);
    const tick = appendHtml(layer, "span", { class: "tick" }, text);
    place(tick, { left }).classList.toggle("last", left > width - PIXELS_PER_TICK / 3);
  });
}

/**
 * @param {Element} layer
 * @param {Plot} plot
 */
function drawOoms(layer, plot) {
  const places = new Set(plot.log.ooms.map((oom) => Math.round(plot.xOfMoment(oom.start))));
  const inView = [...places].filter((x) => x >= 0 && x <= plot.raster.width);
  inView.forEach((left, i) => {
    const line = place(appendHtml(layer, "span", { class: "oom" }), { left: left - 1 });
    if (i === inView.length - 1) appendHtml(line, "b", {}, "OOM");
  });
}

/**
 * @param {Element} layer
 * @param {Plot} plot
 */
function drawPeakAndCapacity(layer, plot) {
  const { log, raster } = plot;
  const peak = peakMoment(log);
  const [left, top] = [plot.xOfMoment(peak), plot.yOf(log.allocated[peak])];
  if (left >= 0 && left <= raster.width && top >= 0 && top <= raster.height) {
    place(appendHtml(layer, "span", { class: "peak" }), { left, top });
  }

  const { capacity } = log.facts;
  if (!capacity || capacity < plot.sizes[0]) return;
  const isAbove = capacity > plot.sizes[1];
  const line = appendHtml(layer, "span", { class: isAbove ? "capacity above" : "capacity" });
  appendPhrase(line, "b", [isAbove ? "↑ capacity " : "capacity ", sizeElement(capacity)]);
  place(line, { top: Math.max(plot.yOf(capacity), 0) });
}

/**
 * @param {Element} layer
 * @param {Plot} plot
 */
export function drawScales(layer, plot) {
  layer.replaceChildren();
  drawLevels(layer, plot);
  drawTicks(layer, plot);
  drawOoms(layer, plot);
  drawPeakAndCapacity(layer, plot);
}

/**
 * @typedef {object} Band
 * @property {string} title
 * @property {Mark[]} marks
 * @property {(mark: Mark) => string} nameOf
 */

/**
 * @param {Plot["log"]} log
 * @returns {Band[]}
 */
export function bandsOf(log) {
  const { facts } = log;
  /** @type {Band[]} */
  const bands = [
    { title: "step", marks: log.steps, nameOf: (mark) => String(mark.value) },
    {
      title: "phase",
      marks: log.phases.filter((mark) => mark.value),
      nameOf: (mark) => facts.phases[mark.value],
    },
  ];
  for (let depth = 0; depth < ANNOTATION_BANDS; depth++) {
    const marks = log.annotations.filter((mark) => mark.depth === depth);
    const title = depth ? "" : "annotation";
    bands.push({ title, marks, nameOf: (mark) => facts.annotations[mark.value] });
  }
  return bands.filter((band) => band.marks.length);
}

/**
 * @param {Element} parent
 * @param {Plot} plot
 * @param {Band} band
 * @param {(mark: Mark) => void} onClick
 */
export function drawBand(parent, plot, { title, marks, nameOf }, onClick) {
  const strip = appendHtml(parent, "div", { class: "spans", "data-of": title });
  let [dense, denseLeft, denseRight] = [strip, 0, -Infinity];
  for (const mark of marks) {
    const left = Math.max(plot.xOfMoment(mark.start), 0);
    const right = Math.min(plot.xOfMoment(mark.end), plot.raster.width);
    if (right - left >= NARROWEST_MARK) {
      const name = nameOf(mark);
      const span = appendHtml(strip, "span", { title: `${title || "annotation"} ${name}` });
      if (right - left > 4 + 7 * Math.min(name.length, 5)) span.textContent = name;
      if (title === "phase") span.style.borderColor = `var(--p${mark.value})`;
      place(span, { left, width: right - left - 1 }).addEventListener("click", () => onClick(mark));
    } else if (right >= left) {
      if (left > denseRight + NARROWEST_MARK) {
        [dense, denseLeft] = [appendHtml(strip, "i", { title: "Zoom in to see each" }), left];
      }
      denseRight = right;
      place(dense, { left: denseLeft, width: Math.max(right - denseLeft, 1) });
    }
  }
}
