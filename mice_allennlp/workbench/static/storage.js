// What outlasts a reload, and a restart of the server. A browser may refuse to store anything.
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// For all of this browser's tabs. Writing null removes a value.
export const shared = {
  names: () => attempt(() => Object.keys(localStorage)) ?? [],
  read: (name) => attempt(() => JSON.parse(localStorage.getItem(name))),
  write: (name, value) => attempt(() => (value ? localStorage.setItem(name, JSON.stringify(value)) : localStorage.removeItem(name))),
};

// For this tab. A new tab starts from what was written last in any.
export const own = {
  read: (name) => attempt(() => JSON.parse(sessionStorage.getItem(name))) ?? shared.read(name),
  write(name, value) {
    attempt(() => sessionStorage.setItem(name, JSON.stringify(value)));
    shared.write(name, value);
  },
};
