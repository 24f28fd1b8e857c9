// Zoom and search for the flame graph. The picture is complete without this script.
// script_data.c describes the data, and frames.c has the layout rules that are repeated here.
"use strict";

(function () {
  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";
  const HELP = "click: zoom   /: search   Esc: reset   u, d: out, in   n, p: next, previous";

  /** Weights are BigInts of billionths, so that every sum is exact. */
  const ONE = 1000000000n;

  /**
   * @typedef {object} Name
   * @property {string} full
   * @property {string} brief
   * @property {string} core
   * @property {string} hint
   *
   * @typedef {object} Frame
   * @property {number} index
   * @property {number} end The index after its last descendant.
   * @property {number} depth
   * @property {Frame | null} parent
   * @property {Name} name
   * @property {bigint} start
   * @property {bigint} total Its width.
   * @property {bigint} after The same, unless the graph shows losses.
   * @property {bigint | null} before
   * @property {string} paint The class of a pruned frame.
   * @property {Element | null} element Null until a pruned frame is first shown.
   * @property {boolean} isMatch
   */

  const svg = /** @type {Element} */ (document.currentScript?.parentElement);
  const layer = /** @type {Element} */ (svg.querySelector("#frames"));
  const data = /** @type {Element} */ (svg.querySelector("#graph"));

  /** @param {string} name */
  const setting = (name) => data.getAttribute("data-" + name) ?? "";

  const pageWidth = Number(svg.getAttribute("width"));
  const fontSize = Number(svg.getAttribute("font-size"));
  const top = Number(setting("top"));
  const margin = Number(setting("margin"));
  const inset = Number(setting("inset"));
  const frameHeight = Number(setting("frame-height"));
  const minWidth = Number(setting("min-width"));
  const cellWidth = Number(setting("cell-width-thousandths")) / 1000;
  const showsLosses = setting("losses") === "1";
  const countName = setting("count-name");
  const widthRanges = setting("widths").split(";").map((range) => range.split(",").map(Number));

  /** In a narrow picture the bar takes a second line, and the page grows by that much. */
  const isNarrow = pageWidth < 100 * cellWidth;
  const secondLineHeight = isNarrow ? fontSize * 1.75 : 0;
  const barHeight = fontSize * 2.5 + secondLineHeight;

  // Numbers

  /** @param {string} text */
  function parseWeight(text) {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(9, "0"));
  }

  const span = parseWeight(setting("span"));
  const scale = new Map([
    ["bytes", { step: 1024, units: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] }],
    ["nanoseconds", { step: 1000, units: ["ns", "us", "ms", "s"] }],
    ["FLOPs", { step: 1000, units: ["", ..."kMGTPE"].map((prefix) => prefix + "FLOP") }],
  ]).get(countName);

  /** @param {bigint} weight */
  const isRounded = (weight) => !!scale && weight >= BigInt(scale.step) * ONE;

  /** @param {bigint} weight */
  function formatCount(weight) {
    const fraction = String(weight % ONE).padStart(9, "0").replace(/0+$/, "");
    return (weight / ONE).toLocaleString("en-US") + (fraction ? "." + fraction : "");
  }

  /** @param {bigint} weight */
  function formatWeight(weight) {
    if (!scale) return formatCount(weight);
    const { step, units } = scale;
    if (!isRounded(weight)) return `${formatCount(weight).replace(",", "")} ${units[0]}`;

    let value = Number(weight / ONE) / step;
    let unit = 1;
    for (; value >= step - 0.05 && unit + 1 < units.length; unit++) value /= step;
    return `${(Math.round(value * 10) / 10).toFixed(1)} ${units[unit]}`;
  }

  /** @param {bigint} weight */
  function formatExactly(weight) {
    const exact = `${formatCount(weight)} ${countName}`;
    return isRounded(weight) ? `${formatWeight(weight)} (${exact})` : exact;
  }

  /** @param {bigint} weight */
  function formatWithShare(weight) {
    if (showsLosses) return formatExactly(weight);
    const percent = Math.round((Number(weight) / Number(span)) * 10000) / 100;
    return `${formatExactly(weight)}, ${percent.toFixed(2)}%`;
  }

  // The tree

  /** @returns {Name[]} */
  function readNames() {
    return setting("names").split("\n").map((line) => {
      const [full, brief, core, hint] = line.split("\t");
      return { full, brief: brief || full, core: core || brief || full, hint };
    });
  }

  function readFrames() {
    const names = readNames();
    const drawn = Array.from(layer.children).values();
    /** @type {Frame[]} */
    const path = [];

    const all = setting("frames").split(";").slice(0, -1).map((record, index) => {
      const [depth, name, start, total, before, paint, after] = record.split(",");
      path.length = Number(depth);
      /** @type {Frame} */
      const frame = {
        index,
        end: index + 1,
        depth: Number(depth),
        parent: path[path.length - 1] ?? null,
        name: names[Number(name)],
        start: parseWeight(start),
        total: parseWeight(total),
        after: parseWeight(after ?? total),
        before: before ? parseWeight(before) : null,
        paint,
        element: paint ? null : (drawn.next().value ?? null),
        isMatch: false,
      };
      path.push(frame);
      return frame;
    });

    for (const frame of all.slice().reverse()) {
      if (frame.parent) frame.parent.end = Math.max(frame.parent.end, frame.end);
    }
    return all;
  }

  const frames = readFrames();
  const root = frames[0];
  const frameOf = new Map(frames.map((frame) => [frame.element, frame]));
  const drawnRows = rowsOf(frames.filter((frame) => frame.element));
  const spaceBelow = Number(svg.getAttribute("height")) - top - drawnRows * frameHeight;
  let zoomed = root;

  /** @param {Frame[]} shown */
  function rowsOf(shown) {
    return shown.reduce((rows, frame) => Math.max(rows, frame.depth + 1), 0);
  }

  /** @param {Frame} parent */
  function childrenOf(parent) {
    const children = [];
    for (let i = parent.index + 1; i < parent.end; i = frames[i].end) children.push(frames[i]);
    return children;
  }

  /** @param {Frame[]} candidates */
  function largestOf(candidates) {
    return candidates.reduce((a, b) => (b.total > a.total ? b : a), candidates[0]);
  }

  // Labels

  /** @param {string} character */
  function cellsOf(character) {
    const code = character.codePointAt(0) ?? 0;
    return widthRanges.find(([first, last]) => code >= first && code <= last)?.[2] ?? 1;
  }

  /**
   * The longest start of `text` that fits, and the cells that it leaves.
   * @param {string} text
   * @param {number} cells
   */
  function fit(text, cells) {
    let kept = "";
    for (const character of text) {
      if (cellsOf(character) > cells) break;
      cells -= cellsOf(character);
      kept += character;
    }
    return { kept, left: cells };
  }

  /** @param {Frame} frame */
  function formatChange(frame) {
    const change = frame.after - (frame.before ?? 0n);
    return change < 0n ? "-" + formatWeight(-change) : "+" + formatWeight(change);
  }

  /** @param {Frame} frame */
  function figureOf(frame) {
    if (!showsLosses) return formatWeight(frame.total);
    return frame.after === frame.before ? "" : formatChange(frame);
  }

  /**
   * The name, and then the weight and the hint if there is room.
   * @param {Frame} frame
   * @param {number} cells
   */
  function labelOf(frame, cells) {
    const { brief, core, hint } = frame.name;
    const whole = [brief, core].find((form) => fit(form, cells).kept === form);
    if (whole === undefined) return cells >= 3 ? [fit(core, cells - 1).kept + "…"] : [];

    const parts = [whole];
    const weight = figureOf(frame);
    const isNews = frame === zoomed || !frame.parent || weight !== figureOf(frame.parent);
    let left = fit(whole, cells).left;
    for (const extra of [isNews ? weight : "", hint]) {
      if (whole && extra && extra.length + 2 <= left) {
        parts.push("\u00a0 " + extra);
        left -= extra.length + 2;
      }
    }
    return parts;
  }

  /**
   * The lines of the tooltip that follow the name.
   * @param {Frame} frame
   */
  function factsOf(frame) {
    const facts = [formatWithShare(frame.after)];
    if (frame.before !== null) {
      facts.push(`${formatChange(frame)} from ${formatExactly(frame.before)}`);
    }
    return frame.name.hint ? [...facts, frame.name.hint] : facts;
  }

  // Drawing

  /**
   * @param {Element} element
   * @param {Record<string, string | number>} attributes
   */
  function update(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      element.setAttribute(name, String(value));
    }
    return element;
  }

  /**
   * @param {Element} parent
   * @param {string} tag
   * @param {Record<string, string | number>} attributes
   * @param {string} text
   * @param {string} namespace
   */
  function append(parent, tag, attributes = {}, text = "", namespace = SVG) {
    const element = update(document.createElementNS(namespace, tag), attributes);
    element.textContent = text;
    return parent.appendChild(element);
  }

  /** @param {Frame} frame */
  function elementOf(frame) {
    if (!frame.element) {
      frame.element = append(layer, "g", { class: frame.paint });
      append(frame.element, "title", {}, [frame.name.full, ...factsOf(frame)].join("\n"));
      append(frame.element, "rect", { height: frameHeight - 1 });
      frameOf.set(frame.element, frame);
    }
    return frame.element;
  }

  /** @param {bigint} weight */
  function widthOf(weight) {
    const fullWeight = zoomed === root ? span : zoomed.total;
    return (Number(weight) / Number(fullWeight)) * (pageWidth - 2 * margin);
  }

  /**
   * @param {Frame} frame
   * @param {number} rows
   */
  function drawFrame(frame, rows) {
    const isAncestor = frame.depth < zoomed.depth;
    const x = margin + (isAncestor ? 0 : widthOf(frame.start - zoomed.start));
    const row = setting("inverted") === "1" ? frame.depth : rows - 1 - frame.depth;
    const y = top + row * frameHeight;
    const width = widthOf(isAncestor ? zoomed.total : frame.total);

    const element = elementOf(frame);
    element.removeAttribute("display");
    update(element.children[1], { x, y, width: width - Math.min(width / 5, 1) });

    element.children[2]?.remove();
    const cells = Math.floor(Math.max(width - 2 * inset, 0) / cellWidth);
    const [name, ...extras] = labelOf(frame, cells);
    if (name) {
      const baseline = y + (frameHeight - 1) / 2 + fontSize * 0.35;
      const text = append(element, "text", { x: x + inset, y: baseline }, name);
      for (const extra of extras) append(text, "tspan", {}, extra);
    }
  }

  /** @param {Frame} frame */
  function isShown(frame) {
    if (zoomed === root) return !frame.paint;
    if (frame.index <= zoomed.index) return frame.end >= zoomed.end;
    return frame.index < zoomed.end && widthOf(frame.total) >= minWidth;
  }

  function drawFrames() {
    const shown = frames.filter(isShown);
    const rows = Math.max(drawnRows, rowsOf(shown));
    const height = top + rows * frameHeight + spaceBelow + secondLineHeight;
    update(svg, { height, viewBox: `0 0 ${pageWidth} ${height}` });

    for (const frame of frames) frame.element?.setAttribute("display", "none");
    for (const frame of shown) drawFrame(frame, rows);
  }

  // The bar

  const barHolder = append(svg, "foreignObject", { height: barHeight });
  const bar = append(barHolder, "div", { class: isNarrow ? "bar narrow" : "bar" }, "", HTML);
  const status = append(bar, "span", { id: "status" }, HELP, HTML);
  const matched = append(bar, "output", { id: "matched" }, "", HTML);
  const searchBox = /** @type {HTMLInputElement} */ (
    append(bar, "input", { id: "search", placeholder: "search (regex)" }, "", HTML)
  );
  const caseButton = append(bar, "button", { id: "case", title: "Key: i" }, "Ignore case", HTML);
  const resetButton = append(bar, "button", { id: "reset", title: "Key: Esc" }, "Reset", HTML);
  update(searchBox, { "aria-label": "Search", spellcheck: "false", autocomplete: "off" });
  let ignoresCase = false;

  /** Keeps the bar in view when the graph is larger than the window. */
  function placeBar() {
    const bounds = svg.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement; // Less the scroll bars.
    const zoom = bounds.width / pageWidth || 1;
    const left = Math.max(-bounds.left, 0) / zoom;
    const right = Math.min(bounds.width, clientWidth - bounds.left) / zoom;
    const bottom = Math.min(bounds.height, clientHeight - bounds.top) / zoom;
    const width = Math.max(right - left, 0);
    update(barHolder, { x: left, y: Math.max(bottom - barHeight, 0), width });
  }

  /** @param {Frame | null | undefined} frame */
  function showStatus(frame) {
    const facts = frame && factsOf(frame).slice(0, showsLosses ? 2 : 1).join(", ");
    const words = frame && [facts + " ", setting("name-type"), frame.name.full];
    status.textContent = words ? words.filter(Boolean).join(" ") : HELP;
  }

  // Search

  /**
   * The matches from `base` on that are not inside another, so that no byte counts twice.
   * @param {Frame} base
   */
  function outermostMatches(base) {
    const matches = [];
    for (let i = base.index; i < base.end; i = frames[i].isMatch ? frames[i].end : i + 1) {
      if (frames[i].isMatch) matches.push(frames[i]);
    }
    return matches;
  }

  function compileSearch() {
    try {
      return searchBox.value ? new RegExp(searchBox.value, ignoresCase ? "i" : "") : null;
    } catch {
      return null;
    }
  }

  /**
   * @param {Frame} base
   * @param {"before" | "after"} side
   */
  function matchedWithin(base, side = "after") {
    for (let frame = base.parent; frame; frame = frame.parent) {
      if (frame.isMatch) return base[side] ?? 0n;
    }
    return outermostMatches(base).reduce((total, frame) => total + (frame[side] ?? 0n), 0n);
  }

  function describeMatches() {
    const verb = setting("complete") === "1" ? "Matched" : "Matched at least";
    const inView = zoomed === root ? "" : `; ${formatWeight(matchedWithin(zoomed))} in view`;
    const before = showsLosses ? `, from ${formatWeight(matchedWithin(root, "before"))}` : "";
    return `${verb} ${formatWithShare(matchedWithin(root))}${before}${inView}`;
  }

  /** The shown frames that stand in for matches too thin to draw. */
  function holdersOfThinMatches() {
    const holders = new Set();
    for (const match of outermostMatches(zoomed)) {
      let frame = match;
      while (frame.parent && !isShown(frame)) frame = frame.parent;
      if (frame !== match) holders.add(frame);
    }
    return holders;
  }

  /** @param {boolean} isSearching */
  function highlight(isSearching) {
    const holders = holdersOfThinMatches();
    for (const frame of frames.filter(isShown)) {
      const { classList } = elementOf(frame);
      classList.toggle("match", frame.isMatch);
      classList.toggle("holds-match", holders.has(frame));
      classList.toggle("faded", isSearching ? !frame.isMatch : frame.depth < zoomed.depth);
    }
  }

  function search() {
    const pattern = compileSearch();
    for (const frame of frames) {
      const { full, brief } = frame.name;
      frame.isMatch = frame !== root && !!pattern && (pattern.test(full) || pattern.test(brief));
    }
    highlight(!!pattern);

    const failure = searchBox.value ? "Not a regular expression" : "";
    matched.textContent = pattern ? describeMatches() : failure;
    update(matched, { title: matched.textContent }); // A narrow bar may cut it short.
    bar.classList.toggle("searching", !!searchBox.value);
  }

  // State, which lives in the URL fragment

  function currentFragment() {
    const state = new URLSearchParams();
    if (zoomed !== root) state.set("zoom", String(zoomed.index));
    if (searchBox.value) state.set("search", searchBox.value);
    if (ignoresCase) state.set("ignorecase", "1");
    return state.toString();
  }

  function refresh() {
    search();
    update(caseButton, { "aria-pressed": String(ignoresCase) });
    resetButton.toggleAttribute("disabled", zoomed === root && !searchBox.value);
  }

  /** @param {boolean} isNewEntry Whether the browser's Back button should undo the change. */
  function commit(isNewEntry) {
    refresh();
    const url = new URL(location.href);
    url.hash = currentFragment();
    if (url.hash === location.hash) return;

    // Going to an empty fragment through `location` would scroll to the top.
    if (isNewEntry) history.pushState(null, "", url);
    else history.replaceState(null, "", url);
  }

  function restore() {
    const state = new URLSearchParams(location.hash.slice(1));
    setZoom(frames[Number(state.get("zoom"))] ?? root);
    searchBox.value = state.get("search") ?? "";
    ignoresCase = state.has("ignorecase");
    refresh();
  }

  /** @param {Frame} frame */
  function setZoom(frame) {
    zoomed = frame;
    drawFrames();
    if (frame !== root) reveal(frame);
    showStatus(frame === root ? null : frame);
    placeBar();
  }

  /** @param {Frame} frame */
  function reveal(frame) {
    const bounds = elementOf(frame).getBoundingClientRect();
    if (bounds.top < 0 || bounds.bottom > window.innerHeight - barHeight) {
      window.scrollBy(0, bounds.top - window.innerHeight / 2);
    }
  }

  // Commands

  /** @param {Frame | null | undefined} frame */
  function zoomTo(frame) {
    if (!frame) return;
    setZoom(frame);
    commit(true);
  }

  /** Frames of one weight look the same when zoomed, so the keys move between runs of them. */
  function startOfRun() {
    let frame = zoomed;
    while (frame.parent && frame.parent.total === frame.total) frame = frame.parent;
    return frame;
  }

  function zoomIn() {
    let child = largestOf(childrenOf(zoomed));
    while (child && child.total === zoomed.total) child = largestOf(childrenOf(child));
    zoomTo(child);
  }

  /** @param {number} step */
  function zoomToSibling(step) {
    const frame = startOfRun();
    const siblings = frame.parent ? childrenOf(frame.parent) : [];
    zoomTo(siblings[siblings.indexOf(frame) + step]);
  }

  function reset() {
    searchBox.value = "";
    zoomTo(root);
  }

  function finishSearch() {
    searchBox.blur();
    const largest = largestOf(outermostMatches(zoomed).filter(isShown));
    if (largest) reveal(largest);
  }

  function toggleCase() {
    ignoresCase = !ignoresCase;
    commit(false);
  }

  /** @type {Record<string, (() => void) | undefined>} */
  const COMMANDS = {
    "/": () => {
      searchBox.focus();
      searchBox.select();
    },
    Escape: reset,
    u: () => zoomTo(startOfRun().parent ?? root),
    d: zoomIn,
    n: () => zoomToSibling(1),
    p: () => zoomToSibling(-1),
    i: toggleCase,
  };

  /** @type {Record<string, (() => void) | undefined>} */
  const SEARCH_BOX_COMMANDS = {
    Enter: finishSearch,
    Escape: () => {
      searchBox.value = "";
      searchBox.blur();
      commit(false);
    },
  };

  /** @param {KeyboardEvent} event */
  function commandFor(event) {
    if (event.ctrlKey || event.metaKey) return event.key === "f" ? COMMANDS["/"] : undefined;
    if (event.altKey || event.isComposing) return undefined;
    return (event.target === searchBox ? SEARCH_BOX_COMMANDS : COMMANDS)[event.key];
  }

  /** @param {Event} event */
  function frameAt(event) {
    return frameOf.get(/** @type {Element} */ (event.target).closest("g"));
  }

  window.addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (command) event.preventDefault();
    command?.();
  });
  window.addEventListener("hashchange", () => {
    if (location.hash.slice(1) !== currentFragment()) restore();
  });
  window.addEventListener("scroll", placeBar);
  window.addEventListener("resize", placeBar);
  layer.addEventListener("click", (event) => zoomTo(frameAt(event)));
  layer.addEventListener("mouseover", (event) => showStatus(frameAt(event)));
  layer.addEventListener("mouseleave", () => showStatus(null));
  searchBox.addEventListener("input", () => commit(false));
  caseButton.addEventListener("click", toggleCase);
  resetButton.addEventListener("click", reset);

  svg.classList.add("live");
  restore();
})();
