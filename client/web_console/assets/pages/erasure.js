// Has a dataset forget people, and shows the receipt.
import { call } from "../api.js";
import { accountHeading, download } from "../parts/account.js";
import { fill, h } from "../parts/dom.js";
import { count, moment } from "../parts/format.js";
import { confirmChange, field, form, select, textOf } from "../parts/forms.js";
import { bullets, button, card, empty, facts, href, notice, table } from "../parts/widgets.js";

/** @param {Receipt["models"]} models */
function trainedOn(models) {
  if (models.length === 0) return h("p", {}, "No model here was trained on them.");
  return table(
    [
      { title: "Model", cell: ({ job }) => h("a", { href: href("job", job) }, job) },
      { title: "Name", cell: (model) => model.name, kind: "wide" },
      { title: "Led by", cell: (model) => model.leader },
      { title: "Trained on them", cell: (model) => (model.certain ? "Yes" : "Perhaps") },
      { title: "Your part", cell: (model) => (model.deleted ? "Deleted" : "Kept") },
    ],
    models,
  );
}

/** @param {Receipt} receipt */
function receiptCard(receipt) {
  const save = () => download(`erasure-${receipt.audit_entry}.txt`, [receipt.text, "\n"]);
  return card(
    "Receipt",
    [
      facts([
        ["Time", moment(receipt.time)],
        ["Dataset", receipt.dataset],
        ["Ids forgotten", count(receipt.forgotten)],
        ["In the table", receipt.found === null ? "It could not be read" : count(receipt.found)],
        ["Lines not found", receipt.not_found.slice(0, 100).join(", ") || "None"],
        ["Audit log", `Entry ${count(receipt.audit_entry)}, with the hash ${receipt.audit_hash}`],
      ]),
      trainedOn(receipt.models),
      notice("warning", "What this does not do", bullets(receipt.cautions)),
    ],
    button("Download receipt", save),
  );
}

/** @param {string[]} datasets */
function request(datasets) {
  const receipt = h("div", { class: "stack" });
  const ids = h("textarea", { name: "ids", rows: 5, required: true, spellcheck: "false" });
  /** @param {FormData} values */
  const ask = async (values) => {
    const dataset = textOf(values, "dataset");
    confirmChange("Forget these people?", {
      content: h("p", {}, `${dataset} is never used for them again. This cannot be undone.`),
      submit: "Forget them",
      danger: true,
      action: async () => {
        fill(receipt, receiptCard(await call("forget", { dataset, ids: ids.value })));
        ids.value = "";
        return "They are forgotten. Keep the receipt.";
      },
    });
  };
  const about =
    "They are kept out of every later job, prediction and live score within a second. " +
    "Models that were trained on them keep what they learnt.";
  const content = [
    field("Dataset", select("dataset", datasets)),
    field("Ids", ids, "One on each line. Only keyed hashes of them are stored."),
  ];
  return [
    receipt,
    card("Forget people", [h("p", {}, about), form({ content, submit: "Continue", action: ask })]),
  ];
}

export async function erasurePage() {
  const { datasets } = await call("datasets", {});
  const none = empty("No datasets yet", "People are forgotten in one dataset at a time.");
  return [
    accountHeading("erasure"),
    datasets.length > 0 ? request(datasets.map(({ name }) => name)) : card("Forget people", none),
  ];
}
