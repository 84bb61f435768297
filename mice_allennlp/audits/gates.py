"""For each finding, the command that turns it into a test."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any

from mice_allennlp.audits.alone import lead
from mice_allennlp.audits.probing import LIMITS
from mice_allennlp.common.errors import MiceError
from mice_allennlp.reports.intervals import share_interval


@dataclass(frozen=True)
class Gates:
    """The words that name the audit's model, rows and folder, and the options that go with each."""

    predictor: str = "PREDICTOR"
    data: str = "DATA"
    folder: str = "AUDIT_DIR"
    of_the_predictor: Sequence[str] = ()
    of_the_data: Sequence[str] = ()

    def for_cue(self, cue: dict[str, Any]) -> str | None:
        """
        A reason must go on flipping the rows that it flips now. Any other cue must flip fewer rows
        than it surely does now.
        """
        out, into, text = cue["taken_out"], cue["put_in"], cue["text"]
        option = [f"--cue={text}"] if text.startswith("-") else ["--cue", text]
        if cue["kind"] == "reason" and out["flips"] + into["flips"]:
            words = ["mice-compare", self.folder, self.predictor, *self.of_the_predictor, *option]
            return _command(words, text, LIMITS["move"])
        if cue["without"]:
            rate = _at_least(cue["without"]["changed"], cue["without"]["rows"])
        else:
            rate = max(_at_least(half["flips"], half["rows"]) for half in (out, into))
        if cue["kind"] == "reason":
            return None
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
        return [self.predictor, self.data, *self.of_the_predictor, *self.of_the_data]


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
