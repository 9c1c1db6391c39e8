// Classify one image or many, and show the answers.

import { get, getBlob, path, postForm, withoutEmpty } from "./api.js";
import { badge, card, go, h, heading, hint, picture, table, warnings } from "./dom.js";
import * as format from "./format.js";
import { checkbox, dropZone, field, fields, form, numberInput, select } from "./forms.js";
import { zip } from "./zip.js";

const MOST_ROWS = 500;

async function classifierFields() {
  const { items } = await get("/v1/classifiers", { limit: 200 });
  const own = items.map((item) => [
    item.id,
    `${item.name || item.classes.join(" / ")} (${format.when(item.created_at)})`,
  ]);
  return fields(
    field("Classifier", select("classifier_id", [["dendrites", "Dendritic or not (built in)"], ...own])),
    field(
      "Decision threshold",
      numberInput("threshold", null, { max: 1, step: "any", placeholder: "default" }),
    ),
  );
}

export async function classifyForm(image) {
  async function submit(data) {
    const { page, channel, crop, info_bar_rows } = image.options;
    const answer = await postForm("/v1/classify-micrograph", {
      ...Object.fromEntries(data),
      file: new File([await getBlob(path("images", image.id, "original"))], image.filename || "image"),
      reading: JSON.stringify(withoutEmpty({ page, channel, crop, info_bar_rows })),
      wait: 0,
    });
    go("jobs", answer.job_id ?? answer.id);
  }

  return form(
    "Classify",
    submit,
    await classifierFields(),
    checkbox("Show where the evidence lies", "heat_map", true, "true"),
  );
}

export async function batchView() {
  const choices = h("form", { onsubmit: (event) => event.preventDefault() }, await classifierFields());

  async function submit(files) {
    if (!choices.reportValidity()) return;
    const file = files.length === 1 && /\.zip$/i.test(files[0].name) ? files[0] : await zip(files);
    go(
      "jobs",
      (await postForm("/v1/classification-batches", { ...Object.fromEntries(new FormData(choices)), file }))
        .id,
    );
  }

  return [
    heading(
      "Classify many micrographs",
      "You get a table that can be corrected in a spreadsheet and used to train your own classifier.",
    ),
    card("Classifier", choices),
    dropZone(
      {
        title: "Drop images or one zip here, or choose them",
        note: "Files that cannot be read are listed, and do not stop the rest",
        multiple: true,
      },
      submit,
    ),
  ];
}

export function classificationResult({ id, result, artifacts }) {
  const ranked = Object.entries(result.probabilities).sort(([, a], [, b]) => b - a);
  const row = ([name, value]) => [
    name,
    h("progress", { max: 1, value, "aria-label": name }),
    format.percent(value),
  ];
  const hasMap = artifacts.some((file) => file.name === "heat-map.png");
  return h(
    "div",
    { class: "columns" },
    hasMap &&
      card(
        "Where the evidence lies",
        picture("Heat map", path("jobs", id, "artifacts", "heat-map.png")).element,
      ),
    card(
      "Answer",
      h("p", { class: "answer" }, result.label, " ", result.uncertain && badge("uncertain")),
      warnings(result.reasons),
      table(["Class", "", "Probability"], ranked.map(row)),
      (result.notes ?? []).map(hint),
    ),
  );
}

export async function batchResult({ id, result }) {
  const { predictions, unreadable } = await get(path("jobs", id, "artifacts", "predictions.json"));
  const doubtfulFirst = predictions.toSorted((a, b) => b.uncertain - a.uncertain).slice(0, MOST_ROWS);
  const row = (item) => [
    item.file,
    item.label,
    format.percent(item.probabilities[item.label]),
    item.uncertain && [badge("uncertain"), " ", item.reasons.join(" ")],
  ];
  return [
    card("Counts", table(["Class", "Images"], Object.entries(result.counts))),
    unreadable.length > 0 &&
      card(
        "Unreadable files",
        table(
          ["File", "Cause"],
          unreadable.slice(0, MOST_ROWS).map((item) => [item.file, item.error]),
        ),
      ),
    card(
      "Predictions",
      table(["File", "Class", "Probability", "Doubts"], doubtfulFirst.map(row)),
      predictions.length > MOST_ROWS &&
        hint(`These are ${MOST_ROWS} of ${predictions.length}. predictions.csv has them all.`),
    ),
  ];
}
