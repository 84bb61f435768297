"""A model that thinks unless it is told not to, behind llama.cpp's server on loopback."""

from unittest import mock

import pytest
import torch
import transformers

from mice_allennlp import Explainer
from mice_allennlp.engines.endpoint import DirectEndpoint, Endpoint, Question
from tests import toys
from tests.engines.one_reply import served

REPLY = "the film was awful."
# SmolLM3's template has these two switches. Here the model's reply shows how each was set.
TEMPLATE = (
    "{% set system = messages[0].content %}{% set is_plain = '/system_override' in system %}"
    "{% if not is_plain %}Today is the first day of the year, and these are your orders.{% endif %}"
    "{% set skips = enable_thinking is defined and not enable_thinking %}"
    "{% set block = '<think>\n\n</think>\n' if skips else '' %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{{ block if m.role == 'assistant' else '' }}"
    "{{ m.content.replace('/system_override', '') }}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{{ block }}"
    "{{ ';' if skips and messages | length > 4 and not is_plain else '' }}{% endif %}"
)


@pytest.fixture(scope="module")
def url(chat_model, tmp_path_factory):
    """The model attends to nothing, so the prompt's last token decides what it writes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(chat_model)
    tokenizer.add_tokens(["<think>", "</think>\n"])
    tokenizer.chat_template = TEMPLATE
    torch.manual_seed(0)
    config = transformers.AutoConfig.from_pretrained(chat_model, vocab_size=len(tokenizer))
    model = transformers.AutoModelForCausalLM.from_config(config)
    model.model.layers[0].self_attn.o_proj.weight.requires_grad_(False).zero_()
    texts = ["\n<think>????", f"</think>\n{REPLY}<|im_end|>", ";!<|im_end|>"]
    rows = [torch.tensor([tokenizer.encode(text)]) for text in texts]
    toys.fit(model, lambda step: {"input_ids": rows[step % 3], "labels": rows[step % 3]}, 120, 1e-2)
    folder = tmp_path_factory.mktemp("thinker")
    with served(toys.save(folder / "model", tokenizer, model), folder) as found:
        yield found


def test_left_alone_it_thinks_until_it_is_cut_off(url):
    (reply,) = Endpoint("editor", url).ask([Question("Rewrite.", "it was great.")], 40)
    assert (reply.text, reply.is_cut) == ("", True)


def test_as_the_editor_it_neither_thinks_nor_is_told_the_date(url):
    overrides = {"editor": {"path": "editor", "endpoint": url}, "language_model": None}
    overrides |= {"judges": [], "fallback_editor": None}
    explainer = Explainer.load(toys.counting, labels=["negative", "positive"], overrides=overrides)
    assert explainer.explain("the film was great.").edited == REPLY


def test_a_template_that_does_not_know_the_mark_is_not_sent_it(chat_model, tmp_path):
    with served(chat_model, tmp_path) as url:
        model = DirectEndpoint("editor", url, 2)
        with mock.patch.object(
            Question, "messages", autospec=True, side_effect=Question.messages
        ) as sent:
            model.ask([Question("Rewrite.", "it was great.")], 2)
    assert sent.call_args.args[0].instruction == "Rewrite."
