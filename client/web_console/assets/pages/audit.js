// The audit log, newest first, with its filters, its download and the check of its hash chain.
import { call } from "../api.js";
import { accountHeading, download, filters, withQuery } from "../parts/account.js";
import { h } from "../parts/dom.js";
import { capitalised, count, moment } from "../parts/format.js";
import { announce, field, inform, input } from "../parts/forms.js";
import { live } from "../parts/live.js";
import {
  aside,
  badge,
  button,
  card,
  empty,
  href,
  linkButton,
  notice,
  table,
} from "../parts/widgets.js";

/** @type {Record<string, Tone>} */
const TONES = { waiting: "warning", refused: "bad", rejected: "bad" };

/** @type {Column<AuditEntry>[]} */
const COLUMNS = [
  {
    title: "Time",
    cell: (entry) => [h("time", {}, moment(entry.time)), aside(`Entry ${count(entry.number)}`)],
  },
  { title: "Who", cell: (entry) => entry.peer ?? h("i", {}, "Owner") },
  { title: "Action", cell: (entry) => [entry.action, aside(entry.dataset)] },
  {
    title: "Decision",
    cell: ({ decision }) => decision && badge(TONES[decision] ?? "good", capitalised(decision)),
  },
  {
    title: "Sent",
    kind: "number",
    cell: ({ peer, rows, bytes }) =>
      peer && [`${count(rows)} rows`, aside(`${count(bytes)} bytes`)],
  },
  {
    title: "Detail",
    kind: "wide",
    cell: ({ job, detail }) => [job && h("a", { href: href("job", job) }, job), aside(detail)],
  },
];

/** @param {AuditQuery} query */
async function saveEntries(query) {
  announce("The download is being prepared.");
  const pieces = [];
  let after = 0;
  do {
    const page = await call("audit-file", { ...query, after });
    pieces.push(page.csv);
    after = page.next;
  } while (after > 0);
  download("audit.csv", pieces);
}

async function saveHead() {
  download("audit-head.json", [JSON.stringify(await call("audit-head", {}), null, 2)]);
}

async function verify() {
  const verdict = await call("verify-audit", {}).then(
    ({ text }) => notice("good", "The log is intact", text),
    (error) => notice("bad", "The log could not be verified", error.message),
  );
  inform("Hash chain", verdict);
}

/** @param {View} view */
export function auditPage(view) {
  /** @param {string} name */
  const given = (name) => view.query.get(name) ?? "";
  const query = {
    since: given("since"),
    until: given("until"),
    peer: given("peer"),
    dataset: given("dataset"),
    after: Number(given("after")),
  };
  /** @param {{entries: AuditEntry[], next: number}} page */
  const list = ({ entries, next }) => {
    if (entries.length === 0)
      return empty("No entries", "Nothing in the log matches these filters.");
    const pages = [
      query.after > 0 && linkButton("Newest", withQuery("audit", { ...query, after: 0 })),
      next > 0 && linkButton("Older", withQuery("audit", { ...query, after: next })),
    ];
    return [
      table(COLUMNS, entries),
      pages.some(Boolean) && h("footer", { class: "actions" }, pages),
    ];
  };
  return [
    accountHeading("audit"),
    filters("audit", [
      field("From", input("since", { type: "date", value: query.since })),
      field("To", input("until", { type: "date", value: query.until })),
      field("Peer", input("peer", { value: query.peer, placeholder: "Any" })),
      field("Dataset", input("dataset", { value: query.dataset, placeholder: "Any" })),
    ]),
    card(
      "Entries",
      live(view, 10, () => call("audit", query), list),
      [
        button("Verify", verify),
        button("Download signed head", saveHead),
        button("Download CSV", () => saveEntries(query)),
      ],
    ),
  ];
}
