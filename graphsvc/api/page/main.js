// The page's state: its collection, its key and its search. The address holds the search, so that it can be shared.

import { beginAnswer, extendAnswer, finishAnswer, hideAnswer } from "./answer.js";
import { call, events, session } from "./api.js";
import { byId, counted, el, problem } from "./dom.js";
import { drawPaths } from "./drawing.js";
import { closeEntity, showEntity } from "./entity.js";
import { hitList, routeDetails } from "./results.js";
import { upload } from "./upload.js";

const [question, compare, read, results, status] = ["question", "compare", "read", "results", "status"].map(byId);
let request = null;
let home = null; // the chosen collection, and whether the key may write

function showOnly(notice) {
  byId("notice").replaceChildren(notice ?? "");
  byId("paths").hidden = true;
  hideAnswer();
  results.replaceChildren();
  status.textContent = "";
}

function emptyState() {
  if (home.documents) {
    return el("div.notice", {}, el("h2", {}, "Ask something that takes more than one document"),
      el("p", {}, "You get the passages that answer it, and the path through the graph that led to each."));
  }
  return el("div.notice", {}, el("h2", {}, "This collection has no documents yet"),
    el("p", {}, home.problem ?? "Add some here, or run graphsvc index on a folder."),
    home.writable && el("button.primary", { type: "button", click: () => byId("upload").showModal() }, "Add files"));
}

async function load() {
  status.textContent = "Loading…";
  try {
    const listed = await call("collections");
    const names = listed.collections.map((each) => each.name);
    session.collection ??= names.includes(listed.default) || !names.length ? listed.default : names[0];
    home = { ...listed.collections.find((each) => each.name === session.collection), writable: listed.writable };
    const options = [...new Set([...names, session.collection])].map((name) => new Option(name, name));
    byId("collection").replaceChildren(...options);
    Object.assign(byId("collection"), { value: session.collection, hidden: false });
    byId("size").textContent = home.documents ? `${counted(home.documents, "document")}, ${counted(home.passages, "passage")}` : "";
    byId("open-upload").hidden = !listed.writable;
    byId("reading").hidden = !listed.answers;
    read.checked &&= listed.answers;
    byId("key").close();
  } catch (error) {
    return showOnly(problem(error, load));
  }
  await search();
}

async function search() {
  request?.abort();
  const { signal } = (request = new AbortController());
  const asked = question.value.trim();
  results.removeAttribute("aria-busy");
  if (!home) return load();
  if (!asked || !home.documents) return showOnly(emptyState());
  status.textContent = "Searching…";
  results.setAttribute("aria-busy", "true");
  try {
    const json = { question: asked, mode: compare.checked ? "graph" : "auto", mentions: true };
    const flat = compare.checked ? await call("search", { json: { ...json, mode: "flat" }, signal }) : undefined;
    if (read.checked) await answer(json, flat, signal);
    else show(await call("search", { json, signal }), flat);
  } catch (error) {
    if (!signal.aborted) showOnly(problem(error, search));
  } finally {
    if (!signal.aborted) results.removeAttribute("aria-busy");
  }
}

async function answer(json, flat, signal) {
  for await (const [name, data] of events("ask", { json: { ...json, stream: true }, signal })) {
    if (name === "passages") {
      show(data, flat);
      beginAnswer();
    } else if (name === "text") extendAnswer(data.text);
    else if (name === "result") finishAnswer(data, results.querySelectorAll(".hit"));
  }
}

function show(found, flat) {
  results.removeAttribute("aria-busy");
  showOnly(found.reason && el("p.notice.slim", {}, found.reason));
  status.textContent = `${counted(found.results.length, "passage")} in ${Math.round(found.elapsed_ms)} ms`;
  if (found.features) byId("notice").append(routeDetails(found));
  if (!found.results.length) return;
  const { parts, highlight } = drawPaths(found.results, (rank) => results.querySelectorAll(".hit")[rank].focus());
  byId("drawing").replaceChildren(...parts);
  byId("paths").hidden = !found.results.some((hit) => hit.path.length);
  results.append(hitList(flat ? "Graph search" : "Passages", found.results, flat?.results, highlight));
  if (flat) results.append(hitList("Flat search", flat.results, found.results, () => {}));
}

function remember() {
  const flag = (box) => (box.checked ? "1" : "");
  const state = { collection: session.collection ?? "", q: question.value.trim(), compare: flag(compare), answer: flag(read) };
  // After the #, a question reaches no proxy's log.
  const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  if (address !== location.hash) history.pushState(null, "", address);
}

function restore() {
  const state = new URLSearchParams(location.hash.slice(1));
  if (state.has("key")) {
    // The link that `serve` prints. The key leaves the address, which may be shared.
    sessionStorage.setItem("graphsvc-key", (session.key = state.get("key")));
    state.delete("key");
    history.replaceState(null, "", `#${state}`);
  }
  session.collection = state.get("collection");
  question.value = state.get("q") ?? "";
  compare.checked = state.has("compare");
  read.checked = state.has("answer");
  closeEntity();
  load();
}

function onSubmit(id, handle) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event.target);
  });
}

function ask() {
  remember();
  if (home?.documents) search();
  else load(); // a job may have added some meanwhile
}

onSubmit("ask", ask);
for (const box of [compare, read]) box.addEventListener("change", ask);
onSubmit("upload-form", (form) => {
  upload([...byId("files").files], load);
  form.reset();
});
onSubmit("key-form", () => {
  sessionStorage.setItem("graphsvc-key", (session.key = byId("key-value").value.trim()));
  byId("key-problem").textContent = "";
  load();
});
byId("collection").addEventListener("change", (event) => {
  session.collection = event.target.value;
  remember();
  restore();
});
byId("open-upload").addEventListener("click", () => byId("upload").showModal());
byId("open-key").addEventListener("click", () => byId("key").showModal());
byId("open-key").hidden = !session.key;
for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
document.addEventListener("unauthorized", () => {
  byId("open-key").hidden = false;
  byId("key-problem").textContent = session.key ? "That key was refused." : "";
  byId("key").showModal();
});
document.addEventListener("entity", (event) => showEntity(event.detail, event.target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !document.querySelector("dialog[open]")) closeEntity();
});
window.addEventListener("popstate", restore);
restore();
