"""The driver of the paper's experiments, with tiny models and toy data."""

import json
import re
import runpy
import sys
from pathlib import Path

import _jsonnet
import pytest

from mice_allennlp.config import parts
from mice_allennlp.config.layers import merged
from mice_allennlp.config.settings import Settings
from tests import archives, corpora, toys

EXPERIMENTS = Path(__file__).parents[1] / "experiments"


def plan(scale):
    file = str(EXPERIMENTS / f"{scale}.jsonnet")
    return json.loads(_jsonnet.evaluate_file(file, tla_vars={"folder": "data"}))


@pytest.fixture
def reproduce(allennlp, capsys, monkeypatch):
    """Runs the command, and those that it starts, in this process."""
    monkeypatch.syspath_prepend(EXPERIMENTS)

    def step(module, *arguments):
        assert allennlp(*(["mice"] if module == "mice_allennlp" else []), *arguments).status == 0
        started.append(module)

    def run(*arguments):
        started.clear()
        monkeypatch.setattr(sys, "argv", ["reproduce.py", *map(str, arguments)])
        runpy.run_path(str(EXPERIMENTS / "reproduce.py"), run_name="__main__")
        printed = capsys.readouterr().out  # The steps' logs come first.
        return printed[printed.index("## Predictors") :], list(started)

    started = []
    monkeypatch.setattr("steps._run", step)
    return run


@pytest.mark.slow
@pytest.mark.parametrize("task", corpora.WRITERS)
def test_every_config_of_the_papers_scale_trains(tmp_path, t5, task):
    paper = plan("paper")
    data = {"dataset_reader.data": str(corpora.WRITERS[task](tmp_path / "data"))}
    encoder = toys.make_encoder(tmp_path / "encoder", "bert")
    config = archives.with_model(paper["predictors"][task], encoder, **data)
    data["dataset_reader.classifier.path"] = archives.train(tmp_path / "predictor", config)
    cells = [cell for cell in paper["cells"].values() if cell["task"] == task]
    for name in {cell["editor"] for cell in cells} - {None}:
        archives.train(tmp_path / name, archives.with_model(paper["editors"][name], t5, **data))
        assert json.loads((tmp_path / name / "metrics.json").read_text())["training_loss"] > 0
    assert all(parts.searcher(Settings.from_config(merged(cell["settings"]))) for cell in cells)


@pytest.mark.slow
def test_the_command_prints_the_tables_and_does_no_step_twice(reproduce, tmp_path, t5, bert):
    data = corpora.imdb(tmp_path / "data")
    scale = tmp_path / "toy.jsonnet"
    scale.write_text(f"""
        function(folder) (import '{EXPERIMENTS}/small.jsonnet')(folder) {{
          data:: {{ imdb: folder }},
          variants:: {{ imdb: ['pred_grad', 'no_finetune'] }},
          editor_config(task):: super.editor_config(task) {{ model+: {{ model_name: '{t5}' }} }},
          rows:: 4,
          fluency+: {{ path: '{t5}' }},
        }}""")
    command = [scale, data, tmp_path / "out"]
    command += ["--imdb-predictor", bert, "--only", "imdb_accuracy", "imdb_pred_grad"]
    first, started = reproduce(*command)
    assert started == ["allennlp", "mice_allennlp"]
    assert "| IMDB | 1.000 | 20 | 0.959 |" in first
    # Which rows the sampling search flips varies with the toy models' rounding.
    records = toys.read_rows(tmp_path / "out/imdb_pred_grad/edits.jsonl")
    flips = sum(record["status"] == "flipped" for record in records)
    assert len(records) == 4 and flips > 0
    without_intervals = re.sub(r" \([\d.]+ to [\d.]+\)", "", first)
    assert f"| IMDB | PRED + GRAD | {flips / 4:.3f} | 0." in without_intervals
    assert "| IMDB | NO-FINETUNE | not run |" in first
    assert reproduce(*command) == (first, [])


@pytest.mark.parametrize(
    "scale, results, page",
    [
        ("small", "results", "experiments"),
        ("pretrained", "results/pretrained", "experiments-pretrained"),
    ],
)
def test_the_manual_has_the_saved_figures(reproduce, tmp_path, scale, results, page):
    printed, _ = reproduce(scale, tmp_path, tmp_path, "--results", EXPERIMENTS / results, "--only")
    assert "not run" not in printed
    assert printed in (EXPERIMENTS.parent / f"docs/{page}.md").read_text("utf-8")
