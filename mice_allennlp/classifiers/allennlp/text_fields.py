"""Where the editable text ends up in an AllenNLP `Instance`."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from allennlp.data import Instance, Token
from allennlp.data.fields import ListField, TextField

from mice_allennlp.text.alignment import plain, plain_piece, search
from mice_allennlp.text.words import Span


class Occurrence(NamedTuple):
    """One sequence that holds the text: a field, or one `row` of a list field."""

    name: str
    row: int
    spans: dict[int, Span]  # by position in the indexed field


def text_fields(instance: Instance) -> Iterator[tuple[str, int, TextField]]:
    for name, field in instance.fields.items():
        for row, item in enumerate(field.field_list if isinstance(field, ListField) else [field]):
            if isinstance(item, TextField):
                yield name, row, item


def occurrences(text: str, instance: Instance, probe: Instance) -> list[Occurrence]:
    """
    Finds the tokens of `text`. `probe` is the same row with a nonsense word in the text's place,
    so the tokens that the two share at either end are the reader's own, or another input's.
    """
    probed = {(name, row): [t.text for t in field] for name, row, field in text_fields(probe)}
    found = []
    for name, row, field in text_fields(instance):
        ours, theirs = [t.text for t in field], probed.get((name, row), [])
        first = len(commonprefix([ours, theirs]))  # type: ignore[list-item]
        last = len(ours) - len(commonprefix([ours[first:][::-1], theirs[first:][::-1]]))  # type: ignore[list-item]
        # An indexer's `start_tokens` are embedded, though they are not among the field's tokens.
        added = max(len(getattr(x, "_start_tokens", ())) for x in field.token_indexers.values())
        aligned = enumerate(_aligned(text, field.tokens[first:last]), first + added)
        spans = {position: span for position, span in aligned if span is not None}
        if spans:
            found.append(Occurrence(name, row, spans))
    return found


def _aligned(text: str, tokens: Sequence[Token]) -> list[Span | None]:
    """Each token's span: by the tokenizer's offsets where they fit the text, else by search."""
    pieces = [plain_piece(token.text or "") for token in tokens]
    given = [
        None if t.idx is None else Span(t.idx, t.idx_end or t.idx + len(t.text or ""))
        for t in tokens
    ]
    fitting = sum(
        span is not None and plain(span.of(text)) == piece
        for span, piece in zip(given, pieces, strict=True)
    )
    # Offsets stop fitting when the reader cleans the text before it tokenizes.
    checkable = sum(piece.isascii() and piece.isalnum() for piece in pieces)
    return given if fitting >= max(1, checkable) else search(text, pieces)
