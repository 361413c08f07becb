// The dialogs that deploy a model and roll an alias back.
import { call } from "../api.js";
import { fill, h } from "../parts/dom.js";
import { choice, confirmChange, field, inform, input, textOf } from "../parts/forms.js";
import { jobPicker } from "../parts/jobs.js";
import { bullets, notice } from "../parts/widgets.js";

/** @param {Deployed} deployed */
function outcome({ text, warnings }) {
  if (warnings.length > 0) {
    inform("Deployed, with warnings", notice("warning", text, bullets(warnings)));
  }
  return text;
}

/** @param {Alias} alias */
export function askToRollBack({ alias, job, previous }) {
  confirmChange("Roll this alias back?", {
    content: h(
      "p",
      {},
      `${alias} moves from ${job} to ${previous}, with the tables that it had then.`,
    ),
    submit: "Roll the alias back",
    action: () => call("roll-back", { alias }).then(outcome),
  });
}

/**
 * @param {JobSummary | undefined} job
 * @param {Alias | undefined} alias
 */
function tableFields(job, alias) {
  return (job ? [job.leader, ...job.partners] : []).map((party) => {
    const attributes = { value: alias?.datasets[party], placeholder: "The one it trained on" };
    return field(`Table at ${party}`, input(`dataset:${party}`, attributes));
  });
}

/**
 * @param {FormData} values
 * @returns {DeployRequest}
 */
function requestOf(values) {
  const named = [...values.keys()].filter(
    (key) => key.startsWith("dataset:") && textOf(values, key),
  );
  return {
    alias: textOf(values, "alias"),
    job: textOf(values, "job"),
    datasets: Object.fromEntries(
      named.map((key) => [key.slice("dataset:".length), textOf(values, key)]),
    ),
    threshold: textOf(values, "threshold") || null,
    private: values.has("private"),
    strict: values.has("strict"),
  };
}

/**
 * For a model that is chosen already, or an alias whose settings are the form's first values.
 * @param {{job?: JobSummary, alias?: Alias}} chosen
 */
export async function askToDeploy({ job, alias }) {
  const models = job ? [job] : (await call("jobs", { limit: 50, models: true })).jobs;
  const picker = jobPicker(models.filter((model) => model.leads));
  const tables = h("div", { class: "fields" });
  const showTables = () =>
    fill(
      tables,
      tableFields(
        models.find((model) => model.job === picker.value),
        alias,
      ),
    );
  picker.onchange = showTables;
  showTables();
  const name = input("alias", { value: alias?.alias, required: true, autofocus: !alias });
  const threshold = input("threshold", {
    value: alias?.threshold,
    inputmode: "decimal",
    placeholder: "The job's",
  });
  confirmChange("Deploy a model", {
    content: [
      field("Model", picker),
      h(
        "div",
        { class: "fields" },
        field("Alias", name, "Such as credit@production. One that exists moves to this model."),
        field("Threshold", threshold, "The lowest score that counts as positive."),
      ),
      tables,
      choice(
        "private",
        "Private lookups",
        { checked: alias?.private },
        "Partners do not see which ids are scored. Their grants must allow it.",
      ),
      choice("strict", "Refuse if any party's data has drifted"),
    ],
    submit: "Deploy the model",
    action: (values) => call("deploy", requestOf(values)).then(outcome),
  });
}
