// The forms that start a job from a micrograph, a generator or a sample.

import { post, postForm, withoutEmpty } from "../core/api.js";
import { ClassifierFields, classifyingOf, useClassifierForm } from "../classes/choosing.js";
import * as format from "../core/format.js";
import { html } from "../core/html.js";
import { invalid } from "../core/problems.js";
import { href, kept, useGo } from "../core/state.js";
import {
  Check,
  Checks,
  Field,
  Form,
  Group,
  numbered,
  NumberField,
  numberOf,
  numbersOf,
  SeedField,
  Tabs,
  useForm,
} from "../parts/forms.js";
import { Card, More } from "../parts/layout.js";
import { Picker } from "../parts/lists.js";
import { MEASURING, Measuring, measuringOf } from "./measuring.js";
import { ElasticConstants, PerPhase, phaseChoices, Solving, solvingLike, solvingOf, stiffnessOf } from "./solving.js";

const FORMATS = [
  ["npy", "NumPy"],
  ["vti", "VTK (ParaView, DAMASK)"],
  ["inp", "Abaqus mesh"],
];
const HANDOVERS = [
  ["damask", "DAMASK grains"],
  ["abaqus", "Abaqus periodic deck"],
  ["pybamm", "PyBaMM parameters"],
];
const VARIED = {
  shape: ["Size", "Sides, in pixels", "32, 48, 64"],
  coarsen: ["Resolution", "Coarsen by", "1, 2, 4"],
  phase_fractions: ["Phase fraction", "Fractions", "0.2, 0.3, 0.4"],
};
const DIRECTIONS = [
  ["", "None: isotropic"],
  ["y", "Down the image"],
  ["x", "Across the image"],
];
const SIDES = ["Slices", "Rows", "Columns"];

export function Run({ image, apply }) {
  const [{ job }, set] = kept(`run ${image.first_id}`, { job: "reconstruct" });
  const jobs = { reconstruct: Reconstruct, measure: Measure, study: Study, classify: Classify, export: Export };
  const source = async () => {
    const shown = await apply();
    return shown && { image_id: shown.id };
  };
  return html`
    <${Card} title="Run">
      <${Tabs} label="Job" choices=${Object.keys(jobs).map((name) => [name, format.words(name)])} value=${job}
        set=${(job) => set({ job })} />
      <${jobs[job]} id=${image.first_id} source=${source} phases=${image.phases ?? []} shape=${image.shape}
        isFlat=${image.shape.length === 2} isLearning />
    <//>`;
}

/** A form's `submit`. `source()` gives the options that say what to work on, or nothing to give up. */
function useStart(url, source, optionsOf, send = post) {
  const go = useGo();
  return async (values) => {
    const [options, subject] = [optionsOf(values), await source()];
    if (!subject) return;
    const job = await send(url, withoutEmpty({ ...options, ...subject }));
    go(href("jobs", job.job_id ?? job.id));
  };
}

const PdfReport = () => html`<${Check} name="pdf" label="Also write the report as PDF" />`;
const reportOf = ({ pdf }) => (pdf ? ["png", "svg", "pdf"] : null);

const sizeLike = (shape) => numbered("shape", shape.length === 3 ? shape : ["", ...shape]);
const sizeOf = (values) => SIDES.map((_, axis) => numberOf(values[`shape.${axis}`])).filter(Boolean);

const Size = ({ isVolume }) => html`
  <${Group} name="shape" label="Size">
    ${SIDES.map(
      (label, axis) => html`
      <${NumberField} name=${`shape.${axis}`} option=${`shape.${isVolume ? axis : axis - 1}`} label=${label} min="16"
        required=${axis > 0} placeholder=${axis ? "" : "none: 2D"} />`,
    )}
  <//>`;

