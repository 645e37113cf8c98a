import { session } from "../api.js";
import { el, field, form, notice } from "../dom.js";

export function keyView(use) {
  const key = el("input", { type: "password", autocomplete: "off", pattern: "[ -~]+", required: "", "data-start": "" });
  return notice("This service needs a key",
    el("p", {}, "Open the link that the service printed when it started, or enter a key. It is kept in this tab only."),
    session.key && el("p.problem", { role: "alert" }, "That key was refused."),
    form(".row", () => use(key.value.trim()), field("Key", key), el("button.primary", {}, "Use key")));
}
