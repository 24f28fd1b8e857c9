// The segments of the chosen moment, to scale and in order of address, with each block's owner.
import { appendHtml } from "../../flame/script/dom.js";
import { appendAllocation, appendSegment } from "./details.js";
import { place } from "./marks.js";
import { firstShownMoment, rowsAt } from "./moments.js";
import { DIMMED_SHADE, Raster, pixelOf, shadesOf } from "./pixels.js";
import { appendButton, appendPhrase, selectAll, watchSize } from "./widgets.js";
import { appendSwatch, counted, exactSize, formatAddress, sizeElement } from "./words.js";

/** @import { Explorer } from "./explorer.js" */
/** @import { Block } from "./heap.js" */
/** @import { Phrase } from "./words.js" */

const LINE_HEIGHT = 22;
const LINE_GAP = 4;
const SEGMENT_GAP = 3;
const NARROWEST_BLOCK = 2;
const PIXELS_PER_BLOCK = 60;
const MOST_PIXELS = 11000;
const MOST_LINES = 16;

export class SegmentMap {
  /**
   * @param {HTMLElement} element
   * @param {Explorer} explorer
   */
  constructor(element, explorer) {
    const label = "Segments. The arrow keys pick a block.";
    this.explorer = explorer;
    const line = appendHtml(element, "p", { class: "summary" });
    this.summary = appendHtml(line, "span");
    line.append(" ");
    this.pins = appendButton(line, "List the pins", { class: "link" }, () => this.listPins());
    const attributes = { tabindex: 0, role: "application", "aria-label": label };
    this.area = appendHtml(element, "div", attributes);
    this.canvas = /** @type {HTMLCanvasElement} */ (appendHtml(this.area, "canvas"));
    this.outline = appendHtml(this.area, "span", { class: "outline" });
    this.legend = appendHtml(element, "p", { class: "map-legend" });
    /** @type {(Block | undefined)[]} By pixel along the lines. */
    this.blockAt = [];

    // The height follows no moment but the first, so that the page holds still.
    const { log } = explorer;
    const blockCount = rowsAt(log, firstShownMoment(log)).length + 1;
    this.wantedPixels = Math.min(2 * blockCount * PIXELS_PER_BLOCK, MOST_PIXELS);

    this.area.addEventListener("pointermove", (event) => this.describe(event));
    this.area.addEventListener("pointerleave", () => explorer.tooltip.hide());
    this.area.addEventListener("click", (event) => {
      explorer.change({ row: this.blockUnder(event)?.row ?? -1 });
    });
    this.area.addEventListener("keydown", (event) => this.handleKey(event));
    watchSize(this.area, () => this.draw());
  }

  listPins() {
    this.explorer.change({ list: "pins" });
    const [button] = selectAll('#holders .panel:not([hidden]) [data-choice="pins"]');
    button.focus({ preventScroll: true });
    button.scrollIntoView();
  }

  /** @param {MouseEvent} event */
  blockUnder(event) {
    const box = this.canvas.getBoundingClientRect();
    const line = Math.floor((event.clientY - box.top) / LINE_HEIGHT);
    return this.blockAt[line * this.canvas.width + Math.floor(event.clientX - box.left)];
  }

  /** @param {PointerEvent} event */
  describe(event) {
    const { explorer } = this;
    const block = this.blockUnder(event);
    if (!block) return explorer.tooltip.hide();

    explorer.tooltip.show(event, (element) => {
      const address = formatAddress(block.segment.address + BigInt(block.offset));
      const state = explorer.heap.mergedBytes ? "free or merged" : "free";
      if (block.row >= 0) appendAllocation(element, explorer, block.row);
      else appendPhrase(element, "p", [...exactSize(block.size), ` ${state} at ${address}`]);
      appendSegment(element, explorer.heap, block);
    });
  }