/** `like` holds the options of an earlier job to start from. `isFlat` is true of a 2D reference. */
export function Reconstruct({ id, source, phases, shape, isFlat, isLearning, like = {} }) {
  const form = useForm(`reconstruct ${id}`, {
    ...sizeLike(shape),
    ...numbered("phase_fractions", like.phase_fractions),
    ...solvingLike(like),
    ...MEASURING,
    count: like.count ?? 3,
    periodic: like.periodic,
    method: "multiscale",
    scatter: like.scatter ?? "matched",
    through_thickness: like.through_thickness,
    formats: like.export?.formats ?? [],
  });
  const submit = useStart("/v1/reconstructions", source, (values) => ({
    shape: sizeOf(values),
    count: numberOf(values.count),
    seed: values.seed,
    periodic: values.periodic,
    method: isLearning ? values.method : null,
    scatter: values.scatter,
    through_thickness: values["shape.0"] ? values.through_thickness : null,
    phase_fractions: numbersOf(values, "phase_fractions", phases.length),
    ...solvingOf(values, phases),
    ...measuringOf(values),
    report_formats: reportOf(values),
    export: values.formats.length ? { ...like.export, formats: values.formats } : null,
  }));
  const isVolume = Boolean(form.values["shape.0"]);
  return html`
    <${Form} form=${form} label=${isLearning ? "Reconstruct" : "Make samples"} submit=${submit}>
      <${Size} isVolume=${isVolume} />
      <div class="fields">
        <${NumberField} name="count" label="Samples" min="1" required />
        <${SeedField} />
      </div>
      <${Check} name="periodic" label="Periodic" />
      <${More} title="More options">
        <div class="fields">
          ${isLearning && html`<${Field} name="method" label="Method" choices=${["multiscale", "paper"]} />`}
          <${Field} name="scatter" label="Scatter" choices=${["matched", "natural"]} />
        </div>
        ${
          isFlat &&
          isVolume &&
          html`
          <${Field} name="through_thickness" label="Direction through the volume" choices=${DIRECTIONS} />`
        }
        <${PerPhase} name="phase_fractions" label="Target fractions" phases=${phases} max="1" />
        <${Solving} values=${form.values} phases=${phases} />
        <${Measuring} values=${form.values} phases=${phases} />
        <${Checks} name="formats" option="export.formats" label="Also export" choices=${[...FORMATS, ...HANDOVERS]} />
        <${PdfReport} />
      <//>
    <//>`;
}

/** The other phases keep their proportions to each other. */
function fractionsWith(phases, phase, share) {
  const rest = 1 - phases[phase].fraction;
  return phases.map(({ fraction }, index) => (index === phase ? share : ((1 - share) * fraction) / rest));
}

function Study({ id, source, phases, shape, isFlat }) {
  const defaults = { ...sizeLike(shape), ...solvingLike(), varied: "shape", varied_phase: 0, count: 5, tolerance: 5 };
  const form = useForm(`study ${id}`, { ...defaults, volumes: !isFlat });
  const { varied } = form.values;
  const submit = useStart("/v1/studies", source, (values) => {
    const steps = values.steps.split(/[\s,;]+/).filter(Boolean).map(Number);
    if (steps.length < 2 || steps.some(Number.isNaN)) throw invalid(`vary.${varied}`, "Give two numbers or more.");
    const each = {
      shape: (side) => Array(values.volumes ? 3 : 2).fill(side),
      coarsen: Number,
      phase_fractions: (share) => fractionsWith(phases, Number(values.varied_phase), share),
    }[varied];
    return {
      vary: { [varied]: steps.map(each) },
      shape: varied === "shape" ? null : sizeOf(values),
      count: numberOf(values.count),
      tolerance: values.tolerance / 100,
      seed: values.seed,
      ...solvingOf(values, phases),
    };
  });
  return html`
    <${Form} form=${form} label="Study" submit=${submit}>
      <div class="fields wide">
        <${Field} name="varied" label="Vary" choices=${Object.entries(VARIED).map(([name, [text]]) => [name, text])} />
        <${Field} name="steps" option=${`vary.${varied}`} label=${VARIED[varied][1]} placeholder=${VARIED[varied][2]}
          required />
        ${
          varied === "phase_fractions" &&
          html`<${Field} name="varied_phase" label="Of the phase" choices=${phaseChoices(phases)} />`
        }
        ${varied === "shape" && html`<${NumberField} name="tolerance" label="Tolerance, in %" step="any" required />`}
      </div>
      ${
        varied === "shape"
          ? html`<${Check} name="volumes" label="Volumes" />`
          : html`<${Size} isVolume=${Boolean(form.values["shape.0"])} />`
      }
      <div class="fields">
        <${NumberField} name="count" label="Samples of each" min="1" required />
        <${SeedField} />
      </div>
      <${Solving} values=${form.values} phases=${phases} isStudy />
    <//>`;
}

