import numpy as np
import pytest

from mice_allennlp.findings.cues import is_positive
from mice_allennlp.findings.intervals import effect_interval

# How a model's probability moves on each row, and the true mean of that.
MOVES = {
    "rare flips": (lambda rng, n: 0.95 * (rng.random(n) < 0.03) + 0.001, 0.0295),
    "rare flips backward": (lambda rng, n: 0.05 - 0.95 * (rng.random(n) < 0.03), 0.0215),
    "rare flips both ways": (lambda rng, n: rng.choice([-1, 0, 1], n, p=[0.02, 0.9, 0.08]), 0.06),
    "small and steady": (lambda rng, n: rng.normal(0.1, 0.03, n), 0.1),
    "half of all rows": (lambda rng, n: 1.0 * (rng.random(n) < 0.5), 0.5),
}


@pytest.mark.parametrize("moves", MOVES)
@pytest.mark.parametrize("rows", [12, 36])
def test_an_interval_covers_the_true_effect(moves, rows):
    draw, mean = MOVES[moves]
    rng = np.random.default_rng(0)
    intervals = [effect_interval(draw(rng, rows)) for _ in range(100)]
    assert sum(low <= mean <= high for low, high in intervals) >= 93


def test_where_nothing_moved_a_few_rows_still_might():
    """As for a share: after no case in 36, Clopper and Pearson's bound is 0.097."""
    assert effect_interval(np.zeros(36)) == pytest.approx((-0.097, 0.097), abs=0.005)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.normal(0, 0.1, 30),
        lambda rng: rng.choice([-1.0, 0, 1], 30, p=[0.1, 0.8, 0.1]),
        lambda rng: rng.choice([-1, 1], 12) * rng.exponential(0.1, 12) ** 2,
    ],
    ids=["normal", "flips", "heavy tails"],
)
def test_idle_cues_seldom_hold_however_many_are_tried(draw):
    """Of 100 audits with 20 idle cues each. Uncorrected, about 100 cues would hold."""
    rng = np.random.default_rng(1)
    assert sum(is_positive(draw(rng), 20) for _ in range(2000)) <= 8
    assert is_positive(np.abs(draw(rng)) + 0.01, 20)
