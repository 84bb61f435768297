"""An audit's steps in their order, from rows to its findings and their records."""

from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

from mice_allennlp.audits import choosing, cues, screening
from mice_allennlp.audits.alone import alone
from mice_allennlp.audits.candidate import Candidate, words_of
from mice_allennlp.audits.cues import Tested
from mice_allennlp.audits.errors import confusions, doubtful
from mice_allennlp.audits.families import Likeness
from mice_allennlp.audits.gates import Gates
from mice_allennlp.audits.kinds import Kinds
from mice_allennlp.audits.probing import probed
from mice_allennlp.audits.suggestions import suggestions
from mice_allennlp.audits.survey import Survey
from mice_allennlp.config.settings import AuditSettings
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import AuditFindings, Scope
from mice_allennlp.findings.cues import LEAST_EFFECT, TAKEN_OUT, CueFinding, flip, push
from mice_allennlp.findings.finding import EXAMPLES, Finding, Measure
from mice_allennlp.maskers import Masker
from mice_allennlp.probes.cue import Cue
from mice_allennlp.reports.progress import tracked
from mice_allennlp.tasks.case import Case
from mice_allennlp.trials.recording import with_few_labels

# With fewer rows to test on, an audit shows every cue that it cannot be sure of. With more, it
# shows those that seem this strong.
_FEW, _WORTH_A_DOUBT = 60, 0.05
# In characters: for one cue's test, for its errors, and for the rows without it.
_TEST, _ON_ERRORS, _WITHOUT = 40_000, 30_000, 60_000
# The cues that are taken out of all their rows, beside the patterns.
_LEADING = 5

Found = TypeVar("Found", bound=Finding)


