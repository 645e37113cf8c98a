// The latest uploads. The service keeps their outcomes, so they are the same after a reload.

import { link } from "../address.js";
import { call } from "../api.js";
import { button, byId, counted, el, fill, title } from "../dom.js";
import { focusOn, placeOf } from "../focus.js";
import { explained, plainly, problem, say } from "../messages.js";
import { isActive, JOBS } from "../uploads.js";

export async function jobsView(place, signal) {
  const list = el("ul.stack");
  const show = (jobs) => {
    const focused = list.contains(document.activeElement) && placeOf(byId("view"));
    fill(list, jobs.length ? jobs.map(item) : el("li", {}, "Nothing was uploaded in the last seven days."));
    if (focused) focusOn(byId("view"), focused);
  };
  show((await call("jobs", { query: { limit: JOBS }, signal })).jobs);
  document.addEventListener("jobs", ({ detail }) => show(detail), { signal });
  return [title("Uploads"), list];
}

function item(job) {
  const when = new Date(job.created).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });
  const cancel = () => call(`jobs/${job.id}`, { method: "DELETE" }).catch((error) => say(problem(error)));
  return el("li.card.job", {},
    el("div.heading", {}, el("h2", {}, when), isActive(job) && button(".small", "Cancel", cancel, `Cancel the upload of ${when}`)),
    isActive(job) && [el("p", {}, `${job.progress?.stage ?? "Waiting for its turn"}…`), el("progress", { max: 1, value: job.progress?.share || null, "aria-label": "Progress" })],
    job.error && el("p.problem", {}, explained(job.error)),
    job.result && outcome(job.result));
}

function outcome({ added, updated, unchanged, failed, skipped, warnings }) {
  // A message begins with the file's own name, where it has one.
  const named = (id, message) => (message.startsWith(id.split("/").at(-1)) || message.includes(id) ? message : `${id}: ${message}`);
  const list = (name, spec, lines) => lines.length > 0 && [el("h3", {}, name), el("ul", {}, lines.map((line) => el(spec, { dir: "auto" }, plainly(line))))];
  return [el("p", {}, `Done: ${counted(added, "document")} added, ${updated} updated, ${unchanged} unchanged. `, added + updated > 0 && link("", {}, "See the collection")),
    list(`${failed.length} could not be added`, "li.problem", failed.map((own) => named(own.id, own.message))),
    list("Left out", "li.quiet", skipped.map((own) => named(own.id, own.reason))),
    list("Worth knowing", "li.quiet", warnings.map((own) => named(own.id, own.message)))];
}
