// What surrounds the frames: the switches and the search box, the legend and the status line.
import { appendHtml, appendSvg, update } from "./dom.js";
import { paintOf } from "./picture.js";

/** @import { Data } from "./data.js" */
/** @import { Tree, View } from "./tree.js" */

/** @type {Record<string, [string, string]>} */
export const FRAME_CHOICES = {
  compact: ["Compact", "Your code, the library call that it made, and the operator"],
  user: ["Your code", "Only your own Python"],
  python: ["Python", "All Python frames"],
  default: ["PyTorch's filter", "Python and C++, without what PyTorch takes for noise"],
  all: ["All", "Every frame"],
};

const HELP = "click or Enter: zoom   arrows: move   /: search   Esc: reset   u, d: out, in";

/** @param {Data} data */
export function frameChoicesOf(data) {
  return Object.keys(FRAME_CHOICES).filter((key) => data.trees.some((tree) => tree.frames === key));
}

export class Toolbar {
  /**
   * @param {Element} parent
   * @param {Data} data
   */
  constructor(parent, data) {
    const bar = appendHtml(parent, "div", { class: "toolbar" });
    const choices = data.trees.length > 1 ? frameChoicesOf(data) : [];
    const group = appendHtml(bar, "div", { class: "choices" });
    update(group, { role: "group", "aria-label": "Frames" });
    this.choices = choices.map((frames) => {
      const [text, meaning] = FRAME_CHOICES[frames];
      const title = `${meaning}. Key: f`;
      return appendHtml(group, "button", { "data-frames": frames, title }, text);
    });

    const first = choices.length && !data.isReversed ? "allocating line" : "innermost frame";
    const title = `Begin with the ${first}, and go on to its callers. Key: b`;
    this.bottomUp = appendHtml(bar, "button", { class: "bottom-up", title }, "Bottom-up");

    this.result = appendHtml(bar, "div", { class: "result" });
    this.matched = appendHtml(this.result, "output", { class: "matched" });
    this.better = appendHtml(this.result, "button", { class: "better" });

    this.search = /** @type {HTMLInputElement} */ (appendHtml(bar, "input", { class: "search" }));
    update(this.search, { placeholder: "search (regex)", "aria-label": "Search" });
    update(this.search, { autocomplete: "off", autocapitalize: "off", spellcheck: false });
    const ignoreCase = { title: "Ignore case. Key: i", "aria-label": "Ignore case" };
    this.ignoreCase = appendHtml(bar, "button", { class: "case", ...ignoreCase }, "a=A");
    this.reset = appendHtml(bar, "button", { class: "reset", title: "Key: Esc" }, "Reset");
  }

  /** @param {View} view */
  showView(view) {
    for (const button of this.choices) {
      update(button, { "aria-pressed": button.dataset.frames === view.frames });
    }
    update(this.bottomUp, { "aria-pressed": view.isBottomUp });
  }
}

export class Footer {
  /** @param {Element} parent */
  constructor(parent) {
    this.legend = appendHtml(parent, "div", { class: "key" });

    // The help keeps its room while it is covered, so that the frames never move under the pointer.
    const line = appendHtml(parent, "div", { class: "status-line" });
    this.help = appendHtml(line, "div", { class: "help" }, HELP);
    this.status = appendHtml(line, "div", { class: "status", role: "status" });
  }

  /**
   * @param {Data} data
   * @param {Tree} tree
   */
  showLegend(data, tree) {
    const paints = new Set(tree.frames.filter((f) => f.width).map((f) => paintOf(data, tree, f)));
    const seen = new Set([""]);
    this.legend.replaceChildren();
    for (const paint of [...paints].sort((a, b) => a - b)) {
      const [className, text] = data.paints[paint];
      if (seen.has(text)) continue;
      seen.add(text);

      const item = appendHtml(this.legend, "span");
      const swatch = appendSvg(appendSvg(item, "svg"), "g", { class: className });
      appendSvg(swatch, "rect", { width: "100%", height: "100%", rx: 2 });
      item.append(text);
    }
  }

  /** @param {string} text Empty for the help. */
  showStatus(text) {
    this.status.textContent = text;
    this.help.style.visibility = text ? "hidden" : "";
  }
}
