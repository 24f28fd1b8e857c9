// The summary of one rank of a job, which the reader picks from a list or by its bar.
import { appendHtml } from "../../flame/script/dom.js";
import { appendPhrase, appendTable, selectAll } from "./widgets.js";
import { codeElement, sizeElement, textElement, withCommas } from "./words.js";

/** @import { Phrase } from "./words.js" */

/**
 * As commands/report/ranks.c writes it.
 * @typedef {object} RankSummary
 * @property {string} name
 * @property {string} command
 * @property {number} events
 * @property {number} ooms
 * @property {number} peak
 * @property {string} scope What `peak` and `ooms` cover.
 * @property {string} moment Of `sites`.
 * @property {number} end
 * @property {number} reserved
 * @property {{name: string, bytes: number}[]} sites
 * @property {number} [request] These four are of the last OOM.
 * @property {string} [verdict]
 * @property {string} [failedAt]
 * @property {boolean} [isLeak]
 */

/**
 * @param {Element} parent
 * @param {RankSummary} rank
 */
function appendRankTiles(parent, rank) {
  const tiles = appendHtml(parent, "dl", { class: "tiles" });
  /** @type {(label: string, value: Phrase[number], note: string) => HTMLElement} */
  const add = (label, value, note) => {
    const tile = appendHtml(tiles, "div");
    appendHtml(tile, "dt", {}, label);
    appendPhrase(tile, "dd", [value]);
    appendHtml(tile, "dd", {}, note);
    return tile;
  };

  if (rank.events) add("Peak allocated", sizeElement(rank.peak), rank.scope);
  add("Allocated", sizeElement(rank.end), "at the end");
  add("Reserved", sizeElement(rank.reserved), rank.events ? "at most" : "at the end");
  if (!rank.events) return;
  add("OOMs", withCommas(rank.ooms), rank.scope).classList.toggle("alarm", rank.ooms > 0);
}

/**
 * @param {Element} parent
 * @param {RankSummary} rank
 */
function appendRankSummary(parent, rank) {
  appendRankTiles(parent, rank);
  if (rank.verdict) {
    const site = rank.failedAt ? [" at ", codeElement(rank.failedAt)] : [];
    const request = ["A request for ", sizeElement(rank.request ?? 0), " failed", ...site];
    const cause = rank.isLeak ? "a leak filled the device" : rank.verdict;
    appendPhrase(parent, "p", [...request, `, because ${cause}.`], { class: "finding bad" });
  }

  if (rank.sites.length) {
    const addRow = appendTable(parent, [`at the ${rank.moment}#`, "site"]);
    for (const { name, bytes } of rank.sites) {
      addRow([[sizeElement(bytes)], [codeElement(name)]]);
    }
  }
  appendHtml(parent, "p", {}, "To open it in full:");
  appendPhrase(parent, "p", [textElement("code", rank.command)], { class: "command" });
}

export class RankPicker {
  /**
   * @param {HTMLElement} element
   * @param {RankSummary[]} ranks
   * @param {() => void} onChange
   */
  constructor(element, ranks, onChange) {
    const label = appendHtml(element, "label", {}, "Summary of ");
    this.ranks = ranks;
    this.list = /** @type {HTMLSelectElement} */ (appendHtml(label, "select"));
    this.summary = appendHtml(element, "div");
    this.bars = selectAll(".bars i");
    this.first = ranks.reduce((worst, rank, i) => {
      const order = Math.sign(rank.ooms) - Math.sign(ranks[worst].ooms);
      return (order || rank.peak - ranks[worst].peak) > 0 ? i : worst;
    }, 0);

    /** @param {number} index */
    const pick = (index) => {
      this.show(index);
      onChange();
    };
    for (const rank of ranks) appendHtml(this.list, "option", {}, rank.name);
    this.list.addEventListener("change", () => pick(this.list.selectedIndex));
    this.bars.forEach((bar, index) => bar.addEventListener("click", () => pick(index)));
  }

  /** @param {number} index */
  show(index) {
    this.list.selectedIndex = index;
    this.bars.forEach((bar, i) => bar.classList.toggle("is-chosen", i === index));
    this.summary.replaceChildren();
    appendRankSummary(this.summary, this.ranks[index]);
  }

  /** @param {URLSearchParams} fields */
  restore(fields) {
    const index = parseInt(fields.get("summary") ?? "");
    this.show(this.ranks[index] ? index : this.first);
  }

  /** @param {URLSearchParams} fields */
  save(fields) {
    const index = this.list.selectedIndex;
    if (index !== this.first) fields.set("summary", String(index));
  }
}
