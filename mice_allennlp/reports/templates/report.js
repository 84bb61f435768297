// The URL's fragment is the whole state of the page. The controls write it, and `show` reads it.
const PAGE = 50;
const list = byId("list");
const view = () => viewOf(location);

// Only one page of edits is in the document at a time, which keeps thousands of them quick.
const rows = Array.from(list.children, (element) => ({
  element,
  ...element.dataset,
  facets: new Map(Object.entries(JSON.parse(element.dataset.facets))),
}));
const links = Array.from(document.querySelectorAll("section:not(#edits) a"));
let matching = [];
let listed = null;
let followed = null;

const last = (value) => (Number.isNaN(value) ? Number.MAX_VALUE : value);
const sortKeys = new Map([
  ["smallest", (row) => last(Number(row.minimality))],
  ["largest", (row) => last(-row.minimality)],
  ["confident", (row) => last(-row.confidence)],
]);
const queryOf = (state) => plain(state.get("search") ?? "").trim();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Returns the open row, if it is listed.
function show() {
  const state = view();
  const open = state.get("row");
  state.delete("row");
  showFilters(state, followed);
  if (listed !== String(state)) {
    listed = String(state);
    filter(state);
  }
  for (const row of rows) row.element.classList.toggle("open", row.position === open);
  const place = matching.findIndex((row) => row.position === open);
  while (list.childElementCount <= place) showMore();
  const missing = place < 0 && open;
  byId("count").textContent = described(missing);
  byId("clear").hidden = !filtersOf(state).length && !missing;
  return matching[place]?.element;
}

function described(missing) {
  const edits = matching.filter((row) => row.facets.has("edited")).length;
  const others = matching.length - edits;
  const kinds = [edits && counted(edits, "edit"), others && `${counted(others, "record")} with no edit`];
  const found = matching.length ? `${kinds.filter(Boolean).join(", and ")}.` : "Nothing matches the filters.";
  if (!missing) return found;
  const isHidden = rows.some((row) => row.position === missing);
  return `${isHidden ? "The filters hide the linked row." : "The linked row is not in this report."} ${found}`;
}

function filter(state) {
  const query = queryOf(state);
  const wanted = filtersOf(state).filter(([name]) => !["search", "lines"].includes(name));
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
  for (const row of added) markMatches(row, queryOf(view()));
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

// To the open row, or else to the list: with its controls above it, if they leave it room.
function goTo(row) {
  (row ?? byId("count")).focus({ preventScroll: true });
  (row ?? byId("edits")).scrollIntoView();
  if (!row && list.getBoundingClientRect().top > innerHeight / 2) byId("chosen").scrollIntoView();
}

function removeFilters(names) {
  const cleared = Object.fromEntries(names.map((name) => [name, ""]));
  if (!rows.some((row) => row.position === view().get("row"))) cleared.row = "";
  goTo(change(cleared));
}

// The row that was open folds up. If it lies above this one, the page must scroll by as much.
function openRow(article) {
  const top = () => article.getBoundingClientRect().top;
  const before = top();
  change({ row: article.dataset.position });
  scrollBy(0, top() - before);
}

function closeRow(article) {
  for (const span of article.querySelectorAll(".opened")) span.classList.remove("opened");
  if (article.matches(".open")) change({ row: "" });
  article.querySelector("a").focus({ preventScroll: true });
  if (article.getBoundingClientRect().top < 0) article.scrollIntoView();
}

function follow(link) {
  followed = link;
  history.replaceState({ left: links.indexOf(link) }, "");
  history.pushState(null, "", link.hash);
  goTo(show());
}

byId("filters").addEventListener("input", ({ target }) => {
  const value = target.type === "checkbox" ? target.checked && "1" : target.value;
  // A search is one step of the history, however many keys it took.
  change({ [target.id]: value, row: "" }, target.id === "search" && view().has("search"));
});
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("chosen").addEventListener("click", ({ target }) => target.value && removeFilters(JSON.parse(target.value)));
byId("clear").addEventListener("click", () => removeFilters(filtersOf(view()).map(([name]) => name)));
byId("more").addEventListener("click", () => showMore().focus());
list.addEventListener("keydown", ({ key, target }) => key === "Escape" && closeRow(target.closest("article")));
document.addEventListener("click", (event) => {
  const target = event.target.closest("a, .close");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const article = target.closest("article");
  if (!article) follow(target);
  else if (target.matches(".close, .open a")) closeRow(article);
  else openRow(article);
});
addEventListener("popstate", ({ state }) => {
  const focused = document.activeElement;
  const open = show();
  if (state) links[state.left].focus();
  else if (open || document.activeElement !== focused || links.includes(focused)) goTo(open);
});

fillControls(rows);
const opened = show();
list.className = "ready";
if (location.hash.length > 1) goTo(opened);
