"""The settings of a run, as one value. Code that needs others makes a copy."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from typing import Annotated, Any, get_args

import msgspec
from allennlp.training.metrics import Metric
from msgspec import Meta

from mice_allennlp.classifiers.loading import typed
from mice_allennlp.components import Config, resolved
from mice_allennlp.config.layers import COMPONENTS, copied
from mice_allennlp.editors import Editor
from mice_allennlp.engines.encoder import DEFAULT_ENCODER
from mice_allennlp.engines.endpoint import check_url
from mice_allennlp.explaining.recipes import Recipe, recipe_for
from mice_allennlp.explaining.request import Request
from mice_allennlp.judges import Judge
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.probes import Probe
from mice_allennlp.text.protection import Protection

# These two are read off the records themselves, so every run has them.
BASIC_METRICS = ("flip_rate", "minimality")

# A value that does not fit its type is answered with "Use", and the type's description.
Options = Annotated[Config, Meta(description='{"type": "...", "setting": value}')]
Parts = Annotated[
    tuple[Mapping[str, Any] | str, ...] | None, Meta(description='a list, as [{"type": "..."}]')
]
Name = Annotated[str | None, Meta(description="text, in quotes")]
Count = Annotated[Annotated[int, Meta(ge=1)] | None, Meta(description="a whole number, 1 or more")]
Texts = Annotated[tuple[str, ...], Meta(description='a list, as ["one", "another"]')]
Descriptions = Annotated[
    Mapping[str, Annotated[str, Meta(pattern=r"\S")]],
    Meta(description='some words for each label, as in {"0": "negative"}'),
]


@dataclass(frozen=True)
class DataSettings:
    path: Name = None
    reader: Name = None
    split: Annotated[str, Meta(description="a name, such as test")] = "test"
    encoding: Annotated[str, Meta(description="a name, such as utf-8")] = "utf-8"
    limit: Annotated[int | None, Meta(description="a whole number")] = None
    sample: Annotated[int | None, Meta(description="a whole number")] = None


@dataclass(frozen=True)
class AuditSettings:
    cues: Annotated[int, Meta(ge=0, description="a whole number, 0 or more")] = 40
    rows: Count = None
    shortcuts: Texts = ()
    reasons: Texts = ()
    slices: Texts = ()
    encoder: Name = DEFAULT_ENCODER


@dataclass(frozen=True)
class RepairSettings:
    remedies: Parts = None
    refitter: Options = field(default_factory=dict)


@dataclass(frozen=True)
class _TaskInputs:
    """Those of a task's settings that are used before its constructor can check them."""

    keys: Annotated[list[str] | None, Meta(description='a list, as ["left", "right"]')] = None
    columns: Annotated[dict[str, str] | None, Meta(description='{"premise": "left"}')] = None


