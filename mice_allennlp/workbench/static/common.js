export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const token = new URLSearchParams(location.hash.slice(1)).get("token");
// Pasting an address that differs only in its token does not load the page again.
addEventListener("hashchange", () => location.reload());

export async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token ?? ""}` };
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { headers, signal, ...options });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Shows the error of an action, or clears the last one. Cancelling is no error.
export async function reporting(action) {
  try {
    await action();
    byId("error").hidden = true;
  } catch (error) {
    if (error.name === "AbortError") return;
    const isDown = error instanceof TypeError;
    byId("error").textContent = isDown ? "The server does not answer. Start mice-serve again." : `Error: ${error.message}`;
    byId("error").hidden = false;
    byId("error").scrollIntoView({ block: "nearest" });
  }
}
