"""A component's config, as a plain dict: its settings, their defaults, and building it."""

import copy
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.from_params import infer_constructor_params

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, describe, quoted

Config = dict[str, Any]
Component = TypeVar("Component", bound=Registrable)

# Constructor arguments that the caller supplies, and a config does not.
_SUPPLIED = (
    "self",
    "task",
    "label_words",
    "rows_language",
    "cuda_device",
    "engine_slots",
    "loaded_models",
)


def registered(base: type[Registrable], kind: str | None, name: str) -> tuple[Any, str | None]:
    """The class of a `type`, and its constructor's name. `name` is its key, for messages."""
    try:
        return base.resolve_class_name(str(kind))
    except ConfigurationError:
        raise MiceError(
            f'{name}.type: "{kind}" is not one of {quoted(base.list_available())}. '
            f"For a class of your own, {either('pass --include-package', 'import it first')}."
        ) from None


def parameters(base: type[Registrable], kind: str | None, name: str) -> Config:
    """Each setting of a `type`, with its default or else `inspect.Parameter.empty`."""
    subclass, method = registered(base, kind, name)
    found = infer_constructor_params(subclass, getattr(subclass, method or "__init__"))
    return {
        key: parameter.default
        for key, parameter in found.items()
        if key not in _SUPPLIED
        and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


def resolved(base: type[Registrable], given: Mapping[str, Any] | str, name: str) -> Config:
    """`given` with its type spelled out, and every default that JSON can hold."""
    config = {"type": given} if isinstance(given, str) else dict(given)
    kind = config.pop("type", base.default_implementation)
    known = parameters(base, kind, name)
    if unknown := [key for key in config if key not in known]:
        raise MiceError(
            f'{name}: "{kind}" has no setting {quoted(unknown)}. It has {quoted(known)}.'
        )
    return {"type": kind, **_json_defaults(known), **config}


def without_defaults(base: type[Registrable], config: Mapping[str, Any], name: str) -> Config:
    """The settings that were chosen, and not merely spelled out."""
    known = parameters(base, config.get("type", base.default_implementation), name)
    defaults = _json_defaults(known)
    return {k: v for k, v in config.items() if k not in defaults or v != defaults[k]}


def _json_defaults(known: Config) -> Config:
    defaults = {}
    for key, value in known.items():
        with suppress(TypeError, ValueError):
            defaults[key] = json.loads(json.dumps(value))
    return defaults


def build(
    base: type[Component], config: Mapping[str, Any], name: str, **supplied: Any
) -> Component:
    params = copy.deepcopy(dict(config))
    # `Params` turns the text "None" into null, but it may be a label, a column or a word.
    for key in [key for key in params if '"None"' in json.dumps(params[key], default=str)]:
        supplied[key] = params.pop(key)
    try:
        return base.from_params(Params(params), **supplied)
    except (ConfigurationError, TypeError, ValueError) as error:
        raise MiceError(f"{name}: {describe(error)}. Check its settings.") from error
