// A reference beside its samples: pictures, curves and verdicts.

import { get, path, post, withoutEmpty } from "./api.js";
import { chart } from "./chart.js";
import { badge, card, go, h, hint, picture, replace, table } from "./dom.js";
import * as format from "./format.js";
import { actionButton, field, fields, select } from "./forms.js";
import { slicer } from "./slicer.js";

const MOST_CURVES = 30;
const CURVES = {
  s2: { title: "Two-point S₂", of: (phase) => phase.s2 },
  lineal_path: { title: "Lineal path", of: (phase) => phase.lineal_path },
  cluster_function: { title: "Cluster function", of: (phase) => phase.cluster_function },
  chord_lengths: { title: "Share of chords", of: (phase) => phase.chord_lengths.shares, first: 1 },
};
const STATISTIC_NAMES = { s2: "Directional S₂", radial_s2: "Radial S₂" };

export async function comparisonResult(job) {
  const metrics = await get(path("jobs", job.id, "artifacts", "metrics.json"));
  const curves = curvesCard(metrics);
  const verdicts = h("div", { class: "stack" });
  const numbers = h("div");

  function choose(index) {
    curves.highlight(index);
    replace(verdicts, verdictTable(metrics, index));
    replace(numbers, numberTable(metrics, index));
  }

  choose(0);
  const isCompared = metrics.samples.length > 0;
  return [
    h(
      "div",
      { class: "columns even" },
      h("div", { class: "stack" }, await picturesCard(job, metrics, choose), card("Numbers", numbers)),
      h("div", { class: "stack" }, curves.element, isCompared && card("Verdicts", verdicts)),
    ),
  ];
}

