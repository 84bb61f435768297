"""Weights that are fetched only to be converted do not stay, and the user's own always do."""

import shutil
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub.utils import LocalEntryNotFoundError, filter_repo_objects

from mice_allennlp import MiceError
from mice_allennlp.engines.hugging_face import TransformersEngine
from mice_allennlp.engines.llama_model import LlamaModel
from mice_allennlp.engines.loading import load_engine
from tests.engines.real_model import CAPITALS

NAME, COMMIT = "maker/sharded", "a" * 40


class Hub:
    """Serves one model in shards, into caches that are laid out as the real ones."""

    def __init__(self, source, root):
        self.source, self.root, self.is_online, self.sent = source, root, True, []
        self.shards = sorted(file.name for file in source.glob("*.safetensors"))

    def file(self, name, file, cache_dir=None):
        model = Path(cache_dir or self.root / "hub", "models--maker--sharded")
        if not (target := model / "snapshots" / COMMIT / file).exists():
            if not (self.is_online and (self.source / file).exists()):
                raise LocalEntryNotFoundError(file)
            target.parent.mkdir(parents=True, exist_ok=True)
            (model / "refs").mkdir(exist_ok=True)
            (model / "refs/main").write_text(COMMIT)
            shutil.copy(self.source / file, target)
            self.sent.append(file)
        return target

    def snapshot(self, name, revision, allow_patterns, cache_dir):
        names = sorted(file.name for file in self.source.iterdir())
        wanted = filter_repo_objects(names, allow_patterns=allow_patterns)
        return [self.file(name, file, cache_dir) for file in wanted][0].parent

    @property
    def on_disk(self):
        return sorted(file.name for file in self.root.rglob("*.safetensors"))


@pytest.fixture
def hub(chat_model, tmp_path, monkeypatch):
    source = shutil.copytree(chat_model, tmp_path / "src", ignore=shutil.ignore_patterns("model.*"))
    model = transformers.AutoModelForCausalLM.from_pretrained(chat_model)
    model.save_pretrained(source, max_shard_size="100KB")
    found = Hub(source, tmp_path / "home")
    assert len(found.shards) > 1
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(found.root / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(found.root / "assets"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", found.file)
    monkeypatch.setattr("huggingface_hub.snapshot_download", found.snapshot)
    return found


@pytest.mark.parametrize("has_avx512", [True, False])
def test_only_the_converted_model_stays_and_it_is_found_offline(hub, monkeypatch, has_avx512):
    monkeypatch.setattr("mice_allennlp.engines.loading.cpu_has_avx512", lambda: has_avx512)
    assert LlamaModel(NAME).download_size > 0
    first = load_engine(NAME, -1).first_token(CAPITALS)
    assert set(hub.shards) <= set(hub.sent) and hub.on_disk == []
    hub.is_online = False
    assert LlamaModel(NAME).download_size == 0
    assert load_engine(NAME, -1).first_token(CAPITALS)[0] == first[0]


@pytest.mark.parametrize("count", [1, None], ids=["one shard", "all"])
def test_what_the_user_had_is_used_and_kept(hub, count):
    had = [hub.file(NAME, shard).name for shard in hub.shards[:count]]
    load_engine(NAME, -1)
    assert hub.on_disk == had and len(hub.sent) == len(set(hub.sent))


@pytest.mark.parametrize("stop", [KeyboardInterrupt, OSError])
def test_only_an_interrupted_conversion_keeps_its_download_for_the_next(hub, monkeypatch, stop):
    def read(_):
        raise stop

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, MiceError)):
        patch.setattr("mice_allennlp.engines.llama_model.StoredTensor.read", read)
        load_engine(NAME, -1)
    assert hub.on_disk == (hub.shards if stop is KeyboardInterrupt else [])
    hub.is_online = stop is OSError
    load_engine(NAME, -1)
    assert hub.on_disk == []


def test_for_a_gpu_the_weights_stay_and_transformers_loads_them(hub, chat_model):
    engine = TransformersEngine(str(LlamaModel(NAME).folder()), -1)
    model = transformers.AutoModelForCausalLM.from_pretrained(chat_model)
    assert torch.equal(engine.model.lm_head.weight, model.lm_head.weight)
    assert hub.on_disk == hub.shards


def test_a_folder_with_no_weights_is_told_so(hub):
    (hub.source / hub.shards[0]).unlink()
    with pytest.raises(MiceError, match=f"it has no {hub.shards[0]}"):
        load_engine(str(hub.source), -1)
