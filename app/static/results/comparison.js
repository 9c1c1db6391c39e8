// The result of a reconstruction or a measurement: a reference, and what was set beside it.

import { get, path, unlessGone } from "../core/api.js";
import * as format from "../core/format.js";
import { html } from "../core/html.js";
import { useCurrent, useLoad } from "../core/loading.js";
import { kept } from "../core/state.js";
import { Export, MeasureSamples, Reconstruct } from "../micrographs/run.js";
import { Select } from "../parts/forms.js";
import { Card, Hint, Loaded } from "../parts/layout.js";
import { Thumbnail } from "../parts/pictures.js";
import { UNTURNED } from "../parts/volume.js";
import { Curves } from "./curves.js";
import { Numbers, Verdicts } from "./findings.js";
import { Pair } from "./pair.js";
import { Estimates, Stiffness } from "./properties.js";
import { Survey } from "./survey.js";

const fetched = (kind, id, signal) => (id ? unlessGone(get(path(kind, id), {}, signal)) : null);

export const Measured = ({ job }) => html`
  ${job.kind === "description" && job.result.survey && html`<${Survey} job=${job} />`}
  ${job.artifacts.some(({ name }) => name === "metrics.json") && html`<${Comparison} job=${job} />`}
  ${job.kind === "reconstruction" && job.result.survey && html`<${Survey} job=${job} />`}`;

function Comparison({ job }) {
  const loading = useLoad(job.id, (signal) => get(path("jobs", job.id, "artifacts", "metrics.json"), {}, signal));
  return html`<${Loaded} from=${loading}>${(metrics) => html`<${Compared} job=${job} metrics=${metrics} />`}<//>`;
}

function Compared({ job, metrics }) {
  const { options, result } = job;
  const [view, look] = kept(`view ${job.id}`, { ...UNTURNED, zoom: 1, sample: 0, is3d: true });
  const phases = format.namedPhases(metrics.reference.phases);
  const related = useCurrent(job.id, async (signal) => {
    const referenceId =
      options.image_id ?? options.references?.[0].image_id ?? job.about.find(({ kind }) => kind === "image")?.id;
    const [reference, other, generator] = await Promise.all([
      fetched("images", referenceId, signal),
      fetched("images", options.compare_image_id, signal),
      fetched("generators", result.generator_id, signal),
    ]);
    return { reference, other, generator };
  });
  const report = job.artifacts.find(({ name }) => name === "report.png");
  const name = result.samples?.[view.sample];
  const chooser =
    result.samples?.length > 1 &&
    html`
    <${Select} aria-label="Sample" choices=${[...result.samples.entries()]} value=${view.sample}
      set=${(index) => look({ sample: Number(index) })} />`;

  function pictures({ reference, other }) {
    const ofImage = (image, role, alt) =>
      image
        ? {
            ...image,
            role,
            alt,
            preview: path("images", image.id, "preview"),
            labels: path("images", image.id, "labels"),
            params: { show: "phases" },
          }
        : { gone: `${alt} was deleted.` };
    const sample = name && {
      ...result,
      name,
      role: "Sample",
      alt: "The sample",
      preview: path("jobs", job.id, "previews", name),
      labels: path("jobs", job.id, "labels", name),
    };
    const second = options.compare_image_id ? ofImage(other, "Compared", "The compared image") : sample;
    const items = [ofImage(reference, second ? "Reference" : "Image", "The reference"), second].filter(Boolean);
    return html`<${Pair} items=${items} phases=${phases} view=${view} set=${look} chooser=${chooser} />`;
  }

  return html`
    <${Loaded} from=${related}>${pictures}<//>
    <div class="columns even">
      <div class="stack">
        <${Estimates} result=${result} />
        ${metrics.samples.length > 0 && html`<${Verdicts} result=${result} metrics=${metrics} index=${view.sample} />`}
        <${Stiffness} of=${(name ? metrics.samples[view.sample] : metrics.reference).stiffness} />
        <${Numbers} result=${result} metrics=${metrics} phases=${phases} index=${view.sample} />
      </div>
      <div class="stack">
        <${Curves} metrics=${metrics} phases=${phases} view=${view} set=${look} />
        ${
          name &&
          html`
          <${Card} title=${`Export ${name}`}><${Export} phases=${phases}
            source=${() => ({ job_id: job.id, sample: view.sample })} /><//>`
        }
        ${
          name &&
          !options.condition &&
          related.data &&
          html`
          <${MoreSamples} job=${job} generator=${related.data.generator} phases=${phases} />`
        }
        ${name && html`<${Card} title="Measure the samples"><${MeasureSamples} id=${job.id} phases=${phases} /><//>`}
      </div>
    </div>
    ${report && html`<${Card} title="Report"><${Thumbnail} box="plate" url=${report.url} alt="The report's figure" /><//>`}`;
}

const MoreSamples = ({ job, generator, phases }) => html`
  <${Card} title="More samples">
    ${
      generator
        ? html`
        <${Reconstruct} id=${job.id} source=${() => ({ generator_id: generator.id })} phases=${phases}
          shape=${job.result.shape}
          isFlat=${generator.reference_shapes[0].length === 2} like=${job.options} />`
        : html`<${Hint}>Its generator was deleted. Reconstruct from the micrograph again.<//>`
    }
  <//>`;
