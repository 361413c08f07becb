// Aliases with their traffic, latency and drift, and the models that this party holds a part of.
import { call } from "../api.js";
import { columnChart } from "../parts/charts.js";
import { h } from "../parts/dom.js";
import { count, duration, moment } from "../parts/format.js";
import { jobLink, qualityColumn } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import {
  badge,
  bullets,
  button,
  card,
  empty,
  facts,
  heading,
  href,
  notice,
  table,
  tiles,
} from "../parts/widgets.js";
import { askToDeploy, askToRollBack } from "./deploy.js";
import { showDrift } from "./drift.js";
import { askToScore } from "./score.js";

const MOST_MODELS = 25;

/** @param {Traffic | null} traffic */
function lastHour(traffic) {
  if (!traffic) {
    const advice = "Traffic, latency and drift appear once this daemon is asked for a score.";
    return empty("No requests in the last hour", advice);
  }
  const minutes = traffic.requests_by_minute;
  const answered = traffic.requests > traffic.failed_requests;
  return [
    traffic.drift.length > 0 && notice("warning", "Drift since training", bullets(traffic.drift)),
    tiles([
      [
        count(traffic.requests),
        `requests in the last hour, ${count(traffic.failed_requests)} failed`,
      ],
      [count(traffic.rows), `people asked about, ${count(traffic.unscored_rows)} unscored`],
      [answered ? duration(traffic.median_seconds) : "–", "median latency"],
      [answered ? duration(traffic.p99_seconds) : "–", "99th percentile"],
    ]),
    columnChart({
      title: "Requests a minute",
      labels: minutes.map((_, at) =>
        at + 1 < minutes.length ? `${minutes.length - 1 - at} min ago` : "Now",
      ),
      series: [{ name: "Requests", values: minutes }],
      height: 96,
    }),
  ];
}

/** @param {Alias} alias */
function aliasCard(alias) {
  const { alias: name, job, traffic } = alias;
  const drift = traffic?.drift.length
    ? badge("warning", "Drifted")
    : badge("good", "No drift found");
  const tables = Object.entries(alias.datasets).map(([party, dataset]) => `${dataset} at ${party}`);
  const summary = facts([
    ["Model", h("a", { href: href("job", job) }, job)],
    ["Tables", tables.join(", ")],
    ["Threshold", alias.threshold?.toString()],
    ["Lookups", alias.private ? "Private: partners do not see the ids" : "Partners see the ids"],
  ]);
  return card(
    [name, !!traffic?.rows && drift],
    [summary, lastHour(traffic)],
    [
      button("Drift", () => showDrift(name, !!traffic?.rows), undefined, name),
      alias.previous && button("Roll back", () => askToRollBack(alias), undefined, name),
      button("Replace model", () => askToDeploy({ alias }), undefined, name),
      button("Try a score", () => askToScore(name), "primary", name),
    ],
  );
}

/** @param {Alias[]} aliases */
function aliasList(aliases) {
  if (aliases.length > 0) return aliases.map(aliasCard);
  const advice = "An alias names the model that applications score with. Its leader deploys it.";
  return card("Aliases", empty("You have deployed nothing", advice));
}

/** @param {{jobs: JobSummary[], next: string}} page */
function modelList({ jobs, next }) {
  if (jobs.length === 0) return empty("No models yet", "Each job that finishes leaves one.");
  /** @param {JobSummary} job */
  const actions = (job) => [
    button("Drift", () => showDrift(job.job, false), undefined, job.job),
    job.leads && button("Try a score", () => askToScore(job.job), undefined, job.job),
    job.leads && button("Deploy", () => askToDeploy({ job }), undefined, job.job),
  ];
  return [
    table(
      [
        { title: "Model", cell: jobLink },
        { title: "Led by", cell: (job) => job.leader },
        { title: "Trained", cell: (job) => h("time", {}, moment(job.ended ?? job.started)) },
        ...qualityColumn(jobs),
        { title: "Actions", kind: "actions", cell: actions },
      ],
      jobs,
    ),
    next && h("p", {}, "Older models are under ", h("a", { href: href("jobs") }, "Jobs"), "."),
  ];
}

/** @param {View} view */
export function modelsPage(view) {
  return [
    heading("Models", { about: "What is deployed, and the models that you hold a part of." }),
    live(view, 3, () => call("aliases", {}), aliasList),
    card(
      "Trained models",
      live(view, 10, () => call("jobs", { limit: MOST_MODELS, models: true }), modelList),
    ),
  ];
}
