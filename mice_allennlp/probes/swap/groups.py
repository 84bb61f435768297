"""Reading groups of words from a user's file."""

import json
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

from mice_allennlp.dataset_readers.files import Unnamed, file_rows
from mice_allennlp.files.archives import local_path
from mice_allennlp.labels.names import fold
from mice_allennlp.labels.row_keys import find_key
from mice_allennlp.messages.errors import MiceError, at, quoted, reported_as

MOST_WORDS = 2000
_FORM = '{"north": ["Oslo", "Bergen"], "south": ["Rome"]}'
Groups = dict[str, list[str]]


def read_groups(path: str) -> Groups:
    if path.lower().endswith(".json"):
        file = local_path(path)
        with reported_as(f"{path}: it is not JSON", f"Write it as {_FORM}."):
            given = json.loads(file.read_bytes(), object_pairs_hook=_without_repeats)
    else:
        given = _from_table(path)
    with at(path):
        return checked(given)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a group is named twice")
    return dict(pairs)


def _from_table(path: str) -> Groups:
    rows = list(file_rows(path, columns=("group", "word")))
    header = [key for key in rows[0].row if not isinstance(key, Unnamed)] if rows else []
    named = [find_key(header, [name]) for name in ("group", "word")]
    if all(named):  # Other columns, such as remarks, are passed over.
        header = list(map(str, named))
    if len(header) != 2:
        raise MiceError(f'{path}: its columns are {quoted(header)}. Give two: "group" and "word".')
    group = find_key(header, ["group"]) or next(
        (k for k in header if find_key(header, ["word"]) not in (None, k)), None
    )
    cells = [(place, dict(row)) for place, row in rows]
    if group is None:  # With no header, the first line is a row too, and its group comes again.
        again = [key for key in header if any(fold(row.get(key)) == fold(key) for _, row in cells)]
        if len(again) != 1:
            raise MiceError(
                f'{path}: cannot tell groups from words. Name the columns "group" and "word".'
            )
        group, cells = again[0], [(path, {key: key for key in header}), *cells]
    word = next(key for key in header if key != group)
    groups: Groups = {}
    spellings: dict[str, str] = {}
    for place, row in cells:
        name, member = (str(row.get(key) or "").strip() for key in (group, word))
        if not (name and member):
            raise MiceError(f"{place}: a group or a word is missing. Fill in both.")
        name = spellings.setdefault(fold(normalize("NFKC", name)).rstrip("."), name)
        groups.setdefault(name, []).append(member)
    return groups


def checked(given: Any) -> Groups:
    lists = isinstance(given, Mapping) and all(isinstance(v, (list, tuple)) for v in given.values())
    if not lists or not all(isinstance(w, str) for words in given.values() for w in words):
        raise MiceError(f"these are no groups of words. Write them as {_FORM}.")
    groups = {}
    for name, words in given.items():
        tidy = (" ".join(normalize("NFC", word).split()) for word in words)
        groups[str(name)] = list(dict.fromkeys(filter(None, tidy)))
    if len(groups) < 2 or not all(groups.values()):
        raise MiceError(
            f"a swap needs two groups or more, each with a word. Write them as {_FORM}."
        )
    if (count := sum(map(len, groups.values()))) > MOST_WORDS:
        raise MiceError(f"there are {count:,} words, and the limit is {MOST_WORDS:,}. Use fewer.")
    homes: dict[str, str] = {}
    for name, words in groups.items():
        for word in words:
            if homes.setdefault(word.casefold(), name) != name:
                both = quoted([homes[word.casefold()], name])
                raise MiceError(f'"{word}" is in both {both}. Leave it in one.')
    return groups
