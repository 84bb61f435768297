"""A user's own config, as the manual of release 2 had it written."""

import json
from pathlib import Path

import pytest

from mice_allennlp.store.migrations import migrated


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
        ({"searcher.sites": 4}, {"searcher.sites": 4, "searcher.type": "greedy"}),
    ],
)
def test_an_old_setting_becomes_todays(old, new):
    assert migrated(old) == new == migrated(new)


@pytest.mark.parametrize(
    "config",
    [
        {"editor": {"type": "mine", "decoder": "beam"}},
        {"searcher": {"type": "mine", "sites": 2}},
        {"describe": {"extra_editors": "a label", "editor.decoder": "another"}},
    ],
)
def test_what_only_looks_like_one_stays(config):
    assert migrated(config) == config


def test_an_old_config_runs_and_the_user_hears_what_is_left_out(mice, data):
    Path("old.jsonnet").write_text("{editor: {decoder: 'generate'}, searcher: {sites: 2}}")
    done = mice(data, "--config", "old.jsonnet", "--limit", 1, settings={"extra_editors": []})
    assert done.status == 0 and 'old.jsonnet: this release has no "editor.decoder"' in done.err
    assert json.loads(Path("run/config.json").read_text())["searcher"]["sites"] == 2
