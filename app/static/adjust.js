// The form that reads and segments an image again.

import { h, hint, more, replace } from "./dom.js";
import { LENGTH_UNITS, number, unitFor } from "./format.js";
import { checkbox, field, fields, form, numberInput, numberOf, numbersOf, select, tabs } from "./forms.js";

const PHASE_COUNTS = [2, 3, 4, 5, 6, 7, 8];

/** `apply` is given the options for the API. `brush` is the painter, or null for a volume. */
export function adjustForm(image, brush, strokes, apply) {
  const { options, segmentation } = image;
  let method = ["thresholds", "strokes"].includes(segmentation?.method) ? segmentation.method : "automatic";
  const counts = [["", "Judge from the image"], ...PHASE_COUNTS];
  const panels = {
    automatic: [field("Phases", select("phase_count", counts, options.phase_count))],
    thresholds: thresholdControls(image),
    strokes: brush?.controls,
  };
  const panel = h("div", { class: "stack" });

  function choose(chosen) {
    method = chosen;
    replace(panel, panels[method]);
    if (brush) brush.canvas.hidden = method !== "strokes";
  }

  function submit(data) {
    const reading = readingOptions(image, data);
    if (method === "automatic") return apply({ ...reading, phase_count: numberOf(data, "phase_count") });
    if (method === "thresholds") {
      const thresholds = numbersOf(data, "thresholds").sort((a, b) => a - b);
      return apply({ ...reading, thresholds, denoise: data.has("denoise"), flatten: data.has("flatten") });
    }
    if (new Set(strokes.map((stroke) => stroke.phase)).size < 2)
      throw new Error("Paint at least two phases.");
    if (String(reading.crop) !== String(options.crop ?? null)) {
      throw new Error(
        "Strokes are tied to the present crop. Change the crop under Automatic first, then paint.",
      );
    }
    return apply({ ...reading, strokes });
  }

  choose(method);
  const methods = [["automatic", "Automatic"], ["thresholds", "Thresholds"], brush && ["strokes", "Paint"]];
  return form(
    "Update preview",
    submit,
    tabs("Segmentation", methods.filter(Boolean), method, choose),
    panel,
    more("Pixel size, crop, page and channel", readingControls(image)),
  );
}

function thresholdControls({ segmentation, phases, reading }) {
  const [low, high] = reading.grey_range;
  const sliders = h("div", { class: "stack" });
  const between = phases?.slice(1).map((phase, index) => (phase.value + phases[index].value) / 2);
  const known = segmentation?.thresholds ?? between ?? [];

  function slider(value, index) {
    const label = `Threshold ${index + 1}`;
    const exact = numberInput("thresholds", number(value, 6), {
      min: null,
      step: "any",
      required: true,
      "aria-label": label,
    });
    const rough = h("input", {
      type: "range",
      min: low,
      max: high,
      step: (high - low) / 255,
      value,
      "aria-label": `${label}, slider`,
    });
    rough.addEventListener("input", () => (exact.value = number(Number(rough.value), 5)));
    exact.addEventListener("input", () => (rough.value = exact.value));
    return h("div", { class: "threshold" }, rough, exact);
  }

  function showSliders(count) {
    const even = Array.from({ length: count - 1 }, (_, index) => low + ((high - low) * (index + 1)) / count);
    replace(sliders, (known.length === count - 1 ? known : even).map(slider));
  }

  const count = Math.max(2, known.length + 1);
  showSliders(count);
  return [
    field(
      "Phases",
      select(null, PHASE_COUNTS, count, { onchange: (event) => showSliders(Number(event.target.value)) }),
    ),
    sliders,
    h(
      "div",
      { class: "row" },
      checkbox("Smooth noise", "denoise", segmentation?.smoothing_px > 0 || segmentation?.deblurred_px > 0),
      checkbox("Even out lighting", "flatten", segmentation?.flattened),
    ),
  ];
}

function readingControls({ options, reading, shape, ...image }) {
  const unit = unitFor(image.pixel_size_m ?? 1e-6);
  const lengthInput = (name) =>
    numberInput(name, options[name] && number(options[name] / LENGTH_UNITS[unit], 9), {
      step: "any",
      placeholder: image[name] ? "from the file" : "unknown",
    });
  const indexInput = (name, count, placeholder) =>
    numberInput(name, options[name], { max: count - 1, placeholder });
  const cropField = (label, index) => field(label, numberInput("crop", options.crop?.[index]));
  return [
    fields(
      field("Pixel size", lengthInput("pixel_size_m")),
      shape.length === 3 && field("Slice spacing", lengthInput("slice_spacing_m")),
      field("Unit", select("unit", Object.keys(LENGTH_UNITS), unit)),
    ),
    fields(["Crop left", "Top", "Width", "Height"].map(cropField)),
    fields(
      field(
        "Bar rows",
        numberInput("info_bar_rows", options.info_bar_rows, { placeholder: image.info_bar_rows }),
      ),
      reading.page_count > 1 && field("Page", indexInput("page", reading.page_count, reading.page ?? "all")),
      reading.channel_count > 1 &&
        field("Channel", indexInput("channel", reading.channel_count, reading.channel ?? "all")),
    ),
    (reading.page_count > 1 || reading.channel != null) &&
      checkbox("The pages are slices of a volume", "volume", options.volume),
    hint("Pages and channels count from 0. The crop is in pixels of the whole file."),
  ];
}

function readingOptions(image, data) {
  const metres = (name) =>
    data.get(name) ? Number((data.get(name) * LENGTH_UNITS[data.get("unit")]).toPrecision(9)) : null;
  return {
    pixel_size_m: metres("pixel_size_m"),
    slice_spacing_m: metres("slice_spacing_m"),
    crop: numbersOf(data, "crop"),
    info_bar_rows: numberOf(data, "info_bar_rows"),
    page: numberOf(data, "page"),
    channel: numberOf(data, "channel"),
    volume: data.has("volume") || (image.options.volume === false ? false : null),
  };
}
