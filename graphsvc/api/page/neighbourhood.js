// An entity among its neighbours, as a drawing that can be expanded, panned and zoomed.

import { amend, entityLink } from "./address.js";
import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { arrange } from "./layout.js";
import { problem } from "./messages.js";

const NEIGHBOURS = 8; // that one entity adds
const MARGIN = 12;
const PAN = 40;
const ZOOM = 1.25;
const KEYS = { ArrowLeft: [PAN, 0], ArrowRight: [-PAN, 0], ArrowUp: [0, PAN], ArrowDown: [0, -PAN] };

// Each relation comes once before any comes twice, so that a row of attendances does not fill the drawing.
function varied(facts) {
  const groups = Map.groupBy(facts, (fact) => fact.predicate);
  const turn = (fact) => groups.get(fact.predicate).indexOf(fact);
  return facts.toSorted((a, b) => turn(a) - turn(b));
}

// `opened` has the ids of the neighbours that are expanded, in order.
export async function neighbourhood(entity, opened, signal) {
  const nodes = new Map();
  const edges = [];
  const lines = el("svg", { "aria-hidden": "true" });
  const world = el("div.world", {}, lines);
  const status = el("div.quiet", { role: "status" });
  const camera = { x: 0, y: 0, scale: 1 };
  let top = 0;
  let grip = null;

  function add({ id, name }, parent, relation) {
    const more = parent && button(".more", "+", () => expand(id).then(() => amend({ open: expanded().join(" ") })), `Expand ${name}`);
    const label = parent ? entityLink(id, name, "") : el("b", { dir: "auto" }, name);
    const element = el(`div.peer${parent ? "" : ".centre"}`, { title: name }, el("span", {}, relation && el("small", {}, relation), label), more);
    nodes.set(id, { element, parent, more, label });
    world.append(element);
  }

  function addNeighbours({ id, synonyms, neighbours, facts }) {
    const before = nodes.size;
    const stated = varied(facts).map((own) => (own.subject_id === id ? { id: own.object_id, name: own.object } : { id: own.subject_id, name: own.subject }));
    const others = new Map([...stated, ...synonyms, ...neighbours].map((other) => [other.id, other]));
    for (const other of others.values()) {
      const fact = facts.find((own) => [own.subject_id, own.object_id].includes(other.id));
      const relation = fact && (fact.object_id === other.id ? `${fact.predicate} …` : `… ${fact.predicate}`);
      if (!nodes.has(other.id) && nodes.size < before + NEIGHBOURS) add(other, nodes.get(id), relation || (synonyms.some((own) => own.id === other.id) && "a similar name"));
      if (nodes.has(other.id)) edges.push({ ends: [nodes.get(id), nodes.get(other.id)], line: lines.appendChild(el(fact ? "path" : "path.indirect")) });
    }
    return nodes.size - before;
  }

  const expanded = () => [...nodes].filter(([, node]) => node.order).sort(([, a], [, b]) => a.order - b.order).map(([id]) => id);

  async function expand(id) {
    const node = nodes.get(id);
    if (!node?.more || node.order) return;
    node.order = expanded().length + 1;
    try {
      const detail = await call(`entities/${id}`, { query: { limit: 2 * NEIGHBOURS }, signal });
      fill(status, `${detail.name}: ${addNeighbours(detail) || "no"} more shown.`);
      if (node.more === document.activeElement) node.label.focus();
      node.more.remove();
      const before = node.element.getBoundingClientRect().top;
      layOut();
      if (frame.isConnected) scrollBy(0, node.element.getBoundingClientRect().top - before); // the drawing may grow upwards
    } catch (error) {
      node.order = 0;
      fill(status, problem(error));
    }
  }

  function layOut() {
    if (!frame.clientWidth) return;
    const boxes = [...nodes.values()].map((node) => Object.assign(node, { width: node.element.offsetWidth, height: node.element.offsetHeight }));
    arrange(boxes, frame.clientWidth);
    top = Math.min(...boxes.map((box) => box.y - box.height / 2)) - MARGIN;
    frame.style.height = `${Math.max(...boxes.map((box) => box.y + box.height / 2)) + MARGIN - top}px`;
    for (const { element, x, y, width, height } of boxes) element.style.translate = `${x - width / 2}px ${y - height / 2}px`;
    for (const { line, ends: [from, to] } of edges) line.setAttribute("d", `M${from.x},${from.y} L${to.x},${to.y}`);
    fit();
  }

  function fit() {
    Object.assign(camera, { x: frame.clientWidth / 2, y: -top, scale: 1 });
    move(0, 0);
  }

  // A label that the edge would cut is hidden, until it is wholly in view again.
  function move(right, down, factor = 1) {
    const scale = Math.min(Math.max(camera.scale * factor, 0.4), 3);
    const [width, height] = [frame.clientWidth, frame.clientHeight];
    const zoomed = (at, middle) => middle + ((at - middle) * scale) / camera.scale;
    Object.assign(camera, { x: zoomed(camera.x, width / 2) + right, y: zoomed(camera.y, height / 2) + down, scale });
    world.style.transform = `translate(${camera.x}px, ${camera.y}px) scale(${scale})`;
    for (const node of nodes.values()) {
      const within = (at, size, room) => at - (size * scale) / 2 >= 0 && at + (size * scale) / 2 <= room;
      const shown = within(camera.x + node.x * scale, node.width, width) && within(camera.y + node.y * scale, node.height, height);
      if (!shown && node.element.contains(document.activeElement)) frame.focus();
      node.element.style.visibility = shown ? "" : "hidden";
    }
  }

  const frame = el("div.frame", {
    tabindex: 0,
    role: "group",
    "aria-label": "Drawing of the neighbours. The arrow keys move it, and plus and minus zoom.",
    keydown(event) {
      const factor = { "+": ZOOM, "=": ZOOM, "-": 1 / ZOOM }[event.key];
      if (event.altKey || event.ctrlKey || event.metaKey || !(factor || KEYS[event.key])) return;
      event.preventDefault();
      move(...(KEYS[event.key] ?? [0, 0]), factor);
    },
    pointerdown(event) {
      if (event.target.closest("a, button")) return;
      frame.setPointerCapture(event.pointerId);
      grip = event;
    },
    pointermove(event) {
      if (!grip) return;
      move(event.clientX - grip.clientX, event.clientY - grip.clientY);
      grip = event;
    },
    lostpointercapture: () => (grip = null),
    wheel(event) {
      if (!event.ctrlKey) return; // as a pinch has it; the wheel alone scrolls the page
      event.preventDefault();
      move(0, 0, Math.exp(-event.deltaY / 200));
    },
  }, world);

  add(entity);
  addNeighbours(entity);
  for (const id of opened) await expand(id);
  const controls = el("div.chips", {}, button("", "Zoom in", () => move(0, 0, ZOOM)), button("", "Zoom out", () => move(0, 0, 1 / ZOOM)), button("", "Fit", fit));
  // The controls' width is the frame's, and unlike the frame they do not change with the drawing.
  new ResizeObserver(layOut).observe(controls);
  return [controls, frame, status];
}
