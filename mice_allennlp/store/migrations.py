"""
Reading what earlier releases stored: configs, be they a run's or a user's own, `run.json`, records
and decisions. The files themselves change only when a run goes on.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mice_allennlp.explanation import Explanation
from mice_allennlp.labels.names import other_names
from mice_allennlp.messages.errors import quoted
from mice_allennlp.store.keys import flat

logger = logging.getLogger(__name__)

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


def migrated(config: Mapping[str, Any], source: str | None = None) -> dict[str, Any]:
    """
    The config in today's terms. Its keys may be dotted. With the name of its `source`, the user is
    told which of its settings count no more.
    """
    result = _with_searcher(_without_removed(_with_editor(config, source), source))
    for keys, implied in zip(_KEYS_OF_RELEASE_1, _AS_IN_RELEASE_1, strict=True):
        if config.keys() == keys:
            result |= implied
    return result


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


def _with_searcher(config: dict[str, Any]) -> dict[str, Any]:
    """`greedy` was the default, so a config could give its settings without its name."""
    keys = dict(flat(config)).keys()
    own = {f"searcher.{name}" for name in ("sites", "fills", "trials")}
    is_unnamed = keys & own and keys.isdisjoint(("searcher", "searcher.type"))
    return {**config, "searcher.type": "greedy"} if is_unnamed else config


def migrated_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """`run.json` in today's terms."""
    fingerprints = {key: migrated(state[key]) for key in ("stage1", "stage2") if key in state}
    implied = {"kind": _kind(state)}
    # Release 2 kept only the name of the run that a comparison replays.
    _, is_comparison, name = state.get("title", "").rpartition(" on the edits of ")
    if is_comparison:
        implied["first_run"] = f"../{name}"
    return {**implied, **state, **fingerprints}


def _kind(state: Mapping[str, Any]) -> str:
    """Releases 1 and 2 and `Explanations.save` store none, so the fingerprint must tell."""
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


def migrated_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """Releases 1 and 2 did not say which input holds the options."""
    lists = (key for key, value in record.get("context", {}).items() if isinstance(value, list))
    return {"options_key": next(lists, None), **record}


def migrated_decisions(
    lines: Mapping[int, dict[str, Any]],
    records: Iterable[Explanation],
    label_map: Mapping[str, str],
) -> dict[int, dict[str, Any]]:
    """
    Those of the `lines` in which release 2 stored a row's position in place of its texts. If the
    row has moved since, the edited text finds it, unless several were edited into that text.
    """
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
    return found
