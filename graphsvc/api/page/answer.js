// An answer's card: its text as it is written, then its citations and what a reader should know of it.
// Whatever the model does, the passages below are not touched, and what was written stays.

import { sourceLink } from "./address.js";
import { call, events } from "./api.js";
import { button, el, fill } from "./dom.js";
import { markdown } from "./markdown.js";
import { explained, problem } from "./messages.js";

const nameOf = (hit) => (hit.title || hit.document_id) + (hit.page ? `, page ${hit.page}` : "");

// `kept` outlives the card: with it, Back shows the answer again without asking the model.
export function answerCard(json, kept, signal) {
  const card = el("section.card.answer", { "aria-label": "Answer", tabindex: -1 });
  const draw = (control, ...content) => {
    const hadFocus = card.contains(document.activeElement);
    fill(card, el("div.heading", {}, el("h2", {}, "Answer"), control), content);
    if (hadFocus) card.focus();
  };
  const unfinished = (why) => draw(button("", "Write again", write), kept.text && [el("p.said", { dir: "auto" }, kept.text), el("p.warning", {}, "This is unfinished, and has no sources.")], why);
  const finish = (result) => {
    if (result.problem) return unfinished(problem(result.problem));
    const said = result.points?.length ? sentences(result.points, result.results)
      : result.answer ? el("div.said", {}, markdown(result.answer)) : el("p", {}, "The passages hold no answer to this.");
    return draw(null, el("div", { role: "status" }, said), sources(result.citations, result.results),
      result.warnings.map((warning) => el("p.warning", {}, explained(warning))));
  };

  async function write() {
    const stop = new AbortController();
    const text = el("p.said.writing", { dir: "auto" });
    Object.assign(kept, { text: "", begun: true, result: null });
    draw(button("", "Stop", () => stop.abort()), text);
    try {
      for await (const [name, data] of events("ask", { json: { ...json, stream: true }, signal: AbortSignal.any([signal, stop.signal]) })) {
        if (name === "text") text.textContent = kept.text += data.text;
        if (name === "result") finish((kept.result = data));
      }
    } catch (error) {
      unfinished(stop.signal.aborted ? el("p.quiet", { role: "status" }, "Stopped.") : problem(error));
    }
  }

  if (kept.result) finish(kept.result);
  else if (kept.begun) unfinished(el("p.quiet", {}, "Stopped."));
  else write();
  return card;
}

// A button that becomes the cited summary of `subject`. It waits to be asked, because a model may write it.
export function summaryOnRequest(subject, signal) {
  const place = el("div.summary", { tabindex: -1 });
  const load = async () => {
    fill(place, el("p.quiet", { role: "status" }, "Summarizing…")).focus();
    try {
      const { sentences: found, results, reason } = await call("summarize", { json: subject, signal });
      fill(place, reason && el("p.quiet", {}, reason), sentences(found, results));
    } catch (error) {
      fill(place, problem(error, load));
    }
  };
  return fill(place, button("", "Summarize", load));
}

function citation(id, hits) {
  const rank = hits.findIndex((hit) => hit.passage_id === id);
  const label = `${rank + 1}: ${nameOf(hits[rank])}`;
  return Object.assign(sourceLink(".rank.citation", hits[rank], rank + 1), { ariaLabel: label, title: label });
}

const sentences = (found, hits) => el("ul.points", {}, found.map(({ text, citations, origin }) =>
  el("li", { dir: "auto" }, origin === "reflection" && el("span.tag", {}, "the model's inference"), text, citations.map((id) => citation(id, hits)))));

const sources = (ids, hits) => ids.length > 0 && el("ul.chips", { "aria-label": "Sources" }, ids.map((id) => {
  const rank = hits.findIndex((hit) => hit.passage_id === id);
  return el("li", {}, sourceLink(".source", hits[rank], el("b.rank", {}, rank + 1), nameOf(hits[rank])));
}));
