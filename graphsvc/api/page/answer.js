// An answer's card: its text as it is written, then its citations and what a reader should know of it.
// Whatever the model does, the passages below are not touched, and what was written stays.

import { addressOf, sourceLink } from "./address.js";
import { call, events } from "./api.js";
import { button, el, fill } from "./dom.js";
import { keptFor, saveAnswers } from "./kept.js";
import { markdown } from "./markdown.js";
import { explained, problem } from "./messages.js";

const nameOf = (hit) => (hit.title || hit.document_id) + (hit.page ? `, page ${hit.page}` : "");

// `kept` outlives the card: with it, Back shows the answer again without asking the model.
// `showHits` is given the passages that the answer's numbers mean, which a later step may have added to.
export function answerCard(json, kept, showHits, signal) {
  const card = el("section.card.answer", { "aria-label": "Answer", tabindex: -1 });
  const draw = (control, ...content) => {
    const hadFocus = card.contains(document.activeElement);
    fill(card, el("div.heading", {}, el("h2", {}, "Answer"), control), content);
    if (hadFocus) card.focus();
  };
  const unfinished = (why) => draw(button("", "Write again", () => void write()), kept.text && [el("p.said", { dir: "auto" }, kept.text), el("p.warning", {}, "This is unfinished, and has no sources.")], why);
  const finish = (result) => {
    if (result.problem) return unfinished(problem(result.problem));
    showHits(result.results);
    const declined = el("p.said", {}, "The documents do not seem to say. The nearest passages are below.");
    const said = result.points?.length ? sentences(result.points, result.results) : result.answer ? answered(result) : declined;
    return draw(null, el("div", { role: "status" }, said), grounds(result), sources(result.citations, result.results),
      result.warnings.map((warning) => el("p.warning", {}, explained(warning))));
  };

  async function write() {
    const stop = new AbortController();
    const text = el("p.said.writing", { dir: "auto" });
    Object.assign(kept, { text: "", begun: true, result: null });
    saveAnswers();
    const waiting = el("p.quiet", {}, "Reading the passages.");
    const started = Date.now();
    const clock = setInterval(() => fill(waiting, !kept.text && `Reading the passages, for ${Math.round((Date.now() - started) / 1000)} s so far.`), 1000);
    draw(button("", "Stop", () => stop.abort()), text, waiting);
    try {
      for await (const [name, data] of events("ask", { json: { ...json, stream: true }, signal: AbortSignal.any([signal, stop.signal]) })) {
        if (name === "text") text.textContent = kept.text += data.text;
        if (name === "result") finish((kept.result = data));
      }
    } catch (error) {
      unfinished(stop.signal.aborted ? el("p.quiet", { role: "status" }, "Stopped.") : problem(error));
    }
    clearInterval(clock);
    saveAnswers();
  }

  if (kept.result) finish(kept.result);
  else if (kept.begun) unfinished(el("p.quiet", {}, "Stopped."));
  else write();
  return card;
}

// Each sentence that the answer was read from leads to its place in the document.
function answered({ answer, span, quotes, items, results }) {
  if (items || !quotes.length) return el("div.said", {}, markdown(answer));
  const quoted = quotes.map(({ text, passage_id, start, end }) => {
    const hit = results.find((own) => own.passage_id === passage_id);
    const place = hit.summary ? hit : { ...hit, start: hit.start + start, end: hit.start + end };
    return el("blockquote", { dir: "auto" }, sourceLink(".quote", place, el("mark", {}, text)), citation(passage_id, results));
  });
  return [span && el("p.said", { dir: "auto" }, span), quoted];
}

function grounds({ status, confidence, steps, earlier, citations, results }) {
  const date = results.filter((hit) => citations.includes(hit.passage_id)).map((hit) => hit.date ?? "").sort().at(-1);
  const line = (text, id) => el("li", { dir: "auto" }, text, citation(id, results));
  return [
    steps.length > 0 && el("ol.points", { "aria-label": "Steps" }, steps.map((own) => line([own.question, " ", el("b", {}, own.answer)], own.passage_id))),
    earlier.length > 0 && el("ul.points", { "aria-label": "Earlier sources" }, earlier.map((own) => line(`Earlier, on ${own.date}: ${own.answer}`, own.passage_id))),
    status === "answered" && confidence !== null && el("p.quiet", {}, date && `As of ${date}. `, `${Math.round(100 * confidence)}% sure.`),
  ];
}

// A button that becomes the cited summary of `subject`. It waits to be asked, because a model may write it.
export function summaryOnRequest(subject, signal) {
  const place = el("div.summary", { tabindex: -1 });
  const kept = keptFor(addressOf({ ...subject, summary: 1 }));
  const show = ({ sentences: found, results, reason }) => fill(place, reason && el("p.quiet", {}, reason), sentences(found, results));
  const load = async () => {
    fill(place, el("p.quiet", { role: "status" }, "Summarizing…")).focus();
    try {
      show(Object.assign(kept, { result: await call("summarize", { json: subject, signal }), begun: true }).result);
      saveAnswers();
    } catch (error) {
      fill(place, problem(error, load));
    }
  };
  return kept.result ? show(kept.result) : fill(place, button("", "Summarize", load));
}

function citation(id, hits) {
  const rank = hits.findIndex((hit) => hit.passage_id === id);
  const label = `${rank + 1}: ${nameOf(hits[rank])}`;
  return Object.assign(sourceLink(".rank.citation", hits[rank], rank + 1), { ariaLabel: label, title: label });
}

const sentences = (found, hits) => el("ul.points", {}, found.map(({ text, citations, origin, date }) =>
  el("li", { dir: "auto" }, date && el("span.tag", {}, date), origin === "reflection" && el("span.tag", {}, "the model's inference"), text, citations.map((id) => citation(id, hits)))));

const sources = (ids, hits) => ids.length > 0 && el("ul.chips", { "aria-label": "Sources" }, ids.map((id) => {
  const rank = hits.findIndex((hit) => hit.passage_id === id);
  return el("li", {}, sourceLink(".source", hits[rank], el("b.rank", {}, rank + 1), nameOf(hits[rank])));
}));
