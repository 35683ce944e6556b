export const byId = (id) => document.getElementById(id);

// The reply's JSON, or an Error that says what went wrong.
export async function request(method, address, body) {
  const json = body && !(body instanceof FormData);
  const reply = await fetch(address, {
    method,
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  const data = await reply.json().catch(() => null);
  if (!reply.ok || !data) {
    const error = new Error(data?.detail ?? `the server failed (status ${reply.status})`);
    throw Object.assign(error, { status: reply.status });
  }
  return data;
}

export function say(element, text) {
  element.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  element.hidden = !text;
}
