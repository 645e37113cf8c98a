// One document: a part of its text with the cited place marked, its metadata, and its references.

import { go, link } from "../address.js";
import { summaryOnRequest } from "../answer.js";
import { call, documentPath, session } from "../api.js";
import { ask } from "../dialog.js";
import { button, el, section, title } from "../dom.js";
import { supersededBy } from "../hits.js";
import { markdown } from "../markdown.js";
import { changed, say } from "../messages.js";
import { PAGE, shownValue } from "./documents.js";

const PART = 20_000; // characters that are fetched at once
const BEFORE = 4000; // of those, before a cited place that lies far into the text
const RELATIONS = {
  cites: ["Cites", "Cited by"],
  requires: ["Requires", "Required by"],
  amends: ["Amends", "Amended by"],
  replaces: ["Replaces", "Replaced by"],
};

export async function documentView(place, signal) {
  const [start, end] = [Number(place.start ?? 0), Number(place.end ?? 0)];
  const from = Number(place.from ?? (end <= PART ? 0 : Math.max(start - BEFORE, 0)));
  const found = await call(documentPath(place.document), { query: { start: from, length: PART, limit: PAGE }, signal });
  const text = markdown(found.text, [{ start: start - from, end: end - from, wrap: (words) => el("mark", {}, words) }], from ? null : 1);
  const first = text.querySelector("mark");
  if (first) Object.assign(first, { tabIndex: -1 }).dataset.start = "";
  const part = (at, name) => link(".button", { ...place, from: at }, name);
  const actions = session.writable && el("div.chips", {}, button("", "Edit metadata", () => askForMetadata(found)), button("", "Remove", () => askToRemove(found)));
  const fields = [["id", found.id], found.source && ["source", found.source], ...Object.entries(found.metadata)].filter(Boolean);
  return [title(found.title || found.id), supersededBy(found.superseded_by),
    el("div.columns.sided", {},
      el("article.card", { "aria-label": "Text" }, from > 0 && part(Math.max(from - PART, 0), "Earlier text"), text,
        from + PART < found.characters && part(from + PART, "Later text")),
      el("div.stack", {},
        section("Metadata", el("dl", {}, fields.map(([key, value]) => [el("dt", {}, key), el("dd", { dir: "auto" }, shownValue(value))])), actions),
        references(found),
        section("Summary", summaryOnRequest({ document: found.id }, signal))))];
}

function references({ references: own, referenced_by: others }) {
  const lists = [[own, "target_id"], [others, "document_id"]].map(([edges, end], side) => Object.entries(RELATIONS).map(([relation, names]) => {
    const ids = [...new Set(edges.filter((edge) => edge.relation === relation).map((edge) => edge[end]))];
    return ids.length > 0 && [el("h3", {}, names[side]), el("ul.rows", {}, ids.map((id) => el("li", {}, link("", { document: id }, id))))];
  }));
  const isCut = Math.max(own.length, others.length) === PAGE;
  return own.length + others.length > 0 && section("References", lists, isCut && el("p.quiet", {}, "Only the first are shown."));
}

function askToRemove({ id, title: name }) {
  ask(`Remove ${name || id}`, el("p", {}, "It leaves the collection, with all that only it said. This cannot be undone."), "Remove", async () => {
    await call(documentPath(id), { method: "DELETE" });
    return () => {
      changed();
      go({ view: "documents" });
      say(`“${name || id}” was removed.`);
    };
  });
}

const isPlainList = (value) => Array.isArray(value) && value.every((item) => typeof item !== "object" && !String(item).includes(","));

// A value keeps its kind: a list is typed with commas, and a number stays one if it can.
function typedAs(original, text) {
  if (isPlainList(original)) {
    return text.split(",").map((item) => typedAs(original[0] ?? "", item.trim())).filter((item) => item !== "");
  }
  try {
    return original === undefined || typeof original === "string" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

function askForMetadata({ id, metadata }) {
  const rows = el("div.stack");
  const addRow = ([key, value] = [""]) => {
    const isNested = Array.isArray(value) && !isPlainList(value);
    const name = el("input", { value: key, "aria-label": "Field", placeholder: "Field", required: "" });
    const held = el("input", { value: value === undefined ? "" : isNested ? JSON.stringify(value) : shownValue(value), "aria-label": `Value ${key && `of ${key}`}`.trim(), placeholder: "Value" });
    const remove = () => {
      row.remove();
      add.focus();
    };
    const row = el("div.row", {}, name, held, button("", "✕", remove, `Remove the field ${key}`.trim()));
    const shown = held.value; // which has lost any line breaks
    row.entry = () => [name.value.trim(), held.value === shown && key ? value : typedAs(value, held.value.trim())];
    return rows.appendChild(row);
  };
  const add = button("", "Add a field", () => addRow().firstChild.focus());
  Object.entries(metadata).forEach(addRow);
  ask("Edit metadata", [rows, add], "Save", async () => {
    const entries = [...rows.children].map((row) => row.entry());
    const names = new Set(entries.map(([key]) => key.toLowerCase()));
    if (names.size < entries.length) throw new Error("Two fields have the same name.");
    const gone = Object.keys(metadata).filter((key) => !names.has(key.toLowerCase())).map((key) => [key, null]);
    const changes = [...gone, ...entries.filter(([key, value]) => value !== metadata[key])];
    if (changes.length) await call(documentPath(id), { method: "PATCH", json: { metadata: Object.fromEntries(changes.map(([key, value]) => [`metadata.${key}`, value])) } });
    return () => {
      changed();
      say("The metadata was saved.");
    };
  });
}
