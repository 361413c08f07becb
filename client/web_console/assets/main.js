// Signs in, draws the frame around the pages, and shows the page that the address names.
import { call, signIn } from "./api.js";
import { auditPage } from "./pages/audit.js";
import { comparePage } from "./pages/compare.js";
import { dataPage, datasetPage } from "./pages/data.js";
import { erasurePage } from "./pages/erasure.js";
import { grantPage } from "./pages/grant.js";
import { homePage } from "./pages/home.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { modelsPage } from "./pages/models.js";
import { reviewPage } from "./pages/review.js";
import { usagePage } from "./pages/usage.js";
import { h } from "./parts/dom.js";
import { showFailure } from "./parts/forms.js";
import { markSection, sidebar } from "./parts/sidebar.js";
import { empty, heading, href, problem } from "./parts/widgets.js";

/**
 * By the address's first word: the sidebar's section, and the page.
 * @type {Map<string, [string, (view: View) => Content | Promise<Content>]>}
 */
const ROUTES = new Map([
  ["", ["Home", homePage]],
  ["review", ["Review", reviewPage]],
  ["jobs", ["Jobs", jobsPage]],
  ["job", ["Jobs", jobPage]],
  ["compare", ["Jobs", comparePage]],
  ["data", ["Data", dataPage]],
  ["dataset", ["Data", datasetPage]],
  ["grant", ["Data", grantPage]],
  ["models", ["Models", modelsPage]],
  ["usage", ["Account", usagePage]],
  ["audit", ["Account", auditPage]],
  ["erasure", ["Account", erasurePage]],
]);

const main = h("main", { tabindex: -1 });
let leaving = new AbortController();

function missingPage() {
  const home = h("a", { href: href("") }, "Go to Home");
  return [heading("Not found"), empty("The console has no such page", home)];
}

async function showPage() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [address = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [word = "", ...rest] = address.split("/");
  const [section, page] = ROUTES.get(word) ?? ["Not found", missingPage];
  markSection(section);
  /** @type {Content} */
  let content;
  try {
    const party = await call("party", {});
    document.title = `${section} · ${party.name} · Cleave`;
    const path = rest.map(decodeURIComponent);
    content = await page({ party, path, query: new URLSearchParams(query), signal });
  } catch (error) {
    content = [heading(section), problem(error)];
  }
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "page" }, content));
  scrollTo(0, 0);
}

signIn();
document.body.append(
  h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the page"),
  sidebar(),
  main,
  h("div", { id: "toasts", role: "status" }),
);
// Such as when the data for a dialog could not be loaded.
addEventListener("unhandledrejection", (event) => showFailure(event.reason));
addEventListener("hashchange", async () => {
  await showPage();
  main.focus({ preventScroll: true });
});
showPage();
