"""Reading a chat model's answer, and its probability, past its thinking."""

import pytest
import torch
import transformers

from mice_allennlp import Explainer, MiceError
from mice_allennlp.engines.endpoint import Endpoint, Question
from tests import toys
from tests.chat_server import completion, written

LABELS = ["negative", "positive"]
THOUGHT = ["Is it ", {"positive": 0.55, "negative": 0.45}, "? It is not negative."]
ANSWER = {"positive": 0.999, "negative": 0.001}
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    "reply",
    [
        written("<think>", *THOUGHT, "</think>", "\n\n", ANSWER),
        written("<th", "ink>", *THOUGHT, "</", "think", ">\n", ANSWER, "."),
        written(*THOUGHT, "</think>", ANSWER),
        written("[THINK]", *THOUGHT, "[/THINK]", "Label: ", ANSWER),
        written("<|channel|>analysis<|message|>", *THOUGHT, FINAL, ANSWER),
        # The server has taken the thinking out of the text, but not out of the tokens.
        written("<think>", *THOUGHT, "</think>", ANSWER, "<|im_end|>", text="positive"),
        written("", *THOUGHT, "", ANSWER, "", text="positive"),
        written(ANSWER, text=[{"type": "thinking"}, {"type": "text", "text": "positive"}]),
    ],
)
def test_the_answer_is_what_follows_the_thinking(server, load, reply):
    server.answer = lambda request: reply
    assert load().score(["a text"])[0] == pytest.approx(ANSWER)


def test_thinking_that_is_cut_off_is_no_answer(server, load):
    server.answer = lambda request: completion("<think>positive.", finish="length")
    with pytest.raises(MiceError, match="max_tokens"):
        load().score(["a text"])
    editor = {"path": "mock", "endpoint": server.url}
    overrides = {"editor": editor, "language_model": None, "judges": [], "fallback_editor": None}
    explainer = Explainer.load(toys.counting, labels=LABELS, overrides=overrides)
    with pytest.raises(MiceError, match=r"editor\.max_tokens"):
        explainer.explain("the film was great.")


def test_an_editor_is_given_no_line_of_the_thinking(server):
    server.answer = lambda request: completion("<think>\nperhaps\ndull\n</think>\n\nawful\nbad")
    assert Endpoint("mock", server.url).ask([Question("a", "b")], 99)[0].text == "awful\nbad"


@pytest.mark.parametrize(
    "steps, expected",
    [
        (
            [{"very": 0.9, "mixed": 0.1}, {" positive": 0.6, " negative": 0.4}],
            {"very positive": 0.54, "very negative": 0.36, "mixed": 0.1},
        ),
        (
            [{"very": 0.5, "Very": 0.4, "mix": 0.1}, {" pos": 0.6, " neg": 0.4}, "itive"],
            {"very positive": 0.54, "very negative": 0.36, "mixed": 0.1},
        ),
        (
            [{"mixed": 0.55, "very": 0.45}],
            {"mixed": 0.55, "very positive": 0.225, "very negative": 0.225},
        ),
        (
            [{"good": 0.8, "bad": 0.2}, {"<|im_end|>": 0.5, ".": 0.25, " enough": 0.25}, ""],
            {"good": 0.6, "good enough": 0.2, "bad": 0.2},
        ),
        ([{"1": 0.9, "2": 0.1}, {"0": 0.7, "\n": 0.3}], {"10": 0.63, "1": 0.27, "2": 0.1}),
        (
            ["The answer is", {" a": 0.5, " the": 0.5}, " word:", {" angry": 0.9, " calm": 0.1}],
            {"angry": 0.9, "calm": 0.1},
        ),
    ],
)
def test_labels_that_start_alike(server, load, steps, expected):
    server.answer = lambda request: written(*steps, text=spelled(steps))
    assert load(sorted(expected)).score(["a text"])[0] == pytest.approx(expected)


def spelled(steps):
    """As a server does, with no special token."""
    tokens = [step if isinstance(step, str) else next(iter(step)) for step in steps]
    return "".join(tokens).replace("<|im_end|>", "")


def test_the_label_is_the_one_written_even_if_another_is_likelier(server, load):
    steps = [{"very": 0.6, "mixed": 0.4}, {" positive": 0.55, " negative": 0.45}]
    server.answer = lambda request: written(*steps)
    found = load(["mixed", "very negative", "very positive"]).explain("the film was great.")
    assert found.original_label == "very positive" and not found.flipped
    assert found.original_probs["very positive"] == pytest.approx(0.33)


TURN = "{{ messages[0]['content'] }} label:"
EMPTY_BLOCK = "<think>\n\n</think>\n\n"


@pytest.mark.parametrize(
    "template, thinks, before_answer",
    [
        (TURN + "<think>\n\n", False, EMPTY_BLOCK),
        (TURN + "{% if enable_thinking is false %} the{% endif %}", False, " the"),
        (TURN, True, EMPTY_BLOCK),
        (TURN, False, ""),
    ],
)
def test_a_local_model_is_scored_where_its_answer_belongs(template, thinks, before_answer):
    torch.manual_seed(0)
    tokenizer = toys.sentence_piece_tokenizer()
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template = template
    config = transformers.PhiConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.5,
    )
    model = transformers.PhiForCausalLM(config).eval()
    model.lm_head.bias.data[tokenizer.convert_tokens_to_ids("<think>")] = 30 if thinks else -30
    overrides = {
        "classifier.prompt": "{text}",
        "editor.type": "toy",
        "language_model": None,
        "judges": [],
    }
    explainer = Explainer.load((model, tokenizer), labels=["great", "awful"], overrides=overrides)

    ids = tokenizer(f"the film was label:{before_answer}", return_tensors="pt")["input_ids"]
    logits = model(ids).logits[0, -1, tokenizer.convert_tokens_to_ids(["▁great", "▁awful"])]
    found = explainer.score(["the film was"])[0]
    assert list(found.values()) == pytest.approx(logits.softmax(0).tolist(), abs=1e-4)
