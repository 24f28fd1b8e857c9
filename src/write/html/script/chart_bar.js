// The controls above the timeline, and the line that says what is chosen.
import { appendHtml, update } from "../../flame/script/dom.js";
import { momentFrom } from "./log.js";
import { bytesOf } from "./moments.js";
import { MOVES, MOVE_HELP, setAxis, setStacking } from "./moves.js";
import { STACKINGS, hasTimeAxis } from "./state.js";
import { appendButton, appendPhrase, appendSwitch, refill } from "./widgets.js";
import { circumstancesOf, codeElement, nameEvent, sizeElement, textElement } from "./words.js";

/** @import { Chart } from "./chart.js" */

const HINT = "Click: a moment. Drag: a range. Ctrl wheel: zoom.";

export class ChartBar {
  /**
   * @param {Element} parent
   * @param {Chart} chart
   */
  constructor(parent, chart) {
    const { log } = chart.explorer;
    const bar = appendHtml(parent, "div", { class: "chart-bar" });
    this.chart = chart;
    this.showStacking = appendSwitch(bar, "Stack by", STACKINGS, (by) => setStacking(chart, by));
    const axes = { time: "Time", event: "Events" };
    this.showAxis =
      hasTimeAxis(log) && appendSwitch(bar, "Axis", axes, (axis) => setAxis(chart, axis));

    const zoom = appendHtml(bar, "div", { class: "buttons" });
    this.appendMove(zoom, "−", "Zoom out", "-");
    this.appendMove(zoom, "+", "Zoom in", "+");
    this.appendMove(zoom, "←", "Pan to the left", "[");
    this.appendMove(zoom, "→", "Pan to the right", "]");
    this.whole = this.appendMove(zoom, "All", "Show the whole log", "0");

    const jumps = appendHtml(bar, "div", { class: "buttons" });
    if (log.facts.isPeakBeforeLog) {
      this.appendMove(jumps, "Highest", "Go to the log's highest point", "p");
    } else {
      this.appendMove(jumps, "Peak", "Go to the peak", "p");
    }
    if (log.ooms.length) this.appendMove(jumps, "OOM", "Go to an OOM", "o");
    this.appendMove(jumps, "End", "Go to the dump", "End");
    this.event = this.appendEventBox(jumps);
    this.appendHelp(bar);
    this.line = appendHtml(parent, "div", { class: "chosen" });
  }

  /**
   * @param {Element} parent
   * @param {string} text
   * @param {string} meaning
   * @param {string} key
   */
  appendMove(parent, text, meaning, key) {
    const attributes = { title: `${meaning}. Key: ${key}`, "aria-label": meaning, "data-key": key };
    return appendButton(parent, text, attributes, () => MOVES[key](this.chart));
  }

  /** @param {Element} parent */
  appendEventBox(parent) {
    const { explorer } = this.chart;
    const { events, facts } = explorer.log;
    const label = appendHtml(parent, "label", {}, "event ");
    const box = /** @type {HTMLInputElement} */ (appendHtml(label, "input", { class: "event" }));
    update(box, { type: "number", min: 0, max: facts.eventCount - 1 });
    box.addEventListener("change", () => {
      const event = Math.min(Math.max(Math.floor(box.valueAsNumber), -1), facts.eventCount);
      if (!isNaN(event)) explorer.goTo(momentFrom(events, event));
      this.draw();
    });
    return box;
  }

  /** @param {Element} parent */
  appendHelp(parent) {
    const help = appendHtml(parent, "details", { class: "keys" });
    appendHtml(help, "summary", {}, "Keys");
    const list = appendHtml(help, "dl");
    for (const [keys, meaning] of MOVE_HELP) {
      appendHtml(list, "dt", {}, keys);
      appendHtml(list, "dd", {}, meaning);
    }
  }

  describeRange() {
    const { explorer } = this.chart;
    const { log, choices, liveRows } = explorer;
    const from = nameEvent(log, log.events[choices.since]);
    const phrase = [sizeElement(bytesOf(log, liveRows), "b"), ` was made since ${from}`];
    const range = appendPhrase(this.line, "span", phrase, { class: "chip range-total" });
    this.appendMove(range, "Zoom", "Zoom to the range", "z");
    const attributes = { "aria-label": "Clear the range", "data-key": "range" };
    appendButton(range, "×", attributes, () => explorer.change({ since: 0 }));
  }

  /** @param {string} name */
  describeLit(name) {
    const { explorer } = this.chart;
    const phrase = ["Lit: ", codeElement(name)];
    const lit = appendPhrase(this.line, "span", phrase, { class: "chip lit" });
    const attributes = { "aria-label": "Light everything", "data-key": "lit" };
    appendButton(lit, "×", attributes, () => explorer.clearLit());
  }

  describeChoice() {
    const { log, choices, litName, momentName } = this.chart.explorer;
    const { moment } = choices;
    const phrase = [
      textElement("b", `At ${momentName}`),
      circumstancesOf(log, moment).map((each) => `, ${each}`).join(""),
      ": ",
      sizeElement(log.allocated[moment], "b"),
      " allocated, ",
    ];
    const words = appendPhrase(this.line, "span", phrase, { class: "moment", role: "status" });
    const reserved = [sizeElement(log.reserved[moment]), " reserved"];
    appendPhrase(words, "span", reserved, { class: "reserved-line" });
    if (choices.since) this.describeRange();
    if (litName) this.describeLit(litName);
    appendPhrase(this.line, "span", [textElement("span", HINT)], { class: "hint" });
  }

  draw() {
    const { log, choices } = this.chart.explorer;
    const event = log.events[choices.moment];
    this.showStacking(choices.stacking);
    if (this.showAxis) this.showAxis(choices.axis);
    update(this.whole, { "aria-disabled": !choices.view && !choices.sizes });
    this.event.value = event >= 0 && event < log.facts.eventCount ? String(event) : "";
    refill(this.line, () => this.describeChoice());
  }
}
