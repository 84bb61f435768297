"""Requests that wait for an engine go through it together, and no row can tell."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch

from mice_allennlp import Explainer
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine, as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.open_vino import OpenVinoEngine, as_openvino
from tests import toys
from tests.engines.one_reply import with_one_reply

TEXTS = [row["text"] for row in toys.reviews(8, seed=1)]
REQUESTS = [(Chat("Go on.", (), text), 4 + 8 * (n % 2)) for n, text in enumerate(TEXTS)]


@pytest.fixture
def engine(chat_model):
    """Its replies depend on the whole prompt, and end at any fifth token."""
    found = TransformersEngine(chat_model, -1)
    torch.manual_seed(0)
    for weights in found.model.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    found.ends = found.model.generation_config.eos_token_id = [*range(1, len(found.tokenizer), 5)]
    return found


def together(engine, check=lambda size: None):
    """Gives each request's future, and the batches' sizes. The first batch lets the rest gather."""
    sizes, generate = [], engine.model.generate

    def counted(input_ids, **options):
        time.sleep(0 if sizes else 0.5)
        sizes.append(len(input_ids))
        check(len(input_ids))
        return generate(input_ids=input_ids, **options)

    engine.model.generate, engine.batcher.padding = counted, 10_000
    with ThreadPoolExecutor(len(REQUESTS)) as threads:
        return [threads.submit(engine.reply, *each) for each in REQUESTS], sizes


def written(engine, chat, max_tokens):
    """One likeliest token after another, with no padding and no cache."""
    ids, reply = engine.tokenizer.apply_chat_template(chat.messages())["input_ids"], []
    for _ in range(max_tokens):
        token = engine.model(torch.tensor([ids + reply])).logits[0, -1].argmax().item()
        if token % 5 == 1:
            return engine.tokenizer.decode(reply, skip_special_tokens=True)
        reply.append(token)
    return ""


def test_a_batch_gives_each_the_reply_that_it_gets_alone(engine):
    expected = [written(engine, *each) for each in REQUESTS]
    assert "" in expected and len(set(expected)) > 3
    assert [engine.reply(*each) for each in REQUESTS] == expected
    replies, sizes = together(engine)
    assert [each.result() for each in replies] == expected
    assert sum(sizes) == 8 and max(sizes) >= 4


@pytest.fixture
def copier(chat_model, tmp_path, monkeypatch):
    """It ends every reply with "was awful.", and so shows whose start it was given."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return LlamaModel(with_one_reply(chat_model, tmp_path / "model", "the film was awful."))


def side_by_side(engine):
    starts = {"the": "", "a film": "", "one film was": "", "so the film": " was"}
    with ThreadPoolExecutor(4) as threads:
        ask = partial(engine.reply, Chat("Go on.", (), "Now."), 12)
        assert list(threads.map(ask, starts, starts.values())) == [
            *("the film was awful.", "a film was awful."),
            *("one film was awful.", "so the film was"),
        ]


def test_llama_cpps_slots_answer_at_once_and_read_the_instructions_once(copier, caplog):
    caplog.set_level("INFO")
    engine, gathered, slots = LlamaCppEngine(as_gguf(copier), 2), threading.Barrier(2), set()

    def completed(slot, prompt, complete=engine._completed, **options):
        if "Now." not in prompt:
            return complete(slot, prompt, **options)
        slots.add(slot), gathered.wait(60)
        assert (found := complete(slot, prompt, **options))["timings"]["cache_n"] > 5
        return found

    engine._completed = completed
    side_by_side(engine)
    assert slots == {0, 1} and caplog.text.count("reads its instructions") == 1


@pytest.mark.parametrize("slots", [1, 3])
def test_openvino_decodes_as_many_together_as_it_has_slots(copier, slots):
    engine, sizes = OpenVinoEngine(as_openvino(copier), slots), []

    def started(request, start=engine._started):
        while not sizes and engine._waiting.qsize() < 3:
            time.sleep(0.01)
        sizes.append(sum(not each.answered.done() for each in engine._taken))
        return start(request)

    engine._started = started
    side_by_side(engine)
    assert (max(sizes) > 1) == (slots > 1) and max(sizes) <= slots


def test_a_batch_that_does_not_fit_is_split(engine):
    def check(size):
        if size > 2:
            raise torch.cuda.OutOfMemoryError

    replies, sizes = together(engine, check)
    assert max(sizes) > 2
    assert [each.result() for each in replies] == [written(engine, *each) for each in REQUESTS]


def test_an_error_reaches_all_who_wait_and_the_engine_goes_on(engine):
    replies, _ = together(engine, lambda size: 1 / 0)
    assert all(isinstance(each.exception(), ZeroDivisionError) for each in replies)
    del engine.model.generate
    assert engine.reply(*REQUESTS[1]) == written(engine, *REQUESTS[1])


@pytest.mark.parametrize(
    "editor, keywords, is_side_by_side",
    [
        (None, {}, True),
        (None, {"cuda_device": -1}, False),
        (None, {"find": "any"}, False),
        (None, {"find": "cause"}, False),
        ("editor.gguf", {}, False),
    ],
)
def test_rows_go_side_by_side_only_for_an_editor_on_a_gpu(
    monkeypatch, editor, keywords, is_side_by_side
):
    monkeypatch.setattr("mice_allennlp.engines.devices.gpu_count", lambda: 1)
    explainer = Explainer.load(toys.counting, editor, labels=["negative", "positive"], **keywords)
    assert (explainer.rows_at_once > 1) == is_side_by_side
