"""The manual stays true to the code."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from allennlp.common import Registrable
from allennlp.training.metrics import Metric

from mice_allennlp.common.components import parameters, resolved
from mice_allennlp.config.layers import COMPONENTS
from mice_allennlp.judges import Judge
from mice_allennlp.probes import Probe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


SNIPPETS = [code for page in PAGES for code in blocks(page, "python")]


@pytest.fixture
def follow(shared, tmp_path, small_editor):
    """Runs a page's `bash` blocks in a copy of the checkout, with the files that they speak of."""
    for name in ("examples", "training_config"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("Makefile", "setup.py", "constraints.txt", ".allennlp_plugins"):
        os.utime(shutil.copy(ROOT / name, tmp_path), (0, 0))  # So that make installs nothing.
    (tmp_path / "model.tar.gz").symlink_to(shared / "archives/imdb_cnn.tar.gz")
    (tmp_path / "aclImdb_v1.tar.gz").symlink_to(shared / "data/aclImdb-sample.tar.gz")
    (tmp_path / "data.jsonl").write_text('{"text": "A dull film."}\n{"text": "It is superb."}\n')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "VENV": sys.prefix}

    def run(page):
        script = "".join(blocks(ROOT / page, "bash"))
        subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)
        return lambda file: json.loads((tmp_path / file).read_text("utf-8"))

    return run


def test_the_readmes_commands_flip_the_examples(follow):
    read = follow("README.md")
    assert read("mice_runs/demo/metrics.json")["flipped"] == 12
    assert read("mice_runs/data/metrics.json")["flipped"] == 2


def test_the_tutorial_finds_the_planted_cue_confirms_it_and_trains_it_away(follow):
    read = follow("docs/artifacts.md")

    def removals(tables):
        return {row["word"]: row["edits"] for row in tables["negative"]["removed"][:3]}

    found = read("planted/run/artifacts.json")
    assert "zorp" in removals(found["verdicts"]["brittle"])
    assert all(group["is_finding"] for group in read("planted/probe/probes.json")["groups"])
    assert read("planted/run_compared/comparison.json")["outcomes"]["fixed"]
    again = removals(read("planted/again/artifacts.json")["labels"])
    assert again.get("zorp", 0) < removals(found["labels"])["zorp"] / 2


def test_the_custom_model_is_explained(follow):
    read = follow("docs/predictors.md")
    assert read("examples/custom_model/mice_runs/tickets/metrics.json")["flip_rate"] >= 0.75


@pytest.mark.parametrize("code", SNIPPETS, ids=range(len(SNIPPETS)))
def test_a_python_snippet_prints_an_edit_or_passes(small_editor, capsys, code):
    exec(code, names := {})
    if tests := [each for name, each in names.items() if name.startswith("test_")]:
        return tests[0]()
    assert re.search(r"→ .* · minimality", printed := capsys.readouterr().out)
    assert "not flipped" not in printed


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for file, anchor in re.findall(
            r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]


def test_every_component_and_setting_is_in_the_reference():
    reference = (ROOT / "docs/configuration.md").read_text("utf-8")
    for base, kinds in Registrable._registry.items():
        for name, (kind, _) in kinds.items():
            if base.__module__.startswith("mice_allennlp") and kind.__module__.startswith(
                "mice_allennlp"
            ):
                for word in (name, *resolved(base, name, "")):
                    assert f"`{word}`" in reference


def documented_defaults():
    """Each `setting` in the reference that is followed by a number or a `value`, by its table."""
    reference = (ROOT / "docs/configuration.md").read_text("utf-8")
    for name, section in re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", reference, re.S | re.M):
        for kind, cell in re.findall(r"^\| `(\w+)`[^|]*\|([^|]*)\|", section, re.M):
            base = {"metrics": Metric, "judges": Judge, "probes": Probe}.get(name) or COMPONENTS[
                name
            ]
            if kind in base.list_available():
                pairs = re.findall(r"`(\w+)` \(?`?([\d.]+|[\w-]+/[\w.-]+)", cell)
            else:  # A row for one setting of T5, or of the default type.
                values = re.fullmatch(r" `?([\d.]+|[\w/.-]+(?=`))`? ", cell)
                of = "t5" if name == "editor" else base.default_implementation
                kind, pairs = of, [(kind, values[1])] if values else []
            yield from ((base, kind, key, value) for key, value in pairs)


def test_the_references_defaults_are_the_constructors():
    found = list(documented_defaults())
    assert len(found) >= 20
    for base, kind, key, value in found:
        default = parameters(base, kind, "")[key]
        assert default == (value if isinstance(default, str) else float(value)), (kind, key)
