// One device's timeline, tables, flame graph and segments, all of which show the same choices.
import { readData } from "../../flame/script/data.js";
import { appendHtml } from "../../flame/script/dom.js";
import { FlameGraph, firstState } from "../../flame/script/graph.js";
import { isMatch } from "../../flame/script/search.js";
import { linesThrough } from "../../flame/script/tree.js";
import { readState, writeState } from "../../flame/script/url.js";
import { frameById, presentZoom } from "../../flame/script/views.js";
import { Axis, shiftInterval } from "./axis.js";
import { Chart } from "./chart.js";
import { Card } from "./details.js";
import { groupRows } from "./groups.js";
import { heapAt } from "./heap.js";
import { Holders } from "./holders.js";
import { SegmentMap } from "./map.js";
import { rowsAt } from "./moments.js";
import { dataElement } from "./packed.js";
import { firstChoices, readChoices, writeChoices } from "./state.js";
import { appendButton, selectAll } from "./widgets.js";
import { nameEvent, nameMoment, weightOfBytes } from "./words.js";

/** @import { Tooltip } from "./details.js" */
/** @import { Dimension } from "./groups.js" */
/** @import { Log } from "./log.js" */
/** @import { Choices } from "./state.js" */

/**
 * Remembers the result for each key.
 * @template K, V
 * @param {(key: K) => V} make
 * @returns {(key: K) => V}
 */
function remembering(make) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, make(key)).get(key);
}

/**
 * The element in a panel of the device, without what stood there for readers without scripts.
 * @param {string} device
 * @param {string} name
 * @returns {HTMLElement | undefined}
 */
function takePart(device, name) {
  const [part] = selectAll(`.panel[data-device="${device}"] > .${name}`);
  part?.parentElement?.replaceChildren(part);
  part?.replaceChildren();
  return part;
}

export class Explorer {
  /**
   * It shows nothing until the first call of restore().
   * @param {string} device
   * @param {Log} log
   * @param {Tooltip} tooltip
   */
  constructor(device, log, tooltip) {
    this.log = log;
    this.tooltip = tooltip;
    this.choices = firstChoices(log);
    this.theme = 0;
    this.axisOf = remembering((/** @type {Choices["axis"]} */ kind) => new Axis(log, kind));
    this.groupingOf = remembering((/** @type {Dimension} */ name) => groupRows(log, name));
    /** @type {(isNewStep: boolean) => void} As in FlameGraph. */
    this.onChange = () => {};

    /** @type {number[]} */
    this.liveRows = [];
    this.heap = heapAt(log, -1);
    /** @type {Uint8Array | null} By row. It is null if all are lit. */
    this.isLit = null;
    /** What the last three were worked out for. */
    this.keys = { live: "", lit: "" };

    const data = readData(dataElement(`stacks${device}`));
    const [chart, holders, flame, map] = ["chart", "holders", "flame", "map"].map((name) =>
      takePart(device, name),
    );
    this.caption = appendHtml(/** @type {HTMLElement} */ (flame), "h3");
    this.graph = new FlameGraph(/** @type {HTMLElement} */ (flame), data, 0);
    this.firstFlameState = { ...firstState(data), ignoresCase: true };
    this.graph.element.addEventListener("keydown", (event) => this.graph.handleKey(event));
    this.graph.onChange = (isNewStep) => this.change({}, isNewStep);

    this.chart = chart && new Chart(chart, this);
    this.parts = [
      this.chart,
      holders && new Holders(holders, this),
      holders && new Card(holders, this),
      map && new SegmentMap(map, this),
    ];
    this.linkSteps(device);
  }

  /** @param {string} device */
  linkSteps(device) {
    const { chart } = this;
    const steps = new Map(this.log.steps.map((step) => [String(step.value), step]));
    for (const cell of selectAll(`#steps .panel[data-device="${device}"] td[data-of="step"]`)) {
      const step = steps.get(cell.textContent ?? "");
      if (!step || !chart) continue;
      cell.replaceChildren();
      appendButton(cell, String(step.value), { class: "link", title: "Show its peak" }, () => {
        chart.zoomTo(step);
        document.getElementById("holders")?.scrollIntoView();
        chart.area.focus();
      });
    }
  }

  get grouping() {
    const { stacking } = this.choices;
    return this.groupingOf(stacking === "allocation" ? "site" : stacking);
  }

  get momentName() {
    return nameMoment(this.log, this.choices.moment);
  }

  /** What the tables and the flame graph are of. */
  get scope() {
    const { log, choices } = this;
    if (!choices.since) return `at ${this.momentName}`;
    const from = nameEvent(log, log.events[choices.since]);
    return `made since ${from}, and still live at ${this.momentName}`;
  }

