// The URL's fragment is the whole state of the page. The controls write it, and `show` reads it.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const list = byId("list");
const controls = Array.from(byId("filters").elements);
const view = () => new URLSearchParams(location.hash.slice(1));

// Only one page of edits is in the document at a time, which keeps thousands of them quick.
const rows = Array.from(list.children, (element) => ({
  element,
  ...element.dataset,
  facets: new Map(Object.entries(JSON.parse(element.dataset.facets))),
}));
const links = Array.from(document.querySelectorAll("section:not(#edits) a"));
let matching = [];
let listed = null;

const last = (value) => (Number.isNaN(value) ? Number.MAX_VALUE : value);
const sortKeys = new Map([
  ["smallest", (row) => last(Number(row.minimality))],
  ["largest", (row) => last(-row.minimality)],
  ["confident", (row) => last(-row.confidence)],
]);

const plain = (text) =>
  text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/ς/g, "σ")
    .replace(/[‘’‚‛′`´“”„‟″«»‹›"]/g, "'")
    .replace(/\s/g, " ");

// A phrase may run through a change, so the texts before and after are searched apart.
function passages(row) {
  const sides = Array.from(row.element.querySelectorAll(".diff"), (diff) =>
    ["INS", "DEL"].map((tag) => Array.from(diff.childNodes).filter((node) => node.nodeName !== tag)),
  );
  const others = Array.from(row.element.querySelectorAll(".id, .context, .corrected"), (node) => [node]);
  return [...sides.flat(), ...others];
}

const textOf = (nodes) => plain(nodes.map((node) => node.textContent).join(""));
const searchable = (row) => (row.text ??= passages(row).map(textOf).join("\n"));

// Each character of the plain text, as the place in the document that it came from.
function places(nodes) {
  return nodes.flatMap((node) => {
    if (node.nodeType !== Node.TEXT_NODE) return places(Array.from(node.childNodes));
    return Array.from(node.data.matchAll(/./gsu)).flatMap(({ 0: character, index }) =>
      Array(plain(character).length).fill({ node, start: index, end: index + character.length }),
    );
  });
}

const highlight = globalThis.Highlight && new Highlight();
if (highlight) CSS.highlights.set("match", highlight);

function markMatches(row, query) {
  for (const span of row.element.querySelectorAll(".matched")) span.classList.remove("matched");
  for (const nodes of query ? passages(row) : []) {
    const text = textOf(nodes);
    const found = text.includes(query) ? places(nodes) : [];
    for (let at = text.indexOf(query); at >= 0; at = text.indexOf(query, at + query.length)) {
      const match = found.slice(at, at + query.length);
      for (const { node } of match) node.parentElement.closest(".folded")?.classList.add("matched");
      const range = new Range();
      range.setStart(match[0].node, match[0].start);
      range.setEnd(match.at(-1).node, match.at(-1).end);
      highlight?.add(range);
    }
  }
}

function show() {
  const state = view();
  const open = state.get("row");
  state.delete("row");
  for (const control of controls) {
    const value = state.get(control.id) ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
    if (control.selectedIndex < 0) control.add(new Option(value, value, false, true));
    control.parentElement.hidden &&= !value;
  }
  if (listed !== String(state)) {
    listed = String(state);
    filter(state);
  }
  for (const row of rows) row.element.classList.toggle("open", row.position === open);
  const place = matching.findIndex((row) => row.position === open);
  while (list.childElementCount <= place) showMore();
  byId("count").textContent = described(state, place < 0 && open);
  byId("clear").hidden = !facetsOf(state).length && !state.get("search") && !state.get("lines") && (place >= 0 || !open);
  return matching[place]?.element;
}

const facetsOf = (state) =>
  Array.from(state).filter(([name, value]) => value && !["search", "sort", "lines"].includes(name));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function described(state, missing) {
  const edits = matching.filter((row) => row.facets.has("edited")).length;
  const others = matching.length - edits;
  const kinds = [edits && counted(edits, "edit"), others && `${counted(others, "record")} with no edit`];
  const word = state.get("removed") ? ` that took out “${state.get("removed")}”` : "";
  const chosen = state.get("lines") ? " behind this finding" : word;
  const found = matching.length ? `${kinds.filter(Boolean).join(", and ")}${chosen}.` : "Nothing matches the filters.";
  if (!missing) return found;
  const isHidden = rows.some((row) => row.position === missing);
  return `${isHidden ? "The filters hide the linked row." : "The linked row is not in this report."} ${found}`;
}

function filter(state) {
  const query = plain(state.get("search") ?? "").trim();
  const wanted = facetsOf(state);
  // An audit names a finding's records by their positions, the clearest first: "7,3,0-43".
  const spans = (state.get("lines") || "0-Infinity").split(",").map((span) => span.split("-").map(Number));
  const place = (row) => spans.findIndex((span) => span[0] <= row.position && row.position <= span.at(-1));
  const name = (row) => (row.name ??= plain(row.element.querySelector(".id").textContent).trim());
  const isNamed = (row) => query && [query, query.replace(/^row /, "")].includes(name(row));
  const key = sortKeys.get(state.get("sort")) ?? ((row) => 10 * place(row) + Number(row.rank));
  matching = rows
    .filter(
      (row) =>
        wanted.every(([facet, value]) => row.facets.get(facet)?.includes(value)) &&
        place(row) >= 0 &&
        (!query || isNamed(row) || searchable(row).includes(query)),
    )
    .sort((a, b) => isNamed(b) - isNamed(a) || key(a) - key(b));
  highlight?.clear();
  list.replaceChildren();
  showMore();
}

function showMore() {
  const added = matching.slice(list.childElementCount, list.childElementCount + PAGE);
  list.append(...added.map((row) => row.element));
  for (const row of added) markMatches(row, plain(view().get("search") ?? "").trim());
  byId("more").hidden = list.childElementCount >= matching.length;
  return added[0]?.element;
}

function change(values, replace = false) {
  const state = view();
  for (const [key, value] of Object.entries(values)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  history.replaceState(null, "");
  history[replace ? "replaceState" : "pushState"](null, "", `#${state}`);
  return show();
}

function goTo(element) {
  element.focus({ preventScroll: true });
  (element.matches("article") ? element : byId("edits")).scrollIntoView();
}

for (const control of controls) {
  const values = [...new Set(rows.flatMap((row) => row.facets.get(control.id) ?? []))].sort();
  const fromRows = control.matches("[data-from-rows]");
  if (fromRows) control.append(...values.map((value) => new Option(value.replace(/^(\w+)_(flip\w+|failure)$/, "$1 $2"), value)));
  if (fromRows || control.type === "checkbox") control.parentElement.hidden = !values.length;
}
byId("filters").addEventListener("input", ({ target }) => {
  const value = target.type === "checkbox" ? target.checked && "1" : target.value;
  // A search is one step of the history, however many keys it took.
  change({ [target.id]: value, row: "" }, target.id === "search" && view().has("search"));
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => showMore().focus());
byId("clear").addEventListener("click", () => {
  const { row, sort } = Object.fromEntries(view());
  const cleared = Object.fromEntries(Array.from(view().keys(), (name) => [name, ""]));
  goTo(change({ ...cleared, sort, row: rows.some((each) => each.position === row) && row }) ?? byId("count"));
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (links.includes(link)) {
    history.replaceState({ left: links.indexOf(link) }, "");
    history.pushState(null, "", link.hash);
    goTo(show() ?? byId("count"));
  } else {
    change({ row: new URLSearchParams(link.hash.slice(1)).get("row") });
  }
});
addEventListener("popstate", ({ state }) => {
  const focused = document.activeElement;
  const open = show();
  if (state) links[state.left].focus();
  else if (open) goTo(open);
  else if (document.activeElement !== focused || links.includes(focused)) goTo(byId("count"));
});
const opened = show();
list.className = "ready";
if (location.hash.length > 1) goTo(opened ?? byId("count"));
