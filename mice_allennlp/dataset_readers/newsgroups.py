import re
from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader

from mice_allennlp.dataset_readers.corpus import LabelledTextReader, clean, matching_files

_QUOTATION = re.compile(r"^\s*[>|]|^In article|^Quoted from|(?:writes|wrote|says|said):|writes in")
_RULE = re.compile(r"\s*[-_=*]{2,}\s*")
_LONGEST_SIGNATURE = 12


def post_body(post: str) -> str:
    """A post without its headers, quotations and signature, which give the group away."""
    _, _, body = post.replace("\r\n", "\n").partition("\n\n")
    lines = body.strip().split("\n")
    tail = range(max(1, len(lines) - _LONGEST_SIGNATURE), len(lines))
    end = next((i for i in tail if _RULE.fullmatch(lines[i])), len(lines))
    return clean(" ".join(line for line in lines[:end] if not _QUOTATION.search(line)))


@DatasetReader.register("mice_newsgroups")
class NewsgroupsReader(LabelledTextReader):
    """
    20 Newsgroups (Lang 1995), labelled by the seven top-level names such as `comp` and `rec`.
    Registered as `mice_newsgroups`. Posts with nothing of their own are left out.
    """

    official_download = "http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz"
    layout = "20news-bydate-SPLIT/GROUP/NUMBER"

    @classmethod
    def _native_rows(cls, location: str, split: str) -> Iterator[dict[str, Any]]:
        pattern = rf"20news-bydate-({re.escape(split)}/(\w+)\.[^/]+/\d+)"
        for match, content in matching_files(location, pattern):
            if text := post_body(content.decode("latin-1")):
                yield {"id": match[1], "text": text, "label": match[2]}
