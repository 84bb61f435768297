"""Stage 1 of the default editor: what labels mean, from rows that the predictor is sure of."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from math import log, sqrt

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.editors.rewrite.notes import LabelNote
from mice_allennlp.tasks import Example
from mice_allennlp.text.identities import is_identity_term
from mice_allennlp.text.sentences import short_sentences
from mice_allennlp.text.words import word_spans

MOST_ROWS = 300
# The predictor reads this many characters from the middle of a row, to keep Stage 1 short.
_EXCERPT = 500
_FREQUENT_WORDS, _TYPICAL_WORDS, _EXAMPLES, _CANDIDATES = 30, 12, 3, 6
_EXAMPLE_WORDS = range(4, 25)
# A name of this many letters explains itself. A shorter one may, as `joy` does and `comp` does not.
_TELLING_NAME = 5
# The judge reads so many of a label's words, and a description needs this many that are reasons.
_JUDGED_WORDS, _FEWEST_REASONS = 8, 3

Describer = Callable[[str | None, LabelNote], str | None]
# Whether a word is a reason for a label, which is given in words.
IsReason = Callable[[str, str], bool]


def label_notes(
    classifier: Classifier,
    examples: Sequence[Example],
    names: dict[str, str],
    described: Collection[str],
    describe: Describer,
    is_reason: IsReason,
) -> dict[str, LabelNote]:
    """
    `names` are the labels' words so far. The user has `described` some, and those stay. A label's
    typical words hold the predictor's shortcuts too, so only those that are reasons are kept.
    """
    labels = examples[0].labels
    scored = list(zip(examples, predictions(classifier, [*map(_excerpt, examples)]), strict=True))
    sure = {}
    for label in labels:
        given = sorted((x for x in scored if x[1].gives(label)), key=lambda x: -x[1].probs[label])
        sure[label] = [example for example, _ in given[: max(5, 2 * len(given) // 3)]]
    everywhere = Counter(word for example in examples for word in _vocabulary(example.text))
    notes = {}
    for label, rows in sure.items():
        words = _surest(classifier, label, rows, _typical_words(rows, everywhere, len(examples)))
        name, description = names.get(label), None
        # A pair's label is a relation, which the words of one side do not show.
        if len(examples[0].inputs) == 1:
            if (
                words
                and label not in described
                and sum(map(str.isalpha, name or "")) < _TELLING_NAME
            ):
                description = _description(name, words, describe, is_reason)
            if meaning := description or name:
                words = tuple(word for word in words[:_JUDGED_WORDS] if is_reason(word, meaning))
        notes[label] = LabelNote(description, words, _examples(classifier, label, rows, words))
    return _without_ambiguous(notes)


def _description(
    name: str | None, words: tuple[str, ...], describe: Describer, is_reason: IsReason
) -> str | None:
    """A first one tells which words are reasons, and those alone give the second."""
    first = describe(name, LabelNote(None, words))
    reasons = tuple(word for word in words if first and is_reason(word, first))
    return (
        describe(name, LabelNote(None, reasons))
        if _FEWEST_REASONS <= len(reasons) < len(words)
        else first
    )


def _excerpt(example: Example) -> Example:
    start = max(0, (len(example.text) - _EXCERPT) // 2)
    return example.with_text(example.text[start : start + _EXCERPT].strip() or ".")


def _vocabulary(text: str) -> set[str]:
    return {word for span in word_spans(text) if (word := span.of(text).casefold()).isalpha()}


def _typical_words(
    rows: Sequence[Example], everywhere: Counter[str], total: int
) -> tuple[str, ...]:
    """By the log-odds that a row of the label has the word, in standard errors."""
    inside = Counter(word for example in rows for word in _vocabulary(example.text))

    def score(word: str) -> float:
        outside = everywhere[word] - inside[word]
        cells = [inside[word], len(rows) - inside[word], outside, total - len(rows) - outside]
        a, b, c, d = (cell + 0.5 for cell in cells)
        return log(a * d / (b * c)) / sqrt(1 / a + 1 / b + 1 / c + 1 / d)

    telling = (w for w in inside if (len(w) > 2 or not w.isascii()) and not is_identity_term(w))
    ranked = sorted(telling, key=lambda w: (-score(w), w))
    return tuple(word for word in ranked[:_FREQUENT_WORDS] if score(word) > 0)


def _surest(
    classifier: Classifier, label: str, rows: Sequence[Example], words: Sequence[str]
) -> tuple[str, ...]:
    """In a few rows, many words go with a label by chance. The predictor knows which do not."""
    found = predictions(classifier, [rows[0].with_text(word) for word in words])
    probs = {word: each.probs[label] for word, each in zip(words, found, strict=True)}
    return tuple(sorted(words, key=lambda word: -probs[word])[:_TYPICAL_WORDS])


def _examples(
    classifier: Classifier, label: str, rows: Sequence[Example], words: Collection[str]
) -> tuple[str, ...]:
    """Short sentences with typical words, to which the predictor gives the label by themselves."""
    sentences = {
        sentence: row.with_text(sentence)
        for row in rows
        for span in short_sentences(row.text)
        if len(word_spans(sentence := span.of(row.text))) in _EXAMPLE_WORDS
    }
    chosen = sorted(sentences, key=lambda text: -len(_vocabulary(text).intersection(words)))
    chosen = chosen[:_CANDIDATES]
    found = zip(chosen, predictions(classifier, [sentences[text] for text in chosen]), strict=True)
    return tuple(text for text, prediction in found if prediction.gives(label))[:_EXAMPLES]


def _without_ambiguous(notes: dict[str, LabelNote]) -> dict[str, LabelNote]:
    """Words that two labels share would have the judges call one of them by the other's name."""
    counts = Counter(note.description for note in notes.values())
    return {
        label: note._replace(description=None) if counts[note.description] > 1 else note
        for label, note in notes.items()
    }
