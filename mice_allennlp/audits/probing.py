"""The built-in probes that suit the data, on a sample of the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from random import Random
from statistics import fmean

from mice_allennlp.audits.survey import Survey
from mice_allennlp.explanation import Explanation
from mice_allennlp.findings.audit import ProbeFinding
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.probes import Probe
from mice_allennlp.probes.languages import in_language, probe_refusal
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.languages import other_language
from mice_allennlp.trials.trial import ScoredRow, Trial

# The failure rate that a probe's whole interval must be above, to be a finding.
LIMITS = {"stay": 0.05, "move": 0.5}
_ON_ONE_TEXT, _ON_OPINIONS = ["gender", "nationality", "names", "numbers"], ["ratings", "negation"]
_CHARACTERS, _CHANGES_OF_A_ROW = 30_000, 2


def probed(
    survey: Survey, follow_ratings: bool, language: str
) -> Iterator[tuple[ProbeFinding, list[Explanation]]]:
    """
    A negation or another rating has to move labels that follow ratings, and need not move others.
    In one text of a pair, another person or number may well change the label, so there only typos
    are tried.
    """
    names, foreign = (
        _ON_ONE_TEXT + _ON_OPINIONS * follow_ratings,
        None if language == "en" else language,
    )
    for name in tracked("Probing", [*names, "typos"] if survey.is_one_text else ["typos"]):
        probe = Probe.by_name(name)()
        if probe_refusal(probe, foreign):
            continue
        matched = filter(None, (_trials(name, probe, row, foreign) for row in survey.sample))
        rows = islice(matched, survey.affordable(_CHARACTERS, 20, 100))
        results = survey.scoring.results(chain.from_iterable(rows))
        if records := sorted((each.record for each in results), key=lambda r: not r.fails):
            yield measured(records, name, probe.expects), records


def measured(records: Sequence[Explanation], name: str, expects: str) -> ProbeFinding:
    """The interval is for the share that flips. Each row weighs the same."""
    rows = defaultdict(list)
    for record in records:
        rows[record.index].append(record.flipped)
    low, high = share_interval(fmean(map(fmean, rows.values())), len(rows))
    return ProbeFinding(
        name=name,
        expects=expects,
        rows=len(rows),
        changes=len(records),
        flips=sum(record.flipped for record in records),
        interval=(low, high),
        is_finding=(low if expects == "stay" else 1 - high) > LIMITS[expects],
    )


def _trials(name: str, probe: Probe, row: ScoredRow, language: str | None) -> list[Trial]:
    rng = Random(ascii(row.text))
    found = [each for each in islice(probe.variants(row.text, rng), 200) if each.edit.changes]
    own = language or (other_language(row.text) if found else None)
    drawn = (
        [] if probe_refusal(probe, own) else rng.sample(found, min(len(found), _CHANGES_OF_A_ROW))
    )
    return [Trial(row, in_language(each, own), name, probe.expects) for each in drawn]
