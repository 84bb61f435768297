"""The predictor, the editor and the judge against llama.cpp's server, on loopback."""

import re

import pytest
import torch
import transformers
import xllamacpp

from mice_allennlp import Explainer
from mice_allennlp.engines.endpoint import Endpoint
from mice_allennlp.engines.llama_cpp import as_gguf
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.judges.chat import ChatJudge
from mice_allennlp.text.edits import Edit

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LABELS = ["negative", "positive"]
# So small a model keeps to a form only if it is shown some. The server's template shows it.
TEMPLATE = r"""
{%- macro turn(role, text) %}
  {{- '<|im_start|>' + role + '\n' + text + '<|im_end|>\n' }}
{%- endmacro %}
{%- if 'yes, no' in messages[0].content %}{% set shown = [
  ['{"before": "it was fine.", "after": "was it of the."}', 'no'],
  ['{"before": "it was fine.", "after": "it was bad."}', 'yes'],
] %}{% elif messages | length > 2 %}{% set shown = [] %}{% else %}{% set shown = [
  ['Review: "A dull book."', 'negative'], ['Review: "A lovely book."', 'positive'],
] %}{% endif %}
{%- for message in messages %}
  {%- if loop.last %}{% for pair in shown %}
    {{- turn('user', pair[0]) + turn('assistant', pair[1]) }}
  {%- endfor %}{% endif %}
  {{- turn(message.role, message.content) }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"""


@pytest.fixture(scope="module")
def chat(shared, tmp_path_factory):
    params = xllamacpp.CommonParams()
    file = as_gguf(LlamaModel(SMOL))
    params.model.path, params.hostnames = str(file), ["127.0.0.1"]
    params.n_ctx, params.n_parallel, params.chat_template = 1024, 1, TEMPLATE
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    server = xllamacpp.Server(params)
    yield {"type": "chat", "path": SMOL, "endpoint": f"{server.listening_address}/v1"}


@pytest.fixture
def expected(monkeypatch):
    """The first answer's probability for the last question, from transformers' own model."""
    asked, ask = [], Endpoint.ask
    monkeypatch.setattr(Endpoint, "ask", lambda *a, **k: asked.extend(a[1]) or ask(*a, **k))

    @torch.no_grad()
    def probability(*answers):
        tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
        model = transformers.AutoModelForCausalLM.from_pretrained(SMOL).float()
        turns = zip(("system", "user"), asked[-1][:2], strict=True)
        inputs = tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns],
            chat_template=TEMPLATE,
            add_generation_prompt=True,
            return_tensors="pt",
        )
        probs = model(**inputs).logits[0, -1].softmax(0)
        spelled = [tokenizer.convert_tokens_to_ids([a, a.title()]) for a in answers]
        first, second = (probs[ids].sum().item() for ids in spelled)
        return pytest.approx(first / (first + second), abs=0.1)  # The server's weights are int8.

    return probability


def test_as_the_predictor(chat, expected):
    classifier = {"endpoint": chat["endpoint"], "prompt": "Review: {text}"}
    overrides = {
        "classifier": classifier,
        "editor.type": "toy",
        "language_model": None,
        "judges": [],
    }
    explainer = Explainer.load(SMOL, labels=LABELS, overrides=overrides)
    found = explainer.explain("A great film.")
    assert found.original_label == "positive" and found.flipped
    (probs,) = explainer.score(["A long film."])
    assert 0.01 < probs["negative"] < 0.99 and probs["negative"] == expected(*LABELS)


def test_as_the_editor(chat):
    praise = "The meal was great, and we all had a lovely time there."

    def words(text):
        return set(re.findall(r"\w+", text.lower()))

    def liking(texts):
        """So small an editor cannot turn a sentence round, so any new word flips it."""
        return [LABELS[words(text) <= words(praise)] for text in texts]

    overrides = {
        "editor": {**chat, "type": "rewrite"},
        "language_model": None,
        "judges": [],
        "fallback_editor": None,
    }
    describe = {"negative": "a complaint", "positive": "a compliment"}
    explainer = Explainer.load(liking, labels=LABELS, describe=describe, overrides=overrides)
    found = explainer.explain(praise)
    assert found.flipped and found.edited.startswith("The meal")


def test_as_a_judge(chat, expected):
    judge = ChatJudge(SMOL, chat["endpoint"], "reads")
    (score,) = judge.score([Edit.between("it was great.", "it was awful.")], None)
    assert 0.01 < score < 0.99 and score == expected("yes", "no")
