// Makes or changes a grant. The form sends only the terms that the owner has set or changed. The
// server fills in the others, checks them all, and says what the grant would allow.
import { call } from "../api.js";
import { fill, h } from "../parts/dom.js";
import { capitalised } from "../parts/format.js";
import { choice, confirmChange, field, form, input, select, textOf } from "../parts/forms.js";
import { loading } from "../parts/live.js";
import {
  bullets,
  card,
  empty,
  heading,
  href,
  linkButton,
  notice,
  problem,
} from "../parts/widgets.js";

/** @type {Record<string, string>} */
const USES = {
  train: "Train models",
  predict: "Predict for a table",
  score: "Score live",
  count: "Count the overlap",
};

/** @type {[string, string, string][]} Each term, its label and a hint. */
const QUOTAS = [
  ["max_models", "Most models", "That it may ever fit. 0 is no limit."],
  ["max_people", "Most people", "That it may ever get results for. 0 is no limit."],
];
/** @type {[string, string, string][]} */
const LIMITS = [
  ["min_overlap", "Fewest rows to train on", "0 is no limit."],
  ["max_rate", "Most ids scored a second", "0 is no limit."],
  ["private_lookups", "Private lookups a day", "Scores whose ids you do not see. 0 allows none."],
  ["max_cut", "Most activations for a row", "0 is no limit."],
  ["max_parameters", "Most parameters in your model", "0 is no limit."],
  ["min_count_ids", "Fewest ids in a count", "0 is no limit."],
  ["max_counts", "Most counts in 24 hours", "0 is no limit."],
];
/** @type {[string, string, string][]} */
const SWITCHES = [
  ["approval", "Ask me before each job", "A job waits under Review until you decide."],
  ["reasons", "Let a score's reasons name my columns", "This shows the peer more of them."],
  [
    "allow_exposure",
    "Accept a model that exposes my columns",
    "One that sends them almost unchanged.",
  ],
];

/**
 * @param {Party} party
 * @param {Grant | undefined} grant
 */
function levelChoices(party, grant) {
  const levels = party.levels.toReversed();
  const chosen = grant?.level ?? levels[0]?.name;
  const choices = levels.map(({ name, meaning, allowed }) => {
    const attributes = { type: "radio", value: name, checked: name === chosen, disabled: !allowed };
    const hint = allowed ? meaning : `${meaning} Your party.yaml does not allow this level.`;
    return choice("level", h("b", {}, capitalised(name)), attributes, hint);
  });
  return h("fieldset", { class: "levels" }, h("legend", {}, "From the safest for you"), choices);
}

/**
 * @param {string} legend
 * @param {string} term
 * @param {[string, string][]} options Each value and its label.
 * @param {string[]} chosen
 */
function checklist(legend, term, options, chosen) {
  const boxes = options.map(([value, label]) =>
    choice(term, label, { value, checked: chosen.includes(value) }),
  );
  return h("fieldset", { class: "checklist" }, h("legend", {}, legend), boxes);
}

/**
 * @param {HTMLElement} box
 * @param {string} dataset
 * @param {string[]} chosen
 */
async function showColumns(box, dataset, chosen) {
  box.dataset.of = dataset;
  box.dataset.shown = "";
  fill(box, loading("Reading the table…"));
  const names = await call("profile", { dataset }).then(
    ({ columns }) => columns.map(({ name }) => name),
    (error) => problem(error),
  );
  if (box.dataset.of !== dataset) return;
  if (!Array.isArray(names)) return fill(box, names);
  const options = [...new Set([...names, ...chosen])];
  const legend = "Only these columns. With none ticked, it may use all of them.";
  fill(
    box,
    checklist(
      legend,
      "columns",
      options.map((name) => [name, name]),
      chosen,
    ),
  );
  box.dataset.shown = dataset;
}

/**
 * @param {[string, string, string][]} limits
 * @param {Grant | undefined} grant
 */
function limitFields(limits, grant) {
  return limits.map(([term, label, hint]) => {
    const value = grant && String(grant[term]);
    const placeholder = grant ? "Unchanged" : "The level's default";
    return field(label, input(term, { type: "number", min: 0, value, placeholder }), hint);
  });
}

/**
 * @param {Party} party
 * @param {Grant | undefined} grant
 */
function furtherTerms(party, grant) {
  const rounding = select(
    "round_dates",
    [["", "The level's default"], ...party.roundings],
    grant?.round_dates,
  );
  return h(
    "details",
    {},
    h("summary", {}, "More limits"),
    h(
      "div",
      { class: "fields" },
      limitFields(LIMITS, grant),
      field("Round dates to", rounding, "For a table of events."),
    ),
  );
}

