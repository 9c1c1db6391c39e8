// One job: its progress while it runs, and then its result.

import { download, get, path, post } from "./api.js";
import { batchResult, classificationResult } from "./classify.js";
import { comparisonResult } from "./compare.js";
import { alertLine, badge, card, h, heading, more, replace, table, warnings } from "./dom.js";
import * as format from "./format.js";
import { actionButton } from "./forms.js";
import { selectorResult, trainingResult } from "./train.js";

const RESULTS = {
  reconstruction: comparisonResult,
  description: comparisonResult,
  classification: classificationResult,
  classification_batch: batchResult,
  training: trainingResult,
  selector_comparison: selectorResult,
};
const POLL_SECONDS = 0.4;

const isFinished = (job) => !["queued", "running"].includes(job.state);
const titleOf = (job) => format.KIND_NAMES[job.kind] ?? job.kind;

export async function jobView(id, signal) {
  const job = await get(path("jobs", id));
  if (isFinished(job)) return finishedView(job);
  const bar = h("progress", { max: 1, value: job.progress, "aria-label": "Progress" });
  const stage = h("p", { role: "status" });
  const problem = alertLine();
  const cancel = actionButton("Cancel", () => post(path("jobs", id, "cancel")));
  const root = h(
    "div",
    { class: "stack" },
    heading(titleOf(job), "You can leave this page. The job goes on, and you will find it under Jobs."),
    card("Progress", bar, stage, problem, cancel),
  );

  async function follow(state) {
    while (!signal.aborted) {
      try {
        if (isFinished(state)) {
          replace(root, await finishedView(state))
            .querySelector("h1")
            .focus();
          return;
        }
        bar.value = state.progress;
        const text =
          state.state === "queued" ? "Waiting for a worker" : format.words(state.stage || "running");
        if (stage.textContent !== text) stage.textContent = text;
        state = await get(path("jobs", id), { wait: POLL_SECONDS }, signal);
        problem.textContent = "";
      } catch (error) {
        problem.textContent = error.message;
        if (error.status !== 0 && !(error.status >= 500)) return; // only an outage is worth waiting out
        await new Promise((resolve) => setTimeout(resolve, 2000));
      }
    }
  }

  follow(job);
  return root;
}

async function finishedView(job) {
  const seconds = (new Date(job.finished_at) - new Date(job.created_at)) / 1000;
  const seed = job.options.seed == null ? "" : ` · seed ${job.options.seed}`;
  const subtitle = [
    badge(job.state),
    ` ${format.when(job.created_at)} · ${format.number(seconds, 2)} s${seed}`,
  ];
  if (job.state !== "succeeded") {
    const outcome = job.error ? alertLine(job.error.detail) : "The job was cancelled.";
    return [heading(titleOf(job), subtitle), card("Outcome", outcome, optionsOf(job))];
  }
  const zip = () => download(path("jobs", job.id, "archive"), `${job.id}.zip`);
  return [
    heading(
      titleOf(job),
      subtitle,
      job.artifacts.length > 0 && actionButton("Download all (zip)", zip, { class: "primary" }),
    ),
    job.result.summary && h("p", { class: "lead" }, job.result.summary),
    warnings(job.result.warnings),
    await RESULTS[job.kind]?.(job),
    card("Files and options", filesOf(job), optionsOf(job)),
  ];
}

function filesOf(job) {
  const row = (file) => [
    actionButton(file.name, () => download(file.url, file.name), { class: "quiet" }),
    format.bytes(file.size),
  ];
  return (
    job.artifacts.length > 0 &&
    more(`Files (${job.artifacts.length})`, table(["Name", "Size"], job.artifacts.map(row)))
  );
}

const optionsOf = (job) =>
  more(
    "Options and provenance",
    h("pre", {}, JSON.stringify(job.result?.provenance ?? job.options, null, 2)),
  );
