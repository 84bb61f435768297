"""A model that is random on some rows is noticed, and no change is blamed for it."""

from pathlib import Path
from random import Random

import pytest

from mice_allennlp import Explanations, MiceError, probe
from tests import toys
from tests.chat_server import ChatServer, classify, completion

LABELS = ["negative", "positive"]
# The check at the start sees only the first rows.
TEXTS = ["the film was great."] * 6 + ["the strange ending was quiet.", "the plot was awful."]
COIN = Random(0)


def unsure(texts):
    """It tosses a coin for any text that is much like the seventh."""
    is_like = [sum(word in text for word in ("strange", "ending", "quiet")) > 1 for text in texts]
    return [COIN.choice(LABELS) if each else "positive" for each in is_like]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("limit", [0, 1])
def test_a_check_neither_passes_nor_fails_on_noise(allennlp, seed, limit):
    COIN.seed(seed)
    data = toys.write_rows(Path("rows.jsonl"), [{"text": text} for text in TEXTS])
    options = ["--labels", *LABELS, "--probe", "typos", "--fail-above", limit]
    done = allennlp("mice-probe", f"{__name__}:unsure", data, *options)
    assert done.status == 1 and "would be chance" in done.err and "Typos" not in done.out


def test_noise_that_flips_nothing_is_noticed_too():
    def wavering(texts):
        sure = [COIN.uniform(0.6, 1) if "ending" in text else 0.9 for text in texts]
        return [[1 - each, each] for each in sure]

    COIN.seed(0)
    with pytest.raises(MiceError, match="would be chance"):
        probe(wavering, TEXTS, "negation", labels=LABELS)


def test_a_model_that_a_batch_moves_is_not_called_random():
    def padded(texts):
        moved = [0.3 * ("ending" in text and len(texts) % 2) for text in texts]
        return [[0.1 + each, 0.9 - each] for each in moved]

    for count in (7, 8):
        assert probe(padded, TEXTS[:count], "typos", labels=LABELS).failure_rate == 0


def test_a_search_reports_no_flip_that_was_chance(counting_explainer):
    COIN.seed(0)
    with pytest.raises(MiceError, match="would be chance"):
        counting_explainer(unsure).explain_many(TEXTS[6:7] * 3, progress=False)


def test_a_servers_row_that_turns_by_chance_has_no_result(allennlp):
    def answer(request):
        if "ending" not in request["messages"][-1]["content"]:
            return classify(request)
        asked.append(1)
        return completion(LABELS[len(asked) % 3 == 0])

    asked = []
    data = toys.write_rows(Path("rows.jsonl"), [{"text": text} for text in TEXTS[5:]])
    with ChatServer() as server:
        server.answer = answer
        options = ["--endpoint", server.url, "--labels", *LABELS, "--probe", "typos", "-s", "run"]
        done = allennlp("mice-probe", "mock", data, *options, "--fail-above", 1)
    assert done.status == 3 and "another label when it is asked again" in done.err
    assert [each.index for each in Explanations.open("run").filter(status="error")] == [1]
