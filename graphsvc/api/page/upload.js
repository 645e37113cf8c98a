// Uploading files, and watching their job.

import { call, session } from "./api.js";
import { byId, counted, el } from "./dom.js";

const POLL_MS = 500;

export async function upload(files, done) {
  const state = el("p", {}, "Uploading…");
  const bar = el("progress", { max: 1, "aria-label": "Progress" });
  const name = files.length > 1 ? counted(files.length, "file") : files[0].name;
  const item = el("li", {}, el("b", { dir: "auto" }, name), state, bar);
  byId("jobs").prepend(item);
  const form = new FormData();
  for (const file of files) form.append("files", file);
  try {
    let job = await call("documents", { form, query: { collection: session.collection } });
    while (job.status === "queued" || job.status === "running") {
      state.textContent = `${job.progress?.stage ?? (job.status === "queued" ? "Queued" : "Starting")}…`;
      if (job.progress?.share) bar.value = job.progress.share;
      else bar.removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await call(`jobs/${job.id}`, { query: { collection: job.collection } }).catch((error) => {
        if (!error.retryable) throw error;
        return { ...job, progress: { stage: "Waiting for the service" } }; // the job outlives a restart
      });
    }
    if (job.error) throw job.error;
    const { added, updated, unchanged, failed } = job.result;
    state.textContent = `Done: ${added} added, ${updated} updated, ${unchanged} unchanged, ${failed.length} failed.`;
    item.append(...failed.slice(0, 20).map((failure) => el("p.problem", {}, failure.message)),
      ...job.warnings.map((warning) => el("p.quiet", {}, warning)));
    done();
  } catch (error) {
    state.replaceWith(el("p.problem", { role: "alert" }, error.message));
  } finally {
    bar.remove();
  }
}
