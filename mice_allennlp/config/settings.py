"""The settings of a run, as one value that never changes."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from allennlp.training.metrics import Metric

from mice_allennlp.classifiers.loading import typed
from mice_allennlp.common.components import Config, resolved
from mice_allennlp.common.errors import MiceError, quoted
from mice_allennlp.common.frozen import frozen, thawed
from mice_allennlp.config.layers import COMPONENTS
from mice_allennlp.editors import Editor
from mice_allennlp.judges import Judge
from mice_allennlp.nn.endpoint import check_url
from mice_allennlp.nn.language_model import DEFAULT_LANGUAGE_MODEL
from mice_allennlp.probes import Probe
from mice_allennlp.request import Request
from mice_allennlp.text.protection import Protection

# These two are read off the records themselves, so every run has them.
BASIC_METRICS = ("flip_rate", "minimality")

_LISTS = {
    "metrics": "fluency",
    "judges": "masked_lm",
    "extra_editors": "negation",
    "probes": "gender",
}

Options = Mapping[str, Any]


@dataclass(frozen=True)
class DataSettings:
    path: str | None = None
    reader: str | None = None
    split: str = "test"
    encoding: str = "utf-8"
    limit: int | None = None
    sample: int | None = None


@dataclass(frozen=True)
class Settings:
    """docs/configuration.md describes each. A component's defaults stay in its constructor."""

    classifier: Options = field(default_factory=dict)
    task: Options = field(default_factory=dict)
    masker: Options = field(default_factory=dict)
    editor: Options = field(default_factory=dict)
    searcher: Options = field(default_factory=dict)
    language_model: str | None = DEFAULT_LANGUAGE_MODEL
    metrics: tuple[Options | str, ...] | None = None
    judges: tuple[Options | str, ...] | None = None
    extra_editors: tuple[Options | str, ...] | None = None
    language: str = "en"
    find: str = "meaningful"
    describe: Mapping[str, str] = field(default_factory=dict)
    allow_offensive: bool = False
    contrast: str = "second"
    contrast_label: str | int | None = None
    protect: Options = field(default_factory=dict)
    only: Options = field(default_factory=dict)
    avoid: tuple[str, ...] = ()
    probes: tuple[Options | str, ...] = ()
    seed: int = 0
    row_timeout: float = 1800
    rows_at_once: int | None = None
    cuda_device: int | None = None
    data: DataSettings = DataSettings()
    train_data: str | None = None
    stage1: Options = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, frozen(value))

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        """Checks all that can be checked without a model. `config` is what `merged` returns."""
        _check_keys(config, cls, "")
        _check_keys(config.get("data", {}), DataSettings, "data.")
        settings = cls(**{**config, "data": DataSettings(**config.get("data", {}))})
        for name in COMPONENTS:
            if not isinstance(getattr(settings, name), Mapping):
                raise MiceError(f'{name}: write it as {{"type": "...", "setting": value}}.')
        for name, example in _LISTS.items():
            if not isinstance(getattr(settings, name), (tuple, type(None))):
                raise MiceError(f'{name} must be a list, such as [{{"type": "{example}"}}].')
        if not (isinstance(settings.row_timeout, (int, float)) and settings.row_timeout >= 0):
            raise MiceError(f"row_timeout is {settings.row_timeout}. Use seconds, or 0 for none.")
        if (rows := settings.rows_at_once) is not None and not (type(rows) is int and rows > 0):
            raise MiceError(f"rows_at_once is {json.dumps(rows)}. Use a whole number, 1 or more.")
        if not re.fullmatch("[a-z]{2,3}", str(settings.language)):
            raise MiceError(
                f'language is "{settings.language}". Give a code, such as de, es or zh.'
            )
        for url in settings.endpoints:
            check_url(url)
        described = settings.describe
        if not (
            isinstance(described, Mapping)
            and all(isinstance(v, str) and v.strip() for v in described.values())
        ):
            raise MiceError('describe: give each label some words, as in {"0": "negative"}.')
        # Without a type, the editor's kind follows from other settings, and is checked then.
        for name in ("masker", "searcher", *(["editor"] if "type" in settings.editor else [])):
            resolved(COMPONENTS[name], getattr(settings, name), name)
        _ = settings.request, settings.judge_configs, settings.extra_editor_configs
        return settings

    @property
    def request(self) -> Request:
        """What to ask of each row."""
        return Request(
            self.contrast,
            self.contrast_label,
            (Protection(thawed(self.protect)),),
            find=self.find,
            allow_offensive=self.allow_offensive,
            only=(Protection(thawed(self.only), "only"),),
            avoid=(self.avoid,) if isinstance(self.avoid, str) else self.avoid,
        )

    @property
    def endpoints(self) -> list[str]:
        lists = (self.judges, self.extra_editors, self.editor.get("editors"))
        parts = [self.classifier, self.editor, *(part for each in lists for part in each or ())]
        return [p["endpoint"] for p in parts if isinstance(p, Mapping) and p.get("endpoint")]

    @property
    def lacks_t5(self) -> bool:
        """If so, Stage 1 tunes one."""
        return self.editor.get("type") == "t5" and self.editor.get("path") is None

    @property
    def lacks_notes(self) -> bool:
        """If so, Stage 1 learns what the labels mean."""
        return self.editor.get("type") == "rewrite" and self.editor.get("notes") is None

    @property
    def metric_configs(self) -> list[Config]:
        given = thawed(self.metrics)
        if given is None:
            ratio = {"type": "perplexity_ratio", "path": self.language_model}
            given = [*BASIC_METRICS, *([ratio] if self.language_model else [])]
        return [resolved(Metric, each, "metrics") for each in given]

    @property
    def judge_configs(self) -> list[Config]:
        return [resolved(Judge, each, "judges") for each in thawed(self.judges or ())]

    @property
    def extra_editor_configs(self) -> list[Config]:
        return [
            resolved(Editor, each, "extra_editors") for each in thawed(self.extra_editors or ())
        ]

    @property
    def probe_configs(self) -> list[Config]:
        return [resolved(Probe, each, "probes") for each in thawed(self.probes)]

    def to_config(self) -> Config:
        """With every default spelled out, as in a run's `config.json`."""
        config = {**thawed(vars(self)), "data": asdict(self.data), "metrics": self.metric_configs}
        config |= {"judges": self.judge_configs, "extra_editors": self.extra_editor_configs}
        config["probes"] = self.probe_configs
        config["classifier"] = typed(config["classifier"])
        for name, base in COMPONENTS.items():
            config[name] = resolved(base, config[name], name)
        return config


def _check_keys(given: Any, kind: Any, prefix: str) -> None:
    known = [each.name for each in fields(kind)]
    if not isinstance(given, Mapping):
        raise MiceError(f"{prefix[:-1]} is {json.dumps(given)}. Give it the keys {quoted(known)}.")
    if unknown := [prefix + key for key in given if key not in known]:
        raise MiceError(
            f"there is no setting {quoted(unknown)}. "
            f"The settings are {quoted(prefix + key for key in known)}."
        )
