// Passages, with their entities marked and their paths in words.

import { el, entityButton } from "./dom.js";

const LONG = 900; // characters that are shown before "Show all"

// `others` are the hits of the search that this one is compared with, if any.
export function hitList(title, hits, others, highlight) {
  const items = hits.map((hit, rank) => {
    const alone = others && !others.some((other) => other.passage_id === hit.passage_id);
    const attend = { mouseenter: () => highlight(rank), focusin: () => highlight(rank) };
    const leave = { mouseleave: () => highlight(null), focusout: () => highlight(null) };
    return el("li.card.hit", { tabindex: -1, ...attend, ...leave },
      el("div.heading", {},
        el("h3", { dir: "auto" }, el("b.rank", {}, rank + 1), hit.title || hit.document_id),
        alone && el("span.tag", {}, "only here")),
      el("p.quiet.origin", {}, origin(hit)),
      passage(hit),
      hit.path.length > 1 && el("p.trail", {}, trail(hit.path)));
  });
  return el("section", { "aria-label": title }, el("h2", {}, title), el("ol.hits", {}, items));
}

function origin(hit) {
  const section = hit.headings.filter((heading) => heading !== hit.title).join(" › ");
  const parts = [hit.document_id, hit.page && `page ${hit.page}`, section, hit.summary && "summary",
    hit.superseded_by.length && `superseded by ${hit.superseded_by.join(", ")}`];
  return [...parts.filter(Boolean), `score ${hit.score.toFixed(2)}`].join(" · ");
}

function passage(hit) {
  const characters = [...hit.text]; // offsets count code points
  const onPath = new Set(hit.path.map((step) => step.id));
  // An opening heading is already shown above.
  let at = [...(hit.text.match(/^(?:#{1,6} .*\n+)+(?=\S)/)?.[0] ?? "")].length;
  const parts = [];
  for (const mention of hit.mentions.filter((each) => each.start >= at)) {
    const written = characters.slice(mention.start, mention.end).join("");
    parts.push(characters.slice(at, mention.start).join(""));
    parts.push(entityButton(mention.id, written, `button.mention${onPath.has(mention.id) ? ".on-path" : ""}`));
    at = mention.end;
  }
  const text = el("p.text", { dir: "auto" }, parts, characters.slice(at).join(""));
  if (characters.length <= LONG) return text;
  text.classList.add("folded");
  const unfold = () => {
    text.classList.remove("folded");
    more.hidden = true;
  };
  text.addEventListener("focusin", unfold);
  const more = el("button.link", { type: "button", click: unfold }, "Show all");
  return [text, more];
}

function trail(path) {
  const facts = new Set(path.filter((step) => step.fact).map(({ fact }) => `${fact.subject} ${fact.predicate} ${fact.object}.`));
  return [
    path.map((step, at) => [at > 0 && " → ", el(`bdi.${step.kind}`, {}, step.name)]),
    facts.size > 0 && el("span.facts", {}, [...facts].join(" ")),
  ];
}

export function routeDetails({ route, features }) {
  const said = { graph: "Route: the graph", broad: "Route: broad, for passages that make different points" }[route]
    ?? "Route: flat search, as the graph would add little";
  const known = Object.entries(features).filter(([, value]) => value !== null);
  return el("details.quiet.route", {}, el("summary", {}, said),
    el("ul", {}, known.map(([name, value]) => el("li", {}, `${name} ${value}`))));
}