@dataclass(frozen=True)
class Settings:
    """docs/settings.md describes each. A component's defaults stay in its constructor."""

    classifier: Options = field(default_factory=dict)
    task: Options = field(default_factory=dict)
    masker: Options = field(default_factory=dict)
    editor: Options = field(default_factory=dict)
    fallback_editor: Annotated[
        Mapping[str, Any] | str | None, Meta(description='an editor, as {"type": "..."}, or null')
    ] = field(default_factory=dict)
    searcher: Options = field(default_factory=dict)
    language_model: Name = None
    metrics: Parts = None
    judges: Parts = None
    language: Annotated[
        str, Meta(pattern="^[a-z]{2,3}$", description="a code, such as de, es or zh")
    ] = "en"
    find: Name = None
    describe: Descriptions = field(default_factory=dict)
    allow_offensive: Annotated[bool, Meta(description="true or false")] = False
    contrast: Annotated[str, Meta(description='"second", "gold" or "all"')] = "second"
    contrast_label: Any = None
    protect: Any = field(default_factory=dict)
    only: Any = field(default_factory=dict)
    avoid: Annotated[tuple[str, ...] | str, Meta(description='words, as ["not", "very good"]')] = ()
    probes: Parts = ()
    audit: Annotated[AuditSettings, Meta(description='{"cues": 10}')] = AuditSettings()
    repair: Annotated[RepairSettings, Meta(description='{"remedies": ["spread"]}')] = field(
        default_factory=RepairSettings
    )
    seed: Annotated[int, Meta(description="a whole number")] = 0
    row_timeout: Annotated[float, Meta(ge=0, description="seconds, or 0 for none")] = 1800
    rows_at_once: Count = None
    cuda_device: Annotated[int | None, Meta(description="a GPU's number, or -1 for the CPU")] = None
    data: Annotated[DataSettings, Meta(description='{"limit": 10}')] = DataSettings()
    train_data: Name = None
    stage1: Options = field(default_factory=dict)
    # Where a run keeps an endpoint's replies. It is the run's to choose, and no config holds it.
    replies: str | None = None

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Settings":
        """Checks all that can be checked without a model. `config` is what `merged` returns."""
        settings = _checked(config, cls)
        inputs = {key: settings.task.get(key) for key in ("keys", "columns")}
        _checked(inputs, _TaskInputs, "task.")
        for url in settings.endpoints:
            check_url(url)
        # Without a type, the editor's kind follows from other settings, and is checked then.
        for name in ("masker", "searcher", *(["editor"] if "type" in settings.editor else [])):
            resolved(COMPONENTS[name], getattr(settings, name), name)
        _ = settings.request, settings.judge_configs, settings.fallback_config
        return settings

    @property
    def request(self) -> Request:
        """What to ask of each row."""
        return Request(
            self.contrast,
            self.contrast_label,
            (Protection(self.protect),),
            find=self.find,
            allow_offensive=self.allow_offensive,
            only=(Protection(self.only, "only"),),
            avoid=(self.avoid,) if isinstance(self.avoid, str) else tuple(self.avoid),
        )

    @property
    def recipe(self) -> Recipe:
        return recipe_for(self.find)

    @property
    def endpoints(self) -> list[str]:
        parts = [self.classifier, self.editor, self.fallback_editor, *(self.judges or ())]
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
        ratio = (
            [{"type": "perplexity_ratio", "path": self.language_model}]
            if self.language_model
            else []
        )
        given: Any = [*BASIC_METRICS, *ratio] if self.metrics is None else self.metrics
        return [resolved(Metric, each, "metrics") for each in given]

    @property
    def judge_configs(self) -> list[Config]:
        return [resolved(Judge, each, "judges") for each in self.judges or ()]

    @property
    def fallback_config(self) -> Config | None:
        given = self.fallback_editor
        return resolved(Editor, given, "fallback_editor") if given else None

    @property
    def probe_configs(self) -> list[Config]:
        return [resolved(Probe, each, "probes") for each in self.probes or ()]

    def with_editor(self, **changes: str | None) -> "Settings":
        return replace(self, editor={**self.editor, **changes})

    def as_given(self) -> Config:
        """What `from_config` would make these of."""
        return {key: copied(value) for key, value in asdict(self).items() if key != "replies"}

    def to_config(self) -> Config:
        """With every default spelled out, as in a run's `config.json`."""
        config = {**self.as_given(), "metrics": self.metric_configs, "judges": self.judge_configs}
        config["fallback_editor"] = self.fallback_config
        config["probes"] = self.probe_configs
        config["classifier"] = typed(config["classifier"])
        for name, base in COMPONENTS.items():
            config[name] = resolved(base, config[name], name)
        return config


def _checked(given: Mapping[str, Any], kind: Any, prefix: str = "") -> Any:
    """The dataclass `kind`, with the values as they are given."""
    types = {each.name: each.type for each in fields(kind) if each.name != "replies"}
    if unknown := [prefix + key for key in given if key not in types]:
        raise MiceError(
            f"there is no setting {quoted(unknown)}. "
            f"The settings are {quoted(prefix + key for key in types)}."
        )
    values = dict(given)
    for key, value in given.items():
        annotation = get_args(types[key])  # Its type and its `Meta`, unless it may be anything.
        if annotation and is_dataclass(annotation[0]) and isinstance(value, Mapping):
            values[key] = _checked(value, annotation[0], f"{key}.")
        try:
            msgspec.convert(value, types[key])
        except msgspec.ValidationError:
            shown = json.dumps(value, default=repr, ensure_ascii=False)
            raise MiceError(f"{prefix}{key} is {shown}. Use {annotation[1].description}.") from None
    return kind(**values)
