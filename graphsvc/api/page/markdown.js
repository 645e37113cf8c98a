// Markdown as elements: headings, lists, tables, quotes, code and emphasis. HTML stays text, and a link is only its
// label, so a document can neither load anything nor lead anywhere.

import { el } from "./dom.js";

const ROW = /^\s*\|/;
const RULE = /^\s*\|?\s*:?-{3,}[\s|:-]*$/;
const HEADING = /^#{1,6} +/;
const ITEM = /^\s*(?:[-*+•]|(\d{1,9})[.)]) +/;
const QUOTE = /^> ?/;
const FENCE = /^\s*(?:```|~~~)/;
const INLINE = /`([^`\n]+)`|\*\*(?=\S)([^*\n]+)\*\*|(?<![\w*])\*(?=\S)([^*\n]*[^*\s])\*(?![\w*])|!?\[([^[\]\n]*)\]\([^()\s]*\)|\\([|*_`])/dg;
const WRAP = /(?<=[^\n]{55}(?<![.?!:]))\n(?=[\p{Ll}(])(?!\w+:)/gu; // the end of a full line in the middle of a sentence
const TAGS = [null, "code", "strong", "em", "span", "span"]; // by the group of INLINE

// `marks` are stretches of `text`, in order and in code points as the service counts, each with a `wrap` for its words.
// `page` is that on which the text begins, if it is known.
export function markdown(text, marks = [], page = null) {
  const points = marks.length ? [...text] : [];
  const unitsTo = (point) => points.slice(0, Math.max(point, 0)).join("").length;
  const source = { text, marks: marks.map(({ start, end, wrap }) => ({ start: unitsTo(start), end: unitsTo(end), wrap })) };
  const unwrapped = { ...source, text: text.replace(WRAP, " ") };
  const lines = [...text.matchAll(/^(?!(?<=\r)\n).*$/gm)].map(({ 0: line, index }) => ({ line, start: index, end: index + line.length }));
  const blocks = [];
  for (let at = 0; at < lines.length;) {
    const { line } = lines[at];
    const take = (fits) => {
      const first = at++;
      while (at < lines.length && !lines[at].line.startsWith("\f") && fits(lines[at].line)) at++;
      return lines.slice(first, at);
    };
    const after = (prefix) => (own) => inline(source, own.start + own.line.match(prefix)[0].length, own.end);
    if (line.startsWith("\f")) {
      lines[at] = { ...lines[at], line: line.slice(1), start: lines[at].start + 1 };
      if (text.slice(lines[at].start).trim()) blocks.push(el("p.quiet.page-break", {}, page ? `Page ${++page}` : "Next page"));
    } else if (!line.trim()) at++;
    else if (FENCE.test(line)) {
      const code = take((next) => !FENCE.test(next)).slice(1);
      blocks.push(el("pre", {}, code.length > 0 && marked(source, code[0].start, code.at(-1).end)));
      at++;
    } else if (ROW.test(line) || (line.includes("|") && RULE.test(lines[at + 1]?.line ?? ""))) {
      blocks.push(table(source, take((next) => next.includes("|"))));
    } else if (HEADING.test(line)) blocks.push(el("p.subtitle", {}, after(HEADING)(lines[at++])));
    else if (QUOTE.test(line)) blocks.push(el("blockquote", {}, take((next) => QUOTE.test(next)).map((own) => [after(QUOTE)(own), "\n"])));
    else if (ITEM.test(line)) {
      const numbered = Boolean(line.match(ITEM)[1]);
      const items = take((next) => ITEM.test(next) && Boolean(next.match(ITEM)[1]) === numbered);
      blocks.push(el(numbered ? "ol" : "ul", {}, items.map((own) => el("li", { value: own.line.match(ITEM)[1] }, after(ITEM)(own)))));
    } else {
      const own = take((next) => next.trim() && ![ROW, HEADING, ITEM, QUOTE, FENCE].some((kind) => kind.test(next)));
      blocks.push(el("p", {}, inline(unwrapped, own[0].start, own.at(-1).end)));
    }
  }
  return el("div.prose", { dir: "auto" }, blocks);
}

// A passage may begin in the middle of a table, and then has no header.
function table(source, lines) {
  const rows = lines.map(({ line, start }, at) => {
    const cells = [...line.matchAll(/(?:^\s*\|)?((?:\\.|[^|])*)(?:\||$)/dg)].filter((cell) => cell[0].trim());
    const tag = RULE.test(lines[at + 1]?.line ?? "") ? "th" : "td";
    return !RULE.test(line) && el("tr", {}, cells.map(({ 1: words, indices: [, [from, to]] }) =>
      el(words.trim() ? tag : "td", {}, inline(source, start + from, start + to))));
  });
  return el("div.scrolling", { tabindex: 0, role: "group", "aria-label": "Table" }, el("table", {}, el("tbody", {}, rows)));
}

function inline(source, from, to) {
  const parts = [];
  let at = from;
  for (const match of source.text.slice(from, to).matchAll(INLINE)) {
    const group = match.findIndex((own, number) => number && own !== undefined);
    const [start, end] = match.indices[group].map((offset) => from + offset);
    parts.push(marked(source, at, from + match.index), el(TAGS[group], {}, marked(source, start, end)));
    at = from + match.index + match[0].length;
  }
  return [parts, marked(source, at, to)];
}

function marked({ text, marks }, from, to) {
  const parts = [];
  let at = from;
  for (const { start, end, wrap } of marks.filter((mark) => Math.max(mark.start, from) < Math.min(mark.end, to))) {
    parts.push(text.slice(at, Math.max(start, from)), wrap(text.slice(Math.max(start, from), (at = Math.min(end, to)))));
  }
  return [parts, text.slice(at, to)];
}
