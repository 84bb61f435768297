"""For each finding, the command that turns it into a test."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mice_allennlp.files.paths import shareable, shareable_config
from mice_allennlp.findings.finding import Gate
from mice_allennlp.messages.advice import flags


class Gates(NamedTuple):
    """
    The words that name the audit's model, as from `model_words`; its rows, with the options that
    read them; and its folder.
    """

    model: list[str]
    data: list[str]
    folder: str

    def command(self, gate: Gate | None) -> str | None:
        """It is run again on each new model, so it gets a folder of its own to replace."""
        if gate is None:
            return None
        given = [self.model[0], self.data[0], *self.model[1:], *self.data[1:]]
        if gate.command == "mice-compare":
            given = [self.folder, *self.model]
        name = "_".join(re.findall(r"\w+", gate.name.lower()))[:30].strip("_") or "cue"
        check = ["-s", f"mice_runs/test_{name}", "--force", "--fail-above", f"{gate.limit:g}"]
        return shlex.join([gate.command, *given, *gate.options, *check])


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
