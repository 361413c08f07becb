// Datasets with their profiles, and the grants that share them.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { capitalised, count, counted, day, moment } from "../parts/format.js";
import { confirmChange } from "../parts/forms.js";
import { live } from "../parts/live.js";
import {
  aside,
  badge,
  bullets,
  button,
  card,
  empty,
  heading,
  href,
  linkButton,
  notice,
  table,
  tiles,
} from "../parts/widgets.js";

/** @type {Record<string, Tone>} */
const LEVEL_TONES = { sealed: "good", guarded: "active", open: "warning" };

/** @param {Grant} grant */
function askToRevoke({ peer, dataset }) {
  confirmChange("Revoke this grant?", {
    content: h(
      "p",
      {},
      `${peer} can then no longer use ${dataset}. Its running jobs stop at once, and its models `,
      "can no longer score from this dataset. What it has already received stays with it.",
    ),
    submit: "Revoke the grant",
    danger: true,
    action: () =>
      call("revoke", { peer, dataset }).then(() => `${peer} may no longer use ${dataset}.`),
  });
}

/** @param {Grant} grant */
function scope({ columns, uses, approval }) {
  return [
    columns ? counted(columns.length, "column") : "All columns",
    uses ? `, to ${uses.join(", ")}` : "",
    approval && aside("Each job needs your approval"),
  ];
}

/** @param {Grant} grant */
function quotas({ released, max_models, max_people }) {
  if (max_models + max_people === 0) return "No limits";
  return [
    max_models > 0 && h("div", {}, `${count(released.models)} of ${counted(max_models, "model")}`),
    max_people > 0 && h("div", {}, `${count(released.people)} of ${count(max_people)} people`),
  ];
}

/** @param {Grant} grant */
function expiry({ expires, expired }) {
  if (!expires) return "Never";
  return expired ? badge("bad", `Expired ${day(expires)}`) : h("time", {}, day(expires));
}

/** @param {Grant[]} grants */
function grantList(grants) {
  if (grants.length === 0) {
    return empty("Nothing is granted", "No peer can use your data until you grant it a dataset.");
  }
  return table(
    [
      { title: "Peer", cell: (grant) => h("b", {}, grant.peer) },
      { title: "Dataset", cell: (grant) => grant.dataset },
      {
        title: "Level",
        cell: ({ level }) => badge(LEVEL_TONES[level] ?? "neutral", capitalised(level)),
      },
      { title: "Allows", cell: scope },
      { title: "Used", cell: quotas },
      { title: "Expires", cell: expiry },
      {
        title: "Actions",
        kind: "actions",
        cell: (grant) => {
          const subject = `${grant.dataset} to ${grant.peer}`;
          return [
            linkButton("Change", href("grant", grant.peer, grant.dataset), undefined, subject),
            button("Revoke", () => askToRevoke(grant), "danger", subject),
          ];
        },
      },
    ],
    grants,
  );
}

/** @param {Dataset[]} datasets */
function datasetList(datasets) {
  if (datasets.length === 0) {
    const advice = "Register a table. It stays where it is, and is shared only by a grant.";
    return empty("No datasets yet", advice, "cleave -C DIR dataset add NAME FILE");
  }
  return table(
    [
      {
        title: "Dataset",
        cell: ({ name }) => h("a", { class: "name", href: href("dataset", name) }, name),
      },
      {
        title: "Source",
        kind: "wide",
        cell: ({ source, snapshot }) => [source, snapshot && aside(`Copied ${moment(snapshot)}`)],
      },
      { title: "Granted to", cell: ({ granted_to }) => granted_to.join(", ") || "Nobody" },
    ],
    datasets,
  );
}

/** @param {View} view */
export function dataPage(view) {
  return [
    heading("Data", {
      about: "Your tables, and who may use them.",
      actions: linkButton("New grant", href("grant"), "primary"),
    }),
    live(
      view,
      3,
      () => call("datasets", {}),
      ({ datasets, grants }) => [
        card("Datasets", datasetList(datasets)),
        card("Grants", grantList(grants)),
      ],
    ),
  ];
}

/** @param {Profile} profile */
function describe({ rows, ids, columns, notes }) {
  const problems = columns.flatMap(({ problem }) => problem ?? []);
  return [
    tiles([
      [count(rows), "rows"],
      [count(ids.distinct), `different ids, in ${ids.columns.join(" and ")}`],
      [count(ids.repeats), "repeated ids"],
      [count(ids.blank), "blank ids"],
    ]),
    problems.length > 0 && notice("bad", "Some columns cannot be used", bullets(problems)),
    notes.length > 0 && notice("neutral", "Notes", bullets(notes)),
    card(
      "Columns",
      table(
        [
          { title: "Column", cell: ({ name }) => h("b", {}, name) },
          { title: "Type", cell: ({ type }) => capitalised(type) },
          { title: "Missing", kind: "number", cell: ({ gaps }) => count(gaps) },
          { title: "Distinct", kind: "number", cell: ({ distinct }) => count(distinct) },
          { title: "Values", kind: "wide", cell: ({ values }) => values },
        ],
        columns,
      ),
    ),
  ];
}

/** @param {View} view */
export function datasetPage(view) {
  const dataset = view.path[0] ?? "";
  const grant = `${href("grant")}?${new URLSearchParams({ dataset })}`;
  return [
    heading(dataset, {
      back: ["Data", href("data")],
      about: "A profile of the table as it is now. Only you see it.",
      actions: linkButton("Grant this dataset", grant, "primary"),
    }),
    live(view, Infinity, () => call("profile", { dataset }), describe),
  ];
}
