"""
Reading what earlier releases stored: configs, be they a run's or a user's own, `run.json`, records
and decisions. The files themselves change only when a run goes on. Flags and keywords are always
today's, and never come here.
"""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation, check_version
from mice_allennlp.files.atomic import replacing
from mice_allennlp.labels.names import other_names
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.store.decisions import read_decisions, with_negations

logger = logging.getLogger(__name__)

# Of `run.json` and `config.json`. Releases 1 to 3 wrote 1 into the first, and none into the second.
FOLDER_VERSION = 2

# A stored run that names one of these goes on without the user's word, as it did at the time.
EARLIER_DEFAULT_MODELS = (
    *("HuggingFaceTB/SmolLM3-3B", "distilbert/distilgpt2"),
    *("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"),
    *("google-t5/t5-small", "google-t5/t5-base", "google/flan-t5-base"),
)

_REPR = re.compile(r"<[\w.]+:? .+>|[\w.]+\(.*\)")
_OF_BEAMS = ("beam", "levels", "samples", "max_share")

# The `config.json` of a search and of an evaluation by release 1 have just these keys.
_KEYS_OF_RELEASE_1 = [
    {
        *("classifier", "task", "masker", "editor", "searcher", "language_model", "metrics"),
        *("contrast", "contrast_label", "protect", "seed", "cuda_device", "data", "train_data"),
        "stage1",
    },
    {"classifier", "task", "metrics", "seed", "data"},
]
# Settings that it lacked, at the values under which its runs go on as they began.
_AS_IN_RELEASE_1: list[dict[str, Any]] = [{"find": "any", "judges": []}, {"judges": []}]


def _is_current(stored: Mapping[str, Any]) -> bool:
    if (version := stored.get("format_version", 1)) not in range(1, FOLDER_VERSION + 1):
        raise MiceError(f"a newer mice-allennlp wrote this (format {version}). Upgrade to open it.")
    return version == FOLDER_VERSION


def migrated_config(config: Mapping[str, Any], source: str | None = None) -> dict[str, Any]:
    """
    A config file's settings in today's terms. One with no version may have been written today, so
    only what today's settings cannot mean is changed in it. With the name of its `source`, the
    user is told which of its settings count no more.
    """
    settings = {key: value for key, value in config.items() if key != "format_version"}
    if _is_current(config):
        return settings
    result = _without_removed(_with_editor(settings, source), source)
    for keys, implied in zip(_KEYS_OF_RELEASE_1, _AS_IN_RELEASE_1, strict=True):
        if config.keys() == keys:
            result = {key: _without_reprs(key, value) for key, value in result.items()} | implied
    # Release 2 had no fallback editor, and in release 3 a null language model went without one.
    if config.keys() >= _KEYS_OF_RELEASE_1[0] and config["language_model"] is None:
        result.setdefault("fallback_editor", None)
    return result


def _without_reprs(name: str, part: Any) -> Any:
    """Where a class of the user's had an object as a default, release 1 wrote its `repr`."""
    if name not in ("classifier", "task", "masker", "editor", "searcher"):
        return part
    return {
        key: value
        for key, value in part.items()
        if key in ("path", "prompt") or not (isinstance(value, str) and _REPR.fullmatch(value))
    }


def _without_removed(config: Mapping[str, Any], source: str | None) -> dict[str, Any]:
    """An editor of the user's own keeps its `decoder`."""
    dropped = [key for key in config if key.partition(".")[0] == "extra_editors"]
    kept, editor = {k: v for k, v in config.items() if k not in dropped}, _part(config, "editor")
    if "decoder" in editor and editor.get("type", "t5") == "t5":
        del editor["decoder"]
        kept, dropped = _with_part(kept, "editor", editor), [*dropped, "editor.decoder"]
    if dropped and source:
        logger.warning("%s: this release has no %s, and goes on without.", source, quoted(dropped))
    return kept


def _with_editor(config: Mapping[str, Any], source: str | None) -> Mapping[str, Any]:
    """`chat` is now the rewriter, `negation` is `masked_lm`, and an `ensemble` its first editor."""
    editor = _part(config, "editor")
    if (kind := editor.get("type")) == "ensemble":
        listed = editor.get("editors")  # A fingerprint numbers them instead.
        editor = _part({"editors.0": listed[0]} if listed else editor, "editors.0")
    elif kind == "negation":
        editor = {"type": "masked_lm"}
    elif kind == "chat":
        editor["type"], searcher = "rewrite", _part(config, "searcher")
        if searcher.get("type", "greedy") in ("greedy", "paper", "linear"):
            searcher = {key: value for key, value in searcher.items() if key not in _OF_BEAMS}
            config = _with_part(config, "searcher", {**searcher, "type": "rewrite"})
    else:
        return config
    if source:
        successor = editor.get("type", "rewrite")
        logger.warning(
            '%s: this release has no editor "%s", and uses "%s".', source, kind, successor
        )
    return _with_editor(_with_part(config, "editor", editor), source)


