"""A stored run goes on with the settings that it stored, unless the command names others."""

import json
import logging
from dataclasses import replace

from mice_allennlp.components import Config, without_defaults
from mice_allennlp.config.layers import COMPONENTS, merged, overridden
from mice_allennlp.config.resuming.fingerprints import default_values, is_same_model
from mice_allennlp.config.resuming.trust import require_confirmed
from mice_allennlp.config.settings import Settings
from mice_allennlp.files.paths import shareable_config
from mice_allennlp.store.keys import flat
from mice_allennlp.store.run_folder import RunFolder

logger = logging.getLogger(__name__)

# A run works these out for itself, so there is no news in them.
_DERIVED = (
    "stage1.",
    "task.keys",
    "task.labels",
    "task.type",
    "task.multi_label",
    "task.threshold",
    "classifier.type",
    "masker.type",
    "metrics.",
    "probes.",
    "judges.",
    "fallback_editor.",
)


def settings_for(folder: RunFolder, given: Config, unused: tuple[str, ...] = ()) -> Settings:
    """`given` holds the command's own settings, with its predictor's path. It has no `unused`."""
    config = _under(given, _stored(folder, given, unused))
    plain = default_values() | dict(flat(given))
    kept = [
        f"{key} {json.dumps(value)}"
        for key, value in flat(config)
        if plain.get(key) != value and not key.startswith(_DERIVED)
    ]
    if kept:
        logger.warning(
            "Keeping the settings stored in %s: %s. With --force, only the command's own count.",
            folder.path,
            ", ".join(sorted(kept)),
        )
    return Settings.from_config(config)


def settings_to_serve(folder: RunFolder | None, given: Config) -> Settings:
    """The run's, with the editor that it tuned, if the predictor is the run's own."""
    given = {"metrics": [], **given}  # The page shows none, so it should not wait for them.
    if folder is None:
        return Settings.from_config(given)
    stored = _stored(folder, given, unused=("stage1", "train_data", "probes"))
    settings = Settings.from_config(_under(given, stored))
    if stored and folder.archive.exists() and settings.lacks_t5:
        settings = settings.with_editor(path=str(folder.archive))
    if stored and folder.notes.exists() and settings.lacks_notes:
        settings = settings.with_editor(notes=str(folder.notes))
    # The page asks about one label at a time, and its rows have no gold label.
    return replace(settings, contrast="second", task={**settings.task, "label_field": None})


def _under(given: Config, stored: Config) -> Config:
    return overridden(stored, given) | {k: given[k] for k in ("protect", "only") if k in given}


def _stored(folder: RunFolder, given: Config, unused: tuple[str, ...]) -> Config:
    """What the user chose for the folder's run, if that was of the command's predictor."""
    config, fingerprint = folder.config(), folder.state().get("stage2", {})
    # The settings of another predictor's run could not even load this one.
    predictor = str(given["classifier"]["path"])
    if not config or not is_same_model(predictor, fingerprint.get("classifier.path")):
        return {}
    config = merged({key: config[key] for key in config if key not in (*unused, "cuda_device")})
    paths = shareable_config([each.get("editor", {}).get("path") for each in (given, config)])
    _drop_what_the_run_made(config, fingerprint, given)
    require_confirmed(folder.path, config, given)
    for name in COMPONENTS.keys() & config.keys():
        kind = str(config[name].get("type"))
        if "." in kind and kind != dict(flat(given)).get(f"{name}.type"):
            del config[name]  # The command names another, so this one is not to be imported.
            continue
        # An editor with no path would be tuned, so that stays even if it is the default.
        path = {key: value for key, value in config[name].items() if key == "path"}
        config[name] = {**without_defaults(COMPONENTS[name], config[name], name), **path}
    if paths[0] not in (None, paths[1]):  # Another editor's kind follows from its path.
        config.get("editor", {}).pop("type", None)
    return config


def _drop_what_the_run_made(config: Config, fingerprint: Config, given: Config) -> None:
    """Stage 1's results, and what follows from other settings, which the command may change."""
    usual = Settings(language_model=config.get("language_model")).metric_configs
    if "language_model" in config and config.get("metrics") == usual:
        del config["metrics"]
    for key in ("classifier", "task", "seed"):
        config.get("stage1", {}).get("dataset_reader", {}).pop(key, None)
    editor = config.get("editor", {})
    tunes_again = editor.get("type") == "t5" and given.keys() & {"train_data", "stage1"}
    if fingerprint.get("editor.path") is None or tunes_again:
        editor.pop("path", None)
    if fingerprint.get("editor.notes") is None:
        editor.pop("notes", None)
