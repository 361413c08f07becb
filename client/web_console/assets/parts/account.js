// What the pages under Account share: their tabs, filters in the address, and downloads.
import { h } from "./dom.js";
import { heading, href } from "./widgets.js";

/** @type {[string, string][]} */
const TABS = [
  ["usage", "Usage"],
  ["audit", "Audit log"],
  ["erasure", "Erasure"],
];

/** @param {string} current The page's route. */
export function accountHeading(current) {
  const tabs = TABS.map(([route, title]) =>
    h("a", { href: href(route), "aria-current": route === current && "page" }, title),
  );
  return [
    heading("Account", { about: "What peers have had of your data, and who is kept out of it." }),
    h("nav", { class: "tabs", "aria-label": "Account" }, tabs),
  ];
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} query Empty values are left out.
 */
export function withQuery(route, query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `${href(route)}?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`;
}

/**
 * A form that opens the page again, with its values in the address.
 * @param {string} route
 * @param {Content} fields
 */
export function filters(route, fields) {
  const form = h("form", { class: "filters" }, fields, h("button", {}, "Show"));
  form.onsubmit = (event) => {
    event.preventDefault();
    const values = [...new FormData(form)].map(([name, value]) => [name, `${value}`.trim()]);
    location.hash = withQuery(route, Object.fromEntries(values));
  };
  return form;
}

/**
 * @param {string} name
 * @param {string[]} pieces
 */
export function download(name, pieces) {
  const address = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
