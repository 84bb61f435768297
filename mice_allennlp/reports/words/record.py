"""One record in words."""

from collections.abc import Iterator

import regex

from mice_allennlp.explanation import REASONS, Explanation, by_probability
from mice_allennlp.findings.wording import counted, quote
from mice_allennlp.text.diffs import Segment

_AROUND, _MOST_CHANGED = 30, 50
# For each outcome of a comparison, its name on the page and what it means.
OUTCOMES = {
    "remains": ("fault remains", "Both models fail this test."),
    "new_failure": ("new fault", "The first model passed this test, and the second fails it."),
    "fixed": ("fault gone", "The first model failed this test, and the second passes it."),
    "passes": ("still passes", "Both models pass this test."),
    "missed": ("edit missed", "The first model followed it, and the second does not."),
    "kept": ("edit still followed", "Both models follow it."),
    "stopped_flipping": ("no longer flips", "It flipped the first model, but not the second."),
    "still_flips": ("still flips", "It flips both models."),
}
_SHOULD = {
    "stay": "This edit should leave the label as it is.",
    "move": "This edit should change the label.",
    None: "It is not known whether this edit should change the label.",
}
_EXPECTS = {"brittle": "stay", "meaningful": "move"}
_ONLY_GARBLED = (
    "No flip that reads well was found. Try another --editor or --contrast-label, or more calls "
    """with -o '{"searcher.max_calls": 2000}'."""
)


def what_happened(record: Explanation) -> str:
    """Such as `positive → negative`, or `stays positive`."""
    if record.edited is not None:
        return answers(record)
    if record.is_mistake:
        return f"predicted {answers(record)}, gold {record.label_name(record.gold_label or '')}"
    return record.status


def answers(record: Explanation) -> str:
    """The model's label before the edit and after it, as far as the record tells."""
    before = record.label_name(record.original_label or "")
    if after := record.contrast_label if record.flipped else _label_reached(record):
        return f"{before} → {record.label_name(after)}"
    if record.flipped:
        return f"{before} → another label"
    return before if record.edited is None else f"stays {before}"


def _label_reached(record: Explanation) -> str | None:
    """The label that an edit led to, though it does not count as a flip."""
    if record.thresholds or not (record.original_probs and record.edited_probs):
        return None
    before, after = (by_probability(p)[0] for p in (record.original_probs, record.edited_probs))
    if record.status == "not_flipped" and (record.probe or after == record.contrast_label):
        return None
    return None if after in (before, record.original_label) else after


def mistake(record: Explanation) -> str | None:
    """Which model gives the original text another label than the gold one."""
    gold = record.gold_label and record.label_name(record.gold_label)
    if not (record.first_model and record.original_label):
        return f"model wrong: gold is {gold}" if record.is_mistake else None
    differs = record.first_model["differs"]
    if record.is_mistake:
        wrong = "second model" if differs else "both models"
    elif gold and differs:
        wrong = "first model"
    else:
        return None
    return f"{wrong} wrong on the original: gold is {gold}"


def notes(record: Explanation) -> Iterator[str]:
    """What a card says before the scores."""
    if record.outcome:
        expects = record.expects or _EXPECTS.get(record.verdict or "")
        yield f"{_SHOULD[expects]} {OUTCOMES[record.outcome][1]}"
        if record.is_mistake and record.outcome in ("fixed", "passes"):
            yield "The test is of the edit alone, so a model can pass it and still be wrong."
    if record.first_model and not record.original_probs:
        yield "The first run has no result for this row, so it is not compared."
    if record.evidence and not record.first_model:
        yield _cause(record)
    if record.reader_label is not None:
        model = "the second model" if record.first_model else "the model"
        agrees = record.reader_label == record.contrast_label
        opinion = f", as {model} does" if agrees else f", unlike {model}"
        yield (
            "An independent reader gives the edited text the label "
            f"{record.label_name(record.reader_label)}{opinion * record.flipped}."
        )
    if record.message:
        yield record.message[:1].upper() + record.message[1:]
    if record.reason in REASONS:
        closest = " This is the closest attempt." * bool(record.changes)
        yield f"No flip: {'. '.join(REASONS[record.reason or ''])}{closest}"
    elif record.flipped and record.verdict == "garbled" and record.irreducible is not None:
        yield _ONLY_GARBLED


def _cause(record: Explanation) -> str:
    """What a flip that only takes text out says of the model."""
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


def alternative(record: Explanation, other: Explanation) -> str:
    """The sentence that leads to another flip of the same text."""
    label = record.label_name(record.contrast_label or "")
    if (record.verdict, other.verdict) == ("brittle", "meaningful"):
        return f"The first edit should not have changed the label. This one does speak for {label}."
    return f"This edit gives {label} too."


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
