// Numbers, lengths and names as people read them.

// As in models/reports/colours.py.
export const PHASE_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999"];
export const LENGTH_UNITS = { nm: 1e-9, µm: 1e-6, mm: 1e-3 };

const KIND_NAMES = {
  image: "Micrograph",
  segmentation: "Saved segmentation",
  description: "Measurement",
  classification_batch: "Batch classification",
};

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
export const words = (name) => sentence(name.replaceAll("_", " "));
export const kindName = (kind) => KIND_NAMES[kind] ?? words(kind);
export const number = (value, digits = 4) => (value == null ? "–" : String(Number(value.toPrecision(digits))));
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const shape = (sides) => sides.join(" × ");
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const count = (amount, noun) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
export const line = (...parts) => parts.filter(Boolean).join(" · ");

export function estimate(found, factor = 1) {
  if (!found) return "not measurable";
  const [value, low, high] = [found.value, found.low, found.high].map((each) => number(each && each * factor, 3));
  return found.low == null ? value : `${value} (${low}\u00a0to\u00a0${high})`;
}

export const tally = (counts) =>
  Object.entries(counts)
    .map(([name, amount]) => `${name} (${amount})`)
    .join(", ");

export const unitFor = (metres) =>
  Object.keys(LENGTH_UNITS).find((unit) => metres < 999.9999 * LENGTH_UNITS[unit]) ?? "mm";

export const length = (metres, digits = 6) =>
  `${number(metres / LENGTH_UNITS[unitFor(metres)], digits)} ${unitFor(metres)}`;

/** A distance in pixels, in the best unit that is known. */
export const distance = (pixels, pixelSize, digits = 3) =>
  pixelSize ? length(pixels * pixelSize, digits) : `${number(pixels, digits)} px`;

/** The unit in which to show values of about this size, and what to multiply them by. */
export function displayUnit(unit, typical) {
  const [, inverse, power] = unit?.match(/^(1\/)?m(?:\^?([23²³]))?$/) ?? [];
  if (!unit?.match(/^(1\/)?m(\^?[23²³])?$/)) return [unit, 1];
  const exponent = (inverse ? -1 : 1) * ({ 2: 2, "²": 2, 3: 3, "³": 3 }[power] ?? 1);
  const chosen = unitFor(Math.abs(typical || 1) ** (1 / exponent));
  return [
    `${inverse ?? ""}${chosen}${{ 2: "²", 3: "³" }[Math.abs(exponent)] ?? ""}`,
    LENGTH_UNITS[chosen] ** -exponent,
  ];
}

/** The largest of 1, 2 and 5 times a power of ten that is at most `limit`. */
export function roundBelow(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((factor) => factor * power <= limit) ?? 1);
}

export function bytes(amount) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(amount, 1)) / 3));
  return `${number(amount / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** Phases with their names and colours, also where an earlier release stored neither. */
export const namedPhases = (phases) =>
  phases.map((phase, index) => ({ ...phase, name: phase.name || `Phase ${index}`, colour: PHASE_COLOURS[index] }));
