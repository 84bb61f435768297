"""Which rows there are: those of a file or of the paper's data sets, and a choice among them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from numbers import Integral
from random import Random

from mice_allennlp.dataset_readers.corpus import CorpusReader
from mice_allennlp.dataset_readers.files import PlacedRow, file_rows, is_row_file
from mice_allennlp.dataset_readers.imdb import ImdbReader
from mice_allennlp.dataset_readers.newsgroups import NewsgroupsReader
from mice_allennlp.dataset_readers.race import RaceReader
from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError, quoted

CORPORA: dict[str, type[CorpusReader]] = {
    "imdb": ImdbReader,
    "newsgroups": NewsgroupsReader,
    "race": RaceReader,
}


@dataclass(frozen=True)
class RowSource:
    """A file of rows, or a split of a data set. It can be gone through any number of times."""

    path: str | None
    reader: str | None = None
    split: str = "test"
    encoding: str = "utf-8"
    columns: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[PlacedRow]:
        if self.path and (self.reader is None or is_row_file(self.path)):
            return file_rows(self.path, self.encoding, self.columns)
        if self.reader not in CORPORA:
            raise MiceError(f"give a file of rows, or a reader: one of {quoted(CORPORA)}.")
        return iter(CORPORA[self.reader].rows(self.path, self.split))


def chosen_rows(total: int, limit: int | None, sample: int | None, seed: int) -> Collection[int]:
    """The positions of all rows, of the first `limit`, or of a `sample`."""
    for name, value in (("limit", limit), ("sample", sample)):
        if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
            raise MiceError(f"{either('--', '')}{name} is {value}. Use a whole number from 1.")
    if limit and sample:
        both = either("--limit and --sample", "limit and sample")
        raise MiceError(f"{both} both choose the rows. Give only one.")
    if sample:
        return set(Random(seed).sample(range(total), min(sample, total)))
    return range(min(limit or total, total))
