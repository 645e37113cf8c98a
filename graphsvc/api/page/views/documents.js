import { link } from "../address.js";
import { call } from "../api.js";
import { counted, el, title } from "../dom.js";
import { filterBar } from "../filters.js";
import { plainly } from "../messages.js";

export const PAGE = 25;
const FIELDS = 4; // of a document's metadata, in a list

export const shownValue = (value) =>
  (Array.isArray(value) ? value.map(shownValue).join(", ") : typeof value === "string" ? value : JSON.stringify(value));

export async function documentsView(place, signal) {
  const filters = filterBar(place);
  const { documents, next, total, reason } = await call("documents", { query: { filter: place.filter, after: place.after, limit: PAGE }, signal });
  return [title("Documents"), filters,
    el("p.quiet", {}, counted(total, "document"), place.filter && " with this filter"), reason && el("p.warning", {}, plainly(reason)),
    documents.length > 0 && el("div.card", {}, documentList(documents)),
    el("div.chips", {}, place.after && link(".button", { ...place, after: null }, "First page"), next && link(".button", { ...place, after: next }, "Next page"))];
}

export const documentList = (documents) => el("ul.rows", {}, documents.map(({ id, title: name, metadata }) => {
  const fields = Object.entries(metadata).slice(0, FIELDS).map(([key, value]) => `${key}: ${shownValue(value).slice(0, 60)}`);
  return el("li", {}, link("", { document: id }, name || id), el("p.quiet", { dir: "auto" }, [name && id, ...fields].filter(Boolean).join(" · ")));
}));
