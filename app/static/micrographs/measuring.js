// The fields that ask for particles, grains and arm spacing, wherever those can be measured.

import { html } from "../core/html.js";
import { Check, Field, NumberField, numberOf } from "../parts/forms.js";
import { phaseChoices } from "./solving.js";

const BOUNDARIES = [
  ["", "As found"],
  ["dark", "Dark lines"],
  ["bright", "Bright lines"],
  ["contrast", "Steps in grey"],
];

export const MEASURING = { "particles.split": true, "particles.min_diameter_px": 2 };

export const measuringOf = (values) => ({
  particles: values.particles
    ? {
        phase: numberOf(values["particles.phase"]),
        split: values["particles.split"],
        min_diameter_px: Number(values["particles.min_diameter_px"]),
      }
    : null,
  grains: values.grains ? { boundaries: values["grains.boundaries"] || null } : null,
  arm_spacing: values.arm_spacing ? {} : null,
});

export const Measuring = ({ values, phases }) => html`
  <div class="row">
    <${Check} name="particles" label="Particles" />
    <${Check} name="grains" label="Grain size" />
    <${Check} name="arm_spacing" label="Dendrite arm spacing" />
  </div>
  ${
    values.particles &&
    html`
    <div class="fields wide">
      <${Field} name="particles.phase" label="Phase of the particles"
        choices=${[["", "The rarest"], ...phaseChoices(phases)]} />
      <${NumberField} name="particles.min_diameter_px" label="Least diameter, in pixels" step="any" required />
    </div>
    <${Check} name="particles.split" label="Split touching particles" />`
  }
  ${values.grains && html`<${Field} name="grains.boundaries" label="Grain boundaries" choices=${BOUNDARIES} />`}`;
