// Every job, newest first, a page at a time.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { JOB_COLUMNS, noJobs, qualityColumn } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import { heading, href, linkButton, table } from "../parts/widgets.js";

/** @param {View} view */
export function jobsPage(view) {
  const after = view.query.get("after") ?? "";
  /** @param {{jobs: JobSummary[], next: string}} page */
  const list = ({ jobs, next }) => {
    if (jobs.length === 0) return noJobs();
    const older = `${href("jobs")}?${new URLSearchParams({ after: next })}`;
    return [
      table([...JOB_COLUMNS, ...qualityColumn(jobs)], jobs),
      (after || next) &&
        h(
          "footer",
          { class: "actions" },
          after && linkButton("Newest", href("jobs")),
          next && linkButton("Older", older),
        ),
    ];
  };
  return [
    heading("Jobs", { about: "The jobs that you lead, and those that peers run on your data." }),
    h(
      "section",
      { class: "card" },
      live(view, 2, () => call("jobs", { limit: 50, after }), list),
    ),
  ];
}
