// The report's flame graphs, and what steers them. reels.c describes the data.
"use strict";

(function () {
  const ROW_HEIGHT = 19;
  const THINNEST_SHARE = 0.0008;
  const CHANGE_STEPS = 4;
  const NOISE = 0.005; // As in paint.c.

  /**
   * @typedef {object} PackedReel
   * @property {[string, string][]} names
   * @property {number[]} nodes
   * @property {number[][]} lines
   * @property {number[]} rest
   *
   * @typedef {object} Reels
   * @property {[number, string][]} moments
   * @property {PackedReel[]} reels
   *
   * @typedef {object} Frame
   * @property {string} name
   * @property {string} kind
   * @property {Frame | null} parent
   * @property {Frame[]} children
   * @property {number[]} weights Of the stack that ends here, by moment.
   * @property {number} before These three include its descendants.
   * @property {number} after
   * @property {number} width
   */

  const WEIGHTLESS = { before: 0, after: 0, width: 0 };
  const state = { frames: 0, search: "" };

  /**
   * @param {string} selector
   * @param {ParentNode} scope
   */
  function all(selector, scope = document) {
    return /** @type {HTMLElement[]} */ (Array.from(scope.querySelectorAll(selector)));
  }

  /**
   * @param {Element | DocumentFragment} parent
   * @param {string} tag
   * @param {string} className
   * @param {string} text
   */
  function append(parent, tag, className = "", text = "") {
    const element = Object.assign(document.createElement(tag), { className, textContent: text });
    return parent.appendChild(element);
  }

  /** @param {number} bytes */
  function formatSize(bytes) {
    if (bytes < 1024) return `${bytes} B`;
    let value = bytes / 1024;
    let unit = 0;
    for (; value >= 1023.95 && unit < 5; unit++) value /= 1024;
    return `${(Math.round(value * 10) / 10).toFixed(1)} ${"KMGTPE"[unit]}iB`;
  }

  /** @param {number} bytes */
  const formatChange = (bytes) => (bytes < 0 ? "-" : "+") + formatSize(Math.abs(bytes));

  // Trees

  /** @type {Map<string, Reels>} */
  const parsedReels = new Map();

  /** @param {HTMLElement} figure */
  function reelsOf(figure) {
    const id = "reel-" + figure.dataset.reel;
    if (!parsedReels.has(id)) {
      parsedReels.set(id, JSON.parse(document.getElementById(id)?.textContent ?? ""));
    }
    return /** @type {Reels} */ (parsedReels.get(id));
  }

  /** @param {number[]} line */
  function weightsOf(line) {
    let weight = 0;
    return line.slice(1).map((change) => (weight += change));
  }

  /**
   * The root comes first, and every parent before its children.
   * @param {PackedReel} reel
   */
  function unpack(reel) {
    /** @type {Frame[]} */
    const frames = [];
    /** @type {(parent: Frame | null, name: string, kind: string) => Frame} */
    const add = (parent, name, kind) => {
      /** @type {Frame} */
      const frame = { name, kind, parent, children: [], weights: [], ...WEIGHTLESS };
      parent?.children.push(frame);
      frames.push(frame);
      return frame;
    };

    const root = add(null, "all", "group");
    for (let i = 0; i < reel.nodes.length; i += 2) {
      add(frames[reel.nodes[i]], ...reel.names[reel.nodes[i + 1]]);
    }
    for (const line of reel.lines) {
      const leaf = frames[line[0]];
      leaf.weights = weightsOf(line).map((weight, i) => weight + (leaf.weights[i] ?? 0));
    }
    add(root, "(smaller stacks)", "unknown").weights = weightsOf(reel.rest);
    return frames;
  }

  /**
   * A stack is as wide as the larger of its two weights, so one that vanished stays visible.
   * @param {Frame[]} frames
   * @param {number} before
   * @param {number} after
   */
  function weigh(frames, before, after) {
    for (const frame of frames) {
      frame.before = frame.weights[before] ?? 0;
      frame.after = frame.weights[after] ?? 0;
      frame.width = Math.max(frame.before, frame.after);
    }
    for (const frame of frames.slice().reverse()) {
      frame.children.sort((a, b) => b.width - a.width);
      if (!frame.parent) continue;
      frame.parent.before += frame.before;
      frame.parent.after += frame.after;
      frame.parent.width += frame.width;
    }
  }

  /** @param {Frame} frame */
  function isMatch(frame) {
    return !!state.search && !!frame.parent && frame.name.toLowerCase().includes(state.search);
  }

  /**
   * @param {Frame} frame
   * @returns {number}
   */
  function matchedBytes(frame) {
    if (isMatch(frame)) return frame.after;
    return frame.children.reduce((sum, child) => sum + matchedBytes(child), 0);
  }

  // Flame graphs

  class FlameGraph {
    /** @param {HTMLElement} figure */
    constructor(figure) {
      this.figure = figure;
      this.isDifference = figure.classList.contains("difference");
      this.home = this.moment = Number(figure.dataset.moment);
      /** @type {Frame[][]} */
      this.trees = [];
      /** @type {Frame | null} */
      this.zoomed = null;
      /** @type {Map<Element, Frame>} */
      this.drawn = new Map();
      this.largestChange = 0;
      this.pixels = 0;
      this.onMove = () => {};

      const caption = append(figure, "figcaption");
      this.title = append(caption, "b");
      this.summary = append(caption, "span");
      this.reset = append(caption, "button", "", "Reset");
      this.canvas = append(append(figure, "div", "frames"), "div");
      this.status = append(figure, "p", "status");

      this.reset.addEventListener("click", () => this.show(this.home, null));
      this.canvas.addEventListener("click", (event) => this.zoomTo(this.frameAt(event)));
      this.canvas.addEventListener("mouseover", (event) => this.describe(this.frameAt(event)));
      this.canvas.addEventListener("mouseleave", () => this.describe(this.zoomed));
    }

    get frames() {
      const choice = state.frames;
      if (!this.trees[choice]) this.trees[choice] = unpack(reelsOf(this.figure).reels[choice]);
      return this.trees[choice];
    }

    /** @param {Event} event */
    frameAt(event) {
      const element = /** @type {Element} */ (event.target).closest(".frame");
      return (element && this.drawn.get(element)) ?? null;
    }

    /** @param {Frame | null} frame */
    zoomTo(frame) {
      if (frame) this.show(this.moment, frame.parent ? frame : null);
    }

    /** @param {Frame} frame */
    factsOf(frame) {
      const exact = `${formatSize(frame.after)} (${frame.after.toLocaleString("en-US")} bytes)`;
      const change = formatChange(frame.after - frame.before);
      if (this.isDifference) return `${exact}, ${change} from ${formatSize(frame.before)}`;
      return `${exact}, ${((100 * frame.after) / this.frames[0].after).toFixed(1)}%`;
    }

    /** @param {Frame | null} frame */
    describe(frame) {
      const key = this.isDifference
        ? "Red grew, blue shrank, and hatched is gone."
        : "Width is memory. Orange is your code, blue is library Python, and violet is C++.";
      const help = key + " Click a frame to zoom in.";
      this.status.textContent = frame ? `${frame.name}: ${this.factsOf(frame)}` : help;
    }

    /** @param {Frame} frame */
    classOf(frame) {
      const change = frame.after - frame.before;
      if (!this.isDifference || !frame.parent) return frame.kind;
      if (!frame.after) return "gone";
      if (Math.abs(change) <= NOISE * Math.min(frame.width, this.largestChange)) return "same";
      const strength = Math.abs(change) / this.largestChange;
      const step = Math.min(Math.floor(strength * CHANGE_STEPS) + 1, CHANGE_STEPS);
      return (change > 0 ? "grew" : "shrank") + step;
    }

    /** @param {Frame} frame */
    figureOf(frame) {
      if (!this.isDifference) return formatSize(frame.after);
      return frame.after === frame.before ? "" : formatChange(frame.after - frame.before);
    }

    /**
     * @param {Frame} frame
     * @param {{depth: number, left: number, width: number}} box In rows, and shares of the width.
     */
    drawFrame(frame, { depth, left, width }) {
      const element = append(this.canvas, "div", "frame " + this.classOf(frame));
      const figure = this.figureOf(frame);
      if (width * this.pixels > 24) append(element, "span", "", frame.name);
      if (width * this.pixels > 120 && (!frame.parent || figure !== this.figureOf(frame.parent))) {
        append(element, "small", "", figure);
      }

      element.title = `${frame.name}\n${this.factsOf(frame)}`;
      element.style.top = `${depth * ROW_HEIGHT}px`;
      element.style.left = `${100 * left}%`;
      element.style.width = `${100 * width}%`;
      element.classList.toggle("faded", !!state.search && !isMatch(frame));
      this.drawn.set(element, frame);
      return element;
    }

    /**
     * @param {Frame} base
     * @returns {number} The rows drawn.
     */
    drawFrames(base) {
      const ancestors = [];
      for (let frame = base.parent; frame; frame = frame.parent) ancestors.unshift(frame);
      ancestors.forEach((frame, depth) => {
        this.drawFrame(frame, { depth, left: 0, width: 1 }).classList.add("faded");
      });

      let rows = 0;
      const waiting = [{ frame: base, depth: ancestors.length, left: 0 }];
      for (let next; (next = waiting.pop()); ) {
        const { frame, depth } = next;
        const width = frame.width / base.width;
        if (!(width >= THINNEST_SHARE)) continue;

        this.drawFrame(frame, { depth, left: next.left, width });
        rows = Math.max(rows, depth + 1);
        let left = next.left;
        for (const child of frame.children) {
          waiting.push({ frame: child, depth: depth + 1, left });
          left += child.width / base.width;
        }
      }
      return rows;
    }

    /** @param {Frame} root */
    summarise(root) {
      const total = this.isDifference
        ? `${formatSize(root.before)} before, ${formatSize(root.after)} after`
        : `${formatSize(root.after)} allocated`;
      this.title.textContent = reelsOf(this.figure).moments[this.moment][1];
      this.summary.textContent = state.search
        ? `${total}; the search matches ${formatSize(matchedBytes(root))}`
        : total;
    }

    /**
     * @param {number} moment
     * @param {Frame | null} zoomed
     */
    show(moment, zoomed) {
      const { frames } = this;
      weigh(frames, this.isDifference ? 0 : moment, moment);
      const changes = frames.slice(1).map(({ before, after }) => Math.abs(after - before));
      this.largestChange = changes.reduce((a, b) => Math.max(a, b), 0);
      this.moment = moment;
      this.zoomed = zoomed?.width && frames.includes(zoomed) ? zoomed : null;

      this.pixels = this.figure.clientWidth;
      this.drawn.clear();
      this.canvas.replaceChildren();
      this.canvas.style.height = `${this.drawFrames(this.zoomed ?? frames[0]) * ROW_HEIGHT}px`;
      this.reset.hidden = moment === this.home && !this.zoomed;
      this.summarise(frames[0]);
      this.describe(this.zoomed);
      this.onMove();
    }
  }

  const graphs = all(".flame").map((figure) => new FlameGraph(figure));

  function redraw() {
    for (const graph of graphs) {
      if (!graph.figure.closest("[hidden]")) graph.show(graph.moment, graph.zoomed);
    }
  }

  // The timeline

  /**
   * @param {HTMLElement} cursor
   * @param {[number, string]} moment
   */
  function placeCursor(cursor, [position, name]) {
    cursor.style.left = `${100 * position}%`;
    cursor.replaceChildren();
    append(cursor, "b", "", name).style.transform = `translateX(${-100 * position}%)`;
  }

  /**
   * @param {HTMLElement} plot
   * @param {FlameGraph} graph
   */
  function linkTimeline(plot, graph) {
    const { moments } = reelsOf(graph.figure);
    const cursor = append(plot, "span", "cursor");
    const ghost = append(plot, "span", "cursor ghost");

    /** @param {MouseEvent} event */
    const nearest = (event) => {
      const bounds = plot.getBoundingClientRect();
      const position = (event.clientX - bounds.left) / bounds.width;
      const distances = moments.map((moment) => Math.abs(moment[0] - position));
      return distances.indexOf(Math.min(...distances));
    };

    graph.onMove = () => placeCursor(cursor, moments[graph.moment]);
    plot.addEventListener("mousemove", (event) => placeCursor(ghost, moments[nearest(event)]));
    plot.addEventListener("click", (event) => {
      graph.show(nearest(event), graph.zoomed);
      graph.title.scrollIntoView({ block: "nearest" });
    });
    plot.addEventListener("keydown", (event) => {
      const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
      if (step && moments[graph.moment + step]) graph.show(graph.moment + step, graph.zoomed);
    });
  }

  for (const graph of graphs.filter(({ figure }) => figure.classList.contains("follows"))) {
    for (const plot of all(`.timeline[data-reel="${graph.figure.dataset.reel}"] .plot`)) {
      linkTimeline(plot, graph);
    }
  }

  // The controls, of which each section has its own copy

  /**
   * @param {string} key
   * @param {(value: string) => void} apply
   */
  function linkSwitch(key, apply) {
    const buttons = all(`.switch button[data-${key}]`);
    for (const button of buttons) {
      button.addEventListener("click", () => {
        const value = button.dataset[key] ?? "";
        const top = button.getBoundingClientRect().top;
        for (const other of buttons) {
          other.setAttribute("aria-pressed", String(other.dataset[key] === value));
        }
        apply(value);
        redraw();

        // What is above the button may have changed its height.
        window.scrollBy(0, button.getBoundingClientRect().top - top);
      });
    }
  }

  linkSwitch("frames", (value) => (state.frames = Number(value)));
  linkSwitch("device", (value) => {
    for (const panel of all(".panel")) panel.hidden = panel.dataset.device !== value;
  });

  const searchBoxes = /** @type {HTMLInputElement[]} */ (all(".controls input"));
  for (const box of searchBoxes) {
    box.addEventListener("input", () => {
      for (const other of searchBoxes) other.value = box.value;
      state.search = box.value.toLowerCase();
      redraw();
    });
  }

  window.addEventListener("resize", redraw);
  redraw();
})();
