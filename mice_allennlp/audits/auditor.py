"""An audit's steps in their order, from rows to `audit.json` and its records."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from mice_allennlp.audits import cues, errors, screening
from mice_allennlp.audits.alone import alone, lead
from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.errors import EXAMPLES
from mice_allennlp.audits.gates import Gates
from mice_allennlp.audits.meaning import Meaning
from mice_allennlp.audits.probing import probed
from mice_allennlp.audits.suggestions import suggestions
from mice_allennlp.audits.survey import Survey
from mice_allennlp.audits.trials import LEAST_EFFECT, push
from mice_allennlp.config.settings import AuditSettings
from mice_allennlp.dataset_readers import PlacedRow
from mice_allennlp.explanation import FORMAT_VERSION, Explanation
from mice_allennlp.maskers import Masker
from mice_allennlp.reports.progress import tracked

# With fewer rows to test on, an audit also shows the cues that it cannot be sure of.
_FEW = 60
# A cue in fewer rows than this ranks lower.
_COMMON, _MANY_ERRORS = 10, 50
# In characters: for one cue's test, for its errors, and for the rows without a pattern.
_TEST, _ON_ERRORS, _WITHOUT = 40_000, 15_000, 100_000


@dataclass(frozen=True)
class Auditor:
    """`rows` are those of the `survey`. `language` is theirs, if it is not English."""

    rows: Iterable[tuple[int, PlacedRow]]
    survey: Survey
    masker: Masker
    meaning: Meaning
    gates: Gates
    effort: AuditSettings
    language: str | None
    records: list[Explanation] = field(default_factory=list)

    def audit(self) -> dict[str, Any]:
        """The contents of `audit.json`. It fills the `records` that they point into."""
        survey, model = self.survey, self.survey.model
        suggested, candidates = [], []
        if self.effort.cues:
            suggested = suggestions(survey, self.masker)
            candidates = screening.screened(survey, suggested)
            candidates = screening.patterns(survey) + candidates[: 2 * self.effort.cues]
            self.meaning.name_kinds(candidates)
        chosen = cues.chosen(survey, candidates, self.effort.cues)
        found = self._ranked(self._tested(chosen))

        findings: dict[str, Any] = {"format_version": FORMAT_VERSION}
        findings["cues"] = list(map(self._cue, found))
        commands = {each["text"]: each["command"] for each in findings["cues"]}
        findings["confusions"] = [
            self._stored(f, own, commands[f["cues"][0]] if f["cues"] else None)
            for f, own in errors.confusions(survey, found)
        ]
        doubts = errors.doubtful(survey, found, self.meaning)
        findings["doubtful"] = [self._stored(f, own) for f, own in doubts]
        views = list(alone(survey))
        ahead = max((lead(figures) for figures, _ in views), default=0)
        findings["alone"] = [
            self._stored(f, own, self.gates.for_alone(ahead) if lead(f) or not ahead else None)
            for f, own in views
        ]
        probes = probed(survey, self.meaning.is_sentiment, self.language)
        findings["probes"] = [self._stored(f, own, self.gates.for_probe(f)) for f, own in probes]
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
        return findings

    def _tested(self, chosen: list[screening.Candidate]) -> list[Tested]:
        survey = self.survey
        # A label alone tells less than a probability, so it takes more rows.
        scale = 1 if survey.model.classifier.has_probabilities else 2
        size = self.effort.rows or scale * survey.affordable(_TEST, 36, 90)
        found: dict[str, Tested] = {}
        for candidate in tracked("Testing cues", chosen):
            tested = cues.test(survey, candidate, size, len(chosen))
            if not tested or tested.figures["effect"] < LEAST_EFFECT:
                continue
            rival = found.get(candidate.cue.text)  # A pattern is told with one label.
            is_stronger = not rival or rival.figures["effect"] < tested.figures["effect"]
            if is_stronger and (tested.figures["holds"] or len(survey.testing) < _FEW):
                most = survey.affordable(_ON_ERRORS, 12, 200)
                tested.on_errors = cues.on_errors(survey, candidate, most)
                found[candidate.cue.text] = tested
        return list(found.values())

    def _ranked(self, found: list[Tested]) -> list[Tested]:
        """By effect, which counts double for shortcuts and cues behind errors. Reasons go last."""
        for each in found:
            each.figures["rows"] = 0
        for _, (_, row) in tracked("Counting cues", self.rows) if found else ():
            text = self.survey.task.example(row).text
            for each in found:
                each.figures["rows"] += bool(each.candidate.cue.spans(text))

        def rank(each: Tested) -> tuple[bool, bool, float]:
            kind, figures = each.candidate.kind, each.figures
            # Among many errors, almost any change fixes one.
            matters = kind == "shortcut" or len(each.fixes()) > (self.survey.wrong >= _MANY_ERRORS)
            weight = figures["effect"] * min(figures["rows"], _COMMON) ** 0.5 * (1 + matters)
            return not figures["holds"], kind == "reason", -weight

        return sorted(found, key=rank)

    def _cue(self, found: Tested) -> dict[str, Any]:
        """Its records are those of its test, and then those of the other errors that it fixes."""
        candidate, fixes = found.candidate, found.fixes()
        cue, label, kind = candidate.cue, candidate.label, candidate.kind
        most = self.survey.affordable(_WITHOUT, 60, 500)
        figures = {
            **{"text": cue.text, "label": label, "kind": kind, **found.figures},
            **{"form": cue.form, "where": candidate.where()},
            "instances": [
                each.partition("\n")[0] for each in cue.instances[:EXAMPLES] if cue.is_pattern
            ],
            "errors": len(found.on_errors),
            "fixed": len(fixes),
            "without": cues.without(self.survey, cue, most) if cue.is_pattern else None,
        }
        fixed = {(each.row.index, each.record.group) for each in fixes}
        own = {(t.row.index, t.record.group): t.record for t in found.trials + fixes}
        for key, record in own.items():
            is_fault = kind == "shortcut" or (kind is None and key in fixed)
            should_move = kind == "reason" and record.flipped
            own[key] = replace(
                record, expects="stay" if is_fault else "move" if should_move else None
            )
        keys, start = list(own), len(self.records)
        clearest = sorted(
            keys, key=lambda k: (k not in fixed, not own[k].flipped, -push(own[k], label))
        )
        stored = self._stored(figures, list(own.values()), self.gates.for_cue(figures))
        return stored | {"examples": [start + keys.index(key) for key in clearest[:EXAMPLES]]}

    def _stored(self, figures: dict, own: list[Explanation], command: str | None = None) -> dict:
        """Adds a finding's `own` records, the clearest first, and says where they stand."""
        lines = range(len(self.records), len(self.records) + len(own))
        self.records.extend(own)
        places = {"examples": list(lines[:EXAMPLES]), "records": [lines.start, lines.stop]}
        return {**figures, **places, "command": command}
