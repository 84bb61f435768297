// Calling the server.
import { address, remember } from "./address.js";
import { shared } from "./storage.js";

const NO_ANSWER = "the server does not answer. Start mice-serve again, and open the address that it prints.";
const OLD_TOKEN = "this address is out of date, since each start of mice-serve makes a new token. Open the whole address that it printed last. Your place and your drafts are kept.";

function request(path, body, signal, token) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token ?? ""}` };
  const options = body && { method: "POST", body: JSON.stringify(body) };
  return fetch(`api/${path}`, { headers, signal, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(NO_ANSWER);
  });
}

// Once a restarted server's address has been opened in this browser, older tabs and bookmarks take
// its token. The server itself knows only that one.
export const shareToken = () => shared.write("token", address.get("token"));

export async function send(path, body, signal) {
  const [token, newest] = [address.get("token"), shared.read("token")];
  let response = await request(path, body, signal, token);
  if (response.status === 401 && token && newest && newest !== token) {
    response = await request(path, body, signal, newest);
    if (response.status !== 401) remember({ token: newest });
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  const { status } = response;
  const message = status === 401 && token && newest ? OLD_TOKEN : error;
  throw Object.assign(new Error(message ?? `the server failed with the status ${status}. Look at its terminal.`), { status });
}

export const call = async (...parts) => (await send(...parts)).json();
export const load = ({ number, key }) => call(`edits/${number}?key=${key}`);
