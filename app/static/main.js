// Shows the view that the address names, so that every image and job can be bookmarked.

import { getKey, setKey } from "./api.js";
import { batchView } from "./classify.js";
import { alertLine, heading, replace } from "./dom.js";
import { historyView, homeView } from "./home.js";
import { imageView } from "./image.js";
import { jobView } from "./job.js";
import { datasetView, trainView } from "./train.js";

const VIEWS = {
  "": homeView,
  "images/": imageView,
  batch: batchView,
  train: trainView,
  "datasets/": datasetView,
  jobs: historyView,
  "jobs/": jobView,
};
const SECTIONS = { images: "", datasets: "train" };

const main = document.querySelector("main");
const dialog = document.querySelector("#key-dialog");
let visit;

async function show() {
  const isFirst = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [name = "", id] = location.hash.slice(2).split("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${SECTIONS[name] ?? name}` ? "page" : null;
  }
  let content;
  try {
    content = await (VIEWS[id ? `${name}/` : name] ?? homeView)(id, signal);
  } catch (error) {
    content = [heading("This cannot be shown"), alertLine(error.message)];
  }
  if (signal.aborted) return;
  const title = replace(main, content).querySelector("h1");
  document.title = `${title.textContent} · Mesoforge`;
  if (!isFirst && !dialog.open) title.focus();
}

function askForKey(reason) {
  dialog.querySelector(".error").textContent = reason;
  if (dialog.open) return;
  dialog.querySelector("input").value = getKey();
  dialog.returnValue = "";
  dialog.showModal();
}

dialog.addEventListener("close", () => {
  if (dialog.returnValue !== "save") return;
  setKey(dialog.querySelector("input").value.trim());
  show();
});
document.querySelector("#key-button").addEventListener("click", () => askForKey(""));
addEventListener("key-needed", (event) => askForKey(getKey() ? event.detail : ""));
addEventListener("hashchange", show);
// A file dropped beside the target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
show();
