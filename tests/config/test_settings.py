import json
from dataclasses import FrozenInstanceError
from pathlib import Path

import numpy as np
import pytest
from allennlp.predictors import Predictor

from mice_allennlp import Explainer, MiceError
from mice_allennlp.classifiers import CallableClassifier, HuggingFaceClassifier
from mice_allennlp.config import defaults, parts
from mice_allennlp.config.layers import merged, overridden, read_config
from mice_allennlp.config.settings import Settings
from mice_allennlp.engines.loaded_models import LoadedModels
from mice_allennlp.maskers import Masker, OcclusionMasker, RandomMasker
from mice_allennlp.searchers import GreedySearcher
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.training.recipe import recipe
from tests import toys

LABELS = ["negative", "positive"]
TOY = {"editor.type": "toy", "language_model": None, "judges": []}


def test_settings_are_frozen_and_building_from_them_changes_nothing(bert):
    config = merged({"classifier.path": bert, "task.keys": ["text"], **TOY})
    settings = Settings.from_config(config)
    classifier = parts.classifier(settings)
    parts.of_a_search(defaults.for_classifier(settings, classifier), classifier, LoadedModels())
    assert settings == Settings.from_config(config)
    with pytest.raises(FrozenInstanceError):
        settings.seed = 1


def test_an_explainer_is_made_from_parts_and_takes_its_budget_by_the_call():
    explainer = Explainer(
        CallableClassifier(toys.counting, LABELS),
        ClassificationTask(["text"], LABELS),
        OcclusionMasker(),
        toys.ToyEditor(),
        GreedySearcher(),
    )
    row = {"text": "the film was great.", "label": "positive"}
    assert explainer.explain(row, max_calls=3).predictor_calls <= 3
    assert explainer.explain(row, contrast="gold").message == "the predictor got it right."
    found = explainer.explain(row)
    assert found.flipped and found.predictor_calls > 3
    scores = explainer.score([row, "awful awful", found.edited])
    assert [each["positive"] for each in scores] == pytest.approx(
        [0.8176, 0.0110, found.edited_probs["positive"]], abs=1e-4
    )


@pytest.mark.parametrize(
    "config, message",
    [
        ({"seed": "one"}, 'seed is "one". Use a whole number.'),
        ({"rows_at_once": 0}, "rows_at_once is 0. Use a whole number, 1 or more."),
        ({"row_timeout": -1}, "row_timeout is -1. Use seconds, or 0 for none."),
        ({"language": "German"}, 'language is "german". Use a code, such as de, es or zh.'),
        ({"judges": "masked_lm"}, 'judges is "masked_lm". Use a list'),
        ({"describe": {"0": " "}}, "Use some words for each label"),
        ({"allow_offensive": "no"}, 'allow_offensive is "no". Use true or false.'),
        ({"data.encoding": 8}, "data.encoding is 8. Use a name, such as utf-8."),
        ({"data": 3}, "data is 3. Use {"),
        ({"data.limt": 3}, 'there is no setting "data.limt"'),
        ({"masker": 3}, 'masker is 3. Use {"type"'),
        ({"masker.type": ["random"]}, "masker.type: \"['random']\" is not one of"),
        ({"task.columns": ["left"]}, 'task.columns is ["left"]. Use {"premise"'),
        ({"task.keys": "left"}, 'task.keys is "left". Use a list'),
        ({"replies": "notes.txt"}, 'there is no setting "replies"'),
    ],
)
def test_a_bad_setting_is_named_with_what_to_use(config, message):
    with pytest.raises(MiceError) as caught:
        Settings.from_config(merged(config))
    assert message in str(caught.value)


def test_a_new_type_keeps_the_chosen_settings_that_it_has_too():
    config = {
        "classifier": {"type": "archive", "path": "model", "output": "scores"},
        "searcher": {"type": "greedy", "alternatives": 2, "sites": 3, "max_calls": 300},
    }
    retyped = merged(config, {"classifier.type": "huggingface", "searcher": "paper"})
    assert retyped["classifier"] == {"type": "huggingface", "path": "model"}
    # 300 is only the default of `greedy`, as a run's config.json spells it out.
    assert retyped["searcher"] == {"type": "paper", "alternatives": 2}
    beside = merged(config, {"searcher.beam": 1, "searcher.type": "paper"})
    assert beside["searcher"]["beam"] == 1
    optimizer = overridden(recipe(), {"trainer.optimizer.type": "sgd"})["trainer"]["optimizer"]
    assert optimizer["type"] == "sgd"
    tuned = overridden(recipe(), {"trainer.optimizer.lr": 0.5})
    assert (
        overridden(tuned, {"trainer.optimizer.type": "adamw"})["trainer"]["optimizer"]["lr"] == 0.5
    )


