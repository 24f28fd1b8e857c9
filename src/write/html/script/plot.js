// Paints one view of the timeline: stacked groups or single allocations, and the reserved memory.
import { fitInterval } from "./axis.js";
import { DIMMED_SHADE, Raster, pixelOf, shadesOf } from "./pixels.js";

/** @import { Axis } from "./axis.js" */
/** @import { Grouping } from "./groups.js" */
/** @import { Choices, Interval } from "./state.js" */

const HEADROOM = 1.04;
/** A capacity further above the memory in view would leave that too flat to read. */
const FARTHEST_CAPACITY = 1.6;
/** Single allocations need the height more than the lines above them do. */
const FARTHEST_ABOVE_ALLOCATIONS = 1.3;
const HATCH_PIXELS = 5;
const NARROWEST_SIZES = 2048;

export class Plot {
  /**
   * @param {Axis} axis
   * @param {Choices} choices
   * @param {{width: number, height: number}} box
   */
  constructor(axis, { view, sizes, stacking }, box) {
    this.axis = axis;
    this.log = axis.log;
    this.raster = new Raster(box.width, box.height);
    this.view = axis.fit(view) ?? axis.whole;
    this.columns = axis.sample(this.view, this.raster.width);
    const farthest = stacking === "allocation" ? FARTHEST_ABOVE_ALLOCATIONS : Infinity;
    /** @type {Interval} */
    this.allSizes = [0, this.findTop(farthest)];
    this.sizes = sizes ?? this.allSizes;
    /** By pixel: the row or the series that it shows, plus one. */
    this.owners = new Int32Array(this.raster.pixels.length);
  }

  /** @param {number} farthest How many times the allocated memory it may be. */
  findTop(farthest) {
    const { allocated, facts } = this.log;
    const { moments, reserved } = this.columns;
    const used = moments.reduce((top, each) => Math.max(top, allocated[each]), 1);
    const most = reserved.reduce((top, each) => Math.max(top, each), used);
    const capacity = facts.capacity < most * FARTHEST_CAPACITY ? facts.capacity : 0;
    const top = Math.min(Math.max(most, capacity), used * farthest);
    return Math.max(top, NARROWEST_SIZES) * HEADROOM;
  }

  /** @param {Interval} sizes */
  fitSizes(sizes) {
    return fitInterval(sizes, this.allSizes, NARROWEST_SIZES);
  }

  /** @param {number} position */
  xOf(position) {
    return ((position - this.view[0]) / (this.view[1] - this.view[0])) * this.raster.width;
  }

  /** @param {number} moment */
  xOfMoment(moment) {
    return this.xOf(this.axis.positions[moment]);
  }

  /** @param {number} x */
  positionAt(x) {
    return this.view[0] + (x / this.raster.width) * (this.view[1] - this.view[0]);
  }

  /** @param {number} bytes */
  yOf(bytes) {
    return ((this.sizes[1] - bytes) / (this.sizes[1] - this.sizes[0])) * this.raster.height;
  }

  /** @param {number} y */
  bytesAt(y) {
    return this.sizes[1] - (y / this.raster.height) * (this.sizes[1] - this.sizes[0]);
  }

  /** @param {number} x */
  columnAt(x) {
    return Math.min(Math.max(Math.floor(x), 0), this.raster.width - 1);
  }

  /** @param {number} x */
  momentAt(x) {
    return this.columns.moments[this.columnAt(x)];
  }