async function referenceOf({ options }) {
  try {
    const generator = options.generator_id && (await get(path("generators", options.generator_id)));
    return await get(
      path("images", options.image_id ?? options.references?.[0].image_id ?? generator.image_ids[0]),
    );
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

async function picturesCard(job, metrics, onchoose) {
  const [reference, names] = [await referenceOf(job), job.result.samples];
  const shape = metrics.samples[0]?.shape;
  const [left, right] = [picture("The reference"), picture("The sample")];
  const slices = slicer(shape?.length === 3 ? shape : (reference?.shape ?? []), update);
  let index = 0;

  function update() {
    if (reference)
      left.show(path("images", reference.id, "preview"), { show: "phases", ...slices.view(reference.shape) });
    if (names) right.show(path("jobs", job.id, "previews", names[index]), slices.view(shape));
    else if (shape)
      right.show(path("images", job.options.compare_image_id, "preview"), {
        show: "phases",
        ...slices.view(shape),
      });
  }

  function choose(event) {
    index = Number(event.target.value);
    update();
    onchoose(index);
  }

  async function makeMore() {
    const { shape, count, periodic, scatter, phase_fractions, through_thickness, transport } = job.options;
    const options = {
      shape,
      count,
      periodic,
      scatter,
      phase_fractions,
      through_thickness,
      transport,
      export: job.options.export,
    };
    go(
      "jobs",
      (await post("/v1/reconstructions", withoutEmpty({ generator_id: job.result.generator_id, ...options })))
        .id,
    );
  }

  update();
  const figure = (content, ...caption) => h("figure", {}, content, h("figcaption", {}, caption));
  const link = reference && h("a", { href: `#/images/${reference.id}` }, reference.filename || "image");
  return card(
    shape ? "Reference and sample" : "Image",
    h(
      "div",
      { class: "pair" },
      reference
        ? figure(left.element, "Reference: ", link, `, ${format.shape(reference.shape)}`)
        : hint("The reference image was deleted."),
      shape && figure(right.element, `${names ? "Sample" : "Compared image"}, ${format.shape(shape)}`),
    ),
    slices.element,
    names &&
      h(
        "div",
        { class: "row spread" },
        select(
          null,
          names.map((name, place) => [place, name]),
          0,
          { onchange: choose, "aria-label": "Sample" },
        ),
        !job.options.condition && actionButton("More samples, without training", makeMore),
      ),
  );
}

/** The unit in which lengths are shown, and its size in the file's own unit. */
function unitOf(metrics) {
  if (metrics.length_unit !== "m") return ["px", 1];
  const unit = format.unitFor(30 * metrics.pixel_size_m);
  return [unit, format.LENGTH_UNITS[unit]];
}

function curvesCard(metrics) {
  const { reference, samples } = metrics;
  const [unit, size] = unitOf(metrics);
  const plot = h("div");
  const titles = Object.entries(CURVES).map(([name, curve]) => [name, curve.title]);
  const statistic = select(null, titles, "s2", { onchange: listDirections });
  const phase = select(
    null,
    reference.phases.map((each, index) => [index, format.phaseName(each, index)]),
    0,
    { onchange: draw },
  );
  const direction = select(null, [], null, { onchange: draw });
  let chosen = 0;

  function listDirections() {
    const names = new Set(
      [reference, ...samples.slice(0, 1)].flatMap((each) =>
        Object.keys(CURVES[statistic.value].of(each.phases[0])),
      ),
    );
    const kept = [direction.value, "radial", "x"].find((name) => names.has(name));
    replace(direction, [...select(null, [...names]).children]);
    direction.value = kept;
    draw();
  }

  function line(description, className) {
    const { of, first = 0 } = CURVES[statistic.value];
    const values = of(description.phases[phase.value])[direction.value] ?? [];
    const step = (description.steps[direction.value] ?? description.steps.x) / size;
    // The last share of chords stands for all longer ones, so it has no place on the axis.
    const points = (first ? values.slice(0, -1) : values).map((value, lag) => [(lag + first) * step, value]);
    return { className, points: points.filter(([, value]) => value != null) };
  }

  function draw() {
    const lines = samples.slice(0, MOST_CURVES).map((sample) => line(sample, "other"));
    lines.push(
      line(reference, "reference"),
      ...samples.slice(chosen, chosen + 1).map((sample) => line(sample, "sample")),
    );
    replace(plot, chart(lines, `Distance (${unit})`, CURVES[statistic.value].title));
  }

  listDirections();
  const key = (className, text) => h("li", {}, h("span", { class: `stroke ${className}` }), text);
  const legend = h(
    "ul",
    { class: "legend" },
    key("reference", "Reference"),
    key("sample", "This sample"),
    samples.length > 1 && key("other", "Other samples"),
  );
  return {
    element: card(
      "Curves",
      fields(field("Statistic", statistic), field("Phase", phase), field("Direction", direction)),
      plot,
      samples.length > 0 && legend,
    ),
    highlight: (index) => ((chosen = index), draw()),
  };
}

function verdictTable({ samples }, index) {
  const sample = samples[index];
  if (!sample) return null;
  const entries = Object.entries(sample.verdicts).map(([name, { verdict }]) => [
    STATISTIC_NAMES[name] ?? format.words(name),
    verdict,
  ]);
  if (sample.copied) entries.push(["Originality", sample.copied.verdict]);
  return [
    h(
      "ul",
      { class: "verdicts" },
      entries.map(([name, verdict]) => h("li", {}, name, badge(verdict))),
    ),
    hint("Each statistic of this sample is judged against the scatter within the reference itself."),
  ];
}

function numberTable(metrics, index) {
  const columns = [metrics.reference, metrics.samples[index]].filter(Boolean);
  const [unit, size] = unitOf(metrics);
  const row = (name, cell) => [name, ...columns.map(cell)];
  const percolating = ({ percolates }) =>
    Object.keys(percolates)
      .filter((axis) => percolates[axis])
      .join(", ") || "no axis";
  const rows = metrics.reference.phases.flatMap((_, phase) => {
    const ofPhase = (name, cell) =>
      row(`Phase ${phase + 1}: ${name}`, (column) => cell(column.phases[phase]));
    return [
      ofPhase("fraction", ({ fraction }) => format.number(fraction)),
      ofPhase(`mean chord along x (${unit})`, ({ chord_lengths: { mean } }) =>
        format.number(mean.x && mean.x / size, 3),
      ),
      ofPhase("percolates along", percolating),
    ];
  });
  for (const axis of Object.keys(columns.at(-1).transport?.axes ?? {})) {
    const along = (name) => (column) => format.number(column.transport?.axes[axis]?.[name]);
    rows.push(
      row(`Conductivity along ${axis}`, along("effective")),
      row(`Tortuosity factor along ${axis}`, along("tortuosity")),
    );
  }
  return table(["Quantity", "Reference", "Sample"].slice(0, columns.length + 1), rows);
}
