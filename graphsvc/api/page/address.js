// The address holds all that a view shows. It is after the #, so a question reaches no proxy's log.

import { session } from "./api.js";
import { el } from "./dom.js";

export function here() {
  const found = new URLSearchParams(location.hash.slice(1));
  return { ...Object.fromEntries(found), previous: found.getAll("previous") };
}

export function addressOf(place) {
  const pairs = Object.entries({ collection: session.collection, ...place })
    .flatMap(([name, value]) => [value].flat().filter((each) => each || each === 0).map((each) => [name, each]));
  return `#${new URLSearchParams(pairs)}`;
}

export function go(place) {
  if (addressOf(place) !== location.hash) history.pushState(null, "", addressOf(place));
  window.dispatchEvent(new PopStateEvent("popstate"));
}

// For a change that the view has shown already, and that Back should pass over.
export const amend = (changes) => history.replaceState(history.state, "", addressOf({ ...here(), ...changes }));

export const link = (spec, place, ...children) => el(`a${spec}`, { href: addressOf(place), dir: "auto" }, children);

// `called` finds the entity once it has been merged into another, which ends its id.
export const entityLink = (id, name, spec = ".chip", called = name) => link(spec, { entity: id, called }, name);

// `source` is a hit, a fact or an entity's source.
export const sourceLink = (spec, { document_id, start, end }, ...children) => link(spec, { document: document_id, start, end }, children);