  /**
   * The row or the series at a point, or -1.
   * @param {number} x
   * @param {number} y
   */
  ownerAt(x, y) {
    return (this.owners[Math.floor(y) * this.raster.width + this.columnAt(x)] ?? 0) - 1;
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   * @param {number} pixel
   * @param {number} owner
   */
  fill(x, top, bottom, pixel, owner) {
    const { pixels, width, height } = this.raster;
    const end = Math.min(bottom, height) * width;
    for (let at = Math.max(top, 0) * width + x; at < end; at += width) {
      pixels[at] = pixel;
      this.owners[at] = owner + 1;
    }
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   * @param {number} ink
   */
  hatch(x, top, bottom, ink) {
    for (let y = Math.max(top, 0); y < Math.min(bottom, this.raster.height); y++) {
      const isEdge = y === top || y === bottom - 1;
      if (isEdge || (x + y) % HATCH_PIXELS === 0) this.raster.fillColumn(x, y, y + 1, ink);
    }
  }

  /** By moment from the first in view: the first column that does not show an earlier one. */
  findColumnsOfMoments() {
    const { moments } = this.columns;
    const columns = new Int32Array(moments[moments.length - 1] - moments[0] + 1);
    for (let x = 1; x < moments.length; x++) {
      columns.fill(x, moments[x - 1] + 1 - moments[0], moments[x] + 1 - moments[0]);
    }
    return columns;
  }

  /**
   * By column and within that by series: how much the lit and the other bytes change there.
   * @param {Grouping} grouping
   * @param {Uint8Array | null} isLit
   */
  sumChanges({ ofRow, seriesOf, colors }, isLit) {
    const { start, end, size, length } = this.log.rows;
    const { moments } = this.columns;
    const [first, last, stride] = [moments[0], moments[moments.length - 1], 2 * colors.length];
    const columnOf = this.findColumnsOfMoments();
    const changes = new Float64Array(stride * moments.length);
    for (let row = 0; row < length && start[row] <= last; row++) {
      if (end[row] <= first) continue;
      const band = 2 * seriesOf[ofRow[row]] + (isLit && !isLit[row] ? 1 : 0);
      changes[stride * columnOf[Math.max(start[row] - first, 0)] + band] += size[row];
      if (end[row] <= last) changes[stride * columnOf[end[row] - first] + band] -= size[row];
    }
    return changes;
  }

  /**
   * @param {Grouping} grouping
   * @param {Uint8Array | null} isLit By row. It is null if all are.
   */
  paintGroups(grouping, isLit) {
    const shades = shadesOf(grouping.colors);
    const changes = this.sumChanges(grouping, isLit);
    const bands = new Float64Array(2 * shades.length);
    for (let x = 0; x < this.raster.width; x++) {
      let bytes = 0;
      let bottom = Math.round(this.yOf(0));
      for (let band = 0; band < bands.length; band++) {
        bytes += bands[band] += changes[x * bands.length + band];

        // What is lit always shows, however little it is.
        const isForced = isLit && band % 2 === 0 && bands[band] > 0;
        const top = Math.min(Math.round(this.yOf(bytes)), bottom - (isForced ? 1 : 0));
        this.fill(x, top, bottom, shades[band >> 1][band % 2 ? DIMMED_SHADE : 0], band >> 1);
        bottom = top;
      }
    }
  }

  /**
   * Each allocation lies on those that are older, and sinks when one of them is freed.
   * @param {Grouping} grouping
   * @param {Uint8Array | null} isLit
   * @param {number} picked
   */
  paintAllocations({ ofRow, seriesOf, colors }, isLit, picked) {
    const { start, end, size, length } = this.log.rows;
    const [shades, ink] = [shadesOf(colors), pixelOf("--ink")];
    const [base, scale] = [this.yOf(0), this.yOf(0) - this.yOf(2 ** 30)];
    const live = new Int32Array(length);
    let [count, next] = [0, 0];

    this.columns.moments.forEach((moment, x) => {
      for (; next < length && start[next] <= moment; next++) live[count++] = next;
      let [kept, bytes, bottom] = [0, 0, Math.round(base)];
      for (let i = 0; i < count; i++) {
        const row = live[i];
        if (end[row] <= moment) continue;
        live[kept++] = row;
        bytes += size[row];
        let top = Math.round(base - (bytes / 2 ** 30) * scale);
        if (row === picked) top = Math.min(top, bottom - 2);
        if (top >= bottom) continue;

        const shade = isLit && !isLit[row] ? DIMMED_SHADE : row % DIMMED_SHADE;
        this.fill(x, top, bottom, shades[seriesOf[ofRow[row]]][shade], row);
        if (row === picked) this.hatch(x, top, bottom, ink);
        bottom = top;
      }
      count = kept;
    });
  }

  paintReserved() {
    const ink = pixelOf("--ink");
    const { reserved } = this.columns;
    reserved.forEach((bytes, x) => {
      const [a, b] = [bytes, reserved[x - 1] ?? bytes].map((each) => Math.round(this.yOf(each)));
      this.raster.fillColumn(x, Math.min(a, b) - 1, Math.max(a, b), ink);
    });
  }
}
