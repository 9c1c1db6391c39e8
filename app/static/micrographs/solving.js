// The fields that ask for properties, wherever those can be solved.

import * as format from "../core/format.js";
import { html } from "../core/html.js";
import { Check, Field, Group, numbered, NumberField, numbersOf } from "../parts/forms.js";
import { Swatch } from "../parts/layout.js";

export const phaseChoices = (phases) => phases.map(({ name }, index) => [index, name]);

export const PerPhase = ({ name, phases, min = 0, max, ...group }) => html`
  <${Group} name=${name} ...${group}>
    ${phases.map(
      (phase, index) => html`
      <${NumberField} name=${`${name}.${index}`} option=${`${group.option ?? name}.${index}`} label=${phase.name}
        min=${min} max=${max}
        step="any" before=${html`<${Swatch} colour=${format.PHASE_COLOURS[phase.brush ?? index]} />`} />`,
    )}
  <//>`;

/** A form's defaults, from the options of an earlier job. */
export const solvingLike = ({ transport, stiffness, permeability, drainage, triple_phase_boundary } = {}) => ({
  ...numbered("conductivities", transport?.conductivities),
  ...numbered("youngs_moduli", stiffness?.youngs_moduli),
  ...numbered("poisson_ratios", stiffness?.poisson_ratios),
  permeability: Boolean(permeability),
  drainage: Boolean(drainage),
  triple_phase_boundary: Boolean(triple_phase_boundary),
  pores: (permeability ?? drainage)?.phase ?? 0,
  surface_tension: drainage?.surface_tension ?? 0.072,
  contact_angle: drainage?.contact_angle ?? 0,
  tiled: Boolean(transport?.periodic || permeability?.periodic),
});

export function stiffnessOf(values, phases) {
  const [youngs_moduli, poisson_ratios] = ["youngs_moduli", "poisson_ratios"].map((name) =>
    numbersOf(values, name, phases.length),
  );
  return youngs_moduli && { youngs_moduli, poisson_ratios: poisson_ratios ?? phases.map(() => 0.3) };
}

export function solvingOf(values, phases) {
  const conductivities = numbersOf(values, "conductivities", phases.length);
  const [phase, periodic] = [Number(values.pores), values.tiled];
  const wetting = { surface_tension: Number(values.surface_tension), contact_angle: Number(values.contact_angle) };
  return {
    transport: conductivities && { conductivities, periodic },
    stiffness: stiffnessOf(values, phases),
    permeability: values.permeability ? { phase, periodic } : null,
    drainage: values.drainage ? { phase, ...wetting } : null,
    triple_phase_boundary: values.triple_phase_boundary ? {} : null,
  };
}

export const ElasticConstants = ({ values, phases, note }) => html`
  <${PerPhase} name="youngs_moduli" option="stiffness.youngs_moduli" label="Young's moduli" phases=${phases}
    note=${note} />
  ${
    phases.some((_, index) => values[`youngs_moduli.${index}`]) &&
    html`
    <${PerPhase} name="poisson_ratios" option="stiffness.poisson_ratios" label="Poisson's ratios" phases=${phases}
      min="-0.999" max="0.499" note="Left blank, all are 0.3." />`
  }`;

/** A study follows only those properties that get an interval. */
export const Solving = ({ values, phases, isStudy }) => html`
  <${PerPhase} name="conductivities" option="transport.conductivities" label="Conductivities" phases=${phases}
    note="Optional. 1 for the pores and 0 for the solid give the tortuosity factor." />
  <${ElasticConstants} values=${values} phases=${phases} note="Optional: for the stiffness. 0 is a pore." />
  <div class="row">
    <${Check} name="permeability" label="Permeability" />
    ${!isStudy && html`<${Check} name="drainage" label="Drainage" />`}
    ${!isStudy && phases.length > 2 && html`<${Check} name="triple_phase_boundary" label="Triple-phase boundary" />`}
  </div>
  <div class="fields wide">
    ${
      (values.permeability || values.drainage) &&
      html`<${Field} name="pores" label="Phase of the pores" choices=${phaseChoices(phases)} />`
    }
    ${
      values.drainage &&
      html`
      <${NumberField} name="surface_tension" option="drainage.surface_tension" label="Surface tension, in N/m"
        step="any" required />
      <${NumberField} name="contact_angle" option="drainage.contact_angle" label="Contact angle, in degrees"
        step="any" required />`
    }
  </div>
  ${
    (values.permeability || values["conductivities.0"]) &&
    html`<${Check} name="tiled" label="Solve conduction and flow under periodic conditions" />`
  }`;
