// The timeline: its picture, and over that the chosen moment, range and allocation.
import { appendHtml } from "../../flame/script/dom.js";
import { ChartBar } from "./chart_bar.js";
import { ChartPointer } from "./chart_pointer.js";
import { bandsOf, drawBand, drawScales, place } from "./marks.js";
import { highestMomentIn } from "./moments.js";
import { MOVES } from "./moves.js";
import { Plot } from "./plot.js";
import { watchSize } from "./widgets.js";

/** @import { Explorer } from "./explorer.js" */
/** @import { Mark } from "./log.js" */

export class Chart {
  /**
   * It shows nothing until the first call of draw().
   * @param {HTMLElement} element
   * @param {Explorer} explorer
   */
  constructor(element, explorer) {
    this.element = element;
    this.explorer = explorer;
    this.bands = bandsOf(explorer.log);
    this.bar = new ChartBar(element, this);

    const label = "Memory over time. The arrow keys choose a moment; the list Keys has the others.";
    const attributes = { class: "plot", tabindex: 0, role: "application", "aria-label": label };
    this.area = appendHtml(element, "div", attributes);
    this.scales = appendHtml(this.area, "div", { class: "scales" });
    this.canvas = /** @type {HTMLCanvasElement} */ (appendHtml(this.area, "canvas"));
    this.range = appendHtml(this.area, "span", { class: "range" });
    this.life = appendHtml(this.area, "span", { class: "life" });
    this.cursor = appendHtml(this.area, "span", { class: "cursor" });
    this.strips = appendHtml(element, "div");
    const axis = explorer.axisOf(explorer.choices.axis);
    this.plot = new Plot(axis, explorer.choices, { width: 1, height: 1 });
    /** @type {unknown[]} What the picture was painted from. */
    this.painted = [];

    new ChartPointer(this);
    element.addEventListener("keydown", (event) => this.handleKey(event));
    watchSize(this.area, () => this.draw());
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const isTyping = event.target instanceof HTMLInputElement;
    const isForBrowser = event.ctrlKey || event.metaKey || (event.altKey && event.key.length > 1);
    if (isTyping || isForBrowser) return;
    const move = MOVES[(event.shiftKey ? "Shift" : "") + event.key] ?? MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    this.explorer.tooltip.hide();
    move(this);
  }

  /** @param {Mark} mark */
  zoomTo(mark) {
    const moment = highestMomentIn(this.explorer.log, mark);
    this.explorer.change({ moment, since: 0, view: this.plot.axis.viewOf(mark.start, mark.end) });
  }

  paint() {
    const { choices, grouping, isLit, theme } = this.explorer;
    const { axis, view, sizes, stacking } = choices;
    const picked = stacking === "allocation" && choices.row;
    const box = { width: this.area.clientWidth, height: this.area.clientHeight };
    const inputs = [axis, view, sizes, stacking, isLit, picked, theme, box.width, box.height];
    if (inputs.every((input, i) => input === this.painted[i])) return;
    this.painted = inputs;

    const plot = (this.plot = new Plot(this.explorer.axisOf(axis), choices, box));
    if (stacking === "allocation") plot.paintAllocations(grouping, isLit, choices.row);
    else plot.paintGroups(grouping, isLit);
    plot.paintReserved();
    plot.raster.show(this.canvas);

    drawScales(this.scales, plot);
    this.strips.replaceChildren();
    for (const band of this.bands) drawBand(this.strips, plot, band, (mark) => this.zoomTo(mark));
  }

  /**
   * Lays the element over the moments from `start` up to `end`, as far as they are in view.
   * @param {HTMLElement} element
   * @param {[number, number] | false} moments
   */
  cover(element, moments) {
    const { plot } = this;
    const [from, to] = (moments || [0, 0]).map((moment) => plot.xOfMoment(moment));
    const [left, right] = [Math.max(from, 0), Math.min(to, plot.raster.width)];
    element.hidden = !moments || right < left;
    place(element, { left, width: Math.max(right - left, 0) });
  }

  draw() {
    const { choices, log } = this.explorer;
    const { moment, since, row } = choices;
    this.element.classList.toggle("tall", choices.stacking === "allocation");
    this.bar.draw();
    this.paint();
    this.cover(this.cursor, [moment, moment + 1]);
    this.cover(this.range, since > 0 && [since, moment + 1]);
    this.cover(this.life, row >= 0 && [log.rows.start[row], log.rows.end[row]]);
  }
}
