// Sending files, and noticing when their jobs end, whichever view is open.

import { go, here, link } from "./address.js";
import { call, session } from "./api.js";
import { ask } from "./dialog.js";
import { counted, el, field } from "./dom.js";
import { changed, explained, say } from "./messages.js";

const POLL_MS = 700;
const PART_BYTES = 20_000_000; // of one upload, well under the service's default limit
const PART_FILES = 500;
const NAMED = 10; // files that a question lists
const SOURCE = "uploads";
const STORED_UPLOADS = "graphsvc-uploads";
export const JOBS = 200;

// By the id of each job that was sent from this tab: the first job of its upload, and what that upload is called.
export const uploadsOfJobs = () => JSON.parse(sessionStorage.getItem(STORED_UPLOADS) ?? "{}");

export const isActive = (job) => job.status === "queued" || job.status === "running";

const awaited = new Set(); // the ids of jobs that were sent from here, or seen to be active
let watch = null;

export function askForFiles() {
  const files = el("input", { type: "file", multiple: "" });
  const folder = el("input", { type: "file", webkitdirectory: "" });
  const collection = el("input", { value: session.collection, required: "", maxlength: 200 });
  const content = [field("Files: PDF, Word, Excel, PowerPoint, mail, web pages, text and more", files), field("Or a whole folder", folder),
    field("Collection (a new name makes a new one)", collection)];
  ask("Add files", content, "Upload", async (signal) => {
    const chosen = [...files.files, ...[...folder.files].filter((file) => !/\/(?:\.|~\$)/.test(file.webkitRelativePath))];
    if (!chosen.length) throw new Error("Choose some files, or a folder.");
    const query = { collection: collection.value.trim() };
    const known = await uploadedBefore(chosen, query, signal);
    signal.throwIfAborted();
    return known.size ? () => askToReplace(chosen, known, query) : upload(chosen, new Set(), query, signal);
  });
}

function askToReplace(chosen, known, query) {
  const names = [...known].slice(0, NAMED).map((file) => el("li", { dir: "auto" }, nameOf(file)));
  const replace = el("input", { type: "radio", name: "known", checked: "" });
  const keep = el("input", { type: "radio", name: "known" });
  const content = [
    el("ul", {}, names, known.size > NAMED ? el("li", {}, `and ${known.size - NAMED} more`) : ""),
    el("label", {}, replace, " Replace the earlier version"),
    el("label", {}, keep, " Keep both"),
  ];
  const heading = known.size === 1 ? "This file was uploaded before" : "These files were uploaded before";
  ask(heading, content, "Upload", (signal) => upload(chosen, replace.checked ? known : new Set(), query, signal));
}

async function uploadedBefore(files, query, signal) {
  const names = new Set();
  for (let start = 0; start < files.length; start += PART_FILES) {
    const json = { names: files.slice(start, start + PART_FILES).map(nameOf) };
    for (const name of (await call("documents/uploaded", { json, query, signal })).names) names.add(name);
  }
  return new Set(files.filter((file) => names.has(nameOf(file))));
}

// Only an upload that names its source replaces a file. Returns what is to follow.
async function upload(chosen, replacing, query, signal) {
  const jobs = [];
  const refused = [];
  const progress = el("progress", { max: chosen.length, value: 0, "aria-label": "Files sent" });
  document.querySelector("dialog[open] .actions")?.before(progress);
  try {
    for (const source of ["", SOURCE]) {
      const files = chosen.filter((file) => replacing.has(file) === Boolean(source));
      for (const part of partsOf(files)) {
        refused.push(...await send(part, { source, query, signal, jobs }));
        progress.value += part.length;
      }
    }
  } finally {
    // Cancelling breaks off the request that is under way. The parts before it are jobs already.
    if (signal.aborted) await Promise.allSettled(jobs.map((id) => call(`jobs/${id}`, { method: "DELETE", query })));
    for (const id of jobs) awaited.add(id);
    progress.remove();
    const name = chosen.at(-1).webkitRelativePath.split("/")[0] || (chosen.length === 1 ? chosen[0].name : `${chosen.length} files`);
    sessionStorage.setItem(STORED_UPLOADS, JSON.stringify({ ...uploadsOfJobs(), ...Object.fromEntries(jobs.map((id) => [id, { first: jobs[0], name }])) }));
  }
  if (!jobs.length) throw new Error(told(refused));
  return () => {
    watch?.abort();
    watch = null;
    go({ ...query, view: "uploads" });
    if (refused.length) say(el("span.problem", {}, `Not uploaded: ${told(refused)}`));
  };
}

const nameOf = (file) => file.webkitRelativePath || file.name;

// One sentence for each reason.
const told = (refused) => [...Map.groupBy(refused, (part) => part.reason)].map(([reason, parts]) => {
  const files = parts.flatMap((part) => part.files);
  return `${files.length > 1 ? `${counted(files.length, "file")}, such as ` : ""}${files[0].name}: ${reason}`;
}).join(" ");

function partsOf(files) {
  const parts = [];
  let size = Infinity;
  for (const file of files) {
    if ((size += file.size) > PART_BYTES || parts.at(-1).length === PART_FILES) {
      parts.push([]);
      size = file.size;
    }
    parts.at(-1).push(file);
  }
  return parts;
}

// Gives the parts that the service would not take, each with its reason. A part that is too large is sent in halves.
async function send(files, sending) {
  const { source, query, signal, jobs } = sending;
  const form = new FormData();
  form.append("source", source);
  for (const file of files) form.append("files", file, nameOf(file));
  try {
    jobs.push((await call("documents", { form, query, signal })).id);
    return [];
  } catch (error) {
    if (error.status === 413 && files.length > 1) {
      const half = files.length >> 1;
      return [...await send(files.slice(0, half), sending), ...await send(files.slice(half), sending)];
    }
    if (![413, 422].includes(error.status)) throw error;
    return [{ files, reason: explained(error) }];
  }
}

// Until the open collection has no active job. Each look is announced as the event "jobs".
export async function watchJobs() {
  const scope = session.writable && `${session.key} ${session.collection}`;
  if (watch?.scope === scope) return;
  watch?.abort();
  const { signal } = (watch = Object.assign(new AbortController(), { scope }));
  while (scope) {
    try {
      const { jobs } = await call("jobs", { query: { limit: JOBS }, signal });
      const ended = jobs.filter((job) => !isActive(job) && awaited.delete(job.id));
      // Asking for a job that is done makes the service show what it added.
      for (const job of ended) await call(`jobs/${job.id}`, { signal });
      for (const job of jobs.filter(isActive)) awaited.add(job.id);
      document.dispatchEvent(new CustomEvent("jobs", { detail: jobs }));
      if (ended.length) changed();
      if (ended.length && here().view !== "uploads") say("An upload has ended. ", link("", { view: "uploads" }, "See how it went"));
      if (!jobs.some(isActive)) break;
    } catch (error) {
      if (signal.aborted || !error.retryable) break; // a job outlives a restart of the service
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  if (!signal.aborted) watch = null;
}