function Measure({ id, source, phases }) {
  const form = useForm(`measure ${id}`, { ...MEASURING, ...solvingLike() });
  const submit = useStart("/v1/descriptions", source, (values) => ({
    ...measuringOf(values),
    report_formats: reportOf(values),
    compare_image_id: values.compare_image_id,
    ...solvingOf(values, phases),
  }));
  const describe = ({ name, version, created_at }) => format.line(name, `version ${version}`, format.when(created_at));
  return html`
    <${Form} form=${form} label="Measure" submit=${submit}>
      <${Measuring} values=${form.values} phases=${phases} />
      <${Picker} name="compare_image_id" label="Compare with" kind="image" first=${[["", "Nothing"]]}
        describe=${describe}
        accept=${(image) => image.phases} />
      <${Solving} values=${form.values} phases=${phases} />
      <${PdfReport} />
    <//>`;
}

export function MeasureSamples({ id, phases }) {
  const form = useForm(`measure ${id}`, { ...MEASURING, particles: true });
  return html`
    <${Form} form=${form} label="Measure" submit=${useStart("/v1/descriptions", () => ({ job_id: id }), measuringOf)}>
      <${Measuring} values=${form.values} phases=${phases} />
    <//>`;
}

function Classify({ source }) {
  const form = useClassifierForm();
  const optionsOf = (values) => ({ ...classifyingOf(values), heat_map: values.heat_map, wait: 0 });
  return html`
    <${Form} form=${form} label="Classify" submit=${useStart("/v1/classify-micrograph", source, optionsOf, postForm)}>
      <${ClassifierFields} values=${form.values} />
      <${Check} name="heat_map" label="Show where the evidence lies" />
    <//>`;
}

export function Export({ source, phases }) {
  const form = useForm("export", { formats: ["vti"], coarsen: 1, unit: "m", side: "positive", axis: "z", pores: 0 });
  const wants = (...names) => names.some((name) => form.values.formats.includes(name));
  const submit = useStart("/v1/exports", source, ({ formats, coarsen, unit, side, axis, ...values }) => ({
    formats,
    coarsen,
    unit,
    stiffness: wants("abaqus", "damask") ? stiffnessOf(values, phases) : null,
    boundary_phase: wants("damask") ? numberOf(values.boundary_phase) : null,
    electrode: wants("pybamm") ? { side, axis, pore_phase: Number(values.pores) } : null,
  }));
  return html`
    <${Form} form=${form} label="Export" submit=${submit}>
      <${Checks} name="formats" label="Formats" choices=${[["tif", "TIFF"], ...FORMATS, ...HANDOVERS]} />
      <div class="fields">
        <${NumberField} name="coarsen" label="Coarsen by" min="1" required />
        <${Field} name="unit" label="Unit of length" choices=${["m", "mm", ["um", "µm"], "nm"]} />
      </div>
      ${
        wants("abaqus", "damask") &&
        html`
        <${ElasticConstants} values=${form.values} phases=${phases} note="By default, those of the sample's job." />`
      }
      ${
        wants("damask") &&
        html`
        <${Field} name="boundary_phase" label="Grain boundaries to share out"
          choices=${[["", "None"], ...phaseChoices(phases)]} />`
      }
      ${
        wants("pybamm") &&
        html`
        <div class="fields wide">
          <${Field} name="side" label="Electrode" choices=${["positive", "negative"]} />
          <${Field} name="pores" label="Phase of the electrolyte" choices=${phaseChoices(phases)} />
          <${Field} name="axis" label="Through the electrode" choices=${["z", "y", "x"]} />
        </div>`
      }
    <//>`;
}
