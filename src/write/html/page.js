// The report: sets up its flame graphs, and links them to the timeline and the device switch.
import { readData } from "../flame/script/data.js";
import { appendHtml, update } from "../flame/script/dom.js";
import { FlameGraph, firstState } from "../flame/script/graph.js";
import { formatWeight } from "../flame/script/numbers.js";
import { positionInView } from "../flame/script/views.js";

/** @typedef {{position: number, name: string}} Moment */

/** @param {string} selector */
function all(selector) {
  return /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(selector)));
}

/**
 * @param {HTMLElement} script
 * @returns {Moment[]}
 */
function momentsOf(script) {
  return (script.dataset.moments ?? "").split("\n").filter(Boolean).map((line) => ({
    position: parseFloat(line),
    name: line.slice(line.indexOf(" ") + 1),
  }));
}

/** A flame graph with its caption. */
class Figure {
  /** @param {HTMLElement} element */
  constructor(element) {
    const script = /** @type {HTMLElement} */ (
      document.getElementById(`data-${element.dataset.name}`)
    );
    this.element = element;
    this.moments = momentsOf(script);
    this.firstMoment = Number(element.dataset.moment);
    this.onMove = () => {};

    const caption = appendHtml(element, "figcaption");
    this.title = appendHtml(caption, "b");
    this.summary = appendHtml(caption, "span");
    this.back = appendHtml(caption, "button", { class: "back" }, "Back to the peak");
    this.back.addEventListener("click", () => this.showMoment(this.firstMoment));

    const data = readData(script);
    this.graph = new FlameGraph(element, data, this.firstMoment);
    this.graph.state = { ...firstState(data), ignoresCase: true };
    element.addEventListener("keydown", (event) => this.graph.handleKey(event));
  }

  /** @param {number} moment */
  showMoment(moment) {
    this.graph.show(this.graph.state, moment);
    const { before, after } = this.graph.tree.frames[0];
    this.title.textContent = this.moments[moment]?.name ?? "Change by stack";
    this.summary.textContent = this.graph.data.isDifferential
      ? `${formatWeight(before, "bytes")} before, ${formatWeight(after, "bytes")} after`
      : `${formatWeight(after, "bytes")} allocated`;
    this.back.hidden = moment === this.firstMoment;
    this.onMove();
  }

  /**
   * Takes over another graph's view and search, and keeps its own zoom.
   * @param {FlameGraph} other
   */
  follow(other) {
    const { data, state } = this.graph;
    this.graph.show({ ...other.state, position: positionInView(data, state.position, other.view) });
  }
}

/**
 * Keeps `element` where it is in the window, while what is above it changes its height.
 * @param {Element} element
 * @param {() => void} change
 */
function keepInPlace(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  window.scrollBy(0, element.getBoundingClientRect().top - top);
}

/**
 * @param {HTMLElement} cursor
 * @param {Moment} moment
 */
function placeTimeCursor(cursor, { position, name }) {
  cursor.style.left = `${100 * position}%`;
  cursor.replaceChildren();
  appendHtml(cursor, "b", {}, name).style.transform = `translateX(${-100 * position}%)`;
}

/**
 * @param {HTMLElement} plot
 * @param {Figure} figure
 */
function linkTimeline(plot, figure) {
  const { moments, graph } = figure;
  const cursor = appendHtml(plot, "span", { class: "cursor" });
  const preview = appendHtml(plot, "span", { class: "cursor ghost" });

  /** @param {MouseEvent} event */
  const nearest = (event) => {
    const bounds = plot.getBoundingClientRect();
    const position = (event.clientX - bounds.left) / bounds.width;
    const distances = moments.map((moment) => Math.abs(moment.position - position));
    return distances.indexOf(Math.min(...distances));
  };

  figure.onMove = () => placeTimeCursor(cursor, moments[graph.column]);
  plot.addEventListener("mousemove", (event) => placeTimeCursor(preview, moments[nearest(event)]));
  plot.addEventListener("click", (event) => {
    figure.showMoment(nearest(event));
    figure.title.scrollIntoView({ block: "nearest" });
  });
  plot.addEventListener("keydown", (event) => {
    const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (step && moments[graph.column + step]) figure.showMoment(graph.column + step);
  });
}

/** @param {HTMLElement} pressed */
function switchDevice(pressed) {
  const { device } = pressed.dataset;
  for (const button of all("button[data-device]")) {
    update(button, { "aria-pressed": button.dataset.device === device });
  }
  for (const panel of all(".panel")) panel.hidden = panel.dataset.device !== device;
  for (const { graph } of figures) graph.draw();
}

const figures = all("figure.flame").map((element) => new Figure(element));
for (const figure of figures) {
  const others = figures.filter((other) => other !== figure);
  figure.graph.onChange = () => {
    keepInPlace(figure.element, () => others.forEach((other) => other.follow(figure.graph)));
  };
  if (figure.element.classList.contains("follows")) {
    for (const plot of all(`.timeline[data-name="${figure.element.dataset.name}"] .plot`)) {
      linkTimeline(plot, figure);
    }
  }
  figure.showMoment(figure.firstMoment);
}

for (const button of all("button[data-device]")) {
  button.addEventListener("click", () => keepInPlace(button, () => switchDevice(button)));
}
