// What the page tells its user, in plain words. The service's own messages are written for operators.

import { button, byId, el, fill } from "./dom.js";

const PLAIN = {
  store_busy: "Documents are being added to this collection. Try again when that has ended.",
  store_unavailable: "The documents cannot be reached just now. Try again shortly.",
  overloaded: "The service is busy. Try again shortly.",
  too_large: "It is too large to upload.",
  internal: "Something went wrong in the service.",
  cancelled: "It was cancelled. The documents that were done by then are kept.",
  llm_timeout: "The language model took too long.",
  model_unavailable: "A model that this needs cannot be loaded.",
  llm_failed: "The language model cannot be reached.",
  reader_failed: "The language model broke off, or gave nothing that could be used.",
  reader_refused: "The language model declined to answer.",
  answer_cut: "The answer reached its length limit, and may be unfinished.",
  context_cut: "The language model had room for only some of the passages.",
  invented_citation: "The answer also cited a passage that does not exist. Check it at its sources.",
  unsupported: "No passage supports all that the language model wrote.",
  uncited: "The answer named no source, so those that fit best are shown.",
};
const TECHNICAL = /(?:^|\s)--\w|`|GRAPHSVC_|\/docs\b|pip install/;

// A sentence about flags, commands or variables is left out. The first always stays, for it names the cause.
export function plainly(message) {
  const [cause, ...advice] = message.split(/(?<=\.) (?=\S)/);
  const kept = cause.split(/(?<=;) /).filter((clause, at) => !at || !TECHNICAL.test(clause)).join(" ").replace(/;$/, ".");
  return [kept, ...advice.filter((sentence) => !TECHNICAL.test(sentence))].join(" ");
}

export const explained = ({ code, message }) => PLAIN[code] ?? plainly(message);

export const problem = (error, retry) =>
  el("div.problem", { role: "alert" }, el("p", {}, explained(error)), retry && button("", "Try again", retry));

// One line above the view, which a screen reader announces.
export const say = (...content) => fill(byId("message"), content.length && el("p.card", {}, content));

// Tells the page that the collection is no longer as it is shown.
export const changed = () => document.dispatchEvent(new Event("changed"));
