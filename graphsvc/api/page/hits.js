// Passages, with their entities marked and their paths in words.

import { entityLink, link, sourceLink } from "./address.js";
import { button, el, fill } from "./dom.js";
import { markdown } from "./markdown.js";

// `others` are the hits of the search that this one is compared with, if any.
export function hitItem(hit, rank, { others, highlight } = {}) {
  const alone = others && !others.some((other) => other.passage_id === hit.passage_id);
  const attend = highlight && {
    mouseenter: () => highlight(rank), focusin: () => highlight(rank), mouseleave: () => highlight(null), focusout: () => highlight(null),
  };
  const section = hit.headings.filter((heading) => heading !== hit.title).join(" › ");
  const origin = [hit.date, hit.title && hit.document_id, hit.page && `page ${hit.page}`, section, hit.summary && "a summary, by a language model"];
  return el("li.card.hit", { tabindex: -1, ...attend },
    el("div.heading", {}, el("h3", {}, el("b.rank", {}, rank + 1), sourceLink("", hit, hit.title || hit.document_id)),
      alone && el("span.tag", {}, "only here")),
    el("p.quiet", {}, origin.filter(Boolean).join(" · ")),
    supersededBy(hit.superseded_by),
    passage(hit),
    hit.path.length > 1 && el("p.trail", {}, trail(hit.path)));
}

export const supersededBy = (ids) =>
  ids.length > 0 && el("p.warning", {}, "Superseded by ", ids.map((id, at) => [at > 0 && ", ", link("", { document: id }, id)]));

function passage(hit) {
  const onPath = new Set(hit.path.map((step) => step.id));
  // An opening heading is already shown above.
  const heading = hit.text.match(/^(?:#{1,6} .*\n+)+(?=\S)/)?.[0] ?? "";
  const skipped = [...heading].length;
  const marks = (hit.mentions ?? []).filter(({ start }) => start >= skipped).map(({ id, start, end }) =>
    ({ start: start - skipped, end: end - skipped, wrap: (words) => entityLink(id, words, onPath.has(id) ? ".mention.on-path" : ".mention", String(words)) }));
  const sides = [hit.before, hit.after].map((text) => text && el("div.around", { hidden: "" }, markdown(text)));
  const toggle = button(".link", "Show the text around it", () => {
    const opens = toggle.ariaExpanded === "false";
    for (const side of sides.filter(Boolean)) side.hidden = !opens;
    fill(toggle, `${opens ? "Hide" : "Show"} the text around it`).ariaExpanded = String(opens);
  });
  toggle.ariaExpanded = "false";
  return [sides[0], markdown(hit.text.slice(heading.length), marks, hit.page), sides[1], sides.some(Boolean) && toggle];
}

function trail(path) {
  const facts = new Set(path.filter((step) => step.fact).map(({ fact }) => `${fact.subject} ${fact.predicate} ${fact.object}.`));
  return [
    path.map((step, at) => [at > 0 && " → ", el(`bdi.${step.kind}`, {}, step.name)]),
    facts.size > 0 && el("span.facts", {}, [...facts].join(" ")),
  ];
}
