// One job: its progress while it runs, and then its result.

import { BatchResult, ClassificationResult } from "../classes/answers.js";
import { SelectorResult, TrainingResult } from "../classes/classifier.js";
import { download, path } from "../core/api.js";
import * as format from "../core/format.js";
import { html } from "../core/html.js";
import { useGet } from "../core/loading.js";
import { Action, Alert, Badge, Card, Files, Heading, Hint, Loaded, More, Warnings } from "../parts/layout.js";
import { Manage, Sources } from "../parts/managing.js";
import { Measured } from "./comparison.js";
import { CancelJob, isActive, Progress, stageOf } from "./jobs.js";
import { StudyResult } from "./properties.js";

const RESULTS = {
  reconstruction: Measured,
  description: Measured,
  study: StudyResult,
  classification: ClassificationResult,
  classification_batch: BatchResult,
  training: TrainingResult,
  selector_comparison: SelectorResult,
};
// The service answers as soon as the job ends, so this only sets how often the progress moves.
const WAIT_SECONDS = 0.4;

export function JobScreen({ id }) {
  const loading = useGet(path("jobs", id), { wait: WAIT_SECONDS }, (job) => isActive(job) && 1);
  return html`<${Loaded} from=${loading} gone="This job was deleted.">${(job) => html`<${Job} job=${job} />`}<//>`;
}

function Job({ job }) {
  const seconds = job.finished_at && (new Date(job.finished_at) - new Date(job.created_at)) / 1000;
  const facts = format.line(
    format.when(job.created_at),
    seconds && `${format.number(seconds, 2)} s`,
    job.seed_text && `seed ${job.seed_text}`,
  );
  const note = html`<${Badge} text=${job.state} /> ${facts} · <${Sources} of=${job} />`;
  const zip = () => download(path("jobs", job.id, "archive"), `${job.name} ${job.kind}.zip`);
  return html`
    <${Heading} title=${`${format.kindName(job.kind)}: ${job.name}`} note=${note}>
      ${job.artifacts.length > 0 && html`<${Action} class="primary" action=${zip}>Download all (zip)<//>`}
      ${!isActive(job) && html`<${Manage} kind="job" item=${job} home="#/jobs" />`}
    <//>
    <${isActive(job) ? Running : job.state === "succeeded" ? Result : Ended} job=${job} />`;
}

const Running = ({ job }) => html`
  <${Card} title="Progress" actions=${html`<${CancelJob} job=${job} />`}>
    <${Progress} job=${job} />
    <p role="status">${stageOf(job)}</p>
    <${Hint}>You can leave this screen. The job goes on, and you will find it under Jobs.<//>
  <//>`;

const Ended = ({ job }) => html`
  <${Card} title="Outcome">
    ${job.error ? html`<${Alert} text=${job.error.detail} />` : html`<p>The job was cancelled.</p>`}
    <${Options} job=${job} />
  <//>`;

function Result({ job }) {
  const [Shown, files] = [RESULTS[job.kind], html`<${Files} files=${job.artifacts} />`];
  return html`
    ${job.result.summary && html`<p class="lead">${job.result.summary}</p>`}
    <${Warnings} texts=${job.result.warnings} />
    ${Shown && html`<${Shown} job=${job} />`}
    <${Card} title="Files and options">
      ${Shown ? job.artifacts.length > 0 && html`<${More} title="Files">${files}<//>` : files}
      <${Options} job=${job} />
    <//>`;
}

function Options({ job }) {
  // As a number, a large seed would be shown rounded.
  const exact = (name, value) => (name === "seed" && value != null ? (job.seed_text ?? value) : value);
  return html`
    <${More} title="Options and provenance">
      <pre>${JSON.stringify(job.result?.provenance ?? job.options, exact, 2)}</pre>
    <//>`;
}
