// One image: how it was read, and what can be done with it.

import { get, path, post, remove, withoutEmpty } from "./api.js";
import { adjustForm } from "./adjust.js";
import { classifyForm } from "./classify.js";
import {
  alertLine,
  card,
  facts,
  go,
  h,
  heading,
  hint,
  more,
  picture,
  prose,
  replace,
  warnings,
} from "./dom.js";
import * as format from "./format.js";
import { checkbox, field, fields, form, numberInput, numberOf, numbersOf, select, tabs } from "./forms.js";
import { painter } from "./painter.js";
import { slicer } from "./slicer.js";

const EXPORTS = { npy: "NumPy", vti: "VTK (ParaView, DAMASK)", inp: "Abaqus" };

export async function imageView(id) {
  const root = h("div", { class: "stack" });
  const strokes = [];
  let image = await get(path("images", id));
  let isDraft = false; // made by adjusting here, and so not worth keeping once it is adjusted again

  async function apply(options) {
    const adjusted = await post(path("images", image.id, "adjust"), options);
    if (isDraft) await remove(path("images", image.id));
    const order = adjusted.segmentation.stroke_phases;
    // Phases are numbered darkest first, and the strokes take their phases' colours.
    if (order?.length === new Set(strokes.map((stroke) => stroke.phase)).size) {
      for (const stroke of strokes) stroke.phase = order.indexOf(stroke.phase);
    }
    if (String([adjusted.shape, adjusted.options.crop]) !== String([image.shape, image.options.crop]))
      strokes.length = 0;
    [image, isDraft] = [adjusted, true];
    if (!root.isConnected) return;
    history.replaceState(null, "", `#/images/${image.id}`);
    render();
    root.querySelector("[aria-label=Adjust] .primary").focus();
  }

  function render() {
    const brush = image.shape.length === 2 ? painter(image.shape, strokes) : null;
    replace(
      root,
      heading(image.filename || "Image", "Check the preview, adjust it if need be, then run a job."),
      h(
        "div",
        { class: "columns" },
        h("div", { class: "stack" }, viewer(image, brush), readingCard(image)),
        h(
          "div",
          { class: "stack" },
          card("Adjust", adjustForm(image, brush, strokes, apply)),
          actionCard(image),
        ),
      ),
    );
  }

  render();
  return root;
}

function viewer(image, brush) {
  const { element, image: shown, show } = picture("The image and its phases");
  let layer = image.segmentation?.method === "mask" ? "phases" : "overlay";
  const slices = slicer(image.shape, update);

  function update() {
    show(path("images", image.id, "preview"), { show: layer, ...slices.view() });
  }

  if (brush) {
    // The canvas lies exactly over the picture, so the frame takes the image's proportions.
    const [height, width] = image.shape;
    const frame = h(
      "div",
      { class: "frame", style: { width: `min(100%, ${(62 * width) / height}vh)` } },
      shown,
      brush.canvas,
    );
    element.prepend(frame);
  }
  update();
  const layers = [
    ["overlay", "Overlay"],
    ["original", "Original"],
    ["phases", "Phases"],
  ];
  const choose = (chosen) => ((layer = chosen), update());
  return h(
    "section",
    { class: "card", "aria-label": "Preview" },
    h(
      "div",
      { class: "row spread" },
      image.phases && tabs("Show", layers, layer, choose),
      phaseKey(image.phases ?? []),
    ),
    element,
    slices.element,
    warnings(image.segmentation?.warnings),
  );
}

function phaseKey(phases) {
  const entry = (phase, index) =>
    h(
      "li",
      { title: format.phaseName(phase, index) },
      h("span", { class: "swatch", style: { background: format.PHASE_COLOURS[index] } }),
      `Phase ${index + 1}: ${format.percent(phase.fraction)}`,
    );
  return h("ul", { class: "legend" }, phases.map(entry));
}

