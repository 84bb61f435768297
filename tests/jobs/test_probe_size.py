"""What a probe writes grows with its rows, and not with their square."""

import pytest

from mice_allennlp import MiceError, probe
from tests import toys

LABELS = ["negative", "positive"]


def counted(numbers):
    return " ".join(f"seat {1000 + 2 * n} was there." for n in range(numbers))


def test_a_long_row_gets_no_more_numbers_moved_than_a_short_one():
    found = probe(toys.counting, [counted(20), counted(1000)], "numbers", labels=LABELS)
    assert [len(found.filter(index=index)) for index in (0, 1)] == [40, 40]
    assert max(each.changes[0]["start"] for each in found) > len(counted(500))
    more = {"probes": [{"type": "numbers", "numbers": 30}]}
    assert len(probe(toys.counting, [counted(50)], labels=LABELS, overrides=more)) == 60


@pytest.mark.parametrize("row", [{"text": "a" + " b" * 50_000}, {"text": "a", "x": "b" * 100_000}])
def test_too_many_changes_for_a_rows_size_are_refused_before_any_is_scored(row):
    def predict(texts):
        assert not any(text.startswith("word") for text in texts)
        return toys.counting(texts)

    swap = {"one": ["a"], "many": [f"word{n}" for n in range(100)]}
    found = probe(predict, [row], swap=swap, labels=LABELS)
    with pytest.raises(MiceError, match="over 99 changes here, the limit for a row of 100,001"):
        _ = found.failure_rate
