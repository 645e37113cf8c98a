import { go, link } from "../address.js";
import { call, session } from "../api.js";
import { ask } from "../dialog.js";
import { button, counted, el, field, section, select, title } from "../dom.js";
import { filterBar, filterOf } from "../filters.js";
import { changed, plainly, say } from "../messages.js";

const ORDERS = [["", "Name"], ["-date", "Newest first"], ["date", "Oldest first"]];
export const PAGE = 25;
const FIELDS = 4; // of a document's metadata, in a list

export const shownValue = (value) =>
  (Array.isArray(value) ? value.map(shownValue).join(", ") : typeof value === "string" ? value : JSON.stringify(value));

export async function documentsView(place, signal) {
  const filters = filterBar(place);
  const query = { filter: place.filter, sort: place.sort, after: place.after, limit: PAGE };
  const [{ documents, next, total, reason }, { keys }] = await Promise.all([call("documents", { query, signal }), place.filter ? { keys: [] } : call("metadata", { signal })]);
  const order = Object.assign(select({ id: "order", change: () => go({ ...place, after: null, sort: order.value }) }, ORDERS), { value: place.sort ?? "" });
  const remove = session.writable && place.filter && total > 0 && button("", "Remove these", () => askToRemove(place, total));
  return [title("Documents"), el("div.heading.wrapping", {}, filters, el("div.inline", {}, field("Sort by", order)), remove),
    el("p.quiet", {}, counted(total, "document"), place.filter && " with this filter"), reason && el("p.warning", {}, plainly(reason)),
    wholes(keys),
    documents.length > 0 && el("div.card", {}, documentList(documents)),
    el("div.chips", {}, place.after && link(".button", { ...place, after: null }, "First page"), next && link(".button", { ...place, after: next }, "Next page"))];
}

// The sources, folders and files that hold several documents each.
function wholes(keys) {
  const chips = keys.filter(({ key }) => ["source", "folder", "file"].includes(key)).flatMap(({ key, values }) =>
    Object.entries(values).filter(([, count]) => count > 1).map(([value, count]) =>
      link(".chip", { view: "documents", filter: JSON.stringify({ [key]: [value] }) }, `${value} (${count.toLocaleString("en")})`)));
  return chips.length > 0 && section("Folders and files", el("div.chips", {}, chips));
}

function askToRemove(place, total) {
  const warning = el("p", {}, "All that pass this filter leave the collection, with all that only they said. This cannot be undone.");
  ask(`Remove ${counted(total, "document")}`, warning, "Remove", async () => {
    const { deleted } = await call("documents/delete", { json: { filter: filterOf(place), max_delete: 1 } });
    return () => {
      changed();
      go({ view: "documents" });
      say(`Removed: ${counted(deleted, "document")}.`);
    };
  });
}

export const documentList = (documents) => el("ul.rows", {}, documents.map(({ id, title: name, date, metadata }) => {
  const fields = Object.entries(metadata).slice(0, FIELDS).map(([key, value]) => `${key}: ${shownValue(value).slice(0, 60)}`);
  return el("li", {}, link("", { document: id }, name || id), el("p.quiet", { dir: "auto" }, [date, name && id, ...fields].filter(Boolean).join(" · ")));
}));
