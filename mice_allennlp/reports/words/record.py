"""One record in words."""

import regex

from mice_allennlp.explanation import Explanation, by_probability
from mice_allennlp.reports.words.finding import counted, quote
from mice_allennlp.text.diffs import Segment

_AROUND, _MOST_CHANGED = 30, 50


def what_happened(record: Explanation) -> str:
    """Such as `positive → negative`, or `stays positive`."""
    before = record.label_name(record.original_label or "")
    if record.flipped:
        return f"{before} → {record.label_name(record.contrast_label or '')}"
    if record.status == "not_flipped":
        moved = _third_label(record)
        return f"{before} → {record.label_name(moved)}" if moved else f"stays {before}"
    if record.is_mistake:
        return f"predicted {before}, gold {record.label_name(record.gold_label or '')}"
    return record.status


def _third_label(record: Explanation) -> str | None:
    """The label that an edit led to, though it missed its aim."""
    if record.probe or record.thresholds or not (record.original_probs and record.edited_probs):
        return None
    before, after = (by_probability(p)[0] for p in (record.original_probs, record.edited_probs))
    return None if after in (before, record.original_label, record.contrast_label) else after


def cause(record: Explanation) -> str | None:
    """What a flip that only takes text out says of the model."""
    if not record.evidence:
        return None
    evidence = ", ".join(map(quote, dict.fromkeys(record.evidence)))
    before, after = (
        record.label_name(str(x)) for x in (record.original_label, record.contrast_label)
    )
    it = "them" if len(set(record.evidence)) > 1 else "it"
    if not record.is_mistake:
        return f"The label {before} rests on {evidence}. Without {it}, the model says {after}."
    right = "the gold label" if record.contrast_label == record.gold_label else "which is wrong too"
    return (
        f"The model was misled by {evidence} into {before}. Without {it}, it says {after}, {right}."
    )


def excerpt(record: Explanation) -> tuple[str, list[Segment]]:
    """The row's name with what happened, and one line of its text around the first change."""
    name = f"Row {_cut(str(record.name), _AROUND)} ({what_happened(record)}):"
    text = record.original or ""
    if not record.changes:
        return name, [Segment("same", _cut(text, 2 * _AROUND))]
    first, *others = record.changes
    after = _cut(text[first["end"] : others[0]["start"] if others else None], _AROUND).rstrip()
    if others:
        after = f"{after.removesuffix('…')}… (and {counted(len(others), 'more change')})"
    parts = [
        Segment("same", _cut(text[: first["start"]][::-1], _AROUND)[::-1]),
        Segment("removed", _cut(first["old"], _MOST_CHANGED)),
        Segment("added", _cut(first["new"], _MOST_CHANGED)),
        Segment("same", after),
    ]
    return name, [part for part in parts if part.text]


def _cut(text: str, most: int) -> str:
    """On one line, and at a space if there is one."""
    line = regex.sub(r"\s+", " ", text)
    return line if len(line) <= most else (line[:most].rpartition(" ")[0] or line[:most]) + "…"
