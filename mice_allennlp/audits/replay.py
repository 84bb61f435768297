"""An audit's findings, measured again on a second model."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mice_allennlp.audits.alone import accuracy
from mice_allennlp.audits.errors import EXAMPLES
from mice_allennlp.audits.gates import with_model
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
    findings: Mapping[str, Any],
    records: Sequence[Explanation],
    name: Callable[[str], str],
    model: Sequence[str],
) -> dict[str, Any]:
    """
    `records` are the audit's own, in their order, with the second model's scores. `name` gives
    that model's name for a label of the first, and `model` is its `model_words`.
    """

    def own(finding: Mapping[str, Any]) -> Sequence[Explanation]:
        return records[slice(*finding["records"])]

    def again(finding: Mapping[str, Any], should_flip: bool | None = None) -> dict[str, Any]:
        """With a command for the second model. Its failures lead the examples, new ones first."""
        command, lines = finding["command"], finding["examples"]
        if should_flip is not None:
            lines = sorted(
                dict.fromkeys([*lines, *range(*finding["records"])]),
                key=lambda n: (records[n].flipped == should_flip, not records[n].fails),
            )
        command = command and with_model(command, findings["tested"]["predictor"], model)
        return {**finding, "command": command, "examples": lines[:EXAMPLES]}

    cues = []
    for cue in findings["cues"]:
        tested = own(cue)[: cue["taken_out"]["rows"] + cue["put_in"]["rows"]]
        label = name(cue["label"])
        now = effect(tested, label, findings["tested"]["cues"])
        first = {key: cue[key] for key in ("effect", "interval")}
        unknown = {"errors": 0, "fixed": 0, "without": None}
        told = {"label": label, "first": first, "outcome": _outcome(cue, now)}
        cues.append(again(cue, None if cue["kind"] == "reason" else False) | now | unknown | told)
    alone = [
        {**again(each), **accuracy(own(each)), "first": {"accuracy": each["accuracy"]}}
        for each in findings["alone"]
    ]
    if alone and alone[0]["against"] == "gold":
        whole = own(alone[0])
        full = sum(not record.is_mistake for record in whole) / len(whole)
        alone = [{**each, "full": full} for each in alone]
    probes = [
        again(each, each["expects"] == "move")
        | {**flips(own(each), each["expects"]), "first": {"flips": each["flips"]}}
        for each in findings["probes"]
    ]
    return {
        **findings,
        **{"cues": cues, "alone": alone, "probes": probes, "confusions": [], "doubtful": []},
        "tested": {**findings["tested"], "predictor": list(model), "replayed": True},
    }


def _outcome(cue: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """A cue is not gone while it fails its test, which counts flips in any direction."""
    if now["effect"] >= max(LEAST_EFFECT, cue["effect"] / 10):
        return "weaker" if now["interval"][1] < cue["effect"] else "remains"
    if cue["kind"] == "reason":
        return "gone"
    halves = [now["taken_out"]] if cue["form"] == "pattern" else [now["taken_out"], now["put_in"]]
    limit = float(cue["command"].rpartition("--fail-above ")[2])
    return "undirected" if any(h["flips"] > limit * h["rows"] for h in halves) else "gone"
