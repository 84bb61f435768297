from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, multinomial

from mice_allennlp import probe
from mice_allennlp.findings.intervals import share_interval, shift_interval
from mice_allennlp.reports.summary import Summary
from tests.reports.records import flip

SWAP = {"old": ["film"], "new": ["movie"]}


@pytest.mark.parametrize("flips, rows", [(0, 1), (0, 16), (3, 16), (16, 16), (1, 2000)])
def test_a_share_has_wilsons_interval(flips, rows):
    expected = binomtest(flips, rows).proportion_ci(method="wilson")
    assert share_interval(flips / rows, rows) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rows", [1, 5, 16])
@pytest.mark.parametrize("down, up", [(0, 0.02), (0, 0.1), (0, 0.5), (0.1, 0.3), (0, 0.9)])
def test_the_interval_of_a_shift_covers_the_true_mean(rows, down, up):
    """Exactly, over every sample from a model whose probability moves by -1, 0 or 1."""
    covered = 0
    for downs, ups in product(range(rows + 1), repeat=2):
        if (still := rows - downs - ups) >= 0:
            low, high = shift_interval(np.repeat([-1.0, 0, 1], [downs, still, ups]), 1)
            chance = multinomial.pmf([downs, still, ups], rows, [down, 1 - down - up, up])
            covered += chance * (low <= up - down <= high)
    assert covered >= 0.9


@pytest.mark.parametrize("rows, most", [(1, 0.79), (16, 0.19)])
def test_a_group_with_no_flip_allows_some(rows, most):
    def model(texts):
        return ["yes"] * len(texts)

    found = probe(model, [f"film {i}" for i in range(rows)], swap=SWAP, labels=["no", "yes"])
    (group,) = found.groups()
    assert (group["flip_rate"]["high"], group["shifts"]["yes"]["low"]) == pytest.approx(
        (most, -most), abs=0.005
    )
    assert not group["is_finding"]


def test_the_shift_of_an_output_needs_rows_that_show_its_range():
    def shift(rows):
        texts = ["film" + "!" * 10 * (i % 2) for i in range(rows)]
        found = probe(
            lambda texts: list(map(len, texts)),
            texts,
            swap=SWAP,
            overrides={"classifier.threshold": 100},
        )
        return found.groups()[0]["shifts"]["the output"]

    assert shift(2) == {"mean": pytest.approx(1), "low": None, "high": None}
    many = shift(100)
    assert 0 < many["low"] < 1 < many["high"] < 2


def test_the_edits_of_one_row_count_as_one_in_the_interval_of_a_search():
    records = [flip("a", "b", index=i // 3, status="not_flipped") for i in range(48)]
    records.append(flip("a", "b", index=16, status="skipped"))
    assert Summary(records, {}).headlines()[0].spread == "95%: 0.00 to 0.19"
