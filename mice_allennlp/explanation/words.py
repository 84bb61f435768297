"""What a record says of itself when it is printed."""

import textwrap
from typing import Any

from rich.text import Text

from mice_allennlp.explanation.record import Record, by_probability, probability
from mice_allennlp.text import diffs

# Of the sentences that a model ignores: how many are shown, and how many characters of each.
_MOST, _LONGEST = 2, 100
# Why a search ended with no flip, and what to try.
REASONS = {
    "calls": ("the calls ran out", """Allow more, as with -o '{"searcher.max_calls": 2000}'."""),
    "protected": ("too little may change", "Give --protect fewer words, or --only more."),
    "no_change": (
        "the editor offered nothing that is allowed",
        "Give --avoid fewer words, or try another --editor.",
    ),
    "no_cause": (
        "nothing that can be taken out gives that label",
        "The text lacks what the model looks for. --find meaningful may add it.",
    ),
    "offensive": (
        "only an offensive edit gives that label",
        "To see such edits, pass --allow-offensive.",
    ),
    "no_flip": (
        "no change, readable or not, moved the model enough",
        "Try another --contrast-label or --editor, or --method paper, which changes more.",
    ),
}


class Explanation(Record):
    """
    One record. `print` shows it as a diff, and so does a notebook.

        found = explainer.explain("A dull film.")
        if found.flipped:
            print(found.edited, found.verdict)
    """

    @property
    def headline(self) -> str:
        return _headline(self)

    @property
    def ignored(self) -> str | None:
        """Names the sentences that a flip left in the text, though they speak against it."""
        if not self.unchanged or self.first_model:
            return None
        label, count = self.label_name(self.original_label or ""), len(self.unchanged)
        named = (textwrap.shorten(x, _LONGEST, placeholder="…") for x in self.unchanged[:_MOST])
        more = f" and {count - _MOST} more" if count > _MOST else ""
        return f"The model ignores what still speaks for {label}: “{'” “'.join(named)}”{more}"

    def __rich__(self) -> Text:
        return diffs.for_terminal(*_shown(self), self.ignored)

    def __str__(self) -> str:
        return self.__rich__().plain

    def _repr_html_(self) -> str:
        return diffs.for_notebook(*_shown(self), self.ignored)

    def show(self) -> None:
        """Prints the diff in colour."""
        diffs.console().print(self)


def _shown(record: Record) -> tuple[str, dict[str, Any], diffs.Judged]:
    """Its headline, context and edits. Among other texts, the edited one is named too."""
    context = {**record.context, record.field or "": ""} if record.context else {}
    verdicts = [record.verdict, *(each.get("verdict") for each in record.alternatives)]
    return _headline(record), context, list(zip(record.edits(), verdicts, strict=True))


def _headline(record: Record) -> str:
    """Such as `positive 0.98 → negative 0.71 · 2 words · minimality 0.040 · brittle`."""
    if record.edited_probs is None or record.original_probs is None or record.message:
        return f"{record.status}: {record.message}"
    size, name = record.edit.size, record.label_name
    marks = [
        _move(record),
        not (record.flipped or record.probe) and f"aimed at {name(record.contrast_label or '')}",
        record.evidence and record.gold_label == record.contrast_label and "the gold label",
        not record.evidence and f"{size} word{'' if size == 1 else 's'}",
        not record.evidence and f"minimality {record.minimality:.3f}",
        record.narrow and "narrow",
        record.verdict,
        record.reader_label and f"a reader says {name(record.reader_label)}",
        record.reason in REASONS and REASONS[record.reason or ""][0],
        *_side_effects(record),
    ]
    return " · ".join(str(mark) for mark in marks if mark)


def rounded(probability: float) -> str:
    """To two places; or to as many as show which side of a half it is on."""
    shown = (f"{probability:.{places}f}" for places in range(2, 9))
    return next((text for text in shown if float(text) != 0.5), "0.50")


def _move(record: Record) -> str:
    """The label and its score before the edit, and after."""
    own, probs = record.original_label or "", record.edited_probs or {}
    is_plain = record.original_value is None and not record.thresholds
    # An edit can miss its aim and still move the label, to a third one.
    unflipped = by_probability(probs)[0] if is_plain else own
    new = record.contrast_label or "" if record.flipped else unflipped
    if record.original_value is None:
        before = rounded(probability(own, record.original_probs or {}))
        after = rounded(probability(new, probs))
    else:
        before, after = f"({record.original_value:.4g})", f"({record.edited_value:.4g})"
    start, end = f"{record.label_name(own)} {before}", f"{record.label_name(new)} {after}"
    if evidence := record.evidence:
        pieces = (" ".join(each.split()) for each in evidence[:4])
        named = [f"“{each if len(each) <= 40 else each[:39] + '…'}”" for each in pieces]
        more = f" and {len(evidence) - 4} more" if len(evidence) > 4 else ""
        return f"taking out {', '.join(named)}{more} turns {start} into {end}"
    if record.flipped:
        return f"{start} → {end}"
    return "not flipped: " + (f"stays {start} → {after}" if new == own else f"{start} → {end}")


def _side_effects(record: Record) -> list[str]:
    """A multi-label model's other labels that the edit turned on or off."""
    before, after = record.original_probs or {}, record.edited_probs or {}
    return [
        f"{label} goes {'on' if after[label] > level else 'off'}"
        for label, level in (record.thresholds or {}).items()
        if (before[label] > level) != (after[label] > level)
        and label not in (record.original_label, record.contrast_label)
    ]
