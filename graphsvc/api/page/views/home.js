// What a collection is about: its size, its topics and its main entities; and one topic.

import { entityLink, link } from "../address.js";
import { summaryOnRequest } from "../answer.js";
import { call, session } from "../api.js";
import { TYPES } from "../correcting.js";
import { counted, el, fill, section, title } from "../dom.js";
import { problem } from "../messages.js";
import { documentList, PAGE } from "./documents.js";

const MAIN_ENTITIES = 30;

export async function homeView(place, signal) {
  const { documents, passages } = session.info;
  // In a large collection they take a while, so the rest does not wait for them.
  const topics = el("div", {}, el("p.quiet", { role: "status" }, "Finding the topics…"));
  const found = call("topics", { signal }).then((own) => fill(topics, topicList(own.topics)), (error) => fill(topics, problem(error)));
  const entities = await byType(signal);
  await Promise.race([found, new Promise((resolve) => setTimeout(resolve, 300))]);
  return [title(session.collection), el("p.quiet", {}, `${counted(documents, "document")}, ${counted(passages, "passage")}`),
    el("div.columns", {}, section("Topics", topics), section("Main entities", entities.length ? entities : el("p.quiet", {}, "None were found.")))];
}

/** The entities that matter most, under their types, in the order of each type's first. */
async function byType(signal) {
  const { entities } = await call("entities", { query: { limit: MAIN_ENTITIES }, signal });
  const types = [...new Set(entities.map((own) => own.type))];
  return types.flatMap((type) => [
    el("h3", {}, link("", { view: "entities", type }, TYPES[type] ?? type)),
    el("div.chips", {}, entities.filter((own) => own.type === type).map((own) => entityLink(own.id, own.name))),
  ]);
}

function topicList(topics) {
  const largest = Math.max(...topics.map((topic) => topic.size));
  return el("ul.rows", {}, topics.map((topic) => el("li", {},
    el("div.heading", {}, link("", { topic: topic.id }, topic.label), el("span.quiet", {}, counted(topic.size, "passage"))),
    el("meter", { max: largest, value: topic.size, "aria-hidden": "true" }))));
}

export async function topicView(place, signal) {
  const [topic, ...children] = (await call("topics", { query: { topic: place.topic }, signal })).topics;
  const documents = await described(topic.documents, signal);
  const dated = documents.filter((own) => own.date).sort((a, b) => a.date.localeCompare(b.date));
  return [title(topic.label), el("p.quiet", {}, `A topic of ${counted(topic.size, "passage")}`),
    el("div.chips", {}, topic.entities.map((name) => entityLink(name, name))),
    section("Summary", summaryOnRequest({ topic: topic.id }, signal)),
    children.length > 0 && section("Subtopics", topicList(children)),
    dated.length > 1 && section("Timeline", documentList(dated)),
    section("Its most typical documents", documentList(documents.slice(0, PAGE)))];
}

// In the order of `ids`. They travel in the address, so they are asked for a page at a time.
async function described(ids, signal) {
  const documents = [];
  for (let start = 0; start < ids.length; start += PAGE) {
    const filter = JSON.stringify({ id: ids.slice(start, start + PAGE) });
    documents.push(...(await call("documents", { query: { filter, limit: PAGE }, signal })).documents);
  }
  return documents.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
}
