"""One text a line. A file that is really of another format is refused."""

import json
import re
from contextlib import suppress
from itertools import chain, islice

from mice_allennlp.dataset_readers.files.row_file import FENCE, RowFile, Rows
from mice_allennlp.labels.names import fold


def text_rows(file: RowFile) -> Rows:
    rows = (
        (f"line {number}", {"text": line.rstrip("\r\n")})
        for number, line in enumerate(file.lines(), 1)
        if line.strip() and not FENCE.fullmatch(line)
    )
    first = list(islice(rows, 3))
    if first and (advice := _other_format([row["text"] for _, row in first], file.names)):
        raise file.error("", f"a .txt file has one bare text a line, but {advice}")
    return chain(first, rows)


def _other_format(lines: list[str], names: set[str]) -> str | None:
    if re.search(r"(?:^|\s)__label__", lines[0]):
        return "this has fastText's __label__ marks. Save it as a table of text and label."
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(lines[0]), dict):
            return "this holds JSON. Rename it to end in .jsonl."
    for delimiter, suffix in (("\t", ".tsv"), (",", ".csv"), (";", ".csv")):
        cells = [fold(cell).strip('"') for cell in lines[0].split(delimiter)]
        if len(cells) > 1 and names.intersection(cells) and all(len(c.split()) < 3 for c in cells):
            return f"this starts with a table's header. Rename it to end in {suffix}."
    tabs = {line.strip().count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and tabs != {0}:
        return "tabs divide this into columns. Give it a header, and rename it to end in .tsv."
    return None
