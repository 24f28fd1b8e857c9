// What holds the memory at the chosen moment: the largest groups, and single allocations.
import { appendHtml, update } from "../../flame/script/dom.js";
import { appendAllocation, appendStack, isFreedInLog } from "./details.js";
import { colorOfGroup, rankGroups } from "./groups.js";
import { NEVER, ROW_HAS_FREED_STACK, ROW_IS_MERGED } from "./log.js";
import { blockCountOf, bytesOf } from "./moments.js";
import { appendButton, appendPhrase, appendSwitch, appendTable, refill } from "./widgets.js";
import {
  appendSwatch, codeElement, counted, sizeElement, textElement, withCommas,
} from "./words.js";

/** @import { Explorer } from "./explorer.js" */
/** @import { Log } from "./log.js" */
/** @import { Phrase } from "./words.js" */

const FIRST_ROWS = 10;
const MORE_ROWS = 40;

/**
 * @param {Log} log
 * @param {number} row
 * @returns {Phrase}
 */
function describeFree(log, row) {
  const { rows } = log;
  if (rows.flags[row] & ROW_IS_MERGED) return [`${withCommas(rows.count[row])} merged`];
  if (!isFreedInLog(log, row)) {
    return [textElement("small", rows.released[row] === NEVER ? "not freed" : "not in the log")];
  }
  if (!(rows.flags[row] & ROW_HAS_FREED_STACK)) return [`event ${rows.released[row]}`];
  return [codeElement(log.facts.sites[log.siteOfOrigin[rows.freedOrigin[row]]])];
}

/**
 * @param {Log} log
 * @returns {Phrase} It is empty if the page has the whole log.
 */
function describeLeftOut({ facts, lastMoment }) {
  const hasEveryEvent = lastMoment === facts.eventCount + 1;
  const merged = [
    `${counted(facts.mergedCount, "allocation")} of up to `,
    sizeElement(facts.largestMerged),
    " are merged by stack, without their addresses and frees. ",
  ];
  const phrase = [
    ...(facts.mergedCount ? merged : []),
    hasEveryEvent ? "" : `Only the highest ${withCommas(lastMoment - 1)} events can be chosen. `,
    facts.timeStride > 1 ? "Times are approximate. " : "",
    facts.segmentsLeftOut ? `${counted(facts.segmentsLeftOut, "segment")} are left out. ` : "",
    facts.marksLeftOut ? `${counted(facts.marksLeftOut, "mark")} are left out. ` : "",
  ].filter(Boolean);
  const rest = "Every total is exact, and memviz browse has all the details.";
  return phrase.length ? ["This log is too large for one page. ", ...phrase, rest] : [];
}

export class Holders {
  /**
   * @param {HTMLElement} element
   * @param {Explorer} explorer
   */
  constructor(element, explorer) {
    const leftOut = describeLeftOut(explorer.log);
    if (leftOut.length) appendPhrase(element, "p", leftOut, { class: "finding warning left-out" });
    this.explorer = explorer;
    this.request = appendHtml(element, "div", { class: "details request" });

    const sides = appendHtml(element, "div", { class: "sides" });
    this.groups = appendHtml(sides, "div", { class: "groups" });
    const right = appendHtml(sides, "div", { class: "allocations" });
    const heading = appendHtml(right, "div", { class: "heading" });
    this.title = appendHtml(heading, "h3");
    const lists = { largest: "Largest", pins: "Pins" };
    this.showList =
      !!explorer.log.facts.hasLayout &&
      appendSwitch(heading, "Order", lists, (list) => explorer.change({ list }));
    this.allocations = appendHtml(right, "div");
    this.allocations.addEventListener("pointerleave", () => explorer.tooltip.hide());
  }

  get shown() {
    const { moreGroups, moreAllocations } = this.explorer.choices;
    return { groups: FIRST_ROWS + moreGroups, allocations: FIRST_ROWS + moreAllocations };
  }

  drawRequest() {
    const { explorer, request } = this;
    const { log, choices } = explorer;
    const oom = log.ooms.find((each) => each.first === log.events[choices.moment]);
    request.hidden = !oom;
    request.replaceChildren();
    if (!oom) return;
    appendPhrase(request, "h4", ["A request for ", sizeElement(oom.value), " failed here"]);
    appendStack(request, explorer, oom.origin);
  }

  /**
   * @param {Element} parent
   * @param {"moreGroups" | "moreAllocations"} list
   * @param {Phrase} rest
   */
  appendMore(parent, list, rest) {
    const line = appendPhrase(parent, "p", rest, { class: "rest" });
    appendButton(line, "Show more", { "data-key": "more" }, () => {
      this.explorer.change({ [list]: this.explorer.choices[list] + MORE_ROWS }, false);
    });
  }

