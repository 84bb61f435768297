"""However a model was saved, each engine gives it the same prompt and gets the same reply."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers.processors import TemplateProcessing

from mice_allennlp import MiceError
from mice_allennlp.engines import loading
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine, as_gguf, conversion
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.open_vino import OpenVinoEngine, as_openvino
from mice_allennlp.engines.token_engine import Request, TokenEngine
from tests.engines.one_reply import with_one_reply

REPLY = "the film was awful."
CHAT = Chat("Rewrite it.", (("it was bad.", "it was good."),), "the film was great.")
START, END = 0, 1
TURNS = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}<|im_start|>assistant\n"
REFUSES = "{% if m.role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
ENGINES = {
    "transformers": lambda name: TransformersEngine(name, -1),
    "openvino": lambda name: OpenVinoEngine(as_openvino(LlamaModel(name))),
    "llama.cpp": lambda name: LlamaCppEngine(as_gguf(LlamaModel(name))),
}


@pytest.fixture(scope="module")
def trained(chat_model, tmp_path_factory):
    return with_one_reply(chat_model, tmp_path_factory.mktemp("trained"), REPLY)


@pytest.fixture
def folder(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return str(shutil.copytree(trained, tmp_path / "model"))


@pytest.fixture(params=ENGINES)
def load(request):
    return ENGINES[request.param]


def change(folder, name, without=(), **values):
    file = Path(folder, f"{name}.json")
    saved = {k: v for k, v in json.loads(file.read_bytes()).items() if k not in without}
    file.write_text(json.dumps(saved | values))


def prompt(engine):
    """The tokens that the model gets."""
    if isinstance(engine, TokenEngine):
        return engine.encode(CHAT)
    return engine._called("tokenize", content=engine._prompt(CHAT), add_special=True)["tokens"]


@pytest.mark.parametrize("knows_it", ["generation_config", "config", "tokenizer_config"])
def test_an_end_token_counts_wherever_it_is_saved(folder, load, knows_it):
    """llama.cpp knows <|im_end|> by its name, so here it has another."""
    for file in ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja"):
        (path := Path(folder, file)).write_text(path.read_text().replace("im_end", "over"))
    if knows_it == "tokenizer_config":
        change(folder, "generation_config", eos_token_id=START)
        change(folder, "config", eos_token_id=START)
    else:
        change(folder, "tokenizer_config", eos_token="<|im_start|>")
        change(folder, "config", eos_token_id=START)
        change(folder, knows_it, eos_token_id=[START, END])
    if knows_it == "config":
        Path(folder, "generation_config.json").unlink()
    assert load(folder).reply(CHAT, 12) == REPLY


def test_a_reply_goes_on_from_its_start_and_stops_where_it_is_told(folder, load):
    engine = load(folder)
    for start in ("a film", "a film ", "<|im_end|> \ud800 [INST] film"):
        assert engine.reply(CHAT, 12, start) == f"{start.rstrip()} was awful."
    assert engine.reply(CHAT, 12, until="lm wa") == "the film wa"
    assert engine.reply(CHAT, 12, "it was a film", "was") == "it was a film was"
    assert engine.reply(CHAT, 12, "a film", "never") == "a film was awful."
    assert engine.reply(CHAT, 3, until="film") == "the film"
    assert engine.reply(CHAT, 1, "a film", "awful") == ""


def test_the_prompt_is_neither_cut_nor_padded_nor_given_a_start_token(folder, load):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    expected = tokenizer.apply_chat_template(CHAT.messages())["input_ids"]
    backend = tokenizer.backend_tokenizer
    backend.enable_truncation(8)
    backend.enable_padding(length=300)
    backend.post_processor = TemplateProcessing("<|im_start|> $A", None, [("<|im_start|>", START)])
    backend.save(f"{folder}/tokenizer.json")
    change(folder, "tokenizer_config", bos_token="<|im_end|>", add_bos_token=True)
    assert prompt(load(folder)) == expected


@pytest.mark.parametrize(
    "loop",
    [
        "{% for m in messages %}" + REFUSES,
        "{% for m in messages %}{% if m.role == 'system' %}{% continue %}{% endif %}",
    ],
    ids=["refuses", "skips"],
)
def test_a_template_with_no_system_role_still_gets_the_instruction(folder, load, loop):
    Path(folder, "chat_template.jinja").write_text(loop + TURNS + "\n")
    engine = load(folder)
    text = transformers.AutoTokenizer.from_pretrained(folder).decode(prompt(engine))
    assert " ".join(text.split()).startswith("<|im_start|>user Rewrite it. it was bad.<|im_end|>")
    assert engine.reply(CHAT, 12) == REPLY


@pytest.mark.parametrize(
    "setting",
    [
        {"repetition_penalty": 100.0},
        {"no_repeat_ngram_size": 1},
        {"min_new_tokens": 11},
        {"suppress_tokens": [END]},
        {"num_beams": 2, "num_return_sequences": 2},
        {"return_dict_in_generate": True},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_saved_ways_of_generating_do_not_apply(folder, setting):
    change(folder, "generation_config", **setting)
    assert TransformersEngine(folder, -1).reply(CHAT, 12) == REPLY


def test_nor_does_a_penalty_in_a_gguf_file(folder, monkeypatch):
    def with_penalty(writer, model, add=conversion._add_shape):
        add(writer, model)
        writer.add_sampling_penalty_repeat(100.0)

    monkeypatch.setattr(conversion, "_add_shape", with_penalty)
    assert ENGINES["llama.cpp"](folder).reply(CHAT, 12) == REPLY


def test_weights_of_its_own_count_in_a_head_that_is_said_to_be_tied(folder, load):
    change(folder, "config", tie_word_embeddings=True)
    assert load(folder).reply(CHAT, 12) == REPLY


def test_a_head_that_is_neither_tied_nor_saved_is_refused(folder, load):
    weights = load_file(file := f"{folder}/model.safetensors")
    save_file({key: value.clone() for key, value in weights.items() if "lm_head" not in key}, file)
    with pytest.raises(MiceError, match="lm_head.weight"):
        load(folder)


@pytest.mark.parametrize("engine", ["openvino", "llama.cpp"])
@pytest.mark.parametrize("tied_as", ["model.embed_tokens.weight", "lm_head.weight"])
def test_what_a_config_leaves_out_is_as_transformers_has_it(folder, engine, tied_as):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.SmolLM3Config(
        vocab_size=len(tokenizer), hidden_size=64, intermediate_size=64, num_hidden_layers=4,
        num_attention_heads=8, pad_token_id=0, initializer_range=0.15,
    )  # fmt: skip
    model = transformers.SmolLM3ForCausalLM(config).eval()
    model.save_pretrained(folder)
    file = f"{folder}/model.safetensors"
    weights = {key: value.clone() for key, value in load_file(file).items()}
    weights[tied_as] = weights.pop("model.embed_tokens.weight")
    save_file(weights, file)
    left_out = ["tie_word_embeddings", "no_rope_layers", "no_rope_layer_interval", "rms_norm_eps"]
    change(folder, "config", [*left_out, "rope_parameters", "num_key_value_heads"])
    prompts, ran = torch.randint(len(tokenizer), (30, 100)), ENGINES[engine](folder)

    def first(ids):
        if engine == "openvino":
            return ran.answer(Request(ids, 1)).tokens[0]
        asked = {"prompt": ids, "n_predict": 1, "temperature": 0, "return_tokens": True}
        return ran._called("completion", **asked)["tokens"][0]

    expected = model(prompts).logits[:, -1].argmax(-1).tolist()
    # Eight bits may change a close choice.
    assert sum(first(ids) == x for ids, x in zip(prompts.tolist(), expected, strict=True)) >= 24


@pytest.mark.parametrize(
    "file, values",
    [
        ("generation_config", {"eos_token_id": [END, 50]}),
        ("tokenizer", {"normalizer": {"type": "Lowercase"}}),
        ("config", {"model_type": "smollm3", "no_rope_layers": [0]}),
    ],
)
def test_what_llama_cpp_cannot_be_told_goes_to_openvino(folder, monkeypatch, file, values):
    monkeypatch.setattr(loading, "cpu_has_avx512", lambda: False)
    change(folder, file, **values)
    engine = loading.load_engine(folder, -1)
    assert isinstance(engine, OpenVinoEngine) and engine.reply(CHAT, 12) == REPLY


def test_the_first_token_has_the_probability_that_the_model_gives_it(chat_model, folder, load):
    """An untrained model's is far from 1. Eight bits move it a little."""
    for name in (folder, chat_model):
        exact = TransformersEngine(name, -1)
        expected = exact.model(torch.tensor([prompt(exact)])).logits[0, -1].log_softmax(-1).max()
        assert load(name).first_token(CHAT)[1] == pytest.approx(expected.item(), abs=0.05)
    assert REPLY.startswith((word := load(folder).first_token(CHAT)[0]).strip()) and word.strip()
