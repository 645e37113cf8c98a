// The latest uploads, each as one card however many jobs it took. The service keeps their outcomes.

import { link } from "../address.js";
import { call } from "../api.js";
import { button, byId, counted, el, fill, title } from "../dom.js";
import { focusOn, placeOf } from "../focus.js";
import { explained, plainly, problem, say } from "../messages.js";
import { askForFiles, isActive, JOBS, uploadsOfJobs } from "../uploads.js";

const NAMED = 3; // files with one reason that each have a line

export async function jobsView(place, signal) {
  const list = el("ul.stack");
  const cards = new Map(); // a card that is drawn again would lose a click on Cancel
  const show = (jobs) => {
    const focused = list.contains(document.activeElement) && placeOf(byId("view"));
    const known = uploadsOfJobs();
    const shown = [...Map.groupBy(jobs, (job) => known[job.id]?.first ?? job.id)].map(([first, own]) => {
      if (!cards.has(first)) cards.set(first, card(known[first]?.name, own.at(-1).created));
      return cards.get(first)(own);
    });
    if (!shown.length) fill(list, el("li", {}, "Nothing was uploaded in the last seven days."));
    else if (shown.some((own, at) => own !== list.children[at])) fill(list, shown);
    if (focused && !document.activeElement.closest("ul.stack")) focusOn(byId("view"), focused);
  };
  show((await call("jobs", { query: { limit: JOBS }, signal })).jobs);
  document.addEventListener("jobs", ({ detail }) => show(detail), { signal });
  return [title("Uploads"), list];
}

// Gives a function that brings the card up to date with its jobs, and returns it.
function card(name, created) {
  const when = new Date(created).toLocaleString("en", { dateStyle: "medium", timeStyle: "medium" });
  let active = [];
  const cancel = button(".small", "Cancel", () =>
    Promise.all(active.map((job) => call(`jobs/${job.id}`, { method: "DELETE" }))).catch((error) => say(problem(error))), `Cancel the upload of ${when}`);
  const body = el("div.stack");
  const element = el("li.card.job", {}, el("div.heading", {}, el("h2", { dir: "auto" }, name ? `${name}, ${when}` : when), cancel), body);
  return (jobs) => {
    active = jobs.filter(isActive);
    if (!active.length) cancel.remove();
    const share = jobs.reduce((sum, job) => sum + (isActive(job) ? job.progress?.share ?? 0 : 1), 0) / jobs.length;
    const stage = active.find((job) => job.progress)?.progress.stage ?? "Waiting for its turn";
    const results = jobs.map((job) => job.result).filter(Boolean);
    fill(body, active.length > 0 && [el("p", {}, `${stage}…`), el("progress", { max: 1, value: share || null, "aria-label": "Progress" })],
      [...new Set(jobs.filter((job) => job.error).map((job) => explained(job.error)))].map((said) => el("p.problem", {}, said)),
      !active.length && results.length > 0 && outcome(results));
    return element;
  };
}

function outcome(results) {
  const [added, updated, unchanged] = ["added", "updated", "unchanged"].map((key) => results.reduce((sum, own) => sum + own[key], 0));
  const [failed, skipped, warnings] = ["failed", "skipped", "warnings"].map((key) => results.flatMap((own) => own[key]));
  const list = (name, spec, lines) => lines.length > 0 && [el("h3", {}, name), el("ul", {}, lines.map((line) => el(spec, { dir: "auto" }, line)))];
  const { true: unfinished = [], false: refused = [] } = Object.groupBy(failed, (own) => own.code === "extraction_failed");
  return [el("p", {}, `Done: ${counted(added, "document")} added, ${updated} updated, ${unchanged} unchanged. `, added + updated > 0 && link("", {}, "See the collection")),
    list(`${refused.length} could not be added`, "li.problem", byReason(refused)),
    list("Added, but the model did not read them", "li.quiet", unfinished.map((own) => own.id)),
    unfinished.length > 0 && el("div.chips", {}, button("", "Add them again", askForFiles)),
    list("Left out", "li.quiet", byReason(skipped.map(({ id, reason }) => ({ id, message: reason })))),
    list("Worth knowing", "li.quiet", byReason(warnings))];
}

// A line for each file; or, where many have one reason, a line that opens to their names.
function byReason(notes) {
  return [...Map.groupBy(notes.map(parted), (own) => own.reason)].flatMap(([reason, files]) => {
    if (files.length <= NAMED) return files.map(({ name }) => `${name}: ${reason}`);
    const summary = el("summary", {}, `${counted(files.length, "file")}, such as ${files[0].name}: ${reason}`);
    return el("details", {}, summary, el("ul", {}, files.map(({ name }) => el("li", {}, name))));
  });
}

// A message may begin with the file's own name, which is the end of its id.
function parted({ id, message }) {
  const [opening, ...rest] = message.split(": ");
  return rest.length && id.endsWith(opening) ? { name: opening, reason: plainly(rest.join(": ")) } : { name: id, reason: plainly(message) };
}
