"""Two models' figures on the same rows, against counts made by hand."""

import msgspec
import pytest

from mice_allennlp.findings.performance import Answer, Compared, Performance
from mice_allennlp.reports.words import performance as words


def answer(spam):
    return Answer(("spam" if spam > 0.5 else "ham",), {"ham": 1 - spam, "spam": spam})


def rows(count, gold, before, after, source="web"):
    return [Compared((gold,), answer(before), answer(after), [("source", source)])] * count


# The second model misses 20 of 40 spam rows, but ranks them above 50 of the 60 others.
MAIL = [
    *rows(20, "spam", 0.9, 0.9),
    *rows(20, "spam", 0.9, 0.4, "Phone"),
    *rows(30, "ham", 0.1, 0.1),
    *rows(20, "ham", 0.8, 0.2),
    *rows(10, "ham", 0.8, 0.45, "phone "),
]


def shares(paired):
    return paired.rows, pytest.approx(paired.before), pytest.approx(paired.after)


def test_a_rise_in_accuracy_does_not_hide_a_drop_in_recall():
    found = Performance.of(MAIL)
    spam = found.labels[0]
    assert shares(found.accuracy) == (100, 0.7, 0.8)
    assert (spam.label, shares(spam.recall)) == ("spam", (40, 1, 0.5))
    assert shares(spam.false_alarms) == (60, 0.5, 0)
    assert shares(spam.at_equal_recall) == (60, 0.5, 1 / 6)
    assert found.largest_drop()[:2] == (0.5, 'the drop in the recall of "spam"')
    assert [(x.value, shares(x.accuracy)) for x in found.slices] == [
        ("Phone", (30, 2 / 3, 1 / 3)),
        ("web", (70, 5 / 7, 1)),
    ]
    assert msgspec.convert(msgspec.to_builtins(found), Performance) == found
    assert words.sentences(found)[:3] == [
        "On 100 labelled rows, accuracy went from 0.700 to 0.800, which may be chance.",
        "The recall of spam fell from 1.000 to 0.500.",
        "At equal recall, the share of false alarms for spam fell from 0.500 to 0.167.",
    ]
    lines = {line[0]: line[1:5] for line in words.table(found).rows}
    assert lines["source = Phone: recall of spam"] == ["20", "1.000", "0.000", "-1.000"]


def test_the_interval_is_paired():
    """Ten rows of 1,000 change, all one way. Two separate intervals would overlap."""
    same = [*rows(500, "spam", 0.9, 0.9), *rows(490, "spam", 0.1, 0.1)]
    found = Performance.of([*same, *rows(10, "spam", 0.1, 0.9)])
    assert 0 < found.accuracy.interval[0] < 0.01 < found.accuracy.interval[1] < 0.02
    assert found.largest_drop().rate == 0


def test_multi_label_rows_count_for_each_label_and_unlabelled_ones_for_none():
    probs = {"a": 0.5, "b": 0.5}
    both, one = Answer(("a", "b"), probs), Answer(("a", "not b"), probs)
    found = Performance.of([Compared(("a", "b"), both, one), Compared(("a", "not b"), both, one)])
    b, a = found.labels
    assert (b.label, shares(b.recall), shares(b.false_alarms)) == ("b", (1, 1, 0), (1, 1, 0))
    assert (a.label, a.false_alarms, b.at_equal_recall) == ("a", None, None)
    assert Performance.of([Compared((), both, one)]) is None
