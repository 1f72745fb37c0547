/** The element that `selector` names, which the page's own markup is sure to have. @param {string} selector @param {ParentNode} root @returns {any} */
export const find = (selector, root = document) => root.querySelector(selector);

/** Sets an element's text, and hides it if there is none. @param {HTMLElement} element @param {string} text */
export function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

/** @param {string} tag @param {string} text */
export const make = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
