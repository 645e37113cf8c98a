// Calls to the service, for the chosen collection and with the tab's key.

export const session = {
  collection: null,
  key: sessionStorage.getItem("graphsvc-key"),
};

export async function call(path, { query = {}, json, form, signal } = {}) {
  const parameters = new URLSearchParams({ ...(session.collection && { collection: session.collection }), ...query });
  const headers = {
    ...(session.key && { Authorization: `Bearer ${session.key}` }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const body = json ? JSON.stringify(json) : form;
  let response;
  try {
    response = await fetch(`v1/${path}?${parameters}`, { method: body ? "POST" : "GET", headers, body, signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw Object.assign(new Error("The service cannot be reached."), { retryable: true });
  }
  const answer = await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (response.ok && answer) return answer;
  if (response.status === 401) document.dispatchEvent(new Event("unauthorized"));
  const refusal = answer?.error ?? { message: `The service answered ${response.status}.` };
  throw Object.assign(new Error(refusal.message), refusal);
}
