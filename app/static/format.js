// Numbers, lengths and names as people read them.

// The palette of the server's overlays, in models/imaging/previews.py.
export const PHASE_COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#f0e442",
  "#999999",
];

export const LENGTH_UNITS = { nm: 1e-9, µm: 1e-6, mm: 1e-3 };

export const KIND_NAMES = {
  reconstruction: "Reconstruction",
  description: "Measurement",
  export: "Export",
  classification: "Classification",
  classification_batch: "Batch classification",
  training: "Training",
  selector_comparison: "Selector comparison",
};

export const number = (value, digits = 4) =>
  value == null ? "–" : String(Number(value.toPrecision(digits)));
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const shape = (sides) => sides.join(" × ");
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const unitFor = (metres) =>
  Object.keys(LENGTH_UNITS).find((unit) => metres < 999.9999 * LENGTH_UNITS[unit]) ?? "mm";
export const length = (metres) => `${number(metres / LENGTH_UNITS[unitFor(metres)], 6)} ${unitFor(metres)}`;
export const phaseName = (phase, index) => `Phase ${index + 1} (grey ${number(phase.value, 5)})`;

export function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${number(count / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}
