// A flame graph's state as fields of a URL. Those that are as at first are left out.
import { listedTreeIndex } from "./tree.js";

/** @import { Data } from "./data.js" */
/** @import { State } from "./graph.js" */

const MOST_KEPT_ZOOMS = 20;

/**
 * @param {URLSearchParams} fields
 * @param {State} state
 * @param {State} first
 * @param {string} prefix For the names of the fields.
 */
export function writeState(fields, { position, search, ignoresCase }, first, prefix = "") {
  /** @type {(key: string, value: string | number) => void} */
  const add = (key, value) => fields.append(prefix + key, String(value));
  const { frames, isBottomUp, zoom } = position[position.length - 1];
  if (frames !== first.position[0].frames) add("frames", frames);
  if (isBottomUp !== first.position[0].isBottomUp) add("bottomup", Number(isBottomUp));
  if (zoom) add("zoom", zoom);
  for (const kept of position.slice(0, -1)) {
    add("within", `${kept.frames}.${Number(kept.isBottomUp)}.${kept.zoom}`);
  }
  if (search) add("search", search);
  if (ignoresCase !== first.ignoresCase) add("ignorecase", Number(ignoresCase));
}

/**
 * @param {URLSearchParams} fields
 * @param {Data} data
 * @param {State} first
 * @returns {State}
 */
export function readState(fields, data, first, prefix = "") {
  /** @param {(string | null)[]} parts */
  const parseZoom = ([frames, bottomUp, zoom]) => ({
    frames: frames && listedTreeIndex(data, frames) >= 0 ? frames : first.position[0].frames,
    isBottomUp: bottomUp ? bottomUp === "1" : first.position[0].isBottomUp,
    zoom: Number(zoom) || 0,
  });

  const present = ["frames", "bottomup", "zoom"].map((key) => fields.get(prefix + key));
  const kept = fields.getAll(`${prefix}within`).slice(-MOST_KEPT_ZOOMS);
  const ignoreCase = fields.get(`${prefix}ignorecase`);
  return {
    position: [...kept.map((text) => text.split(".")), present].map(parseZoom),
    search: fields.get(`${prefix}search`) ?? "",
    ignoresCase: ignoreCase === null ? first.ignoresCase : ignoreCase !== "0",
  };
}
