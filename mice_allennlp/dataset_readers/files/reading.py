"""Users' files of rows, streamed. The suffix alone says how a file is read."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mice_allennlp.dataset_readers.files.delimited import delimited_rows
from mice_allennlp.dataset_readers.files.json_rows import json_document, json_rows
from mice_allennlp.dataset_readers.files.parquet import parquet_rows
from mice_allennlp.dataset_readers.files.plain_text import text_rows
from mice_allennlp.dataset_readers.files.row_file import RowFile, Rows
from mice_allennlp.dataset_readers.files.workbook import workbook_rows
from mice_allennlp.files.archives import local_path
from mice_allennlp.labels.names import fold
from mice_allennlp.messages.errors import MiceError, describe, quoted
from mice_allennlp.tasks import label_studio

_USUAL_COLUMNS = ("text", "sentence", "label", "premise", "sentence1", "original")
_READERS: dict[str, Callable[[RowFile], Rows]] = {
    ".jsonl": json_rows,
    ".ndjson": json_rows,
    ".json": json_document,
    ".csv": partial(delimited_rows, ",;\t|"),
    ".tsv": partial(delimited_rows, "\t,;|"),
    ".txt": text_rows,
    ".parquet": parquet_rows,
    ".xlsx": workbook_rows,
}


class PlacedRow(NamedTuple):
    place: str  # for messages: "reviews.jsonl, line 12"
    row: dict[str, Any]


def _suffix(location: str) -> str:
    return Path(location.lower().removesuffix(".gz")).suffix


def is_row_file(location: str) -> bool:
    return _suffix(location) in _READERS


def file_rows(
    location: str, encoding: str = "utf-8", columns: Collection[str] = ()
) -> Iterator[PlacedRow]:
    """`columns` are names that the user expects, which help to find a table's header."""
    path, suffix = local_path(location), _suffix(location)
    if path.is_dir() or not is_row_file(location):
        raise MiceError(
            f"{location}: not a file of rows. Give one that ends in one of {quoted(_READERS)}, "
            "gzipped or not; for a data set's own archive or folder, pass --reader."
        )
    try:
        "".encode(encoding)  # It refuses codecs that are not of text, such as hex.
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise MiceError(f'unknown encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    file = RowFile(location, path, codec, set(map(fold, [*_USUAL_COLUMNS, *columns])))
    try:
        if suffix not in (".parquet", ".xlsx"):
            with file.text() as opened:
                if "\0" in opened.read(2):
                    raise UnicodeError("it starts with a NUL, as UTF-16 does")
        read = partial(_READERS[suffix], file)
        rows = label_studio.flattened(read, file.names) if "json" in suffix else read()
        yield from (PlacedRow(f"{location}, {place}", row) for place, row in rows)
    except UnicodeError as error:
        raise MiceError(
            f"{location}: it is not {encoding} text ({error}). Save it as UTF-8, or name its "
            "encoding with --encoding, such as cp1252, utf-16 or utf-16-le."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise MiceError(
            f"{location}: it is damaged, or is not gzipped ({describe(error)}). "
            "Copy it again, or take .gz off its name."
        ) from None
    except OSError as error:
        raise MiceError(f"{location}: cannot read it ({error.strerror}).") from None
