// Correcting the graph. Each correction is announced with a way to undo it.

import { go } from "./address.js";
import { call } from "./api.js";
import { ask } from "./dialog.js";
import { button, counted, el, field, fill, select } from "./dom.js";
import { changed, problem, say } from "./messages.js";

export const TYPES = {
  person: "People", organization: "Organizations", place: "Places", product: "Products", work: "Works", event: "Events",
  document: "Documents", concept: "Concepts", value: "Values", other: "Others",
};

export function described({ action, names: [a, b], value }) {
  const said = {
    merge: `“${a}” is another name for “${b}”.`,
    split: `“${a}” and “${b}” are not the same.`,
    hide: `“${a}” is hidden.`,
    type: `“${a}” is of the type ${value}.`,
    rename: `${a} is now called ${value}.`,
    "remove-fact": `The fact “${a} ${value} ${b}” is removed.`,
    "add-synonym": `“${a}” and “${b}” are synonyms.`,
    "block-synonym": `“${a}” and “${b}” are not synonyms.`,
  };
  return said[action];
}

export async function undo(statement) {
  try {
    await call(`curation/${statement.id}`, { method: "DELETE" });
    const hadFocus = document.activeElement.closest("#message");
    changed();
    const said = say(`Undone: ${described(statement)}`).firstChild;
    if (hadFocus) Object.assign(said, { tabIndex: -1 }).focus();
  } catch (error) {
    say(problem(error));
  }
}

// Gives what is to follow. With `next`, the entity is no longer there to be shown, and the page goes on to that place.
async function state(action, names, value, next) {
  const statement = await call("curation", { json: { action, names, value } });
  return (remark) => {
    changed();
    if (next) go(next);
    say(described(statement), " ", button("", "Undo", () => undo(statement)), remark);
  };
}

const atOnce = (...statement) => state(...statement).then((follow) => follow(), (error) => say(problem(error)));

export const split = (entity, other) => atOnce("split", [entity.id, other]);

export const removeFact = (fact) => atOnce("remove-fact", [fact.subject_id, fact.object_id], fact.predicate);

export function askToHide(entity) {
  ask(`Hide ${entity.name}`, el("p", {}, "It leaves the graph, with its facts. The documents stay as they are, and you can undo it."), "Hide",
    () => state("hide", [entity.id], undefined, { view: "entities" }));
}

export function askForType(entity) {
  const type = select({}, [...new Set([entity.type, ...Object.keys(TYPES)])].map((own) => [own, own]));
  ask(`The type of ${entity.name}`, field("Type", type), "Save", () => state("type", [entity.id], type.value));
}

export function askToMerge(entity) {
  const choices = el("fieldset", { hidden: "" });
  let request = null;
  const find = async ({ target: { value } }) => {
    request?.abort();
    const { signal } = (request = new AbortController());
    try {
      const found = value.trim() ? (await call("entities", { query: { q: value, limit: 7 }, signal })).entities : [];
      const others = found.filter((other) => other.id !== entity.id);
      fill(choices, el("legend", {}, others.length ? "Choose one" : "No other entity has such a name"), others.map((other) =>
        el("label", {}, el("input", { type: "radio", name: "other", value: other.id }), ` ${other.name} `,
          el("span.quiet", {}, `${other.type}, in ${counted(other.passages, "passage")}`)))).hidden = !value.trim();
    } catch (error) {
      if (!signal.aborted) fill(choices, problem(error)).hidden = false;
    }
  };
  ask(`Merge ${entity.name}`, [field("It is another name for", el("input", { input: find, autocomplete: "off" })), choices], "Merge", () => {
    const other = choices.querySelector(":checked")?.value;
    if (!other) throw new Error("Type a name, and choose one of the entities that are found.");
    return merge(entity, other);
  });
}

// The merged mentions vote on the survivor's type too, so that may change.
async function merge(entity, id) {
  const typeOf = async () => (await call(`entities/${id}`, { query: { limit: 1 } })).type;
  const before = await typeOf();
  const follow = await state("merge", [entity.id, id], undefined, { entity: id });
  const after = await typeOf().catch(() => before);
  const keep = button("", `Keep ${before}`, () => atOnce("type", [id], before));
  return () => follow(after !== before && [` Its type is now ${after}. `, keep]);
}
