import json
import shutil
import tarfile
from pathlib import Path
from random import Random

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import HuggingFaceClassifier
from mice_allennlp.config.layers import overridden
from mice_allennlp.editors import T5Editor
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.text.words import word_spans
from mice_allennlp.training.recipe import recipe
from tests import archives, toys

ROOT = Path(__file__).parents[2]
NO_LM = {"language_model": None, "judges": []}


def config(name, predictor, data, t5, **more):
    overrides = {
        "dataset_reader.data": str(data),
        "dataset_reader.classifier.path": str(predictor),
        "model.model_name": str(t5),
    }
    params = Params.from_file(ROOT / f"training_config/{name}.jsonnet", json.dumps(overrides))
    return overridden(params.as_dict(quiet=True), more)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "train.jsonl"
    return toys.write_rows(path, toys.reviews(400, clauses=2))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, bert, t5, rows):
    """An archive whose predictor and base model are gone."""
    folder = tmp_path_factory.mktemp("editor")
    predictor, base = shutil.copytree(bert, folder / "bert"), shutil.copytree(t5, folder / "t5")
    more = {"trainer.num_epochs": 4, "trainer.optimizer.lr": 5e-3, "trainer.patience": 4}
    path = archives.train(
        folder / "run", config("editor_imdb_small", predictor, rows, base, **more)
    )
    shutil.rmtree(predictor)
    shutil.rmtree(base)
    return path


def test_the_tuned_editor_writes_toward_the_label(tuned):
    task = ClassificationTask(["text"], ["Positive", "Negative"])
    example = task.example({"text": "the plot was long. the film was old."})
    editor, last = T5Editor(task, tuned), word_spans(example.text)[-2:-1]
    for label in task.labels:
        (fillings,) = editor.suggest(example, last, label, 3, Random(0))
        assert fillings[0].texts == (toys.DECISIVE[label.lower()],)


def test_the_archive_is_an_ordinary_one_without_the_predictors_weights(tuned):
    assert type(load_archive(tuned).model).__name__ == "EditorModel"
    with tarfile.open(tuned) as tar:
        weights = torch.load(tar.extractfile("weights.th"))
    assert {key.partition(".")[0] for key in weights} == {"t5", "_extra_state"}


def test_an_editor_for_other_labels_is_refused_unless_they_are_mapped(tuned):
    with pytest.raises(MiceError, match='tuned on the labels "NEGATIVE" and "POSITIVE".*label_map'):
        Explainer.load(toys.counting, tuned, labels=["0", "1"], overrides=NO_LM).explain("great")
    mapped = {**NO_LM, "task.label_map": {"0": "negative", "1": "positive"}}
    explainer = Explainer.load(toys.counting, tuned, labels=["0", "1"], overrides=mapped)
    assert explainer.explain("the film was great.").contrast_label == "0"


def read(settings, part):
    reader = DatasetReader.from_params(Params(settings["dataset_reader"]))
    return [instance["infill"] for instance in reader.read(part)]


def test_the_papers_split_shares_and_labels(bert, t5, tmp_path):
    wrong = [
        {"text": f"{row['text']} {n}", "label": "negative"}
        for n, row in enumerate(toys.reviews(40, clauses=4))
    ]
    data = toys.write_rows(tmp_path / "wrong.jsonl", wrong)

    def fields(part="train", **reader):
        return read(config("editor_imdb", bert, data, t5, dataset_reader=reader), part)

    def decisive_masked(found):
        return sum(any(w in " ".join(f.window.masked) for w in ("great", "awful")) for f in found)

    train = fields()
    assert (len(train), len(fields("validation"))) == (30, 10)
    shares = [len(word_spans(" ".join(field.window.masked))) / 21 for field in train]
    assert 0.19 <= min(shares) < max(shares) <= 0.58
    assert decisive_masked(train) == 30 > decisive_masked(fields(masker="random"))
    assert {field.prompt.before for field in train} == {
        f"label: {label}. input: " for label in toys.DECISIVE
    }
    assert {field.prompt.before for field in fields(labels="gold")} == {"label: negative. input: "}
    assert {field.prompt.before for field in fields(use_label=False)} == {"input: "}


def test_rankings_are_computed_once_for_all_epochs_and_for_recover(bert, t5, tmp_path, monkeypatch):
    data = toys.write_rows(tmp_path / "few.jsonl", toys.reviews(12, clauses=4))
    calls, gradients = [], HuggingFaceClassifier.gradients
    monkeypatch.setattr(
        HuggingFaceClassifier, "gradients", lambda *a: calls.append(a) or gradients(*a)
    )
    # With a learning rate of 0 the loss never falls, so training stops early.
    more = {"trainer.optimizer.lr": 0.0}
    archives.train(tmp_path / "run", config("editor_imdb", bert, data, t5, **more))
    assert len(list((tmp_path / "run").glob("metrics_epoch_*.json"))) == 2
    (tmp_path / "run/model.tar.gz").unlink()
    path = archives.train(
        tmp_path / "run", config("editor_imdb", bert, data, t5, **more), recover=True
    )
    self_checks = 2
    assert len(calls) == 12 + self_checks and Path(path).exists()


def test_the_small_config_is_the_commands_recipe_with_more_texts():
    small = Params.from_file(ROOT / "training_config/editor_imdb_small.jsonnet").as_dict(quiet=True)
    merged = overridden(small, recipe(2))
    assert merged == overridden(small, {"dataset_reader.max_texts": 2000})
    assert recipe(100)["dataset_reader"]["max_texts"] < 1000


@pytest.mark.slow
def test_two_processes_share_the_rows_with_none_seen_twice(bert, t5, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Or the two processes' threads spin on few cores.
    rows = [{"text": f"{row['text']} {n}"} for n, row in enumerate(toys.reviews(32, clauses=1))]
    data = toys.write_rows(tmp_path / "numbered.jsonl", rows)
    more = {
        "distributed": {"cuda_devices": [-1, -1]},
        "trainer.num_epochs": 1,
        "model": {"type": "noting_editor", "model_name": t5},
    }
    params = Params(config("editor_imdb", bert, data, t5, **more))
    train_model(params, tmp_path / "run", include_package=["tests.training.noting_editor"])
    seen = [file.read_text().splitlines() for file in (tmp_path / "run").glob("seen_*.txt")]
    assert [len(each) for each in seen] == [12, 12] and len({*seen[0], *seen[1]}) == 24
    assert Explainer.load(bert, tmp_path / "run/model.tar.gz", overrides=NO_LM).editor.tuning
