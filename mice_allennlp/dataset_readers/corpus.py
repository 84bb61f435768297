"""What the readers of the paper's three data sets share."""

import re
import tarfile
from collections.abc import Iterable, Iterator
from random import Random
from typing import Any, Dict, Optional

from allennlp.data import DatasetReader, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import LabelField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.data.tokenizers import SpacyTokenizer

from mice_allennlp.dataset_readers.files import PlacedRow
from mice_allennlp.files.archives import local_path
from mice_allennlp.messages.errors import MiceError, reported_as

_SPLITS = ("train", "dev", "validation", "test")


def clean(text: str) -> str:
    """Without line breaks and tabs, which predictor and editor would tokenize differently."""
    return " ".join(re.sub(r"<br\s*/?>", " ", text).split())


def matching_files(location: str, pattern: str) -> list[tuple[re.Match[str], bytes]]:
    """The files of a folder or tar archive whose paths end in `pattern`, sorted by that end."""
    root, wanted = local_path(location), re.compile(f"(?:^|/){pattern}$")
    if root.is_dir():
        found = [
            (match, path.read_bytes())
            for path in root.rglob("*")
            if (match := wanted.search(path.as_posix())) and path.is_file()
        ]
    else:
        problem = f"{location}: the archive is damaged, or is not a tar file"
        with reported_as(problem, "Download it again."), tarfile.open(root) as tar:
            found = [
                (match, file.read())
                for member in tar
                if (match := wanted.search(member.name))
                and member.isfile()
                and (file := tar.extractfile(member))
            ]
    return sorted(found, key=lambda pair: pair[0][0].lstrip("/"))


class CorpusReader(DatasetReader):
    """
    Reads a data set in its native layout. The path to read is a split of `data` (`train`, `dev`,
    `test`), or another copy of the data set as `path` or `path#split`.

    # Parameters

    data : the data set's archive, folder or URL. Default: the official download.
    """

    official_download: Optional[str] = None
    layout: str
    has_dev_split = False

    def __init__(self, data: Optional[str] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.data = data

    @classmethod
    def rows(cls, data: str | None, split: str) -> list[PlacedRow]:
        """A split's rows, shuffled the same way each time so that any first few are a sample."""
        location = data or cls.official_download
        if location is None:
            raise MiceError(f"give the path of your copy of the data set, laid out as {cls.layout}")
        split = "dev" if split == "validation" else split
        rows = list(cls._native_rows(location, split))
        if not rows:
            splits = "train, dev and test" if cls.has_dev_split else "train and test"
            raise MiceError(
                f'{location}: no files for the split "{split}". '
                f"Expected {cls.layout}, with the splits {splits}."
            )
        Random(0).shuffle(rows)
        return [PlacedRow(f"{location}, {row['id']}", row) for row in rows]

    @classmethod
    def _native_rows(cls, location: str, split: str) -> Iterator[dict[str, Any]]:
        raise NotImplementedError

    def _read(self, file_path: str) -> Iterable[Instance]:
        location, _, split = str(file_path).partition("#")
        data, split = (self.data, location) if location in _SPLITS else (location, split or "train")
        if self.has_dev_split or split == "test":
            rows = self.rows(data, split)
        else:  # Hold out a tenth, so that the test split is never used to choose a model.
            rows = self.rows(data, "train")
            cut = len(rows) // 10
            rows = rows[cut:] if split == "train" else rows[:cut]
        for _, row in rows:
            yield self.text_to_instance(**{key: row[key] for key in row if key != "id"})


class LabelledTextReader(CorpusReader):
    """
    A corpus of texts with one label each, for `basic_classifier`.

    # Parameters

    tokenizer, token_indexers : as for `text_classification_json`.
    max_tokens : keep only this many tokens of a text.
    """

    def __init__(
        self,
        tokenizer: Optional[Tokenizer] = None,
        token_indexers: Optional[Dict[str, TokenIndexer]] = None,
        max_tokens: Optional[int] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        # AllenNLP's text_classifier predictor looks for this very attribute.
        self.tokenizer = tokenizer or SpacyTokenizer(pos_tags=False)
        self.token_indexers = token_indexers or {"tokens": SingleIdTokenIndexer()}
        self.max_tokens = max_tokens

    def text_to_instance(self, text: str, label: Optional[str] = None) -> Instance:  # type: ignore[override]
        instance = Instance({"tokens": TextField(self.tokenizer.tokenize(text)[: self.max_tokens])})
        if label is not None:
            instance.add_field("label", LabelField(label))
        return instance

    def apply_token_indexers(self, instance: Instance) -> None:
        instance["tokens"].token_indexers = self.token_indexers  # type: ignore[attr-defined]
