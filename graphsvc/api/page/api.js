// Calls to the service, for the chosen collection and with the tab's key.

const STORED_KEY = "graphsvc-key";

// The page sets the others from what the service says of the key.
export const session = { collection: null, key: sessionStorage.getItem(STORED_KEY), writable: false, answers: false, answersFreely: false };

// The service's other tabs. A link that is opened in a new tab gets the key from them, so that it is never on disk.
const tabs = new BroadcastChannel(STORED_KEY);
const OTHER_TABS_MS = 200;
tabs.addEventListener("message", ({ data }) => data.wanted && session.key && tabs.postMessage({ key: session.key }));

export function keyOfOtherTab() {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => data.key && resolve(data.key));
    tabs.postMessage({ wanted: true });
    setTimeout(() => resolve(null), OTHER_TABS_MS);
  });
}

export function useKey(key) {
  session.key = key;
  if (key) sessionStorage.setItem(STORED_KEY, key);
  else sessionStorage.removeItem(STORED_KEY);
}

export async function call(path, options = {}) {
  return answerOf(await send(path, options), options.signal);
}

export const documentPath = (id) => `documents/${encodeURIComponent(id)}`;

// Yields the name and the data of each server-sent event, up to the result.
export async function* events(path, options) {
  const response = await send(path, options);
  if (!response.ok) await answerOf(response, options.signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch(() => ({ done: true }));
  let blocks = [""];
  for (let part = await read(); !part.done; part = await read()) {
    blocks = (blocks.at(-1) + part.value).split("\n\n");
    for (const [, name, data] of blocks.slice(0, -1).map((block) => block.match(/^event: (\w+)\ndata: (.*)$/s)).filter(Boolean)) {
      if (name === "error") throw refusal(JSON.parse(data).error);
      yield [name, JSON.parse(data)];
      if (name === "result") return;
    }
  }
  throw refusal({ message: "The connection was lost before the answer was finished.", retryable: true });
}

const refusal = (error) => Object.assign(new Error(error.message), error);

async function send(path, { query = {}, json, form, method, signal }) {
  const given = Object.entries({ collection: session.collection, ...query }).filter(([, value]) => value || value === 0);
  // No header can hold a curly quote, and `fetch` would fail as if the service were down.
  if (/[^ -~]/.test(session.key ?? "")) throw refusal({ message: "That key was refused.", status: 401 });
  const headers = {
    ...(session.key && { Authorization: `Bearer ${session.key}` }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const body = json ? JSON.stringify(json) : form;
  try {
    return await fetch(`v1/${path}?${new URLSearchParams(given)}`, { method: method ?? (body ? "POST" : "GET"), headers, body, signal });
  } catch (error) {
    throw signal?.aborted ? error : refusal({ message: "The service cannot be reached.", retryable: true });
  }
}

async function answerOf(response, signal) {
  const answer = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && answer) return answer;
  const error = answer?.error ?? { message: "The service did not answer as expected.", retryable: true };
  throw refusal({ ...error, status: response.status });
}
