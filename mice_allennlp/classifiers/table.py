"""The DataFrame that a scikit-learn model takes. A file's cells get the types it was fitted on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import nan
from typing import Any

from sklearn.utils import _safe_indexing

from mice_allennlp.classifiers.classifier import PROBE_TEXT
from mice_allennlp.files.json_values import clipped, is_missing
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.advice import option
from mice_allennlp.messages.errors import MiceError, quoted
from mice_allennlp.messages.extras import extra
from mice_allennlp.tasks.text_pair import PAIR_KEYS

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
_CODE = re.compile(r"0\d+")
# Where a fitted wrapper keeps the estimators that get its own input.
_INNER = (
    *("best_estimator_", "regressor_", "estimator_", "estimators_"),
    *("calibrated_classifiers_", "transformer_list"),
)


@dataclass(frozen=True)
class _Column:
    """`kind` is `text`, `category` or `number`; or `None`, if the user's own code reads it."""

    name: str
    kind: str | None = None
    categories: Sequence[Any] = ()

    @property
    def made_up(self) -> Any:
        return PROBE_TEXT if self.kind == "text" else next(iter(self.categories), 1)

    def typed(self, cell: Any) -> Any:
        if self.kind == "text":
            return "" if is_missing(cell) else cell
        is_empty = is_missing(cell) or (isinstance(cell, str) and fold(cell) in _MISSING)
        if self.kind == "category":
            if not is_missing(cell) and (str(cell) in self.categories or not is_empty):
                return str(cell)
            return next((each for each in (None, "") if each in self.categories), nan)
        if is_empty or not isinstance(cell, str):
            return nan if is_empty else cell
        if fold(cell) in ("true", "false"):
            return fold(cell) == "true"
        if self.kind == "number" or not _CODE.fullmatch(cell):
            for number in (int, float):
                with suppress(ValueError):
                    return number(cell)
        if self.kind == "number":
            raise MiceError(
                f'"{self.name}" holds "{clipped(cell, 40)}", and the predictor takes a number '
                "there. Write it like 1234.5."
            )
        return cell


class Table:
    """`names` are the columns that `estimator` was fitted on."""

    def __init__(self, estimator: Any, names: Sequence[str]) -> None:
        self._pandas = extra("pandas", "pandas")
        known: dict[str, _Column] = {}
        takes_all = False
        for step, is_first in _steps(estimator):
            if not (hasattr(step, "transformers_") and hasattr(step, "feature_names_in_")):
                takes_all |= is_first
                continue
            for column in _read_by(step, is_first, self._pandas):
                if column.kind or column.name not in known:
                    known[column.name] = column
        self.columns = {n: known.get(n, _Column(n)) for n in names if takes_all or n in known}
        self.texts = [name for name, each in self.columns.items() if each.kind == "text"]
        if not self.texts and all(each.kind for each in self.columns.values()):
            raise MiceError(
                f"none of this model's columns, {quoted(self.columns)}, is a text. Give a "
                "Pipeline that includes its vectorizer."
            )

    def made_up(self) -> Any:
        return self.frame([{name: each.made_up for name, each in self.columns.items()}])

    def frame(self, rows: Sequence[Mapping[str, Any]], texts: Sequence[str] = ()) -> Any:
        """The columns of `texts` stay as they are, whatever they look like."""

        def series(column: _Column) -> Any:
            cells = [row[column.name] for row in rows]
            typed = cells if column.name in texts else list(map(column.typed, cells))
            return self._pandas.Series(typed, dtype=object if column.kind == "category" else None)

        return self._pandas.DataFrame({name: series(each) for name, each in self.columns.items()})

    def task(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A task's `type` and `keys`: the text or the pair, and then the columns to keep fixed."""
        chosen = [find_key(self.columns, [key]) or key for key in given.get("keys") or ()]
        kind = given.get("type")
        if not chosen and kind != "classification":
            pairs = ([find_key(self.columns, [key]) for key in pair] for pair in PAIR_KEYS)
            chosen = next((list(map(str, pair)) for pair in pairs if all(pair)), [])
            kind = "text_pair" if chosen else kind
        if kind == "text_pair" and len(chosen) < 2:
            raise MiceError(f"name the pair's two columns: {option('task.keys', ['A', 'B'])}.")
        keys = [*(chosen or [self._edited(given)]), *self.columns]
        return {"type": kind or "classification", "keys": list(dict.fromkeys(keys))}

    def _edited(self, given: Mapping[str, Any]) -> str:
        """A `field` that is no column of the model's is the rows' name for its text."""
        may_be = [name for name, each in self.columns.items() if each.kind in ("text", None)]
        if field := given.get("field"):
            renamed = [k for k, v in (given.get("columns") or {}).items() if fold(v) == fold(field)]
            if (named := find_key(self.columns, [*renamed, field])) in may_be:
                return str(named)
            if named:
                raise MiceError(f'"{field}" is no text to the predictor. Edit {quoted(may_be)}.')
        likely = self.texts or may_be
        if found := likely[0] if len(likely) == 1 else find_key(likely, ["text", "sentence"]):
            return found
        raise MiceError(
            f"the predictor takes {quoted(likely)}. Name the text to edit, and the others stay "
            f"fixed: {option('task.field', 'KEY')}."
        )


def _steps(estimator: Any, is_first: bool = True) -> Iterator[tuple[Any, bool]]:
    """Those inside pipelines and wrappers, each with whether it gets the input as it is."""
    if hasattr(estimator, "steps"):
        real = [step for _, step in estimator.steps if step not in (None, "passthrough")]
        for position, step in enumerate(real):
            yield from _steps(step, is_first and not position)
    elif name := next((name for name in _INNER if hasattr(estimator, name)), None):
        inner = getattr(estimator, name)
        for each in inner if isinstance(inner, list) else [inner]:
            if name == "calibrated_classifiers_":
                each = each.estimator
            yield from _steps(each[1] if isinstance(each, tuple) else each, is_first)
    else:
        yield estimator, is_first


def _read_by(splitter: Any, is_first: bool, pandas: Any) -> Iterator[_Column]:
    """The columns that a `ColumnTransformer` uses. An earlier step may make numbers of anything."""
    empty = pandas.DataFrame(columns=splitter.feature_names_in_)
    for _, transformer, selector in splitter.transformers_:
        if transformer == "drop":
            continue
        part = _safe_indexing(empty, selector, axis=1)
        names = [part.name] if part.ndim == 1 else list(part.columns)
        steps = [step for step, _ in _steps(transformer) if not hasattr(step, "statistics_")]
        first = next(iter(steps), None)  # An imputer passes its input's type on.
        for position, name in enumerate(names):
            if part.ndim == 1 or any(hasattr(step, "build_analyzer") for step in steps):
                yield _Column(name, "text")
                continue
            categories = list(first.categories_[position]) if hasattr(first, "categories_") else []  # type: ignore[union-attr]
            is_stock = type(first).__module__.startswith("sklearn.preprocessing.")
            if any(isinstance(each, str) for each in categories):
                yield _Column(name, "category", categories)
            elif is_stock and not hasattr(first, "func") and is_first:
                yield _Column(name, "number", categories)
            else:
                yield _Column(name)
