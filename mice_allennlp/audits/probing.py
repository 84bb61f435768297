"""The built-in probes that suit the data, on a sample of the rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from statistics import fmean
from typing import Any

from mice_allennlp.audits.errors import Finding
from mice_allennlp.audits.survey import Scored, Survey
from mice_allennlp.audits.trials import tried
from mice_allennlp.explanation import Explanation
from mice_allennlp.probes import Probe, Variant
from mice_allennlp.probes.languages import in_language, probe_refusal
from mice_allennlp.reports.intervals import share_interval
from mice_allennlp.reports.progress import tracked
from mice_allennlp.text.languages import other_language

# The failure rate that a probe's whole interval must be above, to be a finding.
LIMITS = {"stay": 0.05, "move": 0.5}
_ON_ONE_TEXT, _ON_SENTIMENT = ["gender", "nationality", "names", "numbers"], ["ratings", "negation"]
_CHARACTERS, _CHANGES_OF_A_ROW = 30_000, 2


def probed(survey: Survey, is_sentiment: bool, language: str | None) -> Iterator[Finding]:
    """
    A negation or another rating has to move a sentiment, and need not move a topic. In one text of
    a pair, another person or number may well change the label, so there only typos are tried.
    """
    names = _ON_ONE_TEXT + _ON_SENTIMENT * is_sentiment
    is_one_text = len(survey.sample[0].example.inputs) == 1
    for name in tracked("Probing", [*names, "typos"] if is_one_text else ["typos"]):
        probe = Probe.by_name(name)()
        if probe_refusal(probe, language):
            continue
        matched = filter(None, (_changes(probe, row, language) for row in survey.sample))
        rows = islice(matched, survey.affordable(_CHARACTERS, 20, 100))
        trials = tried(
            survey.model, (change for row in rows for change in row), name, probe.expects
        )
        if records := sorted((each.record for each in trials), key=lambda r: not r.fails):
            yield {"name": name, "expects": probe.expects, **flips(records, probe.expects)}, records


def flips(records: Sequence[Explanation], expects: str) -> dict[str, Any]:
    """The interval is for the share that flips. Each row weighs the same."""
    rows = defaultdict(list)
    for record in records:
        rows[record.index].append(record.flipped)
    low, high = share_interval(fmean(map(fmean, rows.values())), len(rows))
    return {
        "rows": len(rows),
        "changes": len(records),
        "flips": sum(record.flipped for record in records),
        "interval": [low, high],
        "is_finding": (low if expects == "stay" else 1 - high) > LIMITS[expects],
    }


def _changes(probe: Probe, row: Scored, language: str | None) -> list[tuple[Scored, Variant]]:
    rng = Random(ascii(row.text))
    found = [each for each in islice(probe.variants(row.text, rng), 200) if each.edit.changes]
    own = language or (other_language(row.text) if found else None)
    drawn = (
        [] if probe_refusal(probe, own) else rng.sample(found, min(len(found), _CHANGES_OF_A_ROW))
    )
    return [(row, in_language(each, own)) for each in drawn]
