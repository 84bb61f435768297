import re
from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from mice_allennlp.dataset_readers.corpus import LabelledTextReader, clean, matching_files


@DatasetReader.register("mice_imdb")
class ImdbReader(LabelledTextReader):
    """IMDB reviews (Maas et al. 2011), `negative` or `positive`. Registered as `mice_imdb`."""

    official_download = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
    layout = "aclImdb/SPLIT/{neg,pos}/*.txt"

    @classmethod
    def _native_rows(cls, location: str, split: str) -> Iterator[dict[str, Any]]:
        pattern = rf"({re.escape(split)}/(neg|pos)/[^/.][^/]*)\.txt"
        for match, content in matching_files(location, pattern):
            text = clean(content.decode("utf-8", errors="replace"))
            label = "positive" if match[2] == "pos" else "negative"
            yield {"id": match[1], "text": text, "label": label}
