"""Where rows come from: a file, or one of the paper's data sets."""

from collections.abc import Iterator
from dataclasses import dataclass

from mice_allennlp.dataset_readers.corpus import CorpusReader
from mice_allennlp.dataset_readers.files import PlacedRow, file_rows, is_row_file
from mice_allennlp.dataset_readers.imdb import ImdbReader
from mice_allennlp.dataset_readers.newsgroups import NewsgroupsReader
from mice_allennlp.dataset_readers.race import RaceReader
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
