import { link } from "../address.js";
import { call } from "../api.js";
import { described, undo } from "../correcting.js";
import { el, rowButton, title } from "../dom.js";
import { PAGE } from "./documents.js";

export async function correctionsView(place, signal) {
  const offset = Number(place.offset ?? 0);
  const { statements, total } = await call("curation", { query: { limit: PAGE, offset }, signal });
  const rows = statements.map((own) => el("li.heading", {}, el("span", { dir: "auto" }, described(own)), rowButton("Undo", () => undo(own), `Undo: ${described(own)}`)));
  return [title("Corrections"),
    el("p.quiet", {}, "They outlast new versions of the documents. To make one, open an entity and merge, split or hide it, or remove one of its facts."),
    rows.length ? el("ul.card.rows", {}, rows) : el("p", {}, "There are none."),
    el("div.chips", {}, offset > 0 && link(".button", { ...place, offset: offset - PAGE }, "Previous page"),
      total > offset + PAGE && link(".button", { ...place, offset: offset + PAGE }, "Next page"))];
}
