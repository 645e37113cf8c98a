import { entityLink, go, link } from "../address.js";
import { call } from "../api.js";
import { TYPES } from "../correcting.js";
import { counted, el, field, form, select, title } from "../dom.js";
import { PAGE } from "./documents.js";

const MOST = 1000; // that the service pages through

export async function entitiesView(place, signal) {
  const offset = Number(place.offset ?? 0);
  const { entities } = await call("entities", { query: { q: place.name, type: place.type, offset, limit: PAGE }, signal });
  const name = el("input", { id: "entity-name", value: place.name ?? "", autocomplete: "off" });
  const type = select({}, [["", "All"], ...Object.entries({ ...(place.type && { [place.type]: place.type }), ...TYPES })]);
  type.value = place.type ?? "";
  const rows = entities.map((own) => el("li", {}, entityLink(own.id, own.name, ""), el("p.quiet", { dir: "auto" },
    [own.type, counted(own.passages, "passage"), own.aliases.length && `also ${own.aliases.slice(0, 5).join(", ")}`, own.document_id && `in ${own.document_id}`].filter(Boolean).join(" · "))));
  return [title("Entities"),
    form(".row", () => go({ view: "entities", name: name.value.trim(), type: type.value }), field("Name", name), field("Type", type), el("button", {}, "Find")),
    rows.length ? el("ul.card.rows", {}, rows) : el("p", {}, "None were found."),
    el("div.chips", {}, offset > 0 && link(".button", { ...place, offset: offset - PAGE }, "Previous page"),
      rows.length === PAGE && offset + PAGE < MOST && link(".button", { ...place, offset: offset + PAGE }, "Next page"))];
}
