// The dialog that scores one person, and gives the reasons.
import { call } from "../api.js";
import { effectChart } from "../parts/charts.js";
import { fill, h } from "../parts/dom.js";
import { choice, dialog, field, form, input, textOf } from "../parts/forms.js";
import { aside, button, notice, tiles } from "../parts/widgets.js";

const MOST_REASONS = 6;

/** @param {ScoredRow} row */
function describe({ id, status, prediction, score, reasons, reason }) {
  if (prediction === undefined) return notice("warning", `${id} got no score: ${status}`, reason);
  const shown = typeof prediction === "number" ? prediction.toPrecision(6) : prediction;
  /** @type {[Content, string][]} */
  const figures = [[shown, `the prediction for ${id}`]];
  if (score !== undefined) figures.push([score.toFixed(4), "the score"]);
  return [
    tiles(figures),
    !!reasons?.length &&
      h(
        "div",
        {},
        h("h3", {}, "Reasons"),
        aside("What most raised this score over a typical person's."),
        effectChart(reasons),
      ),
  ];
}

/** @param {string} model An alias or a job's id. */
export function askToScore(model) {
  const result = h("div", { class: "stack", "aria-live": "polite" });
  const hint =
    "This is a real score. Partners count it, and see the id unless lookups are private.";
  dialog(`Try a score with ${model}`, (close) =>
    form({
      content: [
        field("A person's id, as in your table", input("id", { required: true }), hint),
        choice("reasons", "Give the reasons", { checked: true }),
        result,
      ],
      submit: "Score",
      beside: button("Close", close),
      action: async (values) => {
        fill(result);
        const reasons = values.has("reasons") ? MOST_REASONS : 0;
        const { rows } = await call("score", { model, id: textOf(values, "id"), reasons });
        fill(result, rows.map(describe));
      },
    }),
  );
}
