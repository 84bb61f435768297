"""Settings as plain dicts: overriding them, filling in defaults, and building components."""

import copy
import inspect
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.from_params import infer_constructor_params

from mice_allennlp.errors import MiceError, describe, quoted

Settings = dict[str, Any]
Component = TypeVar("Component", bound=Registrable)

# Constructor arguments that the caller supplies, and a config does not.
_SUPPLIED = ("self", "task", "cuda_device")
# The keys inside these are the user's own, and may hold dots.
_VERBATIM = ("overrides", "label_map", "predictor_args")


def overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> Settings:
    """Merges `overrides` in. Keys may be dotted, and missing parents are made."""
    merged = copy.deepcopy(dict(settings))
    for key, value in overrides.items():
        head, _, rest = key.partition(".")
        value = {rest: value} if rest else value
        old = merged.get(head)
        old = {"type": old} if isinstance(old, str) else old if isinstance(old, dict) else {}
        if not isinstance(value, Mapping):
            merged[head] = value
        elif head in _VERBATIM:
            merged[head] = {**old, **value}
        else:
            # The old type's settings would mean nothing to a new one.
            retyped = "type" in old and value.get("type", old["type"]) != old["type"]
            merged[head] = overridden({} if retyped else old, value)
    return merged


def resolved(base: type[Registrable], given: Mapping[str, Any] | str, name: str) -> Settings:
    """`given` with its type and every default spelled out. `name` is its key, for messages."""
    settings = {"type": given} if isinstance(given, str) else dict(given)
    kind = settings.pop("type", base.default_implementation)
    try:
        subclass, method = base.resolve_class_name(kind or "")
    except ConfigurationError:
        raise MiceError(
            f'{name}.type: "{kind}" is not one of {quoted(base.list_available())}. '
            "For a class of your own, pass --include-package."
        ) from None
    constructor = getattr(subclass, method or "__init__")
    parameters = infer_constructor_params(subclass, constructor)
    known = {
        key: parameter.default
        for key, parameter in parameters.items()
        if key not in _SUPPLIED
        and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }
    if unknown := [key for key in settings if key not in known]:
        raise MiceError(
            f'{name}: "{kind}" has no setting {quoted(unknown)}. It has {quoted(known)}.'
        )
    defaults = {key: value for key, value in known.items() if value is not inspect.Parameter.empty}
    return {"type": kind, **json.loads(json.dumps(defaults, default=repr)), **settings}


def build(
    base: type[Component], settings: Mapping[str, Any], name: str, **supplied: Any
) -> Component:
    try:
        return base.from_params(Params(copy.deepcopy(dict(settings))), **supplied)
    except (ConfigurationError, TypeError, ValueError) as error:
        raise MiceError(f"{name}: {describe(error)}. Check its settings.") from error