function readingCard({ reading, segmentation, shape, pixel_size_m, slice_spacing_m }) {
  const source = reading.pixel_size_source === "user" ? "as typed" : `from ${reading.pixel_size_source}`;
  return card(
    "How it was read",
    facts([
      ["File", `${reading.format}, ${reading.colour ? "colour" : "grey"}, ${reading.dtype}`],
      ["Size", `${format.shape(shape)} ${shape.length === 3 ? "voxels" : "pixels"}`],
      [
        "Pixel size",
        pixel_size_m ? `${format.length(pixel_size_m)}, ${source}` : "Unknown, so lengths are in pixels",
      ],
      slice_spacing_m && ["Slice spacing", format.length(slice_spacing_m)],
      ["Phases", segmentation?.summary ?? "Not segmented"],
      reading.notes.length > 0 && ["Notes", prose(reading.notes.join(" "))],
    ]),
  );
}

function actionCard(image) {
  const builders = { reconstruct: reconstructForm, measure: measureForm, classify: classifyForm };
  const forms = { reconstruct: reconstructForm(image) };
  const panel = h("div", {}, forms.reconstruct);
  let chosen;

  async function choose(name) {
    chosen = name;
    try {
      forms[name] ??= await builders[name](image);
      if (chosen === name) replace(panel, forms[name]);
    } catch (error) {
      replace(panel, alertLine(error.message));
    }
  }

  const names = Object.keys(builders).map((name) => [name, format.words(name)]);
  return card("Run", tabs("Job", names, "reconstruct", choose), panel);
}

function reconstructForm(image) {
  const [depth, height, width] = image.shape.length === 3 ? image.shape : [null, ...image.shape];
  const sideInput = (value, attributes) =>
    numberInput("shape", value, { min: 16, required: true, ...attributes });

  async function submit(data) {
    const formats = data.getAll("formats");
    const options = {
      image_id: image.id,
      shape: data.getAll("shape").filter(Boolean).map(Number),
      count: numberOf(data, "count"),
      seed: numberOf(data, "seed"),
      periodic: data.has("periodic"),
      method: data.get("method"),
      scatter: data.get("scatter"),
      through_thickness: data.get("through_thickness"),
      phase_fractions: numbersOf(data, "phase_fractions"),
      transport: transportOf(data),
      export: formats.length ? { formats } : null,
    };
    go("jobs", (await post("/v1/reconstructions", withoutEmpty(options))).id);
  }

  return form(
    "Reconstruct",
    submit,
    fields(
      field("Slices", sideInput(depth, { required: false, placeholder: "none: 2D" })),
      field("Rows", sideInput(height)),
      field("Columns", sideInput(width)),
    ),
    fields(
      field("Samples", numberInput("count", 3, { min: 1, required: true })),
      field("Seed", numberInput("seed", null, { placeholder: "random" })),
      checkbox("Periodic", "periodic"),
    ),
    more(
      "More options",
      fields(
        field("Method", select("method", ["multiscale", "paper"])),
        field("Scatter", select("scatter", ["matched", "natural"])),
      ),
      !depth &&
        field(
          "Direction through the volume",
          select("through_thickness", [
            ["", "None: isotropic"],
            ["y", "Down the image"],
            ["x", "Across the image"],
          ]),
        ),
      perPhase(image, "phase_fractions", "Target fraction", { max: 1 }),
      perPhase(image, "conductivities", "Conductivity"),
      h(
        "div",
        { class: "row" },
        "Also export:",
        Object.entries(EXPORTS).map(([value, label]) => checkbox(label, "formats", false, value)),
      ),
    ),
  );
}

async function measureForm(image) {
  const others = (await get("/v1/images")).items.filter((other) => other.id !== image.id && other.phases);
  const choices = others.map((other) => [other.id, `${other.filename} (${format.when(other.created_at)})`]);

  async function submit(data) {
    const options = {
      image_id: image.id,
      compare_image_id: data.get("compare_image_id"),
      transport: transportOf(data),
    };
    go("jobs", (await post("/v1/descriptions", withoutEmpty(options))).id);
  }

  return form(
    "Measure",
    submit,
    field("Compare with", select("compare_image_id", [["", "Nothing"], ...choices])),
    perPhase(image, "conductivities", "Conductivity"),
    hint("Conductivities are optional. 1 for the pores and 0 for the solid give the tortuosity factor."),
  );
}

const perPhase = (image, name, label, attributes) =>
  fields(
    (image.phases ?? []).map((_, index) =>
      field(`${label}, phase ${index + 1}`, numberInput(name, null, { step: "any", ...attributes })),
    ),
  );

function transportOf(data) {
  const conductivities = numbersOf(data, "conductivities");
  return conductivities && { conductivities };
}
