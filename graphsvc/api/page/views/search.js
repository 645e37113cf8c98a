// A question's passages, their paths, and its answer. The passages are fetched by themselves, and first.

import { addressOf, amend, go, here, link } from "../address.js";
import { answerCard } from "../answer.js";
import { call, session } from "../api.js";
import { button, counted, el, fill, form, title } from "../dom.js";
import { drawPaths } from "../drawing.js";
import { filterBar, filterOf } from "../filters.js";
import { hitItem } from "../hits.js";
import { plainly, problem, say } from "../messages.js";

const [FIRST, MORE, MOST] = [5, 10, 95]; // hits
const ROUTES = { deep: "by following the graph and reading the best closely", graph: "by following the graph", flat: "by their words and meaning", broad: "to cover different points" };

let answers = new Map(); // by address

export const forgetSearch = () => (answers = new Map());

export async function searchView(place, signal) {
  const asked = { question: place.q, filter: filterOf(place), previous: place.previous, mode: place.compare ? "graph" : "auto" };
  const search = (k, changes) => call("search", { json: { ...asked, k, mentions: true, context: 1, ...changes }, signal });
  let k = Math.min(Number(place.k ?? FIRST), MOST);
  const [found, flat] = await Promise.all([search(k), place.compare && search(k, { mode: "flat" })]);

  const list = el("ol.hits");
  const { graph, highlight } = drawPaths(found.results.slice(0, FIRST), (rank) => list.children[rank].focus());
  const count = el("p.quiet", { role: "status" });
  const more = button("", "More results", async () => {
    try {
      const shown = list.children.length;
      append((await search((k = Math.min(k + MORE, MOST)))).results);
      amend({ k });
      (list.children[shown] ?? list.lastChild).focus();
    } catch (error) {
      if (!signal.aborted) say(problem(error));
    }
  });
  const listed = new Set();
  const append = (hits) => {
    for (const hit of hits.filter((own) => !listed.has(own.passage_id))) {
      list.append(hitItem(hit, listed.size, { others: flat?.results, highlight: listed.size < FIRST && highlight }));
      listed.add(hit.passage_id);
    }
    more.hidden = hits.length < k || k === MOST || Boolean(flat);
    fill(count, hits.length ? `${counted(listed.size, "passage")}, found ${ROUTES[found.route]}.` : "No passage was found.");
  };
  append(found.results);

  const address = addressOf({ ...place, k: null });
  if (!answers.has(address)) answers.set(address, {});
  const column = (name, hits) => el("section", { "aria-label": name }, el("h2", {}, name), hits);
  return [
    place.previous.length > 0 && el("ol.earlier.quiet", { "aria-label": "Earlier questions" }, place.previous.map((q, at) =>
      el("li", {}, link("", { ...place, q, k: null, previous: place.previous.slice(0, at) }, q)))),
    title(place.q),
    found.carried && el("p.quiet.carried", {}, found.carried.length ? `Carried over: ${found.carried.join("; ")}` : "Nothing was carried over: this question stands alone."),
    el("div.heading", {}, filterBar(place), link(".quiet", { ...place, compare: !flat && 1 }, flat ? "Stop comparing" : "Compare with plain search")),
    found.reason && el("p.warning", {}, plainly(found.reason)),
    place.answer && session.answers && found.results.length > 0 && answerCard(asked, answers.get(address), signal),
    followUp(place), count,
    graph && el("section.card.paths", { "aria-label": "How they were found" }, el("h2", {}, "How they were found"), el("div.scrolling", {}, graph)),
    found.results.length > 0 && el("div.columns", {}, column(flat ? "Graph search" : "Passages", list),
      flat && column("Plain search", el("ol.hits", {}, flat.results.map((hit, rank) => hitItem(hit, rank, { others: found.results }))))),
    more,
  ];
}

function followUp(place) {
  const input = el("input", { id: "follow-up", "aria-label": "Follow-up question", placeholder: "Ask a follow-up", required: "", maxlength: 10000, autocomplete: "off" });
  return form(".row", () => go({ ...here(), q: input.value.trim(), k: null, previous: [...place.previous, place.q] }), input, el("button", {}, "Follow up"));
}
