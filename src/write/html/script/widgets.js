// Buttons, switches and tables for the parts of the page that the script makes.
import { appendHtml, update } from "../../flame/script/dom.js";

/** @import { Attributes } from "../../flame/script/dom.js" */
/** @import { Phrase } from "./words.js" */

/**
 * @param {string} selector
 * @param {ParentNode} parent
 */
export function selectAll(selector, parent = document) {
  return /** @type {HTMLElement[]} */ (Array.from(parent.querySelectorAll(selector)));
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {Attributes} attributes
 * @param {() => void} onClick
 */
export function appendButton(parent, text, attributes, onClick) {
  const button = appendHtml(parent, "button", attributes, text);
  button.addEventListener("click", onClick);
  return button;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Phrase} phrase
 * @param {Attributes} attributes
 */
export function appendPhrase(parent, tag, phrase, attributes = {}) {
  const element = appendHtml(parent, tag, attributes);
  element.append(...phrase);
  return element;
}

/**
 * @template {string} T
 * @param {Element} parent
 * @param {string} label
 * @param {Record<T, string>} choices Their texts.
 * @param {(choice: T) => void} onChoice
 * @returns {(choice: T) => void} Shows which one is chosen.
 */
export function appendSwitch(parent, label, choices, onChoice) {
  const group = appendHtml(parent, "div", { class: "switch", role: "group", "aria-label": label });
  const buttons = /** @type {T[]} */ (Object.keys(choices)).map((choice) =>
    appendButton(group, choices[choice], { "data-choice": choice }, () => onChoice(choice)),
  );
  return (choice) => {
    for (const each of buttons) update(each, { "aria-pressed": each.dataset.choice === choice });
  };
}

/**
 * @param {Element} parent
 * @param {string[]} titles Those that end with "#" are of numbers.
 * @returns {(cells: Phrase[]) => HTMLElement} Adds a row.
 */
export function appendTable(parent, titles) {
  const table = appendHtml(parent, "table");
  const columns = titles.map((title) => ({
    class: title.endsWith("#") ? "number" : "",
    "data-of": title.replace("#", ""),
  }));
  const header = appendHtml(appendHtml(table, "thead"), "tr");
  for (const column of columns) appendHtml(header, "th", column, column["data-of"]);

  const body = appendHtml(table, "tbody");
  return (cells) => {
    const row = appendHtml(body, "tr");
    cells.forEach((cell, i) => appendPhrase(row, "td", cell, columns[i]));
    return row;
  };
}

/**
 * Makes the contents anew. The focus stays with the button that has the same "data-key".
 * @param {HTMLElement} element
 * @param {() => void} fill
 */
export function refill(element, fill) {
  const { activeElement } = document;
  const key = element.contains(activeElement) && activeElement?.getAttribute("data-key");
  element.replaceChildren();
  fill();
  const same = key && selectAll("[data-key]", element).find((each) => each.dataset.key === key);
  if (same) same.focus({ preventScroll: true });
}

/**
 * Calls `onResize` when the element is shown with another size.
 * @param {HTMLElement} element
 * @param {() => void} onResize
 */
export function watchSize(element, onResize) {
  const observer = new ResizeObserver(() => element.clientWidth && requestAnimationFrame(onResize));
  observer.observe(element);
}
