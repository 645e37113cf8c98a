// Building elements. Strings always become text nodes, so nothing from a document is ever parsed as markup.

export const byId = (id) => document.getElementById(id);

// `spec` is a tag and its classes, as in "p.quiet". A property that holds a function is an event listener.
export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

// Asks the page to show an entity.
export function entityButton(id, text, spec = "button.entity") {
  const open = (event) => event.currentTarget.dispatchEvent(new CustomEvent("entity", { bubbles: true, detail: id }));
  return el(spec, { type: "button", dir: "auto", click: open }, text);
}

export const problem = (error, retry) =>
  el("div.notice.problem", { role: "alert" }, el("p", {}, error.message),
    retry && el("button", { type: "button", click: retry }, "Try again"));
