"""For each finding, the command that turns it into a test."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any

from mice_allennlp.audits.alone import lead
from mice_allennlp.audits.probing import LIMITS
from mice_allennlp.messages.advice import flags
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.reports.intervals import share_interval


@dataclass(frozen=True)
class Gates:
    """The words for the audit's model, as from `model_words`, and for its rows and its folder."""

    model: Sequence[str]
    data: str
    folder: str
    of_the_data: Sequence[str]

    def for_cue(self, cue: dict[str, Any]) -> str | None:
        """
        A reason must go on flipping the rows that it flips now. Any other cue must flip fewer rows
        than it surely does now.
        """
        out, into, text = cue["taken_out"], cue["put_in"], cue["text"]
        option = [f"--cue={text}"] if text.startswith("-") else ["--cue", text]
        if cue["kind"] == "reason":
            words = ["mice-compare", self.folder, *self.model, *option]
            return _command(words, text, LIMITS["move"]) if out["flips"] + into["flips"] else None
        if cue["without"]:
            rate = _at_least(cue["without"]["changed"], cue["without"]["rows"])
        else:
            rate = max(_at_least(half["flips"], half["rows"]) for half in (out, into))
        return self._probe(option, text, min(LIMITS["stay"], floor(rate * 100) / 100))

    def for_probe(self, probe: dict[str, Any]) -> str:
        return self._probe(["--probe", probe["name"]], probe["name"], LIMITS[probe["expects"]])

    def for_alone(self, ahead: float) -> str:
        """An input that is `ahead` of chance must lose half of that; another must not get far."""
        words = ["mice-audit", *self._given, "--cues", "0"]
        return _command(words, "alone", floor(ahead * 50) / 100 if ahead else LIMITS["stay"])

    def _probe(self, options: list[str], name: str, limit: float) -> str:
        return _command(["mice-probe", *self._given, *options], name, limit)

    @property
    def _given(self) -> list[str]:
        return [self.model[0], self.data, *self.model[1:], *self.of_the_data]


def model_words(
    classifier: Mapping[str, Any], labels: Sequence[str] | None = None, packages: Sequence[str] = ()
) -> list[str]:
    """A command's PREDICTOR, and then the options that load it."""
    included = [word for name in packages for word in ("--include-package", name)]
    given = {**classifier, **({"labels": list(labels)} if labels else {})}
    return [given.pop("path", None) or "PREDICTOR", *included, *options("classifier", given)]


def options(part: str, given: Mapping[str, Any]) -> list[str]:
    settings = {f"{part}.{key}": value for key, value in given.items() if value is not None}
    return [word for key, value in settings.items() for word in flags(key, value)]


def with_model(command: str, first: Sequence[str], second: Sequence[str]) -> str:
    """A command for the `first` model's words, with those of the `second`."""
    words = shlex.split(command)
    words[2 if words[0] == "mice-compare" else 1] = second[0]
    words[3 : 2 + len(first)] = second[1:]
    return shlex.join(words)


def worst(findings: Mapping[str, Any]) -> float:
    """What `mice-audit --fail-above` tests: a shortcut's effect, or an input's lead over chance."""
    if causes := findings["tested"]["causes"]:
        raise MiceError(f"not every row has a result. {causes[0]} Remove the cause and repeat it.")
    effects = [c["effect"] for c in findings["cues"] if c["kind"] == "shortcut" and c["holds"]]
    return max([0.0, *effects, *map(lead, findings["alone"])])


def _at_least(count: int, total: int) -> float:
    return share_interval(count / total, total)[0] if total else 0.0


def _command(words: list[str], name: str, limit: float) -> str:
    """It is run again on each new model, so it gets a folder of its own to replace."""
    folder = "mice_runs/test_" + ("_".join(re.findall(r"\w+", name.lower()))[:40] or "cue")
    return shlex.join([*words, "-s", folder, "--force", "--fail-above", f"{round(limit, 2):g}"])
