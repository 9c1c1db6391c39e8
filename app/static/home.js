// The first view, and the lists of earlier work.

import { get, path, postForm, remove } from "./api.js";
import { badge, card, go, h, heading, hint, table, tableRow } from "./dom.js";
import * as format from "./format.js";
import { actionButton, dropZone } from "./forms.js";

async function upload(file) {
  go("images", (await postForm("/v1/images", { file })).id);
}

async function uploadSample() {
  await upload(new File([await (await fetch("/static/sample.png")).blob()], "sample.png"));
}

export async function homeView() {
  const zone = {
    title: "Drop a micrograph here, or choose a file",
    note: "TIFF as the microscope saved it, PNG, JPEG, BMP, GIF, .npy, or a zip of slices",
  };
  return [
    heading(
      "Start from a micrograph",
      "See how it is read. Then make new microstructures with the same statistics, measure it, or classify it.",
      actionButton("Try the sample", uploadSample),
    ),
    dropZone(zone, ([file]) => upload(file)),
    await storedList("Your images", "images", ["File", "Size", "Phases", "Uploaded"], (image) => [
      h("a", { href: `#/images/${image.id}` }, image.filename || image.id),
      format.shape(image.shape),
      image.phases?.length ?? "–",
      format.when(image.created_at),
    ]),
  ];
}

export async function historyView() {
  const outcome = (job) => job.error?.detail ?? job.result?.summary ?? job.result?.label ?? "";
  return [
    heading("Jobs", "Results stay here until they are deleted."),
    await storedList("All jobs", "jobs", ["Job", "State", "Outcome", "Started"], (job) => [
      h("a", { href: `#/jobs/${job.id}` }, format.KIND_NAMES[job.kind] ?? job.kind),
      badge(job.state),
      outcome(job),
      format.when(job.created_at),
    ]),
  ];
}

/** A paged table of what the server holds, with a button to delete each item. */
export async function storedList(title, collection, header, cells) {
  const list = table([...header, h("span", { class: "unseen" }, "Actions")], []);
  let cursor = null;

  function row(item) {
    async function erase() {
      if (!confirm("Delete this for good?")) return;
      await remove(path(collection, item.id));
      element.remove();
    }
    const element = tableRow([...cells(item), actionButton("Delete", erase, { class: "quiet" })]);
    return element;
  }

  async function loadMore() {
    const page = await get(path(collection), { limit: 20, cursor });
    list.querySelector("tbody").append(...page.items.map(row));
    cursor = page.next;
    older.hidden = !cursor;
    return page.items.length;
  }

  const older = actionButton("Show older", loadMore);
  return card(title, (await loadMore()) ? [list, older] : hint("None yet."));
}
