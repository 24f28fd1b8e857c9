// The flame graph of the change from the baseline.
import { readData } from "../../flame/script/data.js";
import { appendHtml } from "../../flame/script/dom.js";
import { FlameGraph, firstState } from "../../flame/script/graph.js";
import { formatExactly, formatWeight } from "../../flame/script/numbers.js";
import { readState, writeState } from "../../flame/script/url.js";
import { dataElement } from "./packed.js";

const CHANGE_PREFIX = "change-";

export class DifferenceGraph {
  /**
   * @param {HTMLElement} element
   * @param {(isNewStep: boolean) => void} onChange
   */
  constructor(element, onChange) {
    const data = readData(dataElement("change"));
    element.replaceChildren();
    const heading = appendHtml(element, "h3", {}, "Change by stack: ");
    for (const [column, word] of [" before, ", " after"].entries()) {
      const weight = data.lines.reduce((sum, line) => sum + line.weights[column], 0n);
      const title = formatExactly(weight, "bytes");
      appendHtml(heading, "span", { title }, formatWeight(weight, "bytes")).after(word);
    }

    this.first = { ...firstState(data), ignoresCase: true };
    this.graph = new FlameGraph(element, data, 1);
    this.graph.onChange = onChange;
    element.addEventListener("keydown", (event) => this.graph.handleKey(event));
  }

  /** @param {URLSearchParams} fields */
  restore(fields) {
    this.graph.isTyping = false;
    this.graph.show(readState(fields, this.graph.data, this.first, CHANGE_PREFIX));
  }

  /** @param {URLSearchParams} fields */
  save(fields) {
    writeState(fields, this.graph.state, this.first, CHANGE_PREFIX);
  }
}
