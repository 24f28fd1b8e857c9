// The segments and blocks at a moment. replay/seek.c and analysis/heap_usage.c have the same rules.
import { ROW_IS_MERGED } from "./log.js";

/** @import { Log, Segment } from "./log.js" */

/**
 * @typedef {object} Block
 * @property {Segment} segment
 * @property {number} offset
 * @property {number} size
 * @property {number} row It is -1 for a free block.
 * @property {number} pinned The free memory that it keeps from the driver.
 *
 * @typedef {object} Heap
 * @property {Block[][]} segments In order of address.
 * @property {number} mergedBytes These have no address, so their blocks pass for free.
 */

/**
 * @param {Log} log
 * @param {number} row
 */
export function addressOf({ rows }, row) {
  return rows.addressId[row] < 0 ? null : rows.addresses[rows.addressId[row]];
}

/**
 * @param {Segment} segment
 * @param {{row: number, address: bigint, size: number}[]} live
 */
function blocksOf(segment, live) {
  /** @type {Block[]} */
  const blocks = [];
  let offset = 0;
  /** @type {(row: number, end: number) => void} */
  const addBlock = (row, end) => {
    if (end > offset) blocks.push({ segment, offset, size: end - offset, row, pinned: 0 });
    offset = Math.max(offset, end);
  };

  for (const { row, address, size } of live) {
    const start = Number(address - segment.address);
    addBlock(-1, start);
    addBlock(row, Math.min(start + size, segment.size));
  }
  addBlock(-1, segment.size);
  return blocks;
}

/**
 * An expandable segment can give back every whole granule, so only neighbours pin.
 * @param {Block[]} blocks
 * @param {number} granule
 */
function pinByNeighbours(blocks, granule) {
  blocks.forEach(({ row, offset, size }, i) => {
    if (row >= 0) return;
    const whole = Math.floor((offset + size) / granule) - Math.ceil(offset / granule);
    const trapped = size - Math.max(whole, 0) * granule;
    const byBelow = Math.min(size, (granule - (offset % granule)) % granule);
    if (blocks[i - 1]) blocks[i - 1].pinned += byBelow;
    if (blocks[i + 1]) blocks[i + 1].pinned += trapped - byBelow;
  });
}

/** @param {Block[]} blocks */
function pinEqually(blocks) {
  const live = blocks.filter((block) => block.row >= 0);
  let trapped = blocks.reduce((bytes, block) => bytes + (block.row < 0 ? block.size : 0), 0);
  live.forEach((block, i) => {
    block.pinned = Math.floor(trapped / (live.length - i));
    trapped -= block.pinned;
  });
}

/**
 * @param {Log} log
 * @param {number} moment
 * @returns {Heap}
 */
export function heapAt(log, moment) {
  const { rows, facts } = log;
  const live = [];
  let mergedBytes = 0;
  for (let row = 0; row < rows.length && rows.start[row] <= moment; row++) {
    if (rows.activeEnd[row] <= moment) continue;
    const address = addressOf(log, row);
    if (address !== null) live.push({ row, address, size: rows.size[row] });
    if (rows.flags[row] & ROW_IS_MERGED) mergedBytes += rows.size[row];
  }
  live.sort((a, b) => (a.address < b.address ? -1 : Number(a.address > b.address)));

  const segments = [];
  let next = 0;
  for (const segment of log.segments) {
    if (segment.start > moment || segment.end <= moment || !segment.size) continue;
    const end = segment.address + BigInt(segment.size);
    while (next < live.length && live[next].address < segment.address) next++;
    const first = next;
    while (next < live.length && live[next].address < end) next++;

    const blocks = blocksOf(segment, live.slice(first, next));
    if (!segment.isExpandable) pinEqually(blocks);
    else pinByNeighbours(blocks, segment.isSmall ? facts.smallGranule : facts.largeGranule);
    segments.push(blocks);
  }
  return { segments, mergedBytes };
}
