// What a peer's job asks for, in plain words, and the owner's decision on it.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { confirmChange, field, textOf } from "../parts/forms.js";
import { stateBadge, waitingTable } from "../parts/jobs.js";
import { live } from "../parts/live.js";
import { button, card, empty, heading, href, linkButton, table } from "../parts/widgets.js";

/** @param {Job} job */
function askToApprove(job) {
  confirmChange("Approve this request?", {
    content: h("p", {}, `${job.leader} then gets what this page says. That cannot be taken back.`),
    submit: "Approve the request",
    action: () =>
      call("decide", { job: job.job, approve: true }).then(() => `Approved ${job.name}.`),
  });
}

/** @param {Job} job */
function askToReject(job) {
  const reason = h("textarea", { name: "reason", rows: 3, required: true, maxlength: 1000 });
  confirmChange("Reject this request?", {
    content: field("Reason", reason, `${job.leader} is shown this, and the audit log keeps it.`),
    submit: "Reject the request",
    danger: true,
    action: async (values) => {
      await call("decide", { job: job.job, approve: false, reason: textOf(values, "reason") });
      return `Rejected ${job.name}.`;
    },
  });
}

/** @param {Job} job */
function title(job) {
  const decision = [
    button("Reject", () => askToReject(job), "danger"),
    button("Approve", () => askToApprove(job), "primary"),
  ];
  return heading([job.name, stateBadge(job)], {
    back: ["Review", href("review")],
    about: `${job.job}, asked for by ${job.leader}`,
    actions: job.awaits_decision ? decision : linkButton("Open the job", href("job", job.job)),
  });
}

/** @param {[string[], ...string[][]]} rows The first has the titles. The shares are as in "12%". */
function shares([[name = "", share = ""], ...rows]) {
  /** @param {string[]} row */
  const bar = ([column, text = ""]) =>
    h(
      "div",
      { class: "share" },
      h("progress", { max: 100, value: Number.parseFloat(text), "aria-label": column }),
      text,
    );
  return table(
    [
      { title: name, cell: (row) => row[0] },
      { title: share, cell: bar, kind: "wide" },
    ],
    rows,
  );
}

/** @param {{sections: ReviewSection[]}} review */
function sections(review) {
  const cards = review.sections.map((section) =>
    card(section.heading, [
      section.paragraphs.map((text) => h("p", {}, text)),
      section.table && shares(section.table),
    ]),
  );
  return h("div", { class: "flow" }, cards);
}

/** @param {JobSummary[]} jobs */
function requests(jobs) {
  const undecided = jobs.filter((job) => job.awaits_decision);
  if (undecided.length > 0) return waitingTable(undecided);
  return empty("Nothing waits for you", "A peer's job waits here if its grant asks for approval.");
}

/** @param {View} view */
export function reviewPage(view) {
  const [job] = view.path;
  if (job) {
    return [
      live(view, 2, () => call("job", { job }), title),
      live(view, Infinity, () => call("review", { job }), sections),
    ];
  }
  return [
    heading("Review", { about: "Requests from peers that wait for your decision." }),
    h(
      "section",
      { class: "card" },
      live(view, 2, () => call("waiting", {}), requests),
    ),
  ];
}
