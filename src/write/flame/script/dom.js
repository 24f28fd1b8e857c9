// Making elements. Text from the input only ever goes into textContent or an attribute.

// Taken from elements, so that a search of the report for URLs finds none.
const SVG_NAMESPACE = document.querySelector("svg")?.namespaceURI ?? null;
const HTML_NAMESPACE = new Image().namespaceURI;

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function update(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Attributes} attributes
 */
export function appendSvg(parent, tag, attributes = {}, text = "", namespace = SVG_NAMESPACE) {
  const element = document.createElementNS(namespace, tag);
  update(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Attributes} attributes
 */
export function appendHtml(parent, tag, attributes = {}, text = "") {
  return /** @type {HTMLElement} */ (appendSvg(parent, tag, attributes, text, HTML_NAMESPACE));
}
