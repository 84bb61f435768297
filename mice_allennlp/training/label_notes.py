"""Stage 1 of the default editor: what labels mean, from rows that the predictor is sure of."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import zip_longest
from math import log, sqrt

from mice_allennlp.classifiers import Classifier
from mice_allennlp.classifiers.many_rows import predictions
from mice_allennlp.editors.rewrite.notes import LabelNote, is_impersonal
from mice_allennlp.labels.multi_label import off
from mice_allennlp.tasks import Example
from mice_allennlp.text.identities import is_identity_term
from mice_allennlp.text.sentences import short_sentences
from mice_allennlp.text.words import word_spans

MOST_ROWS = 300
# The predictor reads this many characters from the middle of a row, to keep Stage 1 short.
_EXCERPT = 500
_FREQUENT_WORDS, _TYPICAL_WORDS, _EXAMPLES, _CANDIDATES = 30, 12, 6, 16
_EXAMPLE_WORDS = range(3, 11)
# A name of this many letters explains itself. A shorter one may, as `joy` does and `comp` does not.
_TELLING_NAME = 5
# The judge reads so many of a label's words, and a description needs this many that are reasons.
_JUDGED_WORDS, _FEWEST_REASONS = 8, 3
# Words for a label must fit this share of so many of its rows.
_FITS, _JUDGED_ROWS = 0.3, 10

Describer = Callable[[str | None, LabelNote], str | None]
# Whether a word or a text is a reason for a label, which is given in words.
IsReason = Callable[[str, str], bool]


def label_notes(
    classifier: Classifier,
    examples: Sequence[Example],
    names: dict[str, str],
    described: Collection[str],
    describe: Describer,
    is_reason: IsReason | None,
) -> dict[str, LabelNote]:
    """
    `names` are the labels' words so far. The user has `described` some, and those stay. A label's
    typical words hold the predictor's shortcuts too, so only those that are reasons are kept:
    none, if there is nobody to ask.
    """
    labels = examples[0].labels
    scored = list(zip(examples, predictions(classifier, [*map(_excerpt, examples)]), strict=True))
    sure = {}
    for label in labels:
        given = sorted((x for x in scored if x[1].gives(label)), key=lambda x: -x[1].probs[label])
        sure[label] = [example for example, _ in given[: max(5, 2 * len(given) // 3)]]
    everywhere = Counter(word for example in examples for word in _vocabulary(example.text))
    notes, unfit = {}, []
    for label, rows in sure.items():
        words = _surest(classifier, label, rows, _typical_words(rows, everywhere, len(examples)))
        name, description = names.get(label), None
        sentences = _examples(classifier, label, rows, words)
        # A pair's label is a relation, which the words of one side do not show.
        if len(examples[0].inputs) == 1:
            is_short = sum(map(str.isalpha, name or "")) < _TELLING_NAME
            if words and is_short and label not in described:
                rest = (each for each in sure.values() if each is not rows)
                others = [row for each in zip_longest(*rest) for row in each if row]
                description = _description(name, words, describe, is_reason)
                if is_reason and description:
                    shares = partial(_shares, rows, others, is_reason)
                    unfit += [label] * all(shares(x)[0] < _FITS for x in (name, description))
                    description = _if_better(description, name, shares)
            if meaning := description or name:
                judged = words[:_JUDGED_WORDS]
                words = tuple(word for word in judged if is_reason and is_reason(word, meaning))
                sentences = [x for x in sentences if not is_reason or is_reason(x, meaning)]
        notes[label] = LabelNote(description, words, tuple(sentences[:_EXAMPLES]))
    if len(labels) == 2 and len(unfit) == 1:  # It is whatever the other is not, as "ham" is.
        (other,) = set(labels) - set(unfit)
        if meaning := notes[other].description or names.get(other):
            notes[unfit[0]] = notes[unfit[0]]._replace(description=off(meaning), words=())
    return _without_ambiguous(notes)


def _description(
    name: str | None, words: tuple[str, ...], describe: Describer, is_reason: IsReason | None
) -> str | None:
    """A first one tells which words are reasons, and those alone give the second."""
    first = describe(name, LabelNote(None, words))
    reasons = tuple(word for word in words if first and is_reason and is_reason(word, first))
    return (
        describe(name, LabelNote(None, reasons))
        if _FEWEST_REASONS <= len(reasons) < len(words)
        else first
    )


def _shares(
    rows: Sequence[Example], others: Sequence[Example], is_reason: IsReason, meaning: str | None
) -> tuple[float, float]:
    """Of the label's own rows and of the others: how many the judge finds the meaning in."""
    own, other = (
        sum(is_reason(_excerpt(row).text, meaning) for row in some[:_JUDGED_ROWS] if meaning)
        / max(1, len(some[:_JUDGED_ROWS]))
        for some in (rows, others)
    )
    return own, other


def _if_better(
    description: str, name: str | None, shares: Callable[[str | None], tuple[float, float]]
) -> str | None:
    """It must fit the label's rows, and the name must not tell them from the others as well."""
    (own, other), (own_by_name, other_by_name) = shares(description), shares(name)
    name_serves = own_by_name - other_by_name >= max(_FITS, own - other - 1 / _JUDGED_ROWS)
    return description if own >= _FITS and not name_serves else None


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
) -> list[str]:
    """Short sentences to which the predictor gives the label by themselves, the surest first."""
    sentences = {
        sentence: row.with_text(sentence)
        for row in rows
        for span in short_sentences(row.text)
        if len(word_spans(sentence := span.of(row.text))) in _EXAMPLE_WORDS
        and is_impersonal(sentence)
    }
    chosen = sorted(sentences, key=lambda text: -len(_vocabulary(text).intersection(words)))
    chosen = chosen[:_CANDIDATES]
    found = zip(chosen, predictions(classifier, [sentences[text] for text in chosen]), strict=True)
    ranked = sorted(found, key=lambda each: -each[1].probs[label])
    return [text for text, prediction in ranked if prediction.gives(label)]


def _without_ambiguous(notes: dict[str, LabelNote]) -> dict[str, LabelNote]:
    """Words that two labels share would have the judges call one of them by the other's name."""
    counts = Counter(note.description for note in notes.values())
    return {
        label: note._replace(description=None) if counts[note.description] > 1 else note
        for label, note in notes.items()
    }
