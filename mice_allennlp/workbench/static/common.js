export const byId = (id) => document.getElementById(id);
export const after = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The part of the address after the #: the token, the view, the edit and the filters.
export const address = new URLSearchParams(location.hash.slice(1));
// Pasting an address that differs only there does not load the page again.
addEventListener("hashchange", () => location.reload());

export function remember(values) {
  for (const [name, value] of Object.entries(values)) {
    if (value) address.set(name, value);
    else address.delete(name);
  }
  history.replaceState(null, "", `#${address}`);
}

export function showView(name) {
  for (const view of ["review", "try"]) {
    byId(view).hidden = view !== name;
    byId(`to-${view}`).ariaCurrent = view === name ? "page" : null;
  }
  document.body.dataset.view = name;
  remember({ view: name === "try" && !byId("views").hidden && name });
}

export async function send(path, body, signal) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${address.get("token") ?? ""}` };
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { headers, signal, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("the server does not answer. Start mice-serve again.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  const message = error ?? `the server failed with the status ${response.status}. Look at its terminal.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const call = async (...request) => (await send(...request)).json();
export const sentence = (message) => message[0].toUpperCase() + message.slice(1);
export const clearError = () => (byId("error").hidden = true);

// An error stays until the user's next action. Cancelling is no error.
export async function reporting(action) {
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    Object.assign(byId("error"), { textContent: sentence(error.message), hidden: false });
  }
}
