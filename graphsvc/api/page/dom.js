// Building elements. Strings always become text nodes, so nothing from a document is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter(Boolean);

// `spec` is a tag and its classes, as in "p.quiet". A property that holds a function is an event listener.
// A property or a child that is false, null or undefined is left out.
export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = tag === "svg" || tag === "path" ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if ((value ?? false) !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

const SLOW_CLICK_MS = 2000;
let lastChange = null;

// A button whose work is under way ignores clicks. `label` tells it from others with the same text, and begins with that text.
export function button(spec, text, click, label) {
  const element = el(`button${spec}`, { type: "button", "aria-label": label }, text);
  element.addEventListener("click", async (event) => {
    if (element.ariaBusy) return;
    const work = click(event);
    if (!(work instanceof Promise)) return;
    element.ariaBusy = "true";
    await work.finally(() => (element.ariaBusy = null));
  });
  return element;
}

// For a row that leaves its list. The second half of a slow double click would land on the row that takes its place.
export const rowButton = (text, change, label) => button(".small", text, async ({ detail, clientX, clientY }) => {
  const isRepeat = detail && lastChange?.place === `${clientX} ${clientY}` && Date.now() - lastChange.ended < SLOW_CLICK_MS;
  if (isRepeat) return;
  await change();
  lastChange = { place: `${clientX} ${clientY}`, ended: Date.now() };
}, label);

export const field = (label, input) => el("label.field", {}, el("span", {}, label), input);

export const select = (properties, choices) => el("select", properties, choices.map(([value, text]) => el("option", { value }, text)));

export const title = (text) => el("h1", { tabindex: -1, dir: "auto" }, text);

export const section = (name, ...content) => el("section.card", { "aria-label": name }, el("h2", {}, name), content);

export const notice = (heading, ...content) => el("div.notice", {}, title(heading), content);

export function form(spec, submit, ...children) {
  const handle = (event) => {
    event.preventDefault();
    submit(event.target);
  };
  return el(`form${spec}`, { submit: handle }, children);
}
