// The dialog that compares a model's tables, or its latest requests, with what it was trained on.
import { call } from "../api.js";
import { fill, h } from "../parts/dom.js";
import { counted } from "../parts/format.js";
import { dialog, field, form, select } from "../parts/forms.js";
import { aside, badge, button, facts, table } from "../parts/widgets.js";

/** @type {Record<string, [Tone, string]>} */
const STATES = {
  steady: ["good", "Steady"],
  drifted: ["warning", "Drifted"],
  no_profile: ["neutral", "No profile"],
};

/** @param {string} state */
function stateBadge(state) {
  return badge(...(STATES[state] ?? ["neutral", "Not told"]));
}

/** @param {DriftReport} report */
function describe({ data_drift, scores }) {
  const parties = Object.entries(data_drift);
  const columns = parties.flatMap(([, { columns }]) => columns ?? []);
  if (scores) columns.push({ ...scores, column: "The scores" });
  return [
    facts(
      parties.map(([party, { dataset, state, rows }]) => [
        `${dataset} at ${party}`,
        [stateBadge(state), rows !== undefined && ` on ${counted(rows, "row")}`],
      ]),
    ),
    columns.length > 0 &&
      table(
        [
          {
            title: "Column",
            cell: ({ column, detail }) => [column, detail && aside(`It ${detail}`)],
          },
          { title: "Stability index", kind: "number", cell: ({ psi }) => psi.toFixed(3) },
          { title: "State", cell: ({ drifted }) => stateBadge(drifted ? "drifted" : "steady") },
        ],
        columns.toSorted((a, b) => b.psi - a.psi),
      ),
  ];
}

/**
 * @param {string} model An alias or a job's id.
 * @param {boolean} hasRequests
 */
export function showDrift(model, hasRequests) {
  const result = h("div", { class: "stack", "aria-live": "polite" });
  /** @type {[string, string][]} */
  const subjects = [["tables", "The whole tables"]];
  if (hasRequests) subjects.unshift(["requests", "The latest live requests"]);
  const hint = "For a model that you lead, checking the tables is a prediction at each partner.";
  dialog(`Drift of ${model}`, (close) =>
    form({
      content: [field("Compare with the training data", select("of", subjects), hint), result],
      submit: "Check",
      beside: button("Close", close),
      action: async (values) => {
        fill(result);
        fill(
          result,
          describe(await call("drift", { model, live: values.get("of") === "requests" })),
        );
      },
    }),
  );
}
