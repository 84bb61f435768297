"""An audit's findings, measured again on a second model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mice_allennlp.audits.alone import accuracy
from mice_allennlp.audits.probing import flips
from mice_allennlp.audits.trials import LEAST_EFFECT, effect
from mice_allennlp.explanation import Explanation


def to_replay(records: Iterable[Explanation]) -> Iterator[Explanation]:
    """
    The gate asks whether the shortcuts are gone and nothing else broke. So where a built-in probe
    failed already, which its own command tests, the change neither passes nor fails.
    """
    return (replace(r, expects=None) if r.fails and r.probe != "cue" else r for r in records)


def replayed(
    findings: Mapping[str, Any], records: Sequence[Explanation], name: Callable[[str], str]
) -> dict[str, Any]:
    """
    `records` are the audit's own, in their order, with the second model's scores. `name` gives
    that model's name for a label of the first.
    """

    def own(finding: Mapping[str, Any]) -> Sequence[Explanation]:
        return records[slice(*finding["records"])]

    cues = []
    for cue in findings["cues"]:
        tested = own(cue)[: cue["taken_out"]["rows"] + cue["put_in"]["rows"]]
        label = name(cue["label"])
        now = effect(tested, label, findings["tested"]["cues"])
        is_gone = now["effect"] < max(LEAST_EFFECT, cue["effect"] / 10)
        outcome = (
            "gone" if is_gone else "weaker" if now["interval"][1] < cue["effect"] else "remains"
        )
        first = {key: cue[key] for key in ("effect", "interval")}
        unknown = {"errors": 0, "fixed": 0, "without": None}
        cues.append({**cue, **now, **unknown, "label": label, "first": first, "outcome": outcome})
    alone = [
        {**each, **accuracy(own(each)), "first": {"accuracy": each["accuracy"]}}
        for each in findings["alone"]
    ]
    if alone and alone[0]["against"] == "gold":
        whole = own(alone[0])
        full = sum(not record.is_mistake for record in whole) / len(whole)
        alone = [{**each, "full": full} for each in alone]
    probes = [
        {**each, **flips(own(each), each["expects"]), "first": {"flips": each["flips"]}}
        for each in findings["probes"]
    ]
    return {
        **findings,
        **{"cues": cues, "alone": alone, "probes": probes, "confusions": [], "doubtful": []},
        "tested": {**findings["tested"], "replayed": True},
    }
