// Upload a dataset, read its audit, train on it, and see the scores.

import { get, path, post, postForm, withoutEmpty } from "./api.js";
import { card, go, h, heading, hint, more, picture, table, warnings } from "./dom.js";
import * as format from "./format.js";
import { actionButton, dropZone, field, fields, form, numberInput, numberOf, select } from "./forms.js";
import { storedList } from "./home.js";

const SELECTORS = [
  "none",
  "brda",
  "grey-wolf",
  "mayfly",
  "particle-swarm",
  "whale",
  "recursive",
  "l1",
  "tree",
];
const SCORES = { accuracy: "Accuracy", macro_f1: "Macro-F1", auc: "AUC" };

export async function trainView() {
  const groups = h(
    "form",
    { onsubmit: (event) => event.preventDefault() },
    hint(
      "Images of one specimen look alike. Say which belong together before you drop the zip, or the scores may be optimistic.",
    ),
    fields(
      field("Table (CSV)", h("input", { type: "file", name: "table" }), "Columns: file, and group or label"),
      field(
        "Or a file-name pattern",
        h("input", { name: "group_pattern", placeholder: "^(.+?)_" }),
        "Its first group names the specimen",
      ),
    ),
  );

  async function upload([file]) {
    const { table: labels, group_pattern } = Object.fromEntries(new FormData(groups));
    const form = {
      file,
      name: file.name.replace(/\.zip$/i, ""),
      table: labels.name ? labels : null,
      group_pattern,
    };
    go("datasets", (await postForm("/v1/datasets", form)).id);
  }

  return [
    heading(
      "Train on your own classes",
      "Upload labelled images, read their audit, and get a classifier with held-out scores.",
    ),
    card("Specimens (optional)", groups),
    dropZone({ title: "Drop a zip here, or choose one", note: "One folder of images per class" }, upload),
    await storedList("Your datasets", "datasets", ["Name", "Classes", "Uploaded"], (dataset) => [
      h("a", { href: `#/datasets/${dataset.id}` }, dataset.name || dataset.id),
      Object.entries(dataset.counts)
        .map(([name, count]) => `${name} (${count})`)
        .join(", "),
      format.when(dataset.created_at),
    ]),
    await storedList(
      "Your classifiers",
      "classifiers",
      ["Name", "Classes", "Macro-F1", "Trained"],
      (classifier) => [
        h("a", { href: `#/jobs/${classifier.job_id}` }, classifier.name || classifier.id),
        classifier.classes.join(", "),
        format.number(classifier.metrics.macro_f1, 3),
        format.when(classifier.created_at),
      ],
    ),
  ];
}

export async function datasetView(id) {
  const dataset = await get(path("datasets", id));
  const specimens = dataset.grouped ? `, from ${dataset.specimen_count} specimens` : "";
  return [
    heading(dataset.name || "Dataset", `${dataset.image_count} images${specimens}`),
    warnings(dataset.warnings),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        card("Classes", table(["Class", "Usable images"], Object.entries(dataset.counts))),
        auditCard(dataset.audit),
      ),
      card("Train", trainForm(dataset)),
    ),
  ];
}

function auditCard({ totals, ...findings }) {
  const describe = (item) =>
    Array.isArray(item) ? item.join("  ·  ") : item.file ? `${item.file}: ${item.error}` : item;

  function section([name, items]) {
    const title = `${format.words(name)}: ${totals[name] || "none"}`;
    if (!items.length) return h("p", {}, title);
    const list = h(
      "ul",
      {},
      items.map((item) => h("li", {}, describe(item))),
    );
    const details = more(
      title,
      list,
      totals[name] > items.length && hint(`The first ${items.length} are shown.`),
    );
    details.open = items.length <= 10;
    return details;
  }

  return card("Audit", Object.entries(findings).map(section));
}

function trainForm(dataset) {
  const byPreset = ["", "As in the preset"];

  function featureOptions(data) {
    const { preset, backbone } = Object.fromEntries(data);
    return withoutEmpty({
      dataset_id: dataset.id,
      preset,
      backbone,
      colour: data.get("colour") && data.get("colour") === "use",
      seed: numberOf(data, "seed"),
    });
  }

  async function train(data) {
    const { name, head, selector } = Object.fromEntries(data);
    const options = {
      ...featureOptions(data),
      ...withoutEmpty({ name, head, selector: selector && { name: selector } }),
    };
    go("jobs", (await post("/v1/classifiers", options)).id);
  }

  async function compare() {
    go("jobs", (await post("/v1/selector-comparisons", featureOptions(new FormData(element)))).id);
  }

  const element = form(
    "Train",
    train,
    field("Name of the classifier", h("input", { name: "name", value: dataset.name })),
    field(
      "Colour",
      select("colour", [
        ["", "Use it if most images have it"],
        ["use", "Use it"],
        ["ignore", "Ignore it"],
      ]),
    ),
    more(
      "More options",
      fields(
        field("Preset", select("preset", ["default", "paper"])),
        field(
          "Backbone",
          select("backbone", [byPreset, "dinov2-small", "dinov2-base", "inception-v3", "vgg16"]),
        ),
      ),
      fields(
        field("Feature selector", select("selector", [byPreset, ...SELECTORS])),
        field("Head", select("head", [byPreset, "logistic", "kernel", "random-forest", "mlp"])),
      ),
      field("Seed", numberInput("seed", null, { placeholder: "random" })),
      actionButton("Compare all selectors", compare),
    ),
  );
  return element;
}

const interval = (bounds) => bounds?.map((bound) => bound.toFixed(3)).join(" to ");

const figures = (job) =>
  job.artifacts
    .filter((file) => file.media_type === "image/png")
    .map((file) =>
      card(
        format.words(file.name.replace(".png", "")),
        h("div", { class: "plate" }, picture(file.name, file.url).element),
      ),
    );

export function trainingResult(job) {
  const { metrics, classes, worst_mistakes } = job.result;
  const scores = [
    ...Object.entries(SCORES).map(([name, label]) => [
      label,
      metrics[name].toFixed(3),
      interval(metrics.intervals[name]),
    ]),
    ...classes.map((name) => [
      `F1 of ${name}`,
      metrics.f1[name].toFixed(3),
      interval(metrics.intervals.f1[name]),
    ]),
  ];
  const mistake = (item) => [item.file, item.label, item.predicted, format.percent(item.probability)];
  return [
    h(
      "div",
      { class: "columns even" },
      card(
        "Held-out scores",
        table(["Score", "Value", "Interval"], scores),
        h("p", {}, h("a", { href: "#/batch" }, "Classify images with it")),
      ),
      card(
        "Confusion",
        table(
          ["True \\ predicted", ...classes],
          metrics.confusion.map((counts, row) => [classes[row], ...counts]),
        ),
      ),
    ),
    worst_mistakes.length > 0 &&
      card(
        "Worst mistakes",
        table(["File", "Labelled", "Predicted", "Probability"], worst_mistakes.map(mistake)),
      ),
    figures(job),
  ];
}

export function selectorResult(job) {
  const row = (item) => [
    item.selector,
    item.head,
    ...Object.keys(SCORES).map((name) => item[name].toFixed(3)),
    Math.round(item.features_kept),
  ];
  return [
    card(
      "Held-out scores",
      table(["Selector", "Head", ...Object.values(SCORES), "Features kept"], job.result.rows.map(row)),
    ),
    figures(job),
  ];
}
