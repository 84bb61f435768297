"""For each finding, the command that turns it into a test."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor
from typing import Any

from mice_allennlp.audits.probing import LIMITS
from mice_allennlp.files.paths import shareable, shareable_config
from mice_allennlp.findings.audit import ProbeFinding
from mice_allennlp.findings.cues import CueFinding
from mice_allennlp.findings.intervals import share_interval
from mice_allennlp.messages.advice import flag, flags


@dataclass(frozen=True)
class Gates:
    """The words for the audit's model, as from `model_words`, and for its rows and its folder."""

    model: Sequence[str]
    data: str
    folder: str
    of_the_data: Sequence[str]

    def for_cue(self, cue: CueFinding) -> str | None:
        """A reason must go on flipping the rows that it flips now. Any other cue must stop."""
        option = flag("--cue", cue.text)
        if cue.kind != "reason":
            return self._probe(option, cue.text, limit_for(cue))
        words = ["mice-compare", self.folder, *self.model, *option]
        return _command(words, cue.text, LIMITS["move"]) if cue.flip_rate else None

    def for_probe(self, probe: ProbeFinding) -> str:
        return self._probe(["--probe", probe.name], probe.name, LIMITS[probe.expects])

    def for_alone(self, ahead: float) -> str:
        """An input that is `ahead` of chance must lose half of that; another must not get far."""
        words = ["mice-audit", *self._given, "--cues", "0"]
        return _command(words, "alone", floor(ahead * 50) / 100 if ahead else LIMITS["stay"])

    def _probe(self, options: list[str], name: str, limit: float) -> str:
        return _command(["mice-probe", *self._given, *options], name, limit)

    @property
    def _given(self) -> list[str]:
        return [self.model[0], self.data, *self.model[1:], *self.of_the_data]


def limit_for(cue: CueFinding) -> float:
    """
    The share of flips that its test allows: fewer than there surely are now. Any change to a text
    flips a few rows, so a repair that ends two thirds of many flips passes.
    """
    counts = [(half.flips, half.rows) for half in (cue.taken_out, cue.put_in)]
    if cue.form == "pattern" and cue.without:
        counts = [(cue.without.changed, cue.without.rows)]
    now = max(share_interval(flips / rows, rows)[0] for flips, rows in counts if rows)
    return floor(100 * min(now, max(LIMITS["stay"], now / 3))) / 100


def model_words(
    classifier: Mapping[str, Any], labels: Sequence[str] | None = None, packages: Sequence[str] = ()
) -> list[str]:
    """A command's PREDICTOR, and then the options that load it."""
    included = [word for name in packages for word in ("--include-package", shareable(name))]
    given = {**shareable_config(classifier), **({"labels": list(labels)} if labels else {})}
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


def _command(words: list[str], name: str, limit: float) -> str:
    """It is run again on each new model, so it gets a folder of its own to replace."""
    short = "_".join(re.findall(r"\w+", name.lower()))[:30].strip("_") or "cue"
    options = ["-s", f"mice_runs/test_{short}", "--force", "--fail-above", f"{round(limit, 2):g}"]
    return shlex.join([*words, *options])
