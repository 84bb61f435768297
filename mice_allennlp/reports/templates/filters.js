// Showing the state of the page in its controls, and as one button for each filter in force.
const byId = (id) => document.getElementById(id);
const controls = Array.from(byId("filters").elements);
const controlOf = (name) => controls.find((control) => control.id === name);
const viewOf = ({ hash }) => new URLSearchParams(hash.slice(1));
const filtersOf = (state) => Array.from(state).filter(([name, value]) => value && !["sort", "row"].includes(name));
const findingLinks = Array.from(document.querySelectorAll("a[data-finding]"));

// A control is offered only if it can tell some of the rows from others.
function fillControls(rows) {
  for (const control of controls.filter(({ id }) => !["search", "sort"].includes(id))) {
    const held = rows.map((row) => row.facets.get(control.id) ?? []);
    const values = new Set(held.flat());
    control.parentElement.hidden = [...values].every((value) => held.every((own) => own.includes(value)));
    if (control.type === "checkbox") continue;
    for (const option of Array.from(control.options).slice(1)) {
      if (!values.delete(option.value)) option.remove();
    }
    control.append(...[...values].sort().map((value) => new Option(value, value)));
  }
  byId("folded-filters").open = matchMedia("(min-width: 40rem) and (min-height: 30rem)").matches;
}

function setControls(state) {
  for (const control of controls) {
    const value = state.get(control.id) ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
    if (control.selectedIndex < 0) control.add(new Option(value, value, false, true));
    control.parentElement.hidden &&= !value;
  }
}

// The finding whose filters are in force: the one that was followed, or one that no control can show.
function findingOf(state, followed) {
  const holds = (link) => filtersOf(viewOf(link)).every(([name, value]) => state.get(name) === value);
  const lacksControl = (link) => filtersOf(viewOf(link)).some(([name]) => !controlOf(name));
  return findingLinks.includes(followed) && holds(followed)
    ? followed
    : findingLinks.find((link) => holds(link) && lacksControl(link));
}

function filterName(name, value) {
  const control = controlOf(name);
  if (!control) return name === "lines" ? "The linked records" : `${name}: ${value}`;
  const label = control.parentElement.querySelector("span").textContent;
  return control.type === "checkbox" ? label : `${label}: ${control.selectedOptions?.[0].text ?? value}`;
}

function filterButton(text, names) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", textContent: text, title: "Remove this filter", value: JSON.stringify(names) });
  return button;
}

function showFilters(state, followed) {
  setControls(state);
  const finding = findingOf(state, followed);
  const own = finding ? Array.from(viewOf(finding).keys()) : [];
  const buttons = filtersOf(state)
    .filter(([name]) => !own.includes(name))
    .map(([name, value]) => filterButton(filterName(name, value), [name]));
  if (finding) {
    const [sentence] = new Intl.Segmenter("en", { granularity: "sentence" }).segment(finding.dataset.finding);
    buttons.unshift(filterButton(sentence.segment.trim(), own));
  }
  byId("chosen").replaceChildren(...buttons);
}
