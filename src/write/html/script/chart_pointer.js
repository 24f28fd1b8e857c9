// The mouse and the finger on the timeline.
import { appendHtml } from "../../flame/script/dom.js";
import { scaleInterval, shiftInterval } from "./axis.js";
import { appendAllocation } from "./details.js";
import { firstAtLeast } from "./log.js";
import { bytesOf, rowsAt } from "./moments.js";
import { appendPhrase } from "./widgets.js";
import { appendSwatch, circumstancesOf, exactSize, nameMoment } from "./words.js";

/** @import { Chart } from "./chart.js" */
/** @import { Plot } from "./plot.js" */
/** @typedef {{x: number, y: number}} Point */

/** A press that moves fewer pixels is a click. */
const LEAST_DRAG = 5;
const PIXELS_PER_WHEEL_LINE = 30;
const WHEEL_PIXELS_TO_DOUBLE = 150;

export class ChartPointer {
  /** @param {Chart} chart */
  constructor(chart) {
    this.chart = chart;
    /** @type {(Point & {plot: Plot, isPan: boolean, hasMoved: boolean}) | null} */
    this.press = null;

    const { area, explorer } = chart;
    area.addEventListener("pointerdown", (event) => this.begin(event));
    area.addEventListener("pointermove", (event) => this.move(event));
    area.addEventListener("pointerup", (event) => this.end(event));
    area.addEventListener("pointercancel", () => (this.press = null));
    area.addEventListener("pointerleave", () => explorer.tooltip.hide());
    area.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  pointOf(event) {
    const box = this.chart.area.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  /** @param {PointerEvent} event */
  begin(event) {
    if (event.button) return;
    const { area, plot, explorer } = this.chart;
    this.press = { ...this.pointOf(event), plot, isPan: event.shiftKey, hasMoved: false };
    area.setPointerCapture(event.pointerId);
    explorer.tooltip.hide();
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { press } = this;
    const { x, y } = this.pointOf(event);
    if (!press) return this.describe(event);
    const distance = Math.max(Math.abs(x - press.x), press.isPan ? Math.abs(y - press.y) : 0);
    if (!press.hasMoved && distance < LEAST_DRAG) return;

    const changes = press.isPan ? this.panned(press.x - x, y - press.y) : this.ranged(x);
    this.chart.explorer.change(changes, !press.hasMoved);
    press.hasMoved = true;
  }

  /**
   * @param {number} right
   * @param {number} up
   */
  panned(right, up) {
    const plot = this.press?.plot ?? this.chart.plot;
    const sizes = shiftInterval(plot.sizes, up / plot.raster.height);
    return {
      view: plot.axis.fit(shiftInterval(plot.view, right / plot.raster.width)),
      sizes: this.chart.explorer.choices.sizes && plot.fitSizes(sizes),
    };
  }

  /** @param {number} x */
  ranged(x) {
    const { plot } = this.chart;
    const [left, right] = [this.press?.x ?? x, x].sort((a, b) => a - b);
    const isPastEnd = right >= plot.raster.width;
    const last = isPastEnd ? plot.axis.momentAt(plot.view[1]) : plot.momentAt(right);
    const first = firstAtLeast(plot.axis.positions, plot.positionAt(Math.max(left, 0)));
    return { since: Math.min(Math.max(first, 1), last), moment: last };
  }

  /** @param {PointerEvent} event */
  end(event) {
    const { explorer, plot } = this.chart;
    const isClick = this.press && !this.press.hasMoved;
    this.press = null;
    if (!isClick) return;

    const { x, y } = this.pointOf(event);
    const picks = explorer.choices.stacking === "allocation";
    const row = picks ? plot.ownerAt(x, y) : explorer.choices.row;
    explorer.change({ moment: plot.momentAt(x), since: 0, row });
  }

  /**
   * The wheel alone still scrolls the page.
   * @param {WheelEvent} event
   */
  turnWheel(event) {
    const { explorer, plot } = this.chart;
    const { x, y } = this.pointOf(event);
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const lines = isSideways ? event.deltaX : event.deltaY;
    const pixels = lines * (event.deltaMode ? PIXELS_PER_WHEEL_LINE : 1);
    const factor = 2 ** (pixels / WHEEL_PIXELS_TO_DOUBLE);

    if (event.ctrlKey || event.metaKey) {
      const view = scaleInterval(plot.view, plot.positionAt(x), factor);
      explorer.change({ view: plot.axis.fit(view) }, false);
    } else if (event.altKey) {
      const sizes = scaleInterval(plot.sizes, plot.bytesAt(y), factor);
      explorer.change({ sizes: plot.fitSizes(sizes) }, false);
    } else if (event.shiftKey || isSideways) {
      explorer.change(this.panned(pixels, 0), false);
    } else {
      return;
    }
    event.preventDefault();
    explorer.tooltip.hide();
  }

  /**
   * @param {Element} parent
   * @param {number} moment
   * @param {number} series It is -1 above the highest.
   */
  describeMoment(parent, moment, series) {
    const { log, grouping } = this.chart.explorer;
    const words = [`At ${nameMoment(log, moment)}`, ...circumstancesOf(log, moment)];
    appendHtml(parent, "h4", {}, words.join(", "));
    appendPhrase(parent, "p", [...exactSize(log.allocated[moment]), " allocated"]);
    appendPhrase(parent, "p", [...exactSize(log.reserved[moment]), " reserved"]);
    if (series < 0) return;

    const { ofRow, seriesOf, colors, names } = grouping;
    const rows = rowsAt(log, moment).filter((row) => seriesOf[ofRow[row]] === series);
    const name = series === colors.length - 1 ? "other sites" : names[seriesOf.indexOf(series)];
    const line = appendHtml(parent, "p");
    appendSwatch(line, colors[series]);
    line.append(...exactSize(bytesOf(log, rows)), " in ");
    appendHtml(line, "code", {}, name);
  }

  /** @param {PointerEvent} event */
  describe(event) {
    const { explorer, plot } = this.chart;
    const { x, y } = this.pointOf(event);
    if (x < 0 || y > plot.raster.height) return explorer.tooltip.hide();

    const owner = plot.ownerAt(x, y);
    const isRow = owner >= 0 && explorer.choices.stacking === "allocation";
    explorer.tooltip.show(event, (element) => {
      if (isRow) appendAllocation(element, explorer, owner);
      else this.describeMoment(element, plot.momentAt(x), owner);
    });
  }
}