/**
 * @param {FormData} values
 * @param {Grant | undefined} grant
 * @returns {Terms}
 */
function changedTerms(values, grant) {
  /** @type {Terms} */
  const terms = { level: textOf(values, "level"), round_dates: textOf(values, "round_dates") };
  for (const term of ["columns", "uses"]) terms[term] = values.getAll(term).map(String);
  for (const [term] of SWITCHES) terms[term] = values.has(term);
  for (const [term] of [...QUOTAS, ...LIMITS]) {
    const text = textOf(values, term);
    if (text !== "" && text !== String(grant?.[term])) terms[term] = text;
  }
  const expires = textOf(values, "expires");
  if (expires !== (grant?.expires?.slice(0, 10) ?? "")) terms.expires = expires || null;
  return terms;
}

/** @param {GrantRequest} request */
async function askToGrant(request) {
  const { text, widens, caution } = await call("preview-grant", request);
  confirmChange(request.amend ? "Change this grant?" : "Make this grant?", {
    content: [
      h("p", {}, text),
      widens.length > 0 && notice("warning", "This allows more than before", bullets(widens)),
      caution && notice("warning", "Caution", capitalised(caution)),
    ],
    submit: request.amend ? "Change the grant" : "Make the grant",
    action: async () => {
      await call("grant", request);
      location.hash = href("data");
      return `${request.peer} may use ${request.dataset}.`;
    },
  });
}

/**
 * @param {View} view
 * @param {Dataset[]} datasets
 * @param {Grant | undefined} grant
 */
function grantForm({ party, query }, datasets, grant) {
  const peer = select("peer", grant ? [grant.peer] : party.peers);
  const names = grant ? [grant.dataset] : datasets.map(({ name }) => name);
  const dataset = select("dataset", names, query.get("dataset"));
  const columns = h("div");
  dataset.onchange = () => showColumns(columns, dataset.value, []);
  showColumns(columns, dataset.value, grant?.columns ?? []);
  /** @type {[string, string][]} */
  const uses = party.uses.map((use) => [use, USES[use] ?? use]);
  const expires = input("expires", { type: "date", value: grant?.expires?.slice(0, 10) });
  return form({
    content: [
      !grant &&
        card(
          "Who and what",
          h("div", { class: "fields" }, field("Peer", peer), field("Dataset", dataset)),
        ),
      card("Level", levelChoices(party, grant)),
      card("Columns and uses", [
        columns,
        checklist(
          "Only these uses. With none ticked, it has the usual ones.",
          "uses",
          uses,
          grant?.uses ?? [],
        ),
      ]),
      card("Limits", [
        h(
          "div",
          { class: "fields" },
          limitFields(QUOTAS, grant),
          field("Expires", expires, "At the start of that day, in UTC. Leave it empty for never."),
        ),
        SWITCHES.map(([term, label, hint]) =>
          choice(term, label, { checked: !!grant?.[term] }, hint),
        ),
        furtherTerms(party, grant),
      ]),
    ],
    submit: "Continue",
    beside: linkButton("Back", href("data")),
    action: async (values) => {
      // Without its boxes, the form would ask for every column.
      if (columns.dataset.shown !== dataset.value) {
        throw new Error("The table's columns have not been read. Try again once they are shown.");
      }
      const terms = changedTerms(values, grant);
      await askToGrant({ peer: peer.value, dataset: dataset.value, amend: !!grant, terms });
    },
  });
}

/** @param {View} view */
export async function grantPage(view) {
  const [peer, dataset] = view.path;
  const { datasets, grants } = await call("datasets", {});
  const grant = grants.find((each) => each.peer === peer && each.dataset === dataset);
  if (peer && !grant) throw new Error(`There is no grant of ${dataset} to ${peer}.`);
  const top = heading(grant ? `The grant of ${dataset} to ${peer}` : "New grant", {
    back: ["Data", href("data")],
    about: "Your own daemon enforces these terms, whatever a peer's job says.",
  });
  if (view.party.peers.length === 0) {
    return [
      top,
      empty(
        "Trust a peer first",
        "A grant is to a peer whose card you trust:",
        "cleave -C DIR trust card.yaml",
      ),
    ];
  }
  if (datasets.length === 0) {
    return [
      top,
      empty(
        "Register a table first",
        "A grant is of a dataset:",
        "cleave -C DIR dataset add NAME FILE",
      ),
    ];
  }
  return [top, grantForm(view, datasets, grant)];
}