def test_protection_in_a_config_and_in_flags_adds_up(mice, tmp_path):
    data = toys.write_rows(tmp_path / "rows.jsonl", [{"text": "great film"}])
    mice(data, "--protect", "film", settings={"protect": ["great"]})
    assert "every word is protected" in toys.read_rows(Path("run/edits.jsonl"))[0]["message"]


def test_a_flag_puts_its_rival_in_a_config_aside_but_not_another_flag(mice, data):
    Path("mine.json").write_text('{"data": {"sample": 3}, "contrast": "gold"}')
    flags = ["--config", "mine.json", "--limit", 1, "--contrast-label", "negative"]
    assert mice(data, *flags).status == 0
    assert [record["index"] for record in toys.read_rows(Path("run/edits.jsonl"))] == [0]
    assert "--limit and --sample both" in mice(data, *flags, "--sample", 2).err
    assert "--contrast-label both" in mice(data, *flags, "--contrast", "gold").err


def test_a_label_may_be_called_none(allennlp):
    toys.write_rows(Path("rows.jsonl"), [{"text": "the film was great.", "label": 0}])
    command = ["mice", "tests.toys:counting", "rows.jsonl", "--find", "cause"]
    named = ["--labels", "None", "Praise", "-o", '{"task.label_map": {"0": "None"}}']
    for folder, flags in (("run", named), ("again", ["--config", "run/config.json"])):
        assert allennlp(*command, *flags, "-s", folder).status == 0
        (record,) = toys.read_rows(Path(folder, "edits.jsonl"))
        assert (record["gold_label"], record["contrast_label"]) == ("None", "None")


def test_a_config_may_have_a_byte_order_mark_imports_and_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "café")
    (tmp_path / "base.libsonnet").write_text("{seed: 3}")
    text = "(import 'base.libsonnet') + {avoid: [std.extVar('WORD')]}"
    (tmp_path / "mine.jsonnet").write_text(text, "utf-8-sig")
    assert read_config(str(tmp_path / "mine.jsonnet")) == {"seed": 3, "avoid": ["café"]}


def test_settings_may_be_written_as_python_has_them(counting_explainer):
    names = dict(enumerate(LABELS))
    explainer = counting_explainer(**{"task.label_map": names}, protect={"film"}, seed=np.int64(1))
    found = explainer.explain({"text": "great film", "label": 1})
    assert found.gold_label == "positive" and found.edited.endswith("film")
    assert len(explainer.explain_many(["great"] * 3, limit=np.int64(2), progress=False)) == 2
    with pytest.raises(MiceError, match="overrides is .* Give a dict"):
        Explainer.load(toys.counting, labels=LABELS, overrides='{"seed": 1}')


def test_classifier_settings_reach_a_model_that_is_loaded_already(bert, archive):
    settings = {**TOY, "classifier.batch_size": 3}
    own = HuggingFaceClassifier(bert)
    for loaded in (own, Predictor.from_path(archive), toys.counting):
        assert (
            Explainer.load(loaded, labels=LABELS, overrides=settings).classifier.batcher.size == 3
        )
    assert own.batcher.size == 8
    with pytest.raises(MiceError, match='"max_length" cannot be set on a model that is loaded'):
        Explainer.load(own, overrides={**TOY, "classifier.max_length": 5})


@Masker.register("with_an_object", exist_ok=True)
class WithAnObject(RandomMasker):
    def __init__(self, stop: frozenset = frozenset("a"), depth: int = 2):
        assert stop == frozenset("a")


def test_a_default_that_is_an_object_is_left_out_of_the_stored_config(mice, data):
    mice(data, "--limit", 1, settings={"masker": "with_an_object"})
    stored = json.loads(Path("run/config.json").read_text())
    assert stored["masker"] == {"type": "with_an_object", "depth": 2}
    assert mice(data, "--config", "run/config.json", "-s", "again").status == 0


@pytest.mark.parametrize(
    "prompt, message",
    [
        ("{lable}: {text}", 'there is no "{lable}". Use "{label}" and "{text}"'),
        ("{label: {text}", "Write a brace as"),
        ("{}: {text}", 'there is no "{}"'),
    ],
)
def test_a_mistake_in_the_prompt_is_named_at_load(counting_explainer, prompt, message):
    with pytest.raises(MiceError) as caught:
        counting_explainer(**{"task.prompt": prompt})
    assert message in str(caught.value)