  drawGroups() {
    const { explorer, groups: parent } = this;
    const { log, grouping, liveRows, choices } = explorer;
    const ranked = rankGroups(log, grouping, liveRows);
    const total = bytesOf(log, liveRows);
    const heading = appendHtml(parent, "div", { class: "heading" });
    appendPhrase(heading, "h3", [sizeElement(total), ` ${explorer.scope}`]);
    if (!ranked.length) return;

    const addRow = appendTable(parent, ["bytes#", "share#", "blocks#", grouping.dimension]);
    for (const { group, bytes, count } of ranked.slice(0, this.shown.groups)) {
      const isLit = group === choices.group;
      const button = textElement("button", "");
      update(button, { "data-key": group, "aria-pressed": isLit, title: "Light it up" });
      appendSwatch(button, colorOfGroup(grouping, group));
      button.append(codeElement(grouping.names[group]));

      const share = `${((100 * bytes) / total).toFixed(1)}%`;
      const row = addRow([[sizeElement(bytes)], [share], [withCommas(count)], [button]]);
      row.classList.toggle("is-chosen", isLit);
      row.addEventListener("click", () => explorer.change({ group: isLit ? -1 : group }));
    }

    const rest = ranked.slice(this.shown.groups);
    const bytes = rest.reduce((sum, each) => sum + each.bytes, 0);
    const words = [sizeElement(bytes), ` in ${withCommas(rest.length)} more`];
    if (rest.length) this.appendMore(parent, "moreGroups", words);
  }

  /** The rows to list, each with the figure that orders them. */
  findListed() {
    const { log, choices, liveRows, heap, isLit } = this.explorer;
    const { size } = log.rows;
    const pins = heap.segments.flat().filter((block) => block.pinned && !heap.mergedBytes);
    const listed =
      choices.list === "pins"
        ? pins.map(({ row, pinned }) => ({ row, figure: pinned }))
        : liveRows.map((row) => ({ row, figure: size[row] }));
    return listed
      .filter(({ row }) => !isLit || isLit[row])
      .sort((a, b) => b.figure - a.figure || size[b.row] - size[a.row] || a.row - b.row);
  }

  /**
   * @param {(cells: Phrase[]) => HTMLElement} addRow
   * @param {number} row
   * @param {Phrase[]} figures
   */
  addAllocation(addRow, row, figures) {
    const { explorer } = this;
    const { log, grouping, choices } = explorer;
    const isPicked = row === choices.row;
    const button = textElement("button", "");
    update(button, { "data-key": row, "aria-pressed": isPicked });
    appendSwatch(button, colorOfGroup(grouping, grouping.ofRow[row]));
    button.append(codeElement(log.facts.sites[log.siteOfOrigin[log.rows.origin[row]]]));
    button.addEventListener("pointerleave", () => explorer.tooltip.hide());
    button.addEventListener("pointermove", (event) => {
      explorer.tooltip.show(event, (element) => appendAllocation(element, explorer, row));
    });

    const line = addRow([...figures, [button], describeFree(log, row)]);
    line.classList.toggle("is-chosen", isPicked);
    line.addEventListener("click", () => explorer.change({ row: isPicked ? -1 : row }));
  }

  describeEmptyList() {
    const { choices, heap } = this.explorer;
    if (choices.list === "largest") return "There are none at this moment.";
    return heap.mergedBytes
      ? "The page cannot tell, as some allocations of this moment are merged."
      : "None keeps free memory from the driver.";
  }

  drawAllocations() {
    const { log, choices, isLit } = this.explorer;
    const listed = this.findListed();
    const showsPins = choices.list === "pins";
    const count = blockCountOf(log, listed.map(({ row }) => row));
    const pinned = sizeElement(listed.reduce((sum, { figure }) => sum + figure, 0));
    this.title.replaceChildren(
      counted(count, isLit ? "lit allocation" : "allocation"),
      ...(showsPins ? [" pinning ", pinned, " of free memory"] : []),
    );
    if (!listed.length) return void appendHtml(this.allocations, "p", {}, this.describeEmptyList());

    const titles = [...(showsPins ? ["pins#"] : []), "size#", "made at", "freed at"];
    const addRow = appendTable(this.allocations, titles);
    for (const { row, figure } of listed.slice(0, this.shown.allocations)) {
      const sizes = [...(showsPins ? [figure] : []), log.rows.size[row]];
      this.addAllocation(addRow, row, sizes.map((bytes) => [sizeElement(bytes)]));
    }
    if (listed.length > this.shown.allocations) {
      this.appendMore(this.allocations, "moreAllocations", []);
    }
  }

  draw() {
    this.drawRequest();
    if (this.showList) this.showList(this.explorer.choices.list);
    refill(this.groups, () => this.drawGroups());
    refill(this.allocations, () => this.drawAllocations());
  }
}
