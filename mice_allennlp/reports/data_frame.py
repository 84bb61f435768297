"""Records as a DataFrame that lines up with the caller's own."""

from collections.abc import Mapping, Sequence
from typing import Any

from mice_allennlp.explanation import Explanation, probability
from mice_allennlp.messages.extras import extra
from mice_allennlp.text import diffs

_FIRST = (
    *("edited", "diff", "original_label", "contrast_label"),
    *("original_probability", "contrast_probability", "verdict", "evidence", "status"),
)
# The index and the caller's columns hold these, or they describe the file and not the edit.
_LEFT_OUT = ("format_version", "index", "id", "input", "context", "options_key", "row_records")


def data_frame(records: Sequence[Explanation], table: Any = None) -> Any:
    """`table` is the DataFrame or the Series whose rows the records' `index` counts."""
    pandas, positions = extra("pandas", "pandas"), [record.index for record in records]
    theirs = pandas.DataFrame([record.input for record in records], index=positions)
    if table is not None:
        taken = table.iloc[positions]
        theirs = taken if taken.ndim == 2 else theirs.set_axis(taken.index)
    ours = pandas.DataFrame([_cells(record) for record in records], index=theirs.index)
    ours = ours[[*(n for n in _FIRST if n in ours), *(n for n in ours if n not in _FIRST)]]
    first = sum(name in _FIRST for name in ours)
    # Where the caller has a column of the same name, that one keeps the name.
    ours.columns = [f"mice_{name}" if _differs(name, ours, theirs) else name for name in ours]
    theirs = theirs.drop(columns=[name for name in ours if name in theirs])
    return pandas.concat([ours.iloc[:, :first], theirs, ours.iloc[:, first:]], axis=1)


def _differs(name: str, ours: Any, theirs: Any) -> bool:
    return name in theirs and not ours[name].equals(theirs[name])


def _cells(record: Explanation) -> dict[str, Any]:
    """Those that are not empty. A mapping gets one for each key, as in `metrics.fluency`."""
    values = {k: v for k, v in vars(record).items() if k not in _LEFT_OUT}
    values["outcome"] = record.outcome
    if record.changes:
        values["diff"] = diffs.for_terminal("", {}, [(record.edit, None)]).plain.strip()
    if record.original_probs and record.original_label:
        values["original_probability"] = probability(record.original_label, record.original_probs)
    if record.edited_probs and record.contrast_label:
        values["contrast_probability"] = probability(record.contrast_label, record.edited_probs)
    if record.input.get(record.field or "") == record.original:
        del values["original"], values["field"]
    cells: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            cells |= {f"{name}.{key}": item for key, item in value.items()}
        else:
            cells[name] = value
    return {name: value for name, value in cells.items() if value is not None and value != []}
