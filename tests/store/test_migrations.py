"""Stored configs are migrated, and flags are not."""

import argparse
import json
import shutil
from pathlib import Path

import pytest

from mice_allennlp.commands.options import add_arguments
from mice_allennlp.commands.resolving import given_settings
from mice_allennlp.config.defaults import for_editor
from mice_allennlp.config.layers import read_config
from mice_allennlp.config.loading import settings_and_classifier
from mice_allennlp.config.resuming.stored_settings import settings_for
from mice_allennlp.config.settings import Settings
from mice_allennlp.editors import Editor
from mice_allennlp.store.keys import flat
from mice_allennlp.store.migrations import migrated_config as migrated
from mice_allennlp.store.run_folder import RunFolder
from tests import toys


@pytest.mark.parametrize(
    "old, new",
    [
        ({"extra_editors": ["negation", {"type": "masked_lm"}], "seed": 1}, {"seed": 1}),
        ({"editor.decoder": "generate", "editor.top_k": 5}, {"editor.top_k": 5}),
        (
            {"editor": {"type": "ensemble", "editors": [{"type": "t5", "decoder": "fast"}]}},
            {"editor": {"type": "t5"}},
        ),
        (
            {"editor.type": "ensemble", "editor.editors": ["negation", "t5"]},
            {"editor.type": "masked_lm"},
        ),
        ({"editor": "negation"}, {"editor": {"type": "masked_lm"}}),
        (
            {"editor": {"type": "chat", "path": "a"}, "searcher.sites": 4},
            {
                "editor": {"type": "rewrite", "path": "a"},
                "searcher.sites": 4,
                "searcher.type": "rewrite",
            },
        ),
        (
            {"editor.type": "chat", "searcher": {"type": "paper", "beam": 3, "alternatives": 1}},
            {"editor.type": "rewrite", "searcher": {"type": "rewrite", "alternatives": 1}},
        ),
    ],
)
def test_an_old_setting_becomes_todays(old, new):
    assert migrated(old) == new == migrated(new)


@pytest.mark.parametrize(
    "config",
    [
        {"editor": {"type": "mine", "decoder": "beam"}},
        {"searcher": {"sites": 2}},
        {"language_model": None},
        {"describe": {"extra_editors": "a label", "editor.decoder": "another"}},
    ],
)
def test_what_only_looks_like_one_stays(config):
    assert migrated(config) == config


def test_an_old_config_runs_and_the_user_hears_what_is_left_out(mice, data):
    Path("old.jsonnet").write_text("{editor: {decoder: 'generate'}, searcher: {sites: 2}}")
    done = mice(data, "--config", "old.jsonnet", "--limit", 1)
    assert done.status == 0 and 'old.jsonnet: this release has no "editor.decoder"' in done.err
    assert json.loads(Path("run/config.json").read_text())["searcher"]["sites"] == 2


def test_a_setting_of_the_default_searcher_keeps_the_default_search():
    given = ["-o", '{"searcher.sites": 4}']
    parser = argparse.ArgumentParser()
    add_arguments("mice", parser)
    of_a_command = Settings.from_config(given_settings(parser.parse_args(["a", "b", *given])))
    in_python, _ = settings_and_classifier(toys.counting, ["a", "b"], None, json.loads(given[1]))
    for settings in map(for_editor, (of_a_command, in_python)):
        assert settings.searcher == {"type": "rewrite", "sites": 4}
        assert settings.editor == {"type": "rewrite"}


def test_a_removed_setting_is_refused_as_a_flag(mice, data):
    assert 'there is no setting "extra_editors"' in mice(data, settings={"extra_editors": []}).err


def test_what_this_release_stored_is_not_migrated(mice, data, monkeypatch):
    """The user's editor has the name of one that release 2 had."""
    monkeypatch.setitem(Editor._registry[Editor], "negation", (toys.ToyEditor, None))
    assert mice(data, "--limit", 1, editor=None, settings={"editor": "negation"}).status == 0
    assert "1 of 1 rows are done" in mice(data, editor=None).err
    assert read_config("run/config.json")["editor"] == {"type": "negation"}


@pytest.mark.parametrize("is_a_search", [True, False])
def test_a_run_with_the_defaults_of_release_3_keeps_them_unasked(
    tmp_path, monkeypatch, is_a_search
):
    """An evaluation stored only its judges and its metrics."""
    # Then any model but a default must be named, whether it is on this machine or not.
    monkeypatch.setattr("mice_allennlp.config.resuming.trust.TORCH_RESTRICTS", False)
    tests = Path(__file__).parents[1]
    folder = RunFolder(shutil.copytree(tests / "release_3/stored/noted", tmp_path / "run"))
    stored = json.loads((tests / "store/defaults_of_release_3.json").read_text())
    stored = stored if is_a_search else {key: stored[key] for key in ("judges", "metrics")}
    (folder.path / "config.json").write_text(json.dumps(stored))
    given = {"classifier": {"path": str(tests / "release_1/stored/bert")}}
    kept = dict(flat(settings_for(folder, given).to_config()))
    assert {key: kept.get(key) for key, _ in flat(stored)} == dict(flat(stored))
    assert f"judges.{len(stored['judges'])}.type" not in kept


def test_a_config_of_a_later_release_is_refused(mice, data):
    Path("new.json").write_text('{"format_version": 3}')
    assert "new.json: a newer mice-allennlp" in mice(data, "--config", "new.json").err


def test_an_object_that_release_1_wrote_as_text_is_a_default_again():
    config = json.loads(
        (Path(__file__).parents[1] / "release_1/stored/half/config.json").read_text()
    )
    objects = {
        "order": "<Order.LONGEST: 1>",
        "file": "PosixPath('a')",
        "key": "<function f at 0x1>",
    }
    config["masker"] = {"type": "mine", "mask": "<pad>", **objects}
    assert migrated(config)["masker"] == {"type": "mine", "mask": "<pad>"}
    assert "fallback_editor" not in migrated(config)
    assert migrated(config | {"language_model": None})["fallback_editor"] is None
