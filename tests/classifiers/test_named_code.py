"""An archive's config imports nothing that the user has not asked for."""

import importlib
import json
import pickle
import shutil
import tarfile
from pathlib import Path

import pytest
import torch

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import AllenNlpClassifier
from mice_allennlp.config.layers import merged, overridden
from mice_allennlp.jobs.workers.worker import Worker
from mice_allennlp.tasks.case import Case
from tests import advice, archives
from tests.advice import TOY

THEIRS = """
from pathlib import Path

import torch
from allennlp.modules.seq2vec_encoders import BagOfEmbeddingsEncoder

Path("imported").touch()


class Bag(BagOfEmbeddingsEncoder):
    pass


class PlainBag(torch.nn.Module):
    def __init__(self, embedding_dim):
        super().__init__()
        self.get_output_dim = lambda: embedding_dim

    def forward(self, tokens, mask):
        return (tokens * mask[..., None]).sum(1)
"""
TEXT = "the cast was great."


def encoder(kind):
    return {"model.seq2vec_encoder": {**archives.BAG, "type": kind}}


@pytest.fixture
def naming(archive, write_module, tmp_path, monkeypatch):
    """The archive with other values in its config, beside an importable module `theirs`."""
    write_module("theirs", THEIRS)
    monkeypatch.syspath_prepend(tmp_path)

    def make(values, name="theirs.tar.gz"):
        with tarfile.open(archive) as tar:
            config = json.load(tar.extractfile("config.json"))
        folder = tmp_path / name.partition(".")[0] / "model"
        shutil.copytree(Path(archive).with_name("vocabulary"), folder / "vocabulary")
        shutil.copy(Path(archive).with_name("best.th"), folder / "weights.th")
        (folder / "config.json").write_text(json.dumps(overridden(config, values)))
        return shutil.make_archive(str(folder), "gztar", folder)

    return make


@pytest.mark.parametrize(
    "values",
    [
        {"model.type": "theirs.Bag"},
        {"dataset_reader.type": "theirs.Bag"},
        {"validation_dataset_reader": {"type": "theirs.Bag"}},
        {"vocabulary.type": "theirs.Bag"},
        {"dataset_reader.tokenizer": "theirs.Bag"},
        {"dataset_reader.token_indexers.tokens.type": "theirs.Bag"},
        {"model.text_field_embedder.token_embedders.tokens.type": "theirs.Bag"},
        {"model.regularizer.regexes": [["weight", {"type": "theirs.Bag"}]]},
    ],
    ids=lambda values: next(iter(values)),
)
def test_no_place_in_the_config_imports(naming, values):
    with pytest.raises(MiceError, match='names "theirs.Bag".*import theirs first'):
        Explainer.load(naming(values), overrides=TOY)
    assert not Path("imported").exists()


def test_an_archive_that_the_archive_names_imports_nothing(naming):
    inner = naming(encoder("theirs.Bag"), "inner")
    taken = {"_pretrained": {"archive_file": inner, "module_path": "_seq2vec_encoder"}}
    with pytest.raises(MiceError, match='names "theirs.Bag"'):
        Explainer.load(naming({"model.seq2vec_encoder": taken}), overrides=TOY)
    assert not Path("imported").exists()


def test_a_spacy_pipelines_name_imports_no_other_package(naming):
    Path("theirs-1.dist-info").mkdir()
    Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    path = naming({"dataset_reader.tokenizer": {"type": "spacy", "language": "theirs"}})
    with pytest.raises(MiceError, match='names "theirs"'):
        Explainer.load(path, overrides=TOY)
    assert not Path("imported").exists()


@pytest.mark.parametrize("name", ["tarfile.TarFile", "allennlp.common.file_utils.ZipFile"])
def test_a_class_that_is_imported_but_is_no_component_is_not_called(naming, name):
    key = "name" if name.startswith("tarfile") else "file"
    path = naming({"dataset_reader.tokenizer": {"type": name, key: "written", "mode": "w"}})
    with pytest.raises(MiceError, match=name):
        Explainer.load(path, overrides=TOY)
    assert not Path("written").exists()


def test_a_config_is_not_run_as_jsonnet(naming):
    folder = Path(naming({}).removesuffix(".tar.gz"))
    config = (folder / "config.json").read_text()
    (folder / "config.json").write_text(config + ' + {"note": std.extVar("PATH")}')
    with pytest.raises(MiceError, match="not plain JSON"):
        Explainer.load(str(folder), overrides=TOY)


def test_an_editor_archives_config_is_not_read(naming, archive):
    with pytest.raises(MiceError, match="not a MiCE editor"):
        editor = naming({"model.type": "theirs.Bag"})
        Explainer.load(archive, editor, overrides={"judges": []}).prepare()
    assert not Path("imported").exists()


def test_allennlps_own_class_paths_need_no_flag(naming, archive):
    path = naming(encoder("allennlp.modules.seq2vec_encoders.BagOfEmbeddingsEncoder"))
    found, own = (Explainer.load(each, overrides=TOY).explain(TEXT) for each in (path, archive))
    assert found.original_probs == own.original_probs


@pytest.mark.parametrize("name", ["theirs.Bag", "theirs.PlainBag"])
def test_the_flag_that_the_refusal_names_allows_it(naming, explain_one, name):
    path = naming(encoder(name))
    refused = explain_one(path)
    assert refused.status == 1 and not Path("imported").exists()
    assert explain_one(path, *advice.flags(refused.err)).status == 0


def test_in_python_importing_the_module_allows_it(naming):
    importlib.import_module("theirs")
    assert Explainer.load(naming(encoder("theirs.Bag")), overrides=TOY).explain(TEXT).flipped


def test_a_worker_allows_only_the_packages_that_it_is_sent(naming):
    path = naming(encoder("theirs.PlainBag"))
    task = {"type": "classification", "keys": ["sentence"], "labels": ["negative", "positive"]}
    config = merged(TOY, {"classifier.path": path, "task": task})
    worker, threads = Worker(), torch.get_num_threads()
    with pytest.raises(MiceError, match="import theirs first") as refusal:
        worker.load(config, [], threads)
    assert "--include-package theirs" in pickle.loads(pickle.dumps(refusal.value)).wordings
    assert not Path("imported").exists()
    worker.load(config, ["theirs"], threads)
    assert worker.explain([Case.read(worker.search.task, {"sentence": TEXT})])[0][0].flipped


def test_a_config_does_not_turn_on_a_hugging_face_models_code(naming, bert, monkeypatch, tmp_path):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "hf"))
    folder = Path(shutil.copytree(bert, tmp_path / "with_code"))
    code = "from transformers import PreTrainedTokenizerFast\nopen('imported', 'w').close()\n"
    (folder / "own.py").write_text(code + "class Own(PreTrainedTokenizerFast): pass\n")
    file = folder / "tokenizer_config.json"
    own = {"auto_map": {"AutoTokenizer": [None, "own.Own"]}, "tokenizer_class": "Own"}
    file.write_text(json.dumps(json.loads(file.read_text()) | own))
    tokenizer = {"type": "pretrained_transformer", "model_name": str(folder)}
    tokenizer["tokenizer_kwargs"] = {"trust_remote_code": True}
    path = naming({"dataset_reader.tokenizer": tokenizer})
    with pytest.raises(MiceError, match="comes with its files") as refused:
        AllenNlpClassifier.from_archive(path)
    assert not Path("imported").exists()
    Explainer.load(path, overrides=TOY | advice.overrides(refused))
    assert Path("imported").exists()
