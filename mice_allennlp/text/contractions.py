"""Contractions that a tokenizer has split, as SST-2 has `was n't` and `it 's`. Each is one word."""

import regex

_ENDINGS = "(?:s|re|ve|ll|d|m|(?<=n *['’] ?)t)"
# A letter in quotes is no ending, as in "the 's' key", nor is the start of "'M for Murder'".
SPLIT_ENDING = (
    r"(?:(?<=[\p{Latin}\d]) ++"
    rf"(?:(?i:n ?['’] ?t)|['’]{_ENDINGS}|(?<=\p{{Lu}}{{2}} +|\bI +)['’](?i:{_ENDINGS})"
    rf"|['’] {_ENDINGS}(?! ['’](?! {_ENDINGS}\b))|(?i:(?<=\b(?:gon|wan) +)na|(?<=\bgot +)ta))"
    r"(?![\w'’]|-\w))"
)
SPLIT = regex.compile(rf"(?<![\w'’])[\w'’]+{SPLIT_ENDING}+")
_JOINT = regex.compile(rf"(?i)(?<=\w)(?:n['’]t|['’]{_ENDINGS}|(?<=\b(?:gon|wan))na|(?<=\bgot)ta)\b")


def joined(text: str) -> str:
    """With `wasn't` for `was n't`."""
    return SPLIT.sub(lambda word: word[0].replace(" ", ""), text)


def phrase_pattern(phrase: str) -> str:
    """Matches the phrase with any spacing and either apostrophe, its contractions split or not."""
    pattern = r"\s+".join(map(regex.escape, joined(phrase).split()))
    pattern = _JOINT.sub(lambda ending: "".join(f" *{each}" for each in ending[0]), pattern)
    return regex.sub("['’]", "['’]", pattern)