@dataclass(frozen=True)
class Auditor:
    survey: Survey
    masker: Masker
    kinds: Kinds
    likeness: Likeness
    gates: Gates
    effort: AuditSettings
    records: list[Explanation] = field(default_factory=list)

    def audit(self) -> AuditFindings:
        """It fills the `records` that the findings point into."""
        survey, kinds, count, chosen = self.survey, self.kinds, self.effort.cues, []
        suggested = self._suggested()
        if count or kinds.named:
            screened = screening.screened(survey, suggested, kinds.named)
            chosen = choosing.chosen(screened, kinds, self.likeness, count)
        found = self._ranked(self._tested(chosen))
        cue_findings = [self._cue(each, place) for place, each in enumerate(found)]
        blanked = list(alone(survey))
        probes = probed(survey, bool(chosen) and kinds.follow_ratings())
        tried = [*self.records, *chain(*(own for _, own in blanked), *probes.values())]
        others = [(x.of(own), own) for x in Measure.kinds.values() for own in x.groups(tried)]
        findings = AuditFindings(
            cues=cue_findings,
            confusions=[self._stored(*each) for each in confusions(survey, found)],
            doubtful=[self._stored(*each) for each in doubtful(survey, found, kinds)],
            labels=survey.tally.labels(),
            slices=survey.slices.found(),
            measures=[self._stored(*each) for each in (*blanked, *others)],
            tested=self._scope(len(suggested), len(chosen), [x for x in probes if not probes[x]]),
        )
        for each in findings.measures:
            each.command = self.gates.command(each.gate(findings.measures))
        return findings

    def _suggested(self) -> dict[str, list[Case]]:
        """The user's own cues take the place of any with the same words."""
        found = suggestions(self.survey, self.masker) if self.effort.cues else {}
        named = [cue for cue in map(Cue, self.kinds.named) if not cue.is_pattern]
        taken = {words_of(cue.text) for cue in named}
        rows = [*self.survey.sample, *self.survey.trained_on]
        return {
            **{text: holders for text, holders in found.items() if words_of(text) not in taken},
            **{cue.text: [row for row in rows if cue.spans(row.example.text)] for cue in named},
        }

    def _tested(self, chosen: list[Candidate]) -> list[Tested]:
        survey = self.survey
        size = self.effort.rows or survey.scale * survey.affordable(_TEST, 36, 120)
        found: dict[str, Tested] = {}
        for candidate in tracked("Testing cues", chosen):
            tested = cues.test(survey, candidate, size, len(chosen))
            if not (tested and self._is_worth_telling(tested.finding)):
                continue
            rival = found.get(candidate.cue.text)  # A pattern is told with one label.
            if not rival or rival.finding.strength < tested.finding.strength:
                tested.finding.is_minor = candidate.is_minor(tested.finding.strength)
                errors = (row for row in survey.errors if row.errs_toward(candidate.label))
                most = survey.affordable(_ON_ERRORS, 24, 2000)
                trials = cues.trials(candidate.cue, TAKEN_OUT, errors, most)
                tested.on_errors = survey.scoring.results(trials)
                found[candidate.cue.text] = tested
        if found:
            cues.count(survey, list(found.values()))
        return list(found.values())

    def _is_worth_telling(self, cue: CueFinding) -> bool:
        needs_no_more = cue.holds or len(self.survey.testing) < _FEW
        least = LEAST_EFFECT if needs_no_more else _WORTH_A_DOUBT
        return cue.basis == "user" or (
            cue.strength >= least and (cue.holds or cue.effect > LEAST_EFFECT)
        )

    def _ranked(self, found: list[Tested]) -> list[Tested]:
        """By what each decides. Function words, and then reasons, follow the rest."""
        trained_on = self.survey.training.rows if self.survey.training else 1

        def rank(each: Tested) -> tuple[bool, bool, bool, float]:
            cue = each.finding
            in_training = max((cue.train_rows or {}).values(), default=0) / trained_on
            rows = cue.rows + screening.ERROR_WEIGHT * len(each.fixes())
            weight = max(rows / self.survey.rows, in_training) ** 0.5 * (cue.effect + cue.flip_rate)
            if cue.kind is None and cue.is_shared:  # The gold labels agree, so it may be a reason.
                weight /= 2
            return not cue.holds, cue.kind == "reason", cue.is_minor, -weight

        return sorted(found, key=rank)

    def _cue(self, found: Tested, place: int) -> CueFinding:
        """Its records are those of its test, and then those of the other errors that it fixes."""
        cue, fixes = found.finding, found.fixes()
        cue.errors, cue.fixed = len(found.on_errors), len(fixes)
        if cue.form == "pattern" or (place < _LEADING and cue.kind != "reason"):
            most = self.survey.affordable(_WITHOUT, 60, 1500)
            cue.without = cues.without(self.survey, found.candidate, most)
        cue.command = self.gates.command(cue.gate())
        fixed = {(each.row.index, each.record.group) for each in fixes}
        own = {(r.row.index, r.record.group): r.record for r in found.results + fixes}
        for key, record in own.items():
            moves = "move" if flip(record, cue.label) > 0 else None
            own[key] = replace(record, expects=moves if cue.kind == "reason" else "stay")
        keys, start = list(own), len(self.records)
        clearest = sorted(
            keys, key=lambda k: (k not in fixed, not own[k].flipped, -push(own[k], cue.label))
        )
        self._stored(cue, list(own.values()), cue.label)
        cue.examples = [start + keys.index(key) for key in clearest[:EXAMPLES]]
        return cue

    def _stored(self, finding: Found, own: list[Explanation], label: str | None = None) -> Found:
        """Adds a finding's `own` records, the clearest first, and says where they stand."""
        lines = range(len(self.records), len(self.records) + len(own))
        self.records.extend(with_few_labels(record, label) for record in own)
        finding.examples, finding.records = list(lines[:EXAMPLES]), (lines.start, lines.stop)
        return finding

    def _scope(self, candidates: int, tested: int, unmatched: list[str]) -> Scope:
        survey, scoring, training = self.survey, self.survey.scoring, self.survey.training
        failed_edits = scoring.failures - len(survey.failed)
        return Scope(
            rows=survey.rows,
            skipped=survey.skipped,
            too_long=survey.too_long,
            failed=len(survey.failed),
            causes=survey.failed.lines(),
            failed_edits=failed_edits,
            edit_failure=scoring.last_failure if failed_edits else None,
            labels=survey.labels,
            labelled=survey.tally.labelled,
            errors=survey.tally.errors,
            suggesting_rows=len(survey.suggesting),
            testing_rows=len(survey.testing),
            few=len(survey.testing) < _FEW,
            train_rows=dict(training.sizes.most_common()) if training else None,
            in_training=sum(row in training for row in survey.cases) if training else 0,
            candidates=candidates,
            cues=tested,
            least_effect=LEAST_EFFECT,
            judged=self.kinds.questions > 0,
            unjudged_because=self.kinds.unjudged_because,
            unmatched=unmatched,
            predictor=self.gates.model,
            data=self.gates.data,
            folder=self.gates.folder,
            predictor_calls=scoring.calls,
        )
