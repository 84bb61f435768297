// Finding a phrase in a card, whatever its case, accents and quotes, and marking it there.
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
