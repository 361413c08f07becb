// Fields, forms that call the server, dialogs, and the message that confirms a change.
import { fill, h } from "./dom.js";
import { refresh } from "./live.js";
import { button, problem } from "./widgets.js";

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Content} [hint]
 */
export function field(label, control, hint) {
  return h(
    "label",
    { class: "field" },
    h("span", {}, label),
    control,
    hint && h("small", {}, hint),
  );
}

/**
 * @param {string} name
 * @param {Attributes} attributes
 */
export function input(name, attributes = {}) {
  return h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
}

/**
 * @param {string} name
 * @param {(string | [string, string])[]} options Each is a value, or a value and its label.
 * @param {string | null} [chosen]
 */
export function select(name, options, chosen) {
  const items = options.map((option) => {
    const [value, label] = typeof option === "string" ? [option, option] : option;
    return h("option", { value, selected: value === chosen }, label);
  });
  return h("select", { name }, items);
}

/**
 * A checkbox or, with `type`, a radio button.
 * @param {string} name
 * @param {Content} label
 * @param {Attributes} attributes
 * @param {Content} [hint]
 */
export function choice(name, label, attributes = {}, hint = "") {
  return h(
    "label",
    { class: "choice" },
    h("input", { type: "checkbox", name, ...attributes }),
    h("span", {}, label, hint && h("small", {}, hint)),
  );
}

/**
 * @param {FormData} values
 * @param {string} name
 */
export function textOf(values, name) {
  return String(values.get(name) ?? "").trim();
}

/**
 * @typedef {object} FormParts
 * @property {Content} content
 * @property {string} submit The button's label.
 * @property {(values: FormData) => Promise<unknown>} action If it fails, the form says why.
 * @property {boolean} [danger]
 * @property {Content} [beside] Before the button.
 */

/** @param {FormParts} parts */
export function form({ content, submit, action, danger, beside }) {
  const failure = h("div", { class: "failure" });
  const send = h("button", { class: danger ? "danger filled" : "primary" }, submit);
  const footer = h("footer", { class: "actions" }, beside, send);
  const element = h("form", { class: "stack" }, content, failure, footer);
  element.onsubmit = async (event) => {
    event.preventDefault();
    // A disabled button would lose the focus.
    if (send.ariaBusy) return;
    send.ariaBusy = "true";
    fill(failure);
    await action(new FormData(element)).catch((error) => fill(failure, problem(error)));
    send.ariaBusy = null;
  };
  return element;
}

/**
 * Opens a dialog, which Escape closes.
 * @param {string} title
 * @param {(close: () => void) => Content} content
 */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  fill(
    element,
    h("h2", {}, title),
    content(() => element.close()),
  );
  document.body.append(element);
  element.showModal();
}

/**
 * Asks before a change. Once `action` has made it, the dialog closes and its result is announced.
 * @param {string} title
 * @param {Omit<FormParts, "action"> & {action: (values: FormData) => Promise<string>}} parts
 */
export function confirmChange(title, parts) {
  dialog(title, (close) =>
    form({
      ...parts,
      beside: button("Back", close),
      action: async (values) => {
        const done = await parts.action(values);
        close();
        announce(done);
      },
    }),
  );
}

/**
 * Says that a change was made, and shows its effects.
 * @param {string} text
 */
export function announce(text) {
  const toast = h("p", {}, text);
  document.getElementById("toasts")?.replaceChildren(toast);
  setTimeout(() => toast.remove(), 7000);
  refresh();
}

/**
 * A dialog with nothing to decide.
 * @param {string} title
 * @param {Content} content
 */
export function inform(title, content) {
  dialog(title, (close) => [
    h(
      "div",
      { class: "stack" },
      content,
      h("footer", { class: "actions" }, button("Close", close)),
    ),
  ]);
}

/** @param {unknown} error */
export function showFailure(error) {
  inform("Something went wrong", problem(error));
}
