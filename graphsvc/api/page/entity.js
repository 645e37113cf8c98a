// The panel with one entity's facts, neighbours and sources.

import { call } from "./api.js";
import { byId, counted, el, entityButton, problem } from "./dom.js";

const PAGE = 12;
const MOST = 1000;
const panel = byId("entity");
let opener = null;
let request = null;

export function closeEntity() {
  request?.abort();
  if (panel.contains(document.activeElement)) opener?.focus();
  panel.hidden = true;
}

export async function showEntity(id, from, limit = PAGE) {
  if (from && !panel.contains(from)) opener = from;
  request?.abort();
  const { signal } = (request = new AbortController());
  const show = (title, ...content) => {
    const close = el("button", { type: "button", click: closeEntity }, "Close");
    panel.replaceChildren(el("div.heading", {}, el("h2", { dir: "auto" }, title), close), ...content.flat().filter(Boolean));
    panel.hidden = false;
    panel.focus({ preventScroll: true });
  };
  if (limit === PAGE) show("Loading…");
  try {
    const entity = await call(`entities/${id}`, { query: { limit }, signal });
    const more = Math.max(...Object.values(entity.totals)) > limit && limit < MOST;
    show(entity.name, describe(entity),
      more && el("button", { type: "button", click: () => showEntity(id, null, Math.min(3 * limit, MOST)) }, "Show more"));
  } catch (error) {
    if (!signal.aborted) show("Entity", problem(error, () => showEntity(id)));
  }
}

function describe(entity) {
  const end = (id, name) => (id === entity.id ? el("b", {}, name) : entityButton(id, name, "button.mention"));
  const chips = (entities) => el("p.chips", {}, entities.map((other) => entityButton(other.id, other.name)));
  const facts = entity.facts.map((fact) =>
    el("li", {}, end(fact.subject_id, fact.subject), ` ${fact.predicate} `, end(fact.object_id, fact.object),
      el("small.quiet", {}, fact.document_id)));
  const sources = entity.sources.map((source) =>
    el("li", {}, el("b", { dir: "auto" }, source.title || source.document_id), source.about && el("span.tag", {}, "about it"),
      el("small.quiet", {}, source.document_id, source.page && ` · page ${source.page}`),
      el("span.excerpt", { dir: "auto" }, source.excerpt.replace(/^(?:#{1,6} .*\n+)+/, ""))));
  const section = (title, count, content) => (count ? [el("h3", {}, title, el("span.quiet", {}, ` ${count}`)), content] : []);
  return [
    el("p.quiet", {}, entity.type && `${entity.type} · `, `in ${counted(entity.totals.sources, "passage")}`,
      entity.aliases.length ? ` · also ${entity.aliases.join(", ")}` : ""),
    ...section("Synonyms", entity.synonyms.length, chips(entity.synonyms)),
    ...section("Neighbours", entity.totals.neighbours, chips(entity.neighbours)),
    ...section("Facts", entity.totals.facts, el("ul", {}, facts)),
    ...section("Sources", entity.totals.sources, el("ul", {}, sources)),
  ];
}
