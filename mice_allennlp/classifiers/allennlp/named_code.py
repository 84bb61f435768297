"""
An archive does not decide what is imported. Its config can name code at any depth, and in other
archives that it names, so the checks stand in the functions that would do the importing.
"""

import json
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import spacy
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.models import archival
from transformers import dynamic_module_utils

from mice_allennlp.classifiers.packages import is_included
from mice_allennlp.engines.pretrained import remote_code_error
from mice_allennlp.files.archives import unpack
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, reported_as

_ALLENNLP = ("allennlp", "allennlp_models")
_stock_resolve = Registrable.resolve_class_name.__func__  # type: ignore[attr-defined]
_stock_load_package = spacy.util.load_model_from_package
_patching = threading.RLock()


@contextmanager
def only_trusted_code(folder: Path, trust_remote_code: bool) -> Iterator[None]:
    """For loading the archive that is unpacked in `folder`."""
    _require_json(folder)
    checks: list[tuple[Any, str, Any]] = [
        (Registrable, "resolve_class_name", classmethod(_resolve)),
        (spacy.util, "load_model_from_package", _load_spacy_package),
        (archival, "extracted_archive", _extracted),
    ]
    if not trust_remote_code:
        checks.append((dynamic_module_utils, "get_cached_module_file", _refuse_remote_code))
    with _patching, ExitStack() as stack:
        for check in checks:
            stack.enter_context(patch.object(*check))
        yield


def _resolve(base: Any, name: str) -> Any:
    """A path may lead to a subclass of `base`, or to what an included package defines."""
    if name in base.list_available() or "." not in name:
        return _stock_resolve(base, name)
    module, _, attribute = name.rpartition(".")
    if is_included(module) or _package(module) in _ALLENNLP:
        found = _stock_resolve(base, name)[0]
    elif module in sys.modules:  # `getattr` would make a lazy module import more.
        found = vars(sys.modules[module]).get(attribute)
    else:
        raise _not_included(name, module, f"import {module} first")
    if isinstance(found, type) and issubclass(found, base):
        return found, None
    if is_included(module) and _package(getattr(found, "__module__", "")) == _package(module):
        return found, None
    if is_included(module) or _package(module) in _ALLENNLP:
        # For a setting that takes several types, AllenNLP goes on to the next.
        raise ConfigurationError(f'"{name}" is not a {base.__name__}')
    raise _not_included(name, module, f'register it: {base.__name__}.register("{name}")({name})')


def _load_spacy_package(name: str, **options: Any) -> Any:
    if name not in sys.modules and name not in spacy.util.get_installed_models():
        raise _not_included(name, name, f"import {name} first")
    return _stock_load_package(name, **options)


def _refuse_remote_code(name: Any, *arguments: Any, **options: Any) -> None:
    raise remote_code_error(str(name), "predictor")


@contextmanager
def _extracted(file: str, cleanup: bool) -> Iterator[str]:
    """An archive that the config names. `load_archive` removes the folder."""
    folder = Path(tempfile.mkdtemp())
    try:
        unpack(str(file), Path(file), folder)
        _require_json(folder)
    except MiceError:
        shutil.rmtree(folder)
        raise
    yield str(folder)


def _require_json(folder: Path) -> None:
    """AllenNLP writes JSON, but reads it as jsonnet, which can read files and the environment."""
    fix = "Give an archive that `allennlp train` wrote."
    with reported_as("its config.json is not plain JSON", fix):
        json.loads((folder / archival.CONFIG_NAME).read_bytes())


def _not_included(name: str, module: str, in_python: str) -> MiceError:
    return MiceError(
        f'its config names "{name}", which is code from outside AllenNLP. If you trust it, '
        f"{either(f'pass --include-package {module}', in_python)}."
    )


def _package(module: str) -> str:
    return module.partition(".")[0]
