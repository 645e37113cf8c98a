// Choosing documents by their metadata. The address holds the filter as the service takes it: one JSON object.

import { go } from "./address.js";
import { call } from "./api.js";
import { ask } from "./dialog.js";
import { button, el, field, fill, select } from "./dom.js";
import { problem, say } from "./messages.js";

const TESTS = { is: "is", ne: "is not", gte: "is at least", lte: "is at most", gt: "is above", lt: "is below" };

export function filterOf(place) {
  try {
    return JSON.parse(place.filter ?? "{}");
  } catch {
    throw new Error("The filter in this link is damaged. Start again from Home.");
  }
}

// A condition is a key, a test and a value.
function conditionsOf(filter) {
  const tests = (wanted) => (wanted?.constructor === Object ? Object.entries(wanted) : [["is", wanted]]);
  const original = (key) => Object.keys(filter).find((other) => respelt(other) === key) ?? key;
  return Object.entries(filter).flatMap(([key, wanted]) =>
    tests(wanted).flatMap(([test, values]) => [values].flat().map((value) => [original(key), test, value])));
}

// The service takes either values or bounds for a key, but ignores a key's letter case. So bounds that stand beside
// values go under a second spelling.
function filterText(conditions) {
  const filter = new Map();
  for (const [given, test, value] of conditions) {
    const key = test !== "is" && conditions.some((other) => other[0] === given && other[1] === "is") ? respelt(given) : given;
    const before = filter.get(key);
    const own = test === "ne" ? [...new Set([...(before?.ne ?? []), value])] : value;
    filter.set(key, test === "is" ? [...new Set([...(before ?? []), value])] : { ...before, [test]: own });
  }
  return filter.size ? JSON.stringify(Object.fromEntries(filter)) : null;
}

const respelt = (key) => (key === key.toUpperCase() ? `metadata.${key}` : key.toUpperCase());

export function filterBar(place) {
  const conditions = conditionsOf(filterOf(place));
  const apply = (chosen) => go({ ...place, after: null, filter: filterText(chosen) });
  const chips = conditions.map((own) => {
    const said = `${own[0]} ${TESTS[own[1]]} ${own[2]}`;
    return button(".chip", `${said} ✕`, () => apply(conditions.filter((other) => other !== own)), `${said}: remove this filter`);
  });
  const add = () => call("metadata").then(({ keys }) => askForCondition(keys, (own) => apply([...conditions, own])), (error) => say(problem(error)));
  return el("div.chips", { role: "group", "aria-label": "Filters" }, chips, button("", "Add a filter", add));
}

function askForCondition(keys, apply) {
  const place = el("div");
  const offer = () => {
    const { values, distinct } = keys[key.selectedIndex];
    const choices = Object.entries(values).map(([value, count]) => [value, `${value} (${count.toLocaleString("en")})`]);
    const isListed = distinct <= choices.length && ["is", "ne"].includes(test.value);
    fill(place, field("Value", isListed ? select({}, choices) : el("input", { list: "values", required: "", autocomplete: "off" })),
      el("datalist", { id: "values" }, choices.map(([value]) => el("option", { value }))));
  };
  const key = select({ change: offer }, keys.map((own) => [own.key, own.key]));
  const test = select({ change: offer }, Object.entries(TESTS));
  offer();
  ask("Add a filter", [field("Field", key), field("Test", test), place], "Apply",
    () => () => apply([key.value, test.value, place.querySelector("select, input").value]));
}
