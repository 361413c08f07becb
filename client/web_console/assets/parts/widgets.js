// The building blocks of every page.
import { h, svg } from "./dom.js";

/**
 * The address of a page, from its route and arguments.
 * @param {string[]} words
 */
export function href(...words) {
  return `#/${words.map(encodeURIComponent).join("/")}`;
}

/** @param {string} path Strokes, on a square of 20. */
export function icon(path) {
  const attributes = { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: path }));
}

/**
 * @param {Content} title
 * @param {{about?: Content, actions?: Content, back?: [string, string]}} parts `back` is the title
 *   and the address of the page above.
 */
export function heading(title, { about, actions, back } = {}) {
  return h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      back && h("a", { class: "back", href: back[1] }, back[0]),
      h("h1", {}, title),
      about && h("p", {}, about),
    ),
    actions && h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {Content} title
 * @param {Content} content
 * @param {Content} [actions]
 */
export function card(title, content, actions) {
  return h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, title), actions && h("div", { class: "actions" }, actions)),
    content,
  );
}

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {"primary" | "danger" | "quiet"} [kind]
 * @param {string} [subject] What it acts on, where many buttons have the same label.
 */
export function button(label, onclick, kind, subject) {
  const name = subject && `${label}: ${subject}`;
  return h("button", { type: "button", class: kind, onclick, "aria-label": name }, label);
}

/**
 * A link that looks like a button.
 * @param {string} label
 * @param {string} address
 * @param {"primary" | "quiet"} [kind]
 * @param {string} [subject]
 */
export function linkButton(label, address, kind, subject) {
  const name = subject && `${label}: ${subject}`;
  return h("a", { class: `button ${kind ?? ""}`, href: address, "aria-label": name }, label);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Tone} tone
 * @param {Content} title
 * @param {Content} [content]
 * @param {Content} [actions]
 */
export function notice(tone, title, content, actions) {
  return h(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : undefined },
    h("div", {}, h("strong", {}, title), content && h("div", {}, content)),
    actions && h("div", { class: "actions" }, actions),
  );
}

/** @param {unknown} error */
export function problem(error) {
  return notice("bad", "That did not work", error instanceof Error ? error.message : String(error));
}

/**
 * Says that there is nothing to list, and how something gets here.
 * @param {string} title
 * @param {Content} advice
 * @param {string} [command]
 */
export function empty(title, advice, command) {
  return h(
    "div",
    { class: "empty" },
    h("strong", {}, title),
    h("p", {}, advice),
    command && h("code", {}, command),
  );
}

/**
 * In a narrow window, each row becomes a list of its cells.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(({ title, kind }) =>
    h("th", { scope: "col", class: kind }, h("span", {}, title)),
  );
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(({ title, cell, kind }) =>
      h("td", { class: kind, "data-title": title }, h("div", {}, cell(row))),
    );
  const body = rows.map((row) => h("tr", {}, cells(row)));
  return h(
    "div",
    { class: "scroll" },
    h("table", { class: "list" }, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, body)),
  );
}

/** @param {[string, Content][]} rows Those without a value are left out. */
export function facts(rows) {
  const known = rows.filter(([, value]) => value);
  return h(
    "dl",
    {},
    known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {[Content, string][]} figures Each with what it counts. */
export function tiles(figures) {
  return h(
    "div",
    { class: "tiles" },
    figures.map(([figure, meaning]) =>
      h("div", { class: "tile" }, h("b", {}, figure), h("small", {}, meaning)),
    ),
  );
}

/** @param {Content[]} items */
export function bullets(items) {
  const points = items.map((item) => h("li", {}, item));
  return points.length > 0 && h("ul", { class: "bullets" }, points);
}

/** @param {Content[]} content A second, fainter line. */
export function aside(...content) {
  return h("small", { class: "aside" }, content);
}
