// The health of each peer, by the checks of `cleave doctor` that send no filler.
import { call } from "../api.js";
import { h } from "../parts/dom.js";
import { capitalised, moment } from "../parts/format.js";
import { live, refresh } from "../parts/live.js";
import { aside, badge, button, card, empty } from "../parts/widgets.js";

/** A check is an entry in the peer's audit log, so its result is kept for a while. */
const KEPT_MILLISECONDS = 10 * 60 * 1000;

/** @typedef {{time: Date, steps: DoctorStep[]}} Check */
/** @type {Map<string, Check>} */
const checks = new Map();

/** @type {Record<DoctorStep["finding"], [Tone, string]>} */
const FINDINGS = {
  ok: ["good", "OK"],
  warning: ["warning", "Warning"],
  failed: ["bad", "Failed"],
};

/** @param {string} peer */
async function check(peer) {
  const kept = checks.get(peer);
  if (kept && Date.now() - kept.time.getTime() < KEPT_MILLISECONDS) return kept;
  const fresh = { steps: await call("check-peer", { peer }), time: new Date() };
  checks.set(peer, fresh);
  return fresh;
}

/** @param {DoctorStep[]} steps */
function verdict(steps) {
  const warnings = steps.filter(({ finding }) => finding === "warning");
  if (steps.some(({ finding }) => finding === "failed")) return badge("bad", "Needs fixing");
  if (warnings.length === 0) return badge("good", "Healthy");
  // A peer without an address cannot be called, which is usual for one that only leads.
  if (warnings.every(({ step }) => step === "name")) return badge("neutral", "Only calls you");
  return badge("warning", "Has warnings");
}

/**
 * @param {string} peer
 * @param {Check} found
 */
function health(peer, { steps, time }) {
  const rows = steps.map(({ step, finding, detail, fixer }) =>
    h(
      "li",
      {},
      badge(...FINDINGS[finding]),
      h("div", {}, `${capitalised(step)}: ${detail}`, fixer && aside(`For ${fixer} to fix`)),
    ),
  );
  const name = h("div", {}, h("strong", {}, peer), aside(`Checked ${moment(time.toISOString())}`));
  return h("details", { class: "peer" }, h("summary", {}, name, verdict(steps)), h("ul", {}, rows));
}

/** @param {View} view */
export function peersCard(view) {
  if (view.party.peers.length === 0) {
    const advice = "Exchange cards with another organisation, and trust its card:";
    return card("Peers", empty("No peers yet", advice, "cleave -C DIR trust card.yaml"));
  }
  const rows = view.party.peers.map((peer) =>
    live(
      view,
      10,
      () => check(peer),
      (found) => health(peer, found),
    ),
  );
  const checkAgain = () => {
    checks.clear();
    refresh();
  };
  return card("Peers", rows, button("Check again", checkAgain, "quiet"));
}
