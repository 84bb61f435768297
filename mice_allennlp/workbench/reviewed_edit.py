"""One edit of a run, as the review shows it: always with the text that an export would write."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.labels.multi_label import Switch, on_and_off
from mice_allennlp.reports.words.record import OUTCOMES
from mice_allennlp.store.decisions import Decision
from mice_allennlp.text.edits import Edit
from mice_allennlp.workbench import cards

_LISTED = ("outcome", "probe", "fails", "contrast_label", "reader_label")


def plain(text: str) -> str:
    """For comparing texts as a reader does, whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass
class ReviewedEdit:
    """`key` stands for its folder and its texts, so that a client can say which it has seen."""

    record: Explanation
    key: str
    # What the served model and the judges made of each correction that they were shown.
    scored: dict[str, Explanation] = field(default_factory=dict)
    _edits: dict[str, Edit] = field(default_factory=dict)

    def line(self, made: Decision) -> dict[str, Any]:
        """For the list. A correction has no `status` until it is scored."""
        record, current = self.record, self._current(made)
        return {
            "key": self.key,
            "row": record.name,
            "change": cards.first_change(self._edit(made.text) if made.text else record.edit),
            "has_options": record.options is not None,
            "has_meaningful": not made.text and bool(self._meaningful()),
            "outcome_name": record.outcome and OUTCOMES[record.outcome][0],
            "status": current and current.status,
            "verdict": current and current.verdict,
            **{name: getattr(record, name) for name in _LISTED},
            **made._asdict(),
        }

    def whole(self, made: Decision, corrections: Sequence[str], models: Any) -> dict[str, Any]:
        """`others` can take its text's place. All `corrections` are among them, so none is lost."""
        if current := self._current(made):
            html = cards.card(replace(current, alternatives=[]), made, models)
        else:
            html = cards.unscored(self._edit(str(made.text)))
        kinds = dict.fromkeys(self._meaningful(), "meaningful")
        kinds |= dict.fromkeys(reversed(corrections), "corrected")
        kinds[str(self.record.edited)] = "own"
        others = [
            {"kind": kind, "text": text, "html": cards.diff(self._edit(text))}
            for text, kind in kinds.items()
            if text != (made.text or self.record.edited)
        ]
        about = {"record": vars(self.record), "options": self.record.options}
        return {**self.line(made), **about, "html": html, "others": others}

    def labels(self, served: Sequence[str]) -> list[str]:
        """Of a multi-label model, the one in question: first on, then off."""
        record = self.record
        if record.thresholds:
            return on_and_off([Switch.named(str(record.contrast_label), record.thresholds).label])
        own = list(record.original_probs or ())
        # A probe's or an audit's record holds the scores of the likeliest labels only.
        return list(served) if set(own) < set(served) and not record.options else own

    def holds(self, words: str, made: Decision) -> bool:
        record = self.record
        texts = [record.name, record.original, record.edited, made.text, *(record.options or ())]
        texts += [value for value in record.context.values() if value is not record.options]
        return any(plain(words) in plain(str(text)) for text in texts if text is not None)

    def _current(self, made: Decision) -> Explanation | None:
        return self.scored.get(made.text) if made.text else self.record

    def _meaningful(self) -> list[str]:
        """The rewrites that the search set aside for a smaller flip."""
        others = [] if self.record.verdict in (None, "meaningful") else self.record.alternatives
        return [each["edited"] for each in others if each.get("verdict") == "meaningful"]

    def _edit(self, text: str) -> Edit:
        if text not in self._edits:
            self._edits[text] = Edit.between(self.record.original or "", text)
        return self._edits[text]
