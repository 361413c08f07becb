// Parts of a page that load their own data, and keep it up to date.
import { h, update } from "./dom.js";
import { problem } from "./widgets.js";

const changes = new EventTarget();

/** Makes every live part load again now. */
export function refresh() {
  changes.dispatchEvent(new Event("change"));
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());

/**
 * Runs `task` now, at each `refresh`, and every so many `seconds` while the tab is visible.
 * @param {AbortSignal} signal
 * @param {number} seconds
 * @param {() => Promise<void>} task
 */
export async function repeat(signal, seconds, task) {
  while (!signal.aborted) {
    const round = new AbortController();
    // This listens before the task starts, so that a change during the task is not missed.
    const changed = new Promise((resolve) => {
      changes.addEventListener("change", resolve, { signal: round.signal });
    });
    await task();
    const due = new Promise((resolve) => {
      if (seconds < Infinity) setTimeout(() => document.hidden || resolve(null), 1000 * seconds);
    });
    await Promise.race([changed, due]);
    round.abort();
  }
}

/**
 * Shows what `load` returns, or why it failed. `render` must not return another live part.
 * @template Data
 * @param {View} view
 * @param {number} seconds Between loads. With Infinity, it loads again only after a change.
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Content} render
 */
export function live(view, seconds, load, render) {
  const box = h("div", { class: "stack", "aria-busy": "true" }, loading());
  let shown = "";
  repeat(view.signal, seconds, async () => {
    try {
      const data = await load();
      const text = JSON.stringify(data);
      if (text !== shown) update(box, render(data));
      shown = text;
    } catch (error) {
      update(box, problem(error));
      shown = "";
    }
    box.removeAttribute("aria-busy");
  });
  return box;
}

/** @param {string} text */
export function loading(text = "Loading…") {
  return h("p", { class: "loading" }, text);
}
