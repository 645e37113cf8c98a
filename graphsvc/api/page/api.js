// Calls to the service, for the chosen collection and with the tab's key.

export const session = {
  collection: null,
  key: sessionStorage.getItem("graphsvc-key"),
};

export async function call(path, options = {}) {
  const response = await send(path, options);
  return answerOf(response, options.signal);
}

// Yields the name and the data of each server-sent event, up to the result.
export async function* events(path, options) {
  const response = await send(path, options);
  if (!response.ok) await answerOf(response, options.signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let blocks = [""];
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    blocks = (blocks.at(-1) + part.value).split("\n\n");
    for (const [, name, data] of blocks.slice(0, -1).map((block) => block.match(/^event: (\w+)\ndata: (.*)$/s)).filter(Boolean)) {
      options.signal?.throwIfAborted();
      if (name === "error") throw new Error(JSON.parse(data).error.message);
      yield [name, JSON.parse(data)];
      if (name === "result") return;
    }
  }
  throw new Error("The service stopped in the middle of an answer.");
}

async function send(path, { query = {}, json, form, signal }) {
  const parameters = new URLSearchParams({ ...(session.collection && { collection: session.collection }), ...query });
  const headers = {
    ...(session.key && { Authorization: `Bearer ${session.key}` }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const body = json ? JSON.stringify(json) : form;
  try {
    return await fetch(`v1/${path}?${parameters}`, { method: body ? "POST" : "GET", headers, body, signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw Object.assign(new Error("The service cannot be reached."), { retryable: true });
  }
}

async function answerOf(response, signal) {
  const answer = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && answer) return answer;
  if (response.status === 401) document.dispatchEvent(new Event("unauthorized"));
  const refusal = answer?.error ?? { message: `The service answered ${response.status}.` };
  throw Object.assign(new Error(refusal.message), refusal);
}