  /** It stays chosen at a moment where it holds nothing. */
  get chosenFrame() {
    return frameById(this.graph.tree, presentZoom(this.graph.state.position).zoom);
  }

  get litName() {
    const { chosenFrame, graph, grouping, choices } = this;
    const names = [
      grouping.names[choices.group],
      chosenFrame.parent && chosenFrame.name.short,
      graph.search && graph.state.search,
    ];
    return names.filter(Boolean).join(" and ");
  }

  // Showing

  /** By line of the flame graph: whether it passes through the chosen frame and a match. */
  findLitLines() {
    const { tree, search } = this.graph;
    /** @type {boolean[]} */
    const isInMatch = [];
    for (const frame of tree.frames) {
      const isInside = !!frame.parent && isInMatch[frame.parent.id];
      isInMatch.push(!search || isInside || isMatch(search, tree, frame));
    }
    return linesThrough(tree, this.chosenFrame).map((is, i) => is && isInMatch[tree.leaves[i].id]);
  }

  findLitRows() {
    const { rows, lineOfOrigin } = this.log;
    const { group, since, moment } = this.choices;
    if (!this.litName && !since) return null;

    const { ofRow } = this.grouping;
    const lines = this.findLitLines();
    const isLit = new Uint8Array(rows.length);
    for (let row = 0; row < rows.length; row++) {
      const start = rows.start[row];
      const isInRange = !since || (start >= since && start <= moment && rows.end[row] > moment);
      const isInGroup = group < 0 || ofRow[row] === group;
      isLit[row] = Number(isInRange && isInGroup && lines[lineOfOrigin[rows.origin[row]]]);
    }
    return isLit;
  }

  weighFlameGraph() {
    const { log, graph } = this;
    const bytes = new Float64Array(graph.data.lines.length);
    for (const row of this.liveRows) {
      bytes[log.lineOfOrigin[log.rows.origin[row]]] += log.rows.size[row];
    }
    graph.data.lines.forEach((line, i) => {
      line.weights = [bytes[i] ? weightOfBytes(bytes[i]) : 0n];
    });
    graph.show(graph.state, true);
    this.caption.textContent = `Memory ${this.scope}`;
  }

  draw() {
    const { log, graph, keys } = this;
    const { moment, since, group } = this.choices;
    const live = JSON.stringify([moment, since]);
    if (live !== keys.live) {
      this.liveRows = rowsAt(log, moment, since);
      this.heap = heapAt(log, moment);
      this.weighFlameGraph();
    }

    const lit = JSON.stringify([since && live, group, this.grouping.dimension, graph.state]);
    if (lit !== keys.lit) this.isLit = this.findLitRows();
    this.keys = { live, lit };
    for (const part of this.parts) part?.draw();
  }

  /** The colours of the style sheet have changed. */
  repaint() {
    this.theme++;
    this.draw();
  }

  /** @param {URLSearchParams} fields */
  restore(fields) {
    this.choices = readChoices(fields, this.log);
    if (this.choices.group >= this.grouping.names.length) this.choices.group = -1;
    this.graph.isTyping = false;
    this.graph.show(readState(fields, this.graph.data, this.firstFlameState));
    this.draw();
  }

  /** @param {URLSearchParams} fields */
  save(fields) {
    writeChoices(fields, this.log, this.choices);
    writeState(fields, this.graph.state, this.firstFlameState);
  }

  // What the reader can do

  /** @param {Partial<Choices>} changes */
  change(changes, isNewStep = true) {
    this.choices = { ...this.choices, ...changes };
    this.tooltip.hide();
    this.draw();
    this.onChange(isNewStep);
  }

  /**
   * Chooses a moment, and brings it into view.
   * @param {number} moment
   * @param {Partial<Choices>} changes
   */
  goTo(moment, changes = {}, isNewStep = true) {
    const axis = this.axisOf(this.choices.axis);
    let { view } = this.choices;
    const share = view ? (axis.positions[moment] - view[0]) / (view[1] - view[0]) : 0;
    if (view && (share < 0 || share >= 1)) view = axis.fit(shiftInterval(view, share - 0.5));
    this.change({ moment, since: 0, view, ...changes }, isNewStep);
  }

  clearLit() {
    this.choices = { ...this.choices, group: -1 };
    this.graph.reset();
  }

  /** The picked allocation goes first, then the range, and then what is lit. */
  clearChoice() {
    if (this.choices.row >= 0) this.change({ row: -1 });
    else if (this.choices.since) this.change({ since: 0 });
    else this.clearLit();
  }
}
