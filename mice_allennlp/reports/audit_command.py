"""The command that a search's report suggests: an audit of its model, on all of its data."""

import shlex
from collections.abc import Iterator
from typing import Any

from mice_allennlp.files.paths import shareable, shareable_config
from mice_allennlp.messages.advice import flags
from mice_allennlp.store.stored_run import StoredRun

# A stored config spells these out, and a command that leaves them out means the same.
_USUAL = {
    **{"data.split": "test", "data.encoding": "utf-8", "language": "en"},
    **{"classifier.screening": True, "classifier.max_tokens": 16},
}
_IMPLIED_TYPES = (
    *("archive", "huggingface", "zero_shot", "prompted", "chat", "sklearn", "callable"),
    *("classification", "text_pair", "multiple_choice"),
)
_NOT_PASSED_ON = (
    *("classifier.path", "classifier.batch_size", "data.path", "data.limit", "data.sample"),
    *("task.keys", "task.labels", "task.multi_label", "task.threshold", "task.prompt"),
)


def audit_command(folder: StoredRun) -> str | None:
    config, state = shareable_config(folder.stored_config()), folder.state()
    model, data = (config.get(part, {}).get("path") for part in ("classifier", "data"))
    if model is None or data is None or _holds_pairs(folder, state):
        return None
    words = [shareable(model) if model.startswith("-") else model, shareable(data)]
    words += [word for name in state.get("packages", ()) for word in ("--include-package", name)]
    for key, value in _chosen(config):
        part, _, name = key.partition(".")
        words += [f"--{name}", value] if part == "data" else flags(key, value)
    return shlex.join(["mice-audit", *words])


def _chosen(config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The settings that say how to call the model and read its rows."""
    parts = ("data", "classifier", "task")
    settings = {f"{part}.{k}": v for part in parts for k, v in config.get(part, {}).items()}
    settings |= {key: config.get(key) or None for key in ("language", "describe")}
    for key, value in settings.items():
        is_implied = key in _NOT_PASSED_ON or (key.endswith(".type") and value in _IMPLIED_TYPES)
        if not (is_implied or value is None or value is False or value == _USUAL.get(key)):
            yield key, value


def _holds_pairs(folder: StoredRun, state: dict[str, Any]) -> bool:
    """An evaluation's one file of originals and edits is no file of rows."""
    first = next(folder.edits.readable(), None) if state.get("kind") == "evaluation" else None
    return first is not None and not isinstance(first.input.get("edited"), dict)
