"""An audit's steps in their order, from rows to `audit.json` and its records."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mice_allennlp.audits import cues, errors, screening
from mice_allennlp.audits.alone import alone, lead
from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.errors import EXAMPLES
from mice_allennlp.audits.gates import Gates
from mice_allennlp.audits.meaning import Meaning
from mice_allennlp.audits.model import Model
from mice_allennlp.audits.probing import probed
from mice_allennlp.audits.suggestions import suggestions
from mice_allennlp.audits.survey import Survey
from mice_allennlp.audits.trials import LEAST_EFFECT, push
from mice_allennlp.common.errors import MiceError
from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.maskers import Masker
from mice_allennlp.tasks import Row, Task

# With fewer rows to test on, an audit also shows the cues that it cannot be sure of.
_FEW = 60
# A cue in fewer rows than this ranks lower.
_COMMON, _MANY_ERRORS = 10, 50
# In characters: for one cue's test, for its errors, and for the rows without a pattern.
_TEST, _ON_ERRORS, _WITHOUT = 40_000, 15_000, 100_000


@dataclass(frozen=True)
class Effort:
    """The setting `audit`: how many `cues` are tested, and on how many `rows` each at most."""

    cues: int = 40
    rows: int | None = None

    def __post_init__(self) -> None:
        for name, value, least in (("cues", self.cues, 0), ("rows", self.rows, 1)):
            if (value, name) != (None, "rows") and not (type(value) is int and value >= least):
                raise MiceError(f"audit.{name} is {value}. Use a whole number, {least} or more.")


@dataclass(frozen=True)
class Auditor:
    """`track(step, items)` shows progress. `language` is that of the rows, if it is not English."""

    model: Model
    task: Task
    masker: Masker
    meaning: Meaning
    gates: Gates
    effort: Effort
    seed: int
    language: str | None
    track: Callable[[str, Collection], Iterable]

    def audit(self, rows: Collection[tuple[int, Row]]) -> tuple[dict[str, Any], list[Explanation]]:
        model, step = self.model, partial(partial, self.track)
        survey = Survey(self.track("Scoring the rows", rows), self.task, model, self.seed)
        suggested, candidates = [], []
        if self.effort.cues:
            suggested = suggestions(survey, model, self.masker, step("Looking for cues"))
            candidates = screening.screened(survey, model, suggested, step("Screening cues"))
            candidates = screening.patterns(survey, model) + candidates[: 2 * self.effort.cues]
            self.meaning.name_kinds(candidates, step("Judging cues"))
        chosen = cues.chosen(survey, candidates, self.effort.cues)
        found = self._ranked(survey, self._tested(survey, chosen), rows)

        records: list[Explanation] = []
        findings: dict[str, Any] = {"format_version": FORMAT_VERSION}
        findings["cues"] = [self._cue(survey, each, records) for each in found]
        commands = {each["text"]: each["command"] for each in findings["cues"]}
        findings["confusions"] = [
            _stored(
                figures, shown, records, commands[figures["cues"][0]] if figures["cues"] else None
            )
            for figures, shown in errors.confusions(survey, found)
        ]
        is_graded = model.classifier.has_probabilities
        doubts = errors.doubtful(survey, found, self.meaning, is_graded)
        findings["doubtful"] = [_stored(figures, shown, records) for figures, shown in doubts]
        views = list(alone(survey, model, self.task, step("Blanking inputs")))
        ahead = max((lead(figures) for figures, _ in views), default=0)
        findings["alone"] = [
            _stored(f, own, records, self.gates.for_alone(ahead) if lead(f) or not ahead else None)
            for f, own in views
        ]
        probes = probed(survey, model, self.meaning.is_sentiment, self.language, step("Probing"))
        findings["probes"] = [
            _stored(f, own, records, self.gates.for_probe(f)) for f, own in probes
        ]
        findings["tested"] = {
            "rows": survey.rows,
            "skipped": survey.skipped,
            "failed": len(survey.failed),
            "causes": survey.failed.lines(),
            "labelled": survey.labelled,
            "errors": survey.wrong,
            "suggesting_rows": len(survey.suggesting),
            "testing_rows": len(survey.testing),
            "candidates": len(suggested),
            "cues": len(chosen),
            "least_effect": LEAST_EFFECT,
            "predictor": list(self.gates.model),
            "predictor_calls": model.calls,
            "judged": self.meaning.was_asked,
            "few": len(survey.testing) < _FEW,
            "labels": survey.labels,
        }
        return findings, records

    def _tested(self, survey: Survey, chosen: list[screening.Candidate]) -> list[Tested]:
        # A label alone tells less than a probability, so it takes more rows.
        scale = 1 if self.model.classifier.has_probabilities else 2
        size = self.effort.rows or scale * survey.affordable(_TEST, 36, 90)
        found: dict[str, Tested] = {}
        for candidate in self.track("Testing cues", chosen):
            tested = cues.test(survey, self.model, candidate, size, len(chosen))
            if not tested or tested.figures["effect"] < LEAST_EFFECT:
                continue
            rival = found.get(candidate.cue.text)  # A pattern is told with one label.
            is_stronger = not rival or rival.figures["effect"] < tested.figures["effect"]
            if is_stronger and (tested.figures["holds"] or len(survey.testing) < _FEW):
                most = survey.affordable(_ON_ERRORS, 12, 200)
                tested.on_errors = cues.on_errors(survey, self.model, candidate, most)
                found[candidate.cue.text] = tested
        return list(found.values())

    def _ranked(
        self, survey: Survey, found: list[Tested], rows: Collection[tuple[int, Row]]
    ) -> list[Tested]:
        """By effect, which counts double for shortcuts and cues behind errors. Reasons go last."""
        for each in found:
            each.figures["rows"] = 0
        for _, row in self.track("Counting cues", rows) if found else ():
            text = self.task.example(row).text
            for each in found:
                each.figures["rows"] += bool(each.candidate.cue.spans(text))

        def rank(each: Tested) -> tuple[bool, bool, float]:
            kind, figures = each.candidate.kind, each.figures
            # Among many errors, almost any change fixes one.
            matters = kind == "shortcut" or len(each.fixes()) > (survey.wrong >= _MANY_ERRORS)
            weight = (
                figures["effect"] * min(figures["rows"], _COMMON) ** 0.5 * (2 if matters else 1)
            )
            return not figures["holds"], kind == "reason", -weight

        return sorted(found, key=rank)

    def _cue(self, survey: Survey, found: Tested, records: list[Explanation]) -> dict[str, Any]:
        """Its records are those of its test, and then those of the other errors that it fixes."""
        candidate, fixes = found.candidate, found.fixes()
        cue, label, kind = candidate.cue, candidate.label, candidate.kind
        most = survey.affordable(_WITHOUT, 60, 500)
        figures = {
            **{"text": cue.text, "label": label, "kind": kind, **found.figures},
            **{"form": cue.form, "where": candidate.where()},
            "instances": [
                each.partition("\n")[0] for each in cue.instances[:EXAMPLES] if cue.is_pattern
            ],
            "errors": len(found.on_errors),
            "fixed": len(fixes),
            "without": cues.without(survey, self.model, cue, most) if cue.is_pattern else None,
        }
        fixed = {(each.row.index, each.record.group) for each in fixes}
        own = {(t.row.index, t.record.group): t.record for t in found.trials + fixes}
        for key, record in own.items():
            is_fault = kind == "shortcut" or (kind is None and key in fixed)
            should_move = kind == "reason" and record.flipped
            own[key] = replace(
                record, expects="stay" if is_fault else "move" if should_move else None
            )
        keys, start = list(own), len(records)
        clearest = sorted(
            keys, key=lambda k: (k not in fixed, not own[k].flipped, -push(own[k], label))
        )
        stored = _stored(figures, list(own.values()), records, self.gates.for_cue(figures))
        return stored | {"examples": [start + keys.index(key) for key in clearest[:EXAMPLES]]}


def _stored(
    figures: dict[str, Any],
    own: list[Explanation],
    records: list[Explanation],
    command: str | None = None,
) -> dict[str, Any]:
    """Adds a finding's `own` records, the clearest first, and says where they stand."""
    lines = range(len(records), len(records) + len(own))
    records += own
    places = {"examples": list(lines[:EXAMPLES]), "records": [lines.start, lines.stop]}
    return {**figures, **places, "command": command}
