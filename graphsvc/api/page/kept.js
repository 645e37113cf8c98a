// Answers and summaries that were asked for in this tab, so that neither Back nor a reload asks a model again.

const STORED = "graphsvc-answers";
const MOST = 10;

let all = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

// Gives the record for `name`, which its user fills and then saves.
export function keptFor(name) {
  if (!all.has(name)) all.set(name, {});
  return all.get(name);
}

export function saveAnswers() {
  try {
    sessionStorage.setItem(STORED, JSON.stringify([...all].filter(([, own]) => own.begun).slice(-MOST)));
  } catch {
    sessionStorage.removeItem(STORED); // they do not fit, and last only until a reload
  }
}

export function forgetAnswers() {
  all = new Map();
  sessionStorage.removeItem(STORED);
}
