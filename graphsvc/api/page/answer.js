// The answer's card: its text as it is written, then its citations and what a reader should know of it.

import { byId, el } from "./dom.js";

const card = byId("answer");
const text = el("p.said", { dir: "auto" });

export function hideAnswer() {
  card.hidden = true;
}

export function beginAnswer() {
  text.replaceChildren();
  card.replaceChildren(el("h2", {}, "Answer"), text);
  card.setAttribute("aria-busy", "true");
  card.hidden = false;
}

export const extendAnswer = (more) => text.append(more);

// `hits` are the passages' elements, by rank.
export function finishAnswer(result, hits) {
  const rankOf = (id) => result.results.findIndex((hit) => hit.passage_id === id);
  const cite = (ids) => ids.map(rankOf).map((rank) =>
    el("button.rank.citation", { type: "button", "aria-label": `Passage ${rank + 1}`, click: () => hits[rank].focus() }, rank + 1));
  const point = ({ text, citations, origin }) =>
    el("span.point", {}, origin === "reflection" && el("span.tag", {}, "the model's inference"), text, cite(citations));
  const abstained = result.status === "abstained" && el("span.quiet", {}, "The reader found no answer in the passages.");
  text.replaceChildren(...(result.points?.length ? result.points.map(point) : [result.answer, abstained, ...cite(result.citations)].filter(Boolean)));
  if (result.problem) card.append(el("p.problem", { role: "alert" }, result.problem.message));
  card.append(...result.warnings.map((warning) => el("p.quiet", {}, warning.message)));
  for (const [ids, tag] of [[result.citations, "cited"], [result.truncated, "read in part"], [result.omitted, "not read"]]) {
    for (const id of ids) hits[rankOf(id)].querySelector(".heading").append(el(tag === "cited" ? "span.tag" : "span.tag.faint", {}, tag));
  }
  card.removeAttribute("aria-busy");
}
