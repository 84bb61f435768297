"""One text a line. A file that is really of another format is refused."""

import re
from itertools import islice
from typing import IO

from mice_allennlp.dataset_readers.files.json_rows import is_object
from mice_allennlp.dataset_readers.files.lines import Rows, filled_lines
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError


def text_rows(file: IO[str], location: str, names: set[str]) -> Rows:
    first = [line for _, line in islice(filled_lines(file, location), 3)]
    if first and (advice := _other_format(first, names)):
        raise MiceError(f"{location}: a .txt file has one bare text a line, but {advice}")
    return ((f"line {n}", {"text": line}) for n, line in filled_lines(file, location))


def _other_format(lines: list[str], names: set[str]) -> str | None:
    if re.search(r"(?:^|\s)__label__", lines[0]):
        return "this has fastText's __label__ marks. Save it as a table of text and label."
    if is_object(lines[0]):
        return "this holds JSON. Rename it to end in .jsonl."
    for delimiter, suffix in (("\t", ".tsv"), (",", ".csv"), (";", ".csv")):
        cells = [fold(cell).strip('"') for cell in lines[0].split(delimiter)]
        if len(cells) > 1 and names.intersection(cells) and all(len(c.split()) < 3 for c in cells):
            return f"this starts with a table's header. Rename it to end in {suffix}."
    tabs = {line.strip().count("\t") for line in lines}
    if len(lines) > 1 and len(tabs) == 1 and tabs != {0}:
        return "tabs divide this into columns. Give it a header, and rename it to end in .tsv."
    return None