  /**
   * Left and right go by block, and up and down by segment.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const { heap, choices } = this.explorer;
    const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();

    const live = heap.segments.flat().filter((block) => block.row >= 0);
    if (direction < 0) live.reverse();
    const index = live.findIndex((block) => block.row === choices.row);
    const left = /Up|Down/.test(event.key) ? live[index]?.segment : undefined;
    const next = live.slice(index + 1).find((block) => block.segment !== left);
    if (next) this.explorer.change({ row: next.row }, false);
  }

  /**
   * A live block always shows, as it may be what pins its segment.
   * @param {number} length
   */
  layOut(length) {
    const { segments } = this.explorer.heap;
    const total = segments.reduce((bytes, [{ segment }]) => bytes + segment.size, 0);
    const extra = Math.min(SEGMENT_GAP + NARROWEST_BLOCK, length / 2 / segments.length);
    const gap = (extra * SEGMENT_GAP) / (SEGMENT_GAP + NARROWEST_BLOCK);
    const scale = (length - extra * segments.length) / total;

    this.blockAt = new Array(length);
    let left = 0;
    for (const blocks of segments) {
      const { size } = blocks[0].segment;
      const width = size * scale + extra - gap;
      const first = Math.round(left);
      const end = Math.max(Math.round(left + width), first + 1);
      for (const block of [...blocks].sort((a, b) => Number(a.row >= 0) - Number(b.row >= 0))) {
        const least = block.row < 0 ? 0 : NARROWEST_BLOCK;
        const from = Math.round(left + (block.offset / size) * width);
        const to = Math.round(left + ((block.offset + block.size) / size) * width);
        const start = Math.max(Math.min(from, end - least), first);
        this.blockAt.fill(block, start, Math.min(Math.max(to, start + least), end));
      }
      left += width + gap;
    }
  }

  /** @param {Raster} raster */
  paint(raster) {
    const { log, grouping, isLit, choices } = this.explorer;
    const shades = shadesOf(grouping.colors);
    const [free, pending] = ["--free", "--k10"].map(pixelOf);
    this.blockAt.forEach((block, at) => {
      if (!block) return;
      const { row } = block;
      const shade = isLit && !isLit[row] ? DIMMED_SHADE : row % 2;
      const isPending = log.rows.end[row] <= choices.moment;
      const live = () => shades[grouping.seriesOf[grouping.ofRow[row]]][shade];
      const pixel = row < 0 ? free : isPending ? pending : live();
      const top = Math.floor(at / raster.width) * LINE_HEIGHT;
      raster.fillColumn(at % raster.width, top, top + LINE_HEIGHT - LINE_GAP, pixel);
    });
    raster.show(this.canvas);
  }

  /** It is on the first line that the picked block has. */
  placeOutline() {
    const { row } = this.explorer.choices;
    const { width } = this.canvas;
    const start = row < 0 ? -1 : this.blockAt.findIndex((block) => block?.row === row);
    let end = start + 1;
    while (end % width && this.blockAt[end]?.row === row) end++;
    const top = Math.floor(start / width) * LINE_HEIGHT;
    const box = { left: start % width, top, width: end - start, height: LINE_HEIGHT - LINE_GAP };
    place(this.outline, box).hidden = start < 0;
  }

  /** @returns {Phrase} */
  describeFreeMemory() {
    const { heap, momentName } = this.explorer;
    const blocks = heap.segments.flat();
    const free = blocks.filter((block) => block.row < 0).map((block) => block.size);
    const segments = counted(heap.segments.length, "segment");
    if (heap.mergedBytes) {
      const merged = sizeElement(heap.mergedBytes);
      return [`At ${momentName}: ${segments}. `, merged, " of merged allocations is not drawn."];
    }
    return [
      `At ${momentName}, `,
      sizeElement(free.reduce((a, b) => a + b, 0), "b"),
      ` is free in ${segments}. Live blocks keep `,
      sizeElement(blocks.reduce((bytes, block) => bytes + block.pinned, 0), "b"),
      " of it from going back to the driver. The largest free block is ",
      sizeElement(free.reduce((a, b) => Math.max(a, b), 0), "b"),
      ".",
    ];
  }

  drawLegend() {
    const { explorer, legend } = this;
    const { rows } = explorer.log;
    legend.replaceChildren();
    appendSwatch(legend, "--free");
    legend.append("free");
    if (this.blockAt.some((block) => block && rows.end[block.row] <= explorer.choices.moment)) {
      appendSwatch(legend, "--k10");
      legend.append("freed, but waiting for another stream");
    }
    const { dimension } = explorer.grouping;
    appendHtml(legend, "span", {}, `Blocks have the colour of their ${dimension}. Point at one.`);
  }

  draw() {
    const { heap } = this.explorer;
    const width = Math.max(this.area.clientWidth, 1);
    const lines = Math.min(Math.ceil(this.wantedPixels / width), MOST_LINES);
    this.summary.replaceChildren(...this.describeFreeMemory());
    this.pins.hidden = !!heap.mergedBytes || !heap.segments.flat().some((block) => block.pinned);
    this.layOut(lines * width);
    this.paint(new Raster(width, lines * LINE_HEIGHT));
    this.placeOutline();
    this.drawLegend();
  }
}
