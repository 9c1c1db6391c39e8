// Properties with their intervals, a stiffness tensor, and studies.

import * as format from "../core/format.js";
import { html } from "../core/html.js";
import { Card, Hint, Table } from "../parts/layout.js";
import { Thumbnail } from "../parts/pictures.js";

const INTERVALS = "The 95% intervals include that the reference is itself one small piece.";

export function Estimates({ result: { measures = {}, estimates = {} } }) {
  const rows = Object.values(measures)
    .filter(({ estimate }) => estimates[estimate])
    .map(({ title, unit, estimate }) => {
      const [shown, factor] = format.displayUnit(unit, estimates[estimate].value);
      return [format.words(title) + (shown ? ` (${shown})` : ""), format.estimate(estimates[estimate], factor)];
    });
  return (
    rows.length > 0 &&
    html`
    <${Card} title="Properties">
      <${Table} header=${["Mean over the axes", "Estimate"]} rows=${rows} />
      <${Hint}>${INTERVALS}<//>
    <//>`
  );
}

export function Stiffness({ of }) {
  if (!of) return null;
  const { order, matrix, isotropic, hashin_shtrikman, note } = of;
  const cells = (values) => values.map((value) => format.number(value, 4));
  const moduli = ["bulk_modulus", "shear_modulus", "youngs_modulus"].map((name) => [
    format.words(name).replace("Youngs", "Young's"),
    ...cells([hashin_shtrikman.lower[name], isotropic[name], hashin_shtrikman.upper[name]]),
  ]);
  return html`
    <${Card} title="Stiffness">
      <${Table} header=${["Stress", ...order]} rows=${matrix.map((row, index) => [order[index], ...cells(row)])} />
      <${Table} header=${["As isotropic", "Lower bound", "Found", "Upper bound"]} rows=${moduli} />
      <${Hint}>${note} The bounds are Hashin and Shtrikman's. ${order.length === 3 && "An image is in plane strain."}<//>
    <//>`;
}

export function StudyResult({ job }) {
  const { varied, steps, pixel_size_m } = job.result;
  const names = Object.keys(steps[0].estimates).filter((name) => !/_[xyz]$/.test(name));
  const units = names.map((name) =>
    name === "permeability" ? format.displayUnit(pixel_size_m ? "m^2" : "px²", steps[0].estimates[name].value) : ["", 1],
  );
  const label = {
    shape: format.shape,
    coarsen: String,
    phase_fractions: (shares) => shares.map(format.percent).join(", "),
  }[varied];
  const header = names.map((name, index) => format.words(name) + (units[index][0] && ` (${units[index][0]})`));
  const rows = steps.map((step) => [
    label(step[varied]),
    ...names.map((name, index) => format.estimate(step.estimates[name], units[index][1])),
  ]);
  const plot = job.artifacts.find(({ name }) => name === "study.png");
  return html`
    <${Card} title="Study">
      <${Table} header=${[format.words(varied), ...header]} rows=${rows} />
      <${Hint}>${INTERVALS}<//>
      ${plot && html`<${Thumbnail} box="plate" url=${plot.url} alt="The study's plot" />`}
    <//>`;
}
