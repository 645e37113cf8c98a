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

// `label` tells it from others with the same text, and begins with that text.
export const button = (spec, text, click, label) => el(`button${spec}`, { type: "button", click, "aria-label": label }, text);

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
