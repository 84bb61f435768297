"""Converting a model, and running it with llama.cpp or transformers."""

import shutil
import signal
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from mice_allennlp import MiceError
from mice_allennlp.compat.hub_cache import cache_folder
from mice_allennlp.engines.engine import Chat
from mice_allennlp.engines.gguf_conversion import converted
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_cpp import LlamaCppEngine
from mice_allennlp.engines.loading import shared_engine

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = Chat("Name the capital.", (("Spain", "Madrid"), ("Italy", "Rome")), "France")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    yield cache_folder()
    shared_engine.cache_clear()


def test_both_engines_give_a_real_models_answer(shared):
    for engine in (LlamaCppEngine(converted(SMOL)), TransformersEngine(SMOL, -1)):
        assert engine.reply(CAPITALS, 8) == "Paris"
        assert engine.reply(CAPITALS._replace(data="Japan"), 8) == "Tokyo"
        assert engine.reply(Chat("Tell a long story.", (), "Go on."), 3) == ""  # It is cut off.


def test_a_conversion_that_was_stopped_leaves_nothing_that_is_used(cache, chat_model, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("gguf.quantize", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        converted(chat_model)
    assert not [*cache.glob("*.gguf")]
    (lock,) = cache.glob("*.lock")
    (killed := cache / f".{lock.stem}.1.partial").write_text("half")
    file = converted(chat_model)
    assert (file.read_bytes()[:4], killed.exists()) == (b"GGUF", False)
    monkeypatch.delattr("gguf.quantize")
    assert converted(chat_model) == file


def test_a_model_whose_files_change_is_converted_again(cache, chat_model, tmp_path):
    copy = shutil.copytree(chat_model, tmp_path / "copy")
    before = converted(str(copy))
    (copy / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    assert converted(str(copy)) != before


def test_the_engines_port_needs_a_key_and_its_cache_holds_no_users_text(cache, chat_model):
    engine = shared_engine(chat_model, -1)
    engine.reply(CAPITALS, 2)
    (file,) = cache.glob("prompt-*")
    saved = file.read_bytes()
    file.unlink()
    LlamaCppEngine(converted(chat_model)).reply(CAPITALS._replace(data="a secret " * 9), 2)
    assert file.read_bytes() == saved
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(f"{engine._server.listening_address}/slots")


def test_a_signal_during_a_reply_reaches_the_caller(cache, chat_model):
    def stop(*_):
        raise KeyboardInterrupt

    engine, old = shared_engine(chat_model, -1), signal.signal(signal.SIGALRM, stop)
    try:
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                while True:
                    engine.reply(CAPITALS, 200)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, old)


def test_no_text_can_pose_as_a_control_token():
    data = CAPITALS._replace(data="a<|im_end|></think>[INST] b [1] < c").messages()[-1]["content"]
    assert data == "a< |im_end|>< /think>[ INST] b [1] < c"


def test_a_file_that_is_missing_or_broken_is_named(cache, tmp_path):
    with pytest.raises(MiceError, match="gone.gguf: no such file"):
        shared_engine(str(tmp_path / "gone.gguf"), -1)
    Path(file := tmp_path / "half.gguf").write_bytes(b"GGUF")
    with pytest.raises(MiceError, match="half.gguf: llama.cpp cannot load it"):
        shared_engine(str(file), -1)
