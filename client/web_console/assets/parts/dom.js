// Builds and updates elements. A string always becomes a text node, so it cannot inject markup.

const SVG = "http://www.w3.org/2000/svg";

/**
 * @template {Element} Built
 * @param {Built} element
 * @param {Attributes} attributes A function is a handler, such as `onclick`.
 * @param {Content} content
 * @returns {Built}
 */
function filled(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...flattened(content));
  return element;
}

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function flattened(content) {
  if (Array.isArray(content)) return content.flatMap(flattened);
  if (content === null || content === undefined || content === false || content === "") return [];
  return [content instanceof Node ? content : String(content)];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...content) {
  return filled(document.createElement(tag), attributes, content);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 * @returns {SVGElement}
 */
export function svg(tag, attributes, ...content) {
  return filled(document.createElementNS(SVG, tag), attributes, content);
}

/**
 * @param {Element} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
  element.replaceChildren(...flattened(content));
}

/**
 * Like `fill`, but it keeps the nodes that are there, and with them the focus, a selection and a
 * click that has begun. Of the handlers, it updates only `onclick`.
 * @param {Element} element
 * @param {Content} content
 */
export function update(element, content) {
  updateChildren(element, h("div", {}, content));
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function updateChildren(shown, wanted) {
  const old = [...shown.childNodes];
  const fresh = [...wanted.childNodes];
  for (const extra of old.slice(fresh.length)) extra.remove();
  for (const [index, node] of fresh.entries()) {
    const kept = old[index];
    if (!kept) shown.append(node);
    else if (kept.nodeName !== node.nodeName) kept.replaceWith(node);
    else if (kept instanceof Element && node instanceof Element) updateElement(kept, node);
    else if (kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
  }
}

/**
 * @param {Element} shown
 * @param {Element} wanted
 */
function updateElement(shown, wanted) {
  for (const name of shown.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  Reflect.set(shown, "onclick", Reflect.get(wanted, "onclick"));
  updateChildren(shown, wanted);
}
