// A question to the user, over the page. Escape closes it, and the focus goes back to where it was.

import { button, byId, el, fill, form } from "./dom.js";
import { focusOn, placeOf } from "./focus.js";
import { problem } from "./messages.js";

// `act` does the work, and the dialog stays open with the cause if that fails. It may return what is to follow.
// It is given a signal that is aborted when the user cancels.
export function ask(heading, content, verb, act) {
  const [opener, place, fault] = [document.activeElement, placeOf(byId("view")), el("div")];
  const cancelled = new AbortController();
  let next = null;
  const submit = async () => {
    if (dialog.ariaBusy) return;
    dialog.ariaBusy = "true";
    try {
      next = await act(cancelled.signal);
      if (dialog.open) dialog.close();
      else next?.();
    } catch (error) {
      fill(fault, problem(error));
    }
    dialog.ariaBusy = null;
  };
  const close = () => {
    dialog.remove();
    if (!opener.isConnected) focusOn(byId("view"), place); // the view was drawn again meanwhile
    next?.();
  };
  const cancel = () => {
    cancelled.abort();
    dialog.close();
  };
  const dialog = el("dialog", { "aria-label": heading, cancel, close }, el("h2", { dir: "auto" }, heading),
    form("", submit, content, fault,
      el("div.actions", {}, button("", "Cancel", cancel), el("button.primary", {}, verb))));
  document.body.append(dialog);
  dialog.showModal();
}
