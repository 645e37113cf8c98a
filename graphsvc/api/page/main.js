// The frame: the key, the collection, the question box, and which view the address means.

import { addressOf, go, here, link } from "./address.js";
import { call, keyOfOtherTab, session, useKey } from "./api.js";
import { button, byId, el, fill, notice } from "./dom.js";
import { focusOn, placeOf } from "./focus.js";
import { forgetAnswers } from "./kept.js";
import { problem, say } from "./messages.js";
import { askForFiles, watchJobs } from "./uploads.js";
import { correctionsView } from "./views/corrections.js";
import { documentView } from "./views/document.js";
import { documentsView } from "./views/documents.js";
import { entitiesView } from "./views/entities.js";
import { entityView } from "./views/entity.js";
import { homeView, topicView } from "./views/home.js";
import { jobsView } from "./views/jobs.js";
import { keyView } from "./views/key.js";
import { searchView } from "./views/search.js";

const SECTIONS = [
  { name: "Home", show: homeView },
  { name: "Documents", view: "documents", show: documentsView },
  { name: "Entities", view: "entities", show: entitiesView },
  { name: "Corrections", view: "corrections", show: correctionsView, writes: true },
  { name: "Uploads", view: "uploads", show: jobsView, writes: true },
];
const DETAILS = { q: searchView, document: documentView, entity: entityView, topic: topicView };

const [view, question, read] = ["view", "question", "read"].map(byId);
let request = null;
let known = null; // what the service said of the key, and of its collections

// A view is a function of the address and a signal, and gives its elements.
async function content(place, signal) {
  session.collection = place.collection ?? null;
  known ??= await call("collections", { signal });
  const names = known.collections.map((each) => each.name);
  const name = (session.collection ??= names.includes(known.default) || !names.length ? known.default : names[0]);
  const info = known.collections.find((each) => each.name === name);
  // The list has only what the key may see, so the service is asked why this one is missing.
  const refusal = info ? null : await call("documents", { query: { limit: 1 }, signal }).then(() => null, (error) => error);
  if (refusal && ![403, 404].includes(refusal.status)) throw refusal;
  const forbidden = refusal?.status === 403;
  Object.assign(session, { writable: known.writable && !forbidden, answers: known.answers, answersFreely: known.answers_freely, info });
  if (!place.q && !read.dataset.chosen) read.checked ||= session.answersFreely;
  const section = SECTIONS.find((each) => each.view === place.view) ?? SECTIONS[0];
  const detail = DETAILS[Object.keys(DETAILS).find((parameter) => place[parameter])];
  drawFrame(names, detail ? null : section);
  watchJobs();

  const add = (text) => session.writable && button(".primary", text, askForFiles);
  if (forbidden) return notice("This key may not open that collection", el("p", {}, `Choose another one above, or ask for a key to “${name}”.`));
  if (section.writes && !session.writable) return notice("This key can only read", el("p", {}, "Uploads and corrections need a key that may write."));
  if (section.show === jobsView) return jobsView(place, signal);
  if (info?.problem) return notice("This collection cannot be read", el("p", {}, "Whoever runs the service can find the cause in its log."));
  if (!info && name !== known.default) return notice(`There is no collection “${name}”`, el("p", {}, "Check the link, or choose one above."), add("Make it by adding files"));
  if (!info?.documents) {
    const advice = session.writable ? "Add PDFs, Word files, spreadsheets, mail or text. Then you can ask about them."
      : "There is nothing here that this key may read. Someone with a key that may write can add files.";
    return notice("This collection has no documents yet", el("p", {}, advice), add("Add files"));
  }
  return (detail ?? section.show)(place, signal);
}

function drawFrame(names, current) {
  const usable = Boolean(names);
  const focused = placeOf(byId("sections"));
  fill(byId("sections"), usable && SECTIONS.filter((each) => session.writable || !each.writes).map((each) =>
    Object.assign(link("", { view: each.view }, each.name), { ariaCurrent: each === current ? "page" : null })));
  if (focused) focusOn(byId("sections"), focused);
  fill(byId("collection"), usable && [...new Set([...names, session.collection])].map((name) => new Option(name, name)));
  Object.assign(byId("collection"), { value: session.collection, hidden: !usable });
  byId("ask").hidden = !(usable && session.info?.documents);
  byId("add").hidden = !(usable && session.writable);
  byId("reading").hidden = !session.answers;
  byId("forget").hidden = !(usable && session.key);
}

// With `again`, the view is only brought up to date: it stays on screen, with the focus and what is typed in it.
async function show({ again = false } = {}) {
  request?.abort();
  const { signal } = (request = new AbortController());
  const place = here();
  if (!again) fill(view, el("p.quiet", { role: "status" }, place.q ? "Searching…" : "Loading…"));
  view.ariaBusy = "true";
  const shown = await content(place, signal).catch((error) => {
    if (error.status !== 401) return notice(error.status === 404 ? "That is not in this collection" : "This cannot be shown", problem(error, error.retryable && navigate));
    drawFrame();
    return keyView(changeKey);
  });
  if (signal.aborted) return;
  const focused = placeOf(view);
  const typed = [...view.querySelectorAll("input[id]:not([type=checkbox])")];
  fill(view, shown);
  view.ariaBusy = null;
  document.title = `${view.querySelector("h1").textContent} · graphsvc`;
  for (const { id, value } of typed.filter((input) => byId(input.id))) byId(id).value = value;
  if (again ? focused : !isElsewhere()) focusOn(view, again ? focused : history.state?.focus);
}

// Whether the user is in the middle of something that a view's arrival must not interrupt.
const isElsewhere = () => document.activeElement.closest("dialog, #ask, #collection");

function navigate() {
  const { key, ...place } = here();
  if (key) {
    // The link that `serve` prints. The key leaves the address, which may be shared.
    history.replaceState(null, "", addressOf({ collection: null, ...place }));
    return changeKey(key);
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  say();
  if (!session.info?.documents || !(place.view || Object.keys(DETAILS).some((name) => place[name]))) known = null; // others write too
  question.value = place.q ?? "";
  read.checked = Boolean(place.q ? place.answer : read.checked);
  window.scrollTo(0, 0);
  return show();
}

function changeKey(key) {
  if (!key) sessionStorage.clear(); // also the names of what was uploaded
  useKey(key);
  Object.assign(session, { writable: false, info: null });
  known = null;
  forgetAnswers();
  drawFrame();
  return navigate();
}

function search() {
  const { filter, compare, as_of } = here();
  forgetAnswers();
  go({ q: question.value.trim(), answer: read.checked && session.answers && 1, filter, compare, as_of });
}

byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  search();
});
read.addEventListener("change", () => {
  read.dataset.chosen = "yes";
  if (here().q === question.value.trim()) go({ ...here(), answer: read.checked && 1 });
});
byId("collection").addEventListener("change", (event) => {
  known = null;
  go({ collection: event.target.value, view: here().view });
});
byId("add").addEventListener("click", askForFiles);
byId("forget").addEventListener("click", () => changeKey(null));
// Back returns the focus to the link that was followed.
view.addEventListener("click", ({ target }) => {
  if (target.closest("a")) history.replaceState({ focus: placeOf(view, target.closest("a")) }, "");
});
document.addEventListener("changed", () => {
  known = null;
  if (here().q && session.info?.documents) return forgetAnswers(); // an answer that is being read stays
  forgetAnswers();
  return show({ again: true });
});
window.addEventListener("popstate", navigate);
if (!session.key && !here().key) useKey(await keyOfOtherTab());
navigate();
