// Makes the SVG interactive: it fills the window, and keeps its state in the URL's fragment.
import { readData } from "./data.js";
import { appendHtml, appendSvg, update } from "./dom.js";
import { FlameGraph, firstState } from "./graph.js";
import { escapePattern } from "./search.js";
import { readState, writeState } from "./url.js";

/** @import { State } from "./graph.js" */

const FEWEST_ROWS = 6;

const svg = /** @type {Element} */ (document.currentScript?.parentElement);
const data = readData(/** @type {Element} */ (svg.querySelector("#graph")));

// The state in the URL

/** @param {State} state */
function fragmentOf(state) {
  const fields = new URLSearchParams();
  writeState(fields, state, firstState(data));
  return fields.toString();
}

/** @param {boolean} isNewStep */
function saveState(isNewStep) {
  const url = new URL(location.href);
  url.hash = fragmentOf(graph.state);

  // Going to an empty fragment through `location` would scroll to the top.
  if (isNewStep && url.hash !== location.hash) history.pushState("saved", "", url);
  else history.replaceState("saved", "", url);
}

/** A search in a link goes to its largest match. A view that was saved here stays as it was. */
function restoreState() {
  graph.isTyping = false;
  graph.show(readState(new URLSearchParams(location.hash.slice(1)), data, firstState(data)));
  if (history.state === "saved") graph.moveCursor(graph.largestMatch());
  else graph.goToLargestMatch();
}

// The header, from the rows that header.c wrote

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Element} source A row or an item, whose first text gives the style.
 */
function appendLike(parent, tag, source) {
  const text = /** @type {Element} */ (source.querySelector("text"));
  const element = appendHtml(parent, tag, { class: text.getAttribute("class") ?? "" });
  element.style.fontSize = `${text.getAttribute("font-size")}px`;
  return element;
}

/**
 * @param {Element} row
 * @param {Element} item
 */
function copyItem(row, item) {
  const frame = item.getAttribute("data-frame");
  const copy = appendLike(row, frame ? "button" : "span", item);
  copy.title = item.querySelector("title")?.textContent ?? "";
  for (const part of item.querySelector("text")?.childNodes ?? []) {
    const className = part instanceof Element ? "strong" : "";
    appendHtml(copy, "span", { class: className }, part.textContent ?? "");
  }
  if (!frame) return;

  copy.addEventListener("click", () => {
    graph.change({ search: `^${escapePattern(frame)}$` });
    graph.picture.scroller.focus({ preventScroll: true });
    graph.goToLargestMatch();
  });
}

/** @param {Element} parent */
function copyHeader(parent) {
  const header = appendHtml(parent, "header");
  for (const source of svg.querySelectorAll("#header > g")) {
    const paragraph = source.getAttribute("aria-label");
    if (paragraph) {
      appendLike(header, "p", source).textContent = paragraph;
    } else {
      const row = appendHtml(header, "p", { class: "items" });
      for (const item of source.children) copyItem(row, item);
    }
  }
}

// The page

const holder = appendSvg(svg, "foreignObject", { width: "100%", height: "100%" });
const page = appendHtml(holder, "div", { class: "window" });
page.style.setProperty("--margin", `${data.margin}px`);

// Without this, a phone lays the picture out for a desktop and shrinks it.
appendHtml(page, "meta", { name: "viewport", content: "width=device-width, initial-scale=1" });
copyHeader(page);
for (const part of svg.querySelectorAll("#header, #legend, #frames")) part.remove();
svg.removeAttribute("viewBox");
if (!data.hasFixedWidth) update(svg, { width: "100%" });

const graph = new FlameGraph(page, data, Number(data.isDifferential));
graph.onChange = saveState;

/** The frames scroll in what the window has left. */
function fitToWindow() {
  const { scroller } = graph.picture;
  const rest = page.getBoundingClientRect().height - scroller.getBoundingClientRect().height;
  const windowHeight = Math.min(document.documentElement.clientHeight, window.innerHeight);
  const height = Math.floor(Math.max(windowHeight - rest, FEWEST_ROWS * data.frameHeight));
  graph.picture.keepRootInPlace(() => (scroller.style.maxHeight = `${height}px`));
  update(svg, { height: Math.ceil(page.getBoundingClientRect().height) });
}

window.addEventListener("keydown", (event) => graph.handleKey(event));
window.addEventListener("resize", () => {
  fitToWindow();
  graph.moveCursor(graph.cursor);
});
window.addEventListener("hashchange", () => {
  if (location.hash.slice(1) !== fragmentOf(graph.state)) restoreState();
});

graph.onLayout = fitToWindow;
svg.classList.add("live");
restoreState();
