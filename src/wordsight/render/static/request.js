// The reply, or an Error that says what went wrong.
async function send(method, address, body) {
  const json = body && !(body instanceof FormData);
  const reply = await fetch(address, {
    method,
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (reply.ok) return reply;
  const data = await reply.json().catch(() => null);
  const error = new Error(data?.detail ?? `the server failed (status ${reply.status})`);
  throw Object.assign(error, { status: reply.status });
}

export async function request(method, address, body) {
  return (await send(method, address, body)).json();
}

export function formData(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) if (each) body.append(name, each);
  }
  return body;
}

// An address that shows a file of any format that the models read.
export async function previewOf(image, sha256 = "", side = 320) {
  const reply = await send("POST", `/preview?side=${side}`, formData({ image, sha256 }));
  return URL.createObjectURL(await reply.blob());
}
