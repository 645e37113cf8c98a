// One entity: its names, its neighbourhood, its facts with their sentences, and its sources.

import { amend, entityLink, link, sourceLink } from "../address.js";
import { call, session } from "../api.js";
import { askForType, askToHide, askToMerge, removeFact, split } from "../correcting.js";
import { button, counted, el, rowButton, section, title } from "../dom.js";
import { neighbourhood } from "../neighbourhood.js";

const PAGE = 12;
const TIMELINE_FACTS = 100; // from each end of its history

export async function entityView(place, signal) {
  const offset = Number(place.offset ?? 0);
  const find = (name) => call(`entities/${encodeURIComponent(name)}`, { query: { limit: PAGE, offset }, signal });
  const entity = await find(place.entity).catch((error) => (error.status === 404 && place.called ? find(place.called) : Promise.reject(error)));
  if (!place.called) amend({ called: entity.name });
  const { totals } = entity;
  const actions = session.writable && el("div.chips", {},
    button("", "Merge", () => askToMerge(entity)), button("", "Change type", () => askForType(entity)), button("", "Hide", () => askToHide(entity)));
  const list = (name, total, items) => items.length > 0 &&
    section(name, total > PAGE && el("p.quiet", {}, `${offset + 1} to ${offset + items.length} of ${total.toLocaleString("en")}`), el("ul.rows", {}, items));
  return [title(entity.name), el("p.quiet", {}, el("span.tag", {}, entity.type), ` in ${counted(totals.sources, "passage")}`), actions,
    !offset && names(entity),
    !offset && entity.neighbours.length + entity.synonyms.length + entity.facts.length > 0 && section("Neighbourhood", await neighbourhood(entity, place.open?.split(" ") ?? [], signal)),
    !offset && await timeline(entity, signal),
    el("div.columns", {}, list("Facts", totals.facts, entity.facts.map((own) => fact(entity, own))), list("Sources", totals.sources, entity.sources.map(source))),
    el("div.chips", {}, offset > 0 && link(".button", { ...place, offset: offset - PAGE }, "Previous page"),
      Math.max(totals.facts, totals.sources) > offset + PAGE && link(".button", { ...place, offset: offset + PAGE }, "Next page"))];
}

// What was said of it, by date: each sentence once, and the latest of many.
async function timeline(entity, signal) {
  const latest = async (end) => {
    const facts = (query) => call("facts", { query: { [end]: entity.id, limit: TIMELINE_FACTS, ...query }, signal });
    const page = await facts({});
    return page.total > TIMELINE_FACTS && page.facts.at(-1).date ? [...page.facts, ...(await facts({ offset: page.total - TIMELINE_FACTS })).facts] : page.facts;
  };
  const dated = (await Promise.all(["subject", "object"].map(latest))).flat().filter((own) => own.date && own.origin === "text");
  const said = [...new Map(dated.map((own) => [`${own.date} ${own.sentence}`, own])).values()].sort((a, b) => a.date.localeCompare(b.date));
  const rows = said.slice(-PAGE).map((own) => el("li", { dir: "auto" }, el("span.tag", {}, own.date), " ", sourceLink("", own, own.sentence)));
  return rows.length > 1 && section("Timeline", said.length > PAGE && el("p.quiet", {}, `The latest ${PAGE} statements.`), el("ol.rows", {}, rows));
}

function names(entity) {
  const row = (label, name, id = name) => el("li.heading", {}, label, session.writable && rowButton("Split off", () => split(entity, id), `Split off ${name}`));
  const rows = [...entity.aliases.map((alias) => row(el("bdi", {}, alias), alias)),
    ...entity.synonyms.map(({ id, name }) => row(el("span", {}, entityLink(id, name, ""), el("span.quiet", {}, " a similar name")), name, id))];
  return rows.length > 0 && section("Other names", el("ul.rows", {}, rows));
}

function fact(entity, own) {
  const end = (id, name) => (id === entity.id ? el("b", {}, name) : entityLink(id, name, ".mention"));
  const remove = session.writable && rowButton("Remove", () => removeFact(own), `Remove the fact ${own.subject} ${own.predicate} ${own.object}`);
  return el("li", {}, el("div.heading", {}, el("p", { dir: "auto" }, end(own.subject_id, own.subject), ` ${own.predicate} `, end(own.object_id, own.object)), remove),
    el("blockquote.quiet", { dir: "auto" }, own.sentence), sourceLink(".quiet", own, own.document_id));
}

const source = (own) => el("li", {}, sourceLink("", own, own.title || own.document_id), own.about && el("span.tag", {}, "about it"),
  el("p.quiet", {}, own.document_id, own.page && ` · page ${own.page}`),
  el("p.excerpt", { dir: "auto" }, own.excerpt.replace(/^(?:#{1,6} .*\n+)+/, "")));
