export const byId = (id) => document.getElementById(id);
export const after = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The server's templates have escaped every text in its `html`.
export const markup = (tag, html) => element(tag, { innerHTML: html });

// It ignores the second half of a double click, which may land on a button that has just appeared.
export const button = (text, action) => element("button", { type: "button", onclick: ({ detail }) => detail < 2 && action() }, text);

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
