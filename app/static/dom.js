// Elements are built from text nodes only, so that no file or class name is ever parsed as HTML.

import { getBlob } from "./api.js";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return replace(element, children);
}

export function replace(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const go = (...parts) => (location.hash = `#/${parts.join("/")}`);

export const card = (title, ...children) =>
  h("section", { class: "card", "aria-label": title }, h("h2", {}, title), children);

export const heading = (title, subtitle, ...actions) =>
  h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", { tabindex: -1 }, title), subtitle && h("p", { class: "muted" }, subtitle)),
    h("div", { class: "row" }, actions),
  );

export const alertLine = (text) => h("p", { class: "error", role: "alert" }, text);
/** The server writes the names of options in backticks. */
export const prose = (text) =>
  text.split(/`([a-z_]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const hint = (text) => h("p", { class: "muted" }, text);
export const warnings = (texts) =>
  [...new Set(texts ?? [])].map((text) => h("p", { class: "warning" }, text));
export const badge = (text) => h("span", { class: "badge", "data-state": text }, text);
export const more = (title, ...children) => h("details", {}, h("summary", {}, title), children);

export const facts = (pairs) =>
  h(
    "dl",
    {},
    pairs.filter(Boolean).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );

export function table(header, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      header.map((name) => h("th", { scope: "col" }, name)),
    ),
  );
  const body = h("tbody", {}, rows.map(tableRow));
  return h("div", { class: "scroll" }, h("table", {}, head, body));
}

export const tableRow = (cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

/** A picture from the API. `show` changes it, and answers that were overtaken are dropped. */
export function picture(alt, url, params) {
  const image = h("img", { alt });
  const problem = alertLine();
  const element = h("div", { class: "picture" }, image, problem);
  let wanted = null;
  let isLoading = false;

  // One request at a time, so that dragging a slider does not queue one for every slice.
  async function show(...request) {
    wanted = request;
    if (isLoading) return;
    isLoading = true;
    while (wanted) {
      const next = wanted;
      wanted = null;
      try {
        const source = URL.createObjectURL(await getBlob(...next));
        URL.revokeObjectURL(image.src);
        image.src = source;
        problem.textContent = "";
      } catch (error) {
        problem.textContent = error.message;
      }
    }
    isLoading = false;
  }

  image.addEventListener("load", () =>
    image.classList.toggle("enlarged", image.naturalWidth < image.width / 1.5),
  );
  if (url) show(url, params);
  return { element, image, show };
}
