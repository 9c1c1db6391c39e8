// Form controls, and actions that show their own progress and errors.

import { alertLine, h } from "./dom.js";

export const field = (label, control, note) =>
  h("label", { class: "field" }, h("span", {}, label), control, note && h("small", {}, note));

export const fields = (...children) => h("div", { class: "fields" }, children);

export const numberInput = (name, value, attributes = {}) =>
  h("input", { type: "number", name, value, min: 0, ...attributes });

export const checkbox = (label, name, checked, value) =>
  h("label", { class: "check" }, h("input", { type: "checkbox", name, checked, value }), label);

/** `choices` are values, or [value, label] pairs. */
export const select = (name, choices, chosen, attributes = {}) =>
  h(
    "select",
    { name, ...attributes },
    choices
      .map((choice) => (Array.isArray(choice) ? choice : [choice, choice]))
      .map(([value, label]) =>
        h("option", { value, selected: String(value) === String(chosen) }, String(label)),
      ),
  );

let groupCount = 0;

/** Radio buttons drawn as tabs. */
export function tabs(label, choices, chosen, onchange) {
  const name = `tabs-${groupCount++}`;
  const option = ([value, text]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name, checked: value === chosen, onchange: () => onchange(value) }),
      h("span", {}, text),
    );
  return h("div", { class: "tabs", role: "radiogroup", "aria-label": label }, choices.map(option));
}

export const numberOf = (data, name) => (data.get(name) ? Number(data.get(name)) : null);

/** Every number of this name, or null if all are blank. */
export function numbersOf(data, name) {
  const texts = data.getAll(name);
  if (texts.every((text) => text === "")) return null;
  if (texts.includes("")) {
    const error = new Error("Fill in all of the marked fields, or none of them.");
    throw Object.assign(error, { fields: [{ field: name }] });
  }
  return texts.map(Number);
}

async function perform(control, problem, action) {
  if (control.getAttribute("aria-busy")) return null;
  control.setAttribute("aria-busy", "true");
  problem.textContent = "";
  try {
    await action();
    return null;
  } catch (error) {
    problem.textContent = error.message;
    return error;
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export function actionButton(label, action, attributes = {}) {
  const problem = alertLine();
  const button = h(
    "button",
    { type: "button", ...attributes, onclick: () => perform(button, problem, action) },
    label,
  );
  return h("div", { class: "action" }, button, problem);
}

/** `action` is given the FormData. If it throws, the message is shown here and the fields at fault are marked. */
export function form(label, action, ...children) {
  const problem = alertLine();
  const button = h("button", { class: "primary" }, label);
  const element = h("form", {}, children, problem, h("div", { class: "row" }, button));
  const reveal = (control) => control.closest("details")?.setAttribute("open", "");
  element.addEventListener("invalid", (event) => reveal(event.target), true);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    for (const control of element.elements) control.removeAttribute("aria-invalid");
    const error = await perform(button, problem, () => action(new FormData(element)));
    const names = (error?.fields ?? []).flatMap((invalid) => invalid.field.split("."));
    for (const control of [...element.elements].filter((control) => names.includes(control.name))) {
      control.setAttribute("aria-invalid", "true");
      reveal(control);
    }
  });
  return element;
}

/** A place to drop or choose files. `action` is given them, and its errors are shown below. */
export function dropZone({ title, note, multiple }, action) {
  const problem = alertLine();
  const take = (files) => files.length && perform(zone, problem, () => action([...files]));
  const input = h("input", {
    type: "file",
    multiple,
    onchange: async () => {
      await take(input.files);
      input.value = ""; // so that the same file can be chosen again
    },
  });
  const zone = h(
    "label",
    {
      class: "drop",
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: (event) => {
        zone.classList.remove("over");
        if ([...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
          problem.textContent = "Zip the folder first, or drop the files that are in it.";
        } else if (!multiple && event.dataTransfer.files.length > 1) {
          problem.textContent = "Drop one file here. For several, zip them, or use Classify many.";
        } else take(event.dataTransfer.files);
      },
    },
    input,
    h("strong", {}, title),
    h("span", { class: "muted" }, note),
  );
  return h("div", {}, zone, problem);
}
