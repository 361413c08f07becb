// The navigation, with the party's name, the number of waiting decisions and the daemon's state.
import { call, signOut } from "../api.js";
import { h, update } from "./dom.js";
import { repeat } from "./live.js";
import { href, icon } from "./widgets.js";

/** @type {[string, string, string][]} Each section's title, route and icon. */
const SECTIONS = [
  ["Home", "", "M3 9.5 10 3l7 6.5M5 8v9h3.5v-5h3v5H15V8"],
  ["Review", "review", "M10 2.5 4 5v5c0 3.5 2.5 6 6 7.5 3.5-1.5 6-4 6-7.5V5zM7.5 10l2 2 3.5-4"],
  ["Jobs", "jobs", "M3 3v14h14M6 13l3.5-4.5 3 2.5L17 5"],
  ["Data", "data", "M3 4h14v12H3zM3 8h14M3 12h14M8 4v12"],
  ["Models", "models", "m10 2.5 7 3.5v8l-7 3.5L3 14V6zM3 6l7 3.5L17 6M10 9.5v8"],
  ["Account", "usage", "M5 2.5h10v15l-2.5-1.5-2.5 1.5L7.5 16 5 17.5zM8 7h4M8 10.5h4"],
];

const partyName = h("strong");
const waitingCount = h("span", { class: "count" });
const daemonState = h("p", { class: "daemon" });
const links = new Map(
  SECTIONS.map(([title, route, path]) => [
    title,
    h("a", { href: href(route) }, icon(path), title, title === "Review" && waitingCount),
  ]),
);

/** @param {string} section */
export function markSection(section) {
  for (const [title, link] of links) link.ariaCurrent = title === section ? "page" : null;
}

async function showState() {
  if (!partyName.textContent) update(partyName, (await call("party", {}).catch(() => null))?.name);
  const waiting = await call("waiting", {}).catch(() => null);
  update(waitingCount, waiting?.filter((job) => job.awaits_decision).length || "");
  daemonState.classList.toggle("down", !waiting);
  update(daemonState, waiting ? "Daemon running" : "Daemon not answering");
}

export function sidebar() {
  repeat(new AbortController().signal, 3, showState);
  return h(
    "aside",
    { class: "sidebar" },
    h(
      "div",
      { class: "brand" },
      h("img", { src: "/icon.svg", alt: "" }),
      h("div", {}, h("span", {}, "Cleave"), partyName),
    ),
    h("nav", { "aria-label": "Sections" }, [...links.values()]),
    h("footer", {}, daemonState, h("button", { onclick: signOut }, "Sign out")),
  );
}
