"""Users' files of rows, streamed. The suffix alone says how a file is read."""

import codecs
import gzip
import zlib
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from mice_allennlp.dataset_readers.files.delimited import delimited_rows
from mice_allennlp.dataset_readers.files.header import known_names
from mice_allennlp.dataset_readers.files.json_rows import json_lines, json_rows
from mice_allennlp.dataset_readers.files.lines import Rows, WrongEncoding
from mice_allennlp.dataset_readers.files.parquet import parquet_rows
from mice_allennlp.dataset_readers.files.plain_text import text_rows
from mice_allennlp.dataset_readers.files.workbook import workbook_rows
from mice_allennlp.files.archives import local_path
from mice_allennlp.messages.errors import MiceError, describe, quoted
from mice_allennlp.tasks import label_studio

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".parquet", ".xlsx")


class PlacedRow(NamedTuple):
    place: str  # for messages: "reviews.jsonl, line 12"
    row: dict[str, Any]


def _suffix(location: str) -> str:
    return Path(location.lower().removesuffix(".gz")).suffix


def is_row_file(location: str) -> bool:
    return _suffix(location) in SUFFIXES


def file_rows(
    location: str, encoding: str = "utf-8", columns: Collection[str] = ()
) -> Iterator[PlacedRow]:
    """`columns` are names that the user expects, which help to find a table's header."""
    path, suffix, names = local_path(location), _suffix(location), known_names(columns)
    if path.is_dir() or not is_row_file(location):
        raise MiceError(
            f"{location}: not a file of rows. Give one that ends in one of {quoted(SUFFIXES)}, "
            "gzipped or not; for a data set's own archive or folder, pass --reader."
        )
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise MiceError(f'unknown encoding "{encoding}". Try utf-8, utf-16 or cp1252.') from None
    opened: Any = gzip.open if location.lower().endswith(".gz") else open
    try:
        if suffix in (".parquet", ".xlsx"):
            with opened(path, "rb") as file:
                yield from _placed(location, _binary_rows(file, location, suffix, names))
        else:
            with opened(path, "rt", encoding=codec, newline="") as file:
                yield from _placed(location, _text_rows(file, location, suffix, names))
    except (UnicodeError, WrongEncoding) as error:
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


def _binary_rows(file: IO[bytes], location: str, suffix: str, names: set[str]) -> Rows:
    if suffix == ".xlsx":
        return workbook_rows(file, location, names)
    return parquet_rows(file, location)


def _text_rows(file: IO[str], location: str, suffix: str, names: set[str]) -> Rows:
    if suffix in (".csv", ".tsv"):
        return delimited_rows(file, location, suffix == ".tsv", names)
    if suffix == ".txt":
        return text_rows(file, location, names)
    read = partial(json_rows, names=names) if suffix == ".json" else json_lines
    rows = read(file, location)
    if (first := next(rows, None)) and label_studio.is_exported(first[1], names):
        empty = label_studio.empty_row(row for _, row in read(file, location))
        return ((at, {**empty, **label_studio.flat(row)}) for at, row in read(file, location))
    return chain([first] if first else [], rows)


def _placed(location: str, rows: Rows) -> Iterator[PlacedRow]:
    return (PlacedRow(f"{location}, {place}", row) for place, row in rows)