def _part(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Its settings, be they nested or dotted."""
    own, prefix = config.get(name), f"{name}."
    dotted = {key.removeprefix(prefix): v for key, v in config.items() if key.startswith(prefix)}
    return {**(own if isinstance(own, Mapping) else {"type": own} if own else {}), **dotted}


def _with_part(config: Mapping[str, Any], name: str, part: dict[str, Any]) -> dict[str, Any]:
    others = {key: value for key, value in config.items() if key.partition(".")[0] != name}
    dotted = {f"{name}.{key}": value for key, value in part.items()}
    return others | ({name: part} if name in config else dotted)


def migrated_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """`run.json` in today's terms."""
    _ = state["format_version"]  # Another program's run.json has none.
    if _is_current(state):
        return {"kind": "saved run", **state}
    stages = (key for key in ("stage1", "stage2") if key in state)
    fingerprints = {key: migrated_config(state[key]) for key in stages}
    implied = {"kind": _kind(state)}
    # Release 2 kept only the name of the run that a comparison replays.
    _, is_comparison, name = state.get("title", "").rpartition(" on the edits of ")
    if is_comparison:
        implied["first_run"] = f"../{name}"
    return {**implied, **state, **fingerprints}


def _kind(state: Mapping[str, Any]) -> str:
    """Releases 1 and 2 stored none, so the fingerprint must tell."""
    if "stage2" not in state:
        return "comparison" if state.get("compares") else "saved run"
    if "fields.original" in state["stage2"]:
        return "evaluation"
    is_probe = "probes.0.type" in state["stage2"] and "searcher.type" not in state["stage2"]
    return "probe" if is_probe else "search"


def implied_inputs(typed: list[Path], first: Explanation | None, lost: bool) -> list[Path] | None:
    """
    Releases 1 and 2 list no inputs, so the paths that were `typed` into the settings must do. They
    leave out an evaluation's second file, and a comparison's data if its first run is `lost`.
    """
    if first and (isinstance(first.input.get("edited"), dict) or (lost and first.first_model)):
        return None
    return typed


def migrated_findings(findings: dict[str, Any]) -> dict[str, Any]:
    check_version(findings["format_version"])
    return findings


def migrated_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Releases 1 and 2 did not say which input holds the options."""
    lists = (key for key, value in record.get("context", {}).items() if isinstance(value, list))
    return {"options_key": next(lists, None), **record}


def migrated_decisions(
    path: Path, records: Iterable[Explanation], label_map: Mapping[str, str] | None
) -> dict[int, dict[str, Any]]:
    """
    The file's decisions, by their lines. Release 2 stored a row's position in place of its texts.
    If the row has moved since, the edited text finds it, unless several were edited into that text.
    """
    lines, label_map = read_decisions(path), with_negations(label_map)
    old = {number: saved for number, saved in lines.items() if "original" not in saved}
    wanted, by_text = {saved["edited"] for saved in old.values()}, defaultdict(list)
    for record in records if old else ():
        if record.edited in wanted:
            by_text[record.edited].append(record)
    found = {}
    for number, saved in old.items():
        alike = by_text[saved["edited"]]
        owners = [record for record in alike if record.index == saved.get("index")] or alike
        texts = [{"original": each.original, "context": each.context} for each in owners]
        if texts and all(each == texts[0] for each in texts):
            names = other_names(saved["label"], label_map) if saved.get("label") else []
            found[number] = {**saved, **texts[0], "label_names": names}
    return {n: saved for n, saved in (lines | found).items() if "original" in saved}


def upgrade_decisions(
    path: Path, records: Iterable[Explanation], label_map: Mapping[str, str] | None
) -> None:
    """Writes the migrated lines. Call it before deleting the records that they need."""
    old, new = read_decisions(path), migrated_decisions(path, records, label_map)
    if changed := {n: json.dumps(saved).encode() for n, saved in new.items() if saved != old[n]}:
        lines = enumerate(path.read_bytes().splitlines())
        with replacing(path) as partial:
            partial.write_bytes(b"".join(changed.get(n, line) + b"\n" for n, line in lines))
