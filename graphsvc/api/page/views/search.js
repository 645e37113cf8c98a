// A question's passages, their paths, and its answer. The passages are fetched by themselves, and first.

import { addressOf, amend, go, here, link } from "../address.js";
import { answerCard } from "../answer.js";
import { call, session } from "../api.js";
import { button, counted, el, field, fill, form, title } from "../dom.js";
import { drawPaths } from "../drawing.js";
import { filterBar, filterOf } from "../filters.js";
import { hitItem } from "../hits.js";
import { keptFor } from "../kept.js";
import { plainly, problem, say } from "../messages.js";

const [FIRST, MORE, MOST] = [5, 10, 95]; // hits
const NO_ENTITY = /names no known entity/; // a reason that many everyday questions have
const ROUTES = { deep: "by following the graph and reading the best closely", graph: "by following the graph", flat: "by their words and meaning", broad: "to cover different points" };

export async function searchView(place, signal) {
  const asked = { question: place.q, filter: filterOf(place), as_of: place.as_of, previous: place.previous, mode: place.compare ? "graph" : "auto" };
  const search = (k, changes) => call("search", { json: { ...asked, k, mentions: true, context: 1, ...changes }, signal });
  let k = Math.min(Number(place.k ?? FIRST), MOST);
  const [found, flat] = await Promise.all([search(k), place.compare && search(k, { mode: "flat" })]);

  const list = el("ol.hits");
  const drawn = found.results.slice(0, FIRST);
  const items = new Map(); // by passage
  const { graph, highlight } = drawPaths(drawn, (rank) => items.get(drawn[rank].passage_id)?.focus());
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
  const append = (hits) => {
    for (const hit of hits.filter((own) => !items.has(own.passage_id))) {
      const isDrawn = drawn[items.size] === hit;
      items.set(hit.passage_id, list.appendChild(hitItem(hit, items.size, { others: flat?.results, highlight: isDrawn && highlight })));
    }
    more.hidden = hits.length < k || k === MOST || Boolean(flat);
    fill(count, hits.length ? `${counted(items.size, "passage")}, found ${ROUTES[found.route]}.` : "No passage was found.");
  };
  append(found.results);

  const paths = graph && el("section.card.paths", { "aria-label": "How they were found" }, el("h2", {}, "How they were found"), el("div.scrolling", {}, graph));
  // The numbers in an answer are those of its own passages.
  const showCited = (hits) => {
    if (hits.every((hit, rank) => hit.passage_id === found.results[rank]?.passage_id)) return;
    items.clear();
    fill(list);
    append([...hits.map((hit) => found.results.find((own) => own.passage_id === hit.passage_id) ?? hit), ...found.results]);
    if (paths) paths.hidden = true;
  };
  const answer = place.answer && session.answers && found.results.length > 0 && answerCard(asked, keptFor(addressOf({ ...place, k: null })), showCited, signal);
  const column = (name, hits) => el("section", { "aria-label": name }, el("h2", {}, name), hits);
  return [
    place.previous.length > 0 && el("ol.earlier.quiet", { "aria-label": "Earlier questions" }, place.previous.map((q, at) =>
      el("li", {}, link("", { ...place, q, k: null, previous: place.previous.slice(0, at) }, q)))),
    title(place.q),
    found.carried && el("p.quiet.carried", {}, found.carried.length ? `Carried over: ${found.carried.join("; ")}` : "Nothing was carried over: this question stands alone."),
    found.reason && !NO_ENTITY.test(found.reason) && el("p.warning", {}, plainly(found.reason)),
    answer,
    el("div.heading.wrapping", {}, filterBar(place), asOf(place), link(".quiet", { ...place, compare: !flat && 1 }, flat ? "Stop comparing" : "Compare with plain search")),
    followUp(place), count,
    found.results.length > 0 && el("div.columns", {}, column(flat ? "Graph search" : "Passages", list),
      flat && column("Plain search", el("ol.hits", {}, flat.results.map((hit, rank) => hitItem(hit, rank, { others: found.results }))))),
    more, paths,
  ];
}

// While a year is typed, the browser reports each digit as a date.
function asOf(place) {
  const change = ({ target: { value } }) => !value.startsWith("0") && go({ ...place, k: null, as_of: value });
  return el("div.inline", {}, field("As of", el("input", { type: "date", value: place.as_of, change })));
}

function followUp(place) {
  const input = el("input", { id: "follow-up", "aria-label": "Follow-up question", placeholder: "Ask a follow-up", required: "", maxlength: 10000, autocomplete: "off" });
  return form(".row", () => go({ ...here(), q: input.value.trim(), k: null, previous: [...place.previous, place.q] }), input, el("button", {}, "Follow up"));
}
