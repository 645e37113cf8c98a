// The hits' paths as one graph. Nodes stand in columns, by their distance from a path's start; on a narrow screen
// the columns are rows. The edges are drawn behind them from where the browser has put them.

import { entityLink } from "./address.js";
import { el } from "./dom.js";

export function drawPaths(hits, showPassage) {
  const nodes = new Map();
  const edges = new Map();
  hits.forEach((hit, rank) => {
    hit.path.forEach((step, at) => {
      const before = hit.path[at - 1];
      if (!nodes.has(step.id)) nodes.set(step.id, { step, layer: before ? nodes.get(before.id).layer + 1 : 0, hits: new Set() });
      nodes.get(step.id).hits.add(rank);
      if (!before) return;
      const key = [before.id, step.id].sort().join();
      if (!edges.has(key)) edges.set(key, { from: before.id, to: step.id, step, hits: new Set() });
      edges.get(key).hits.add(rank);
    });
  });

  const layers = [];
  const linked = new Set([...edges.values()].flatMap((edge) => [edge.from, edge.to]));
  for (const node of nodes.values()) {
    const rank = hits.findIndex((hit) => hit.passage_id === node.step.id);
    node.element = nodeElement(node, rank, showPassage);
    if (linked.has(node.step.id)) (layers[node.layer] ??= []).push(node.element);
  }
  const lines = el("svg", { "aria-hidden": "true" });
  for (const edge of edges.values()) {
    edge.line = lines.appendChild(el("path"));
    edge.line.classList.toggle("indirect", edge.step.derived || edge.step.edge === "synonym");
    const { fact, via } = edge.step;
    const meaning = fact ? `${fact.subject} | ${fact.predicate} | ${fact.object}` : via;
    edge.label = el(`span.label${fact ? ".fact" : ""}`, { title: meaning, "aria-hidden": "true" }, via);
  }
  const graph = el("div.graph", {}, lines, layers.map((layer) => el("div.layer", {}, layer)),
    [...edges.values()].map((edge) => edge.label));
  new ResizeObserver(() => place(graph, nodes, edges)).observe(graph);

  // Dims all but the path of one hit, or nothing for null.
  const highlight = (rank) => {
    for (const { hits: ranks, element, line, label } of [...nodes.values(), ...edges.values()]) {
      for (const part of [element, line, label]) part?.classList.toggle("dim", rank !== null && !ranks.has(rank));
    }
  };
  return { graph: edges.size > 0 && graph, highlight };
}

function nodeElement({ step, layer }, rank, showPassage) {
  const name = el("span", { title: step.name }, step.name);
  if (step.kind === "entity") return entityLink(step.id, name, `.node.entity${layer ? "" : ".asked"}`);
  if (rank < 0) return el("span.node.passage", { dir: "auto" }, name);
  return el("button.node.passage", { type: "button", dir: "auto", click: () => showPassage(rank) },
    el("b.rank", {}, rank + 1), name);
}

function place(graph, nodes, edges) {
  const across = getComputedStyle(graph).flexDirection === "row";
  const origin = graph.getBoundingClientRect();
  for (const edge of edges.values()) {
    const ends = [nodes.get(edge.from), nodes.get(edge.to)].sort((a, b) => a.layer - b.layer);
    const [from, to] = ends.map((node, at) => {
      const box = node.element.getBoundingClientRect();
      const side = at && ends[0].layer !== ends[1].layer ? 0 : 1;
      const [x, y] = across ? [side, 0.5] : [0.5, side];
      return [box.left - origin.left + x * box.width, box.top - origin.top + y * box.height];
    });
    const axis = across ? 0 : 1;
    const bend = (from[axis] + to[axis]) / 2 + (ends[0].layer === ends[1].layer ? 36 : 0);
    const [first, second] = [from, to].map((point) => point.with(axis, bend));
    edge.line.setAttribute("d", `M${from} C${first} ${second} ${to}`);
    const middle = edge.line.getPointAtLength(edge.line.getTotalLength() * 0.56);
    Object.assign(edge.label.style, { left: `${middle.x}px`, top: `${middle.y}px` });
  }
}
