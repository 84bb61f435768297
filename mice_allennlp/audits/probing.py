"""The probes that suit the data, on a sample of the rows."""

from itertools import chain, islice
from random import Random

from mice_allennlp.audits.survey import Survey
from mice_allennlp.explanation import Explanation
from mice_allennlp.probes import Probe
from mice_allennlp.probes.languages import in_language, probe_refusal
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.languages import other_language
from mice_allennlp.trials.trial import ScoredRow, Trial

_CHARACTERS, _CHANGES_OF_A_ROW = 30_000, 2


def probed(survey: Survey, follow_ratings: bool) -> dict[str, list[Explanation]]:
    """Each one's records, by its name. It has none if it matches no row."""
    suits = {"one text": survey.is_one_text, "opinions": survey.is_one_text and follow_ratings}
    kinds = {name: Probe.resolve_class_name(name)[0] for name in Probe.list_available()}
    names = [
        name
        for rows in (*filter(suits.get, suits), "any")
        for name, kind in kinds.items()
        if vars(kind).get("in_audits") == rows
    ]
    found, foreign = {}, None if survey.language == "en" else survey.language
    for name in tracked("Probing", names):
        if not probe_refusal(probe := Probe.by_name(name)(), foreign):
            matched = filter(None, (_trials(name, probe, row, foreign) for row in survey.sample))
            rows = islice(matched, survey.affordable(_CHARACTERS, 20, 100))
            found[name] = [x.record for x in survey.scoring.results(chain.from_iterable(rows))]
    return found


def _trials(name: str, probe: Probe, row: ScoredRow, language: str | None) -> list[Trial]:
    rng = Random(ascii(row.text))
    found = [each for each in islice(probe.variants(row.text, rng), 200) if each.edit.changes]
    own = language or (other_language(row.text) if found else None)
    drawn = (
        [] if probe_refusal(probe, own) else rng.sample(found, min(len(found), _CHANGES_OF_A_ROW))
    )
    return [Trial(row, in_language(each, own), name, probe.expects) for each in drawn]
