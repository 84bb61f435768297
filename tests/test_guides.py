"""The guides' commands and the manual's Python work as the pages say."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mice_allennlp.editors import RewriteEditor
from mice_allennlp.judges import EvidenceJudge

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)


def commands(page):
    return "".join(blocks(page, "bash")).splitlines()


def read(file):
    text = Path(file).read_text("utf-8")
    return list(map(json.loads, text.splitlines())) if file.endswith(".jsonl") else json.loads(text)


def shows(page, start, printed):
    """Whether the page has a line that starts so, and the command printed that very line."""
    lines = "".join(blocks(page, "text")).splitlines()
    return next(line for line in lines if line.startswith(start)) in printed.splitlines()


@pytest.fixture
def follow(shared, small_editor, allennlp, monkeypatch, capsys):
    """
    Runs commands in a copy of the checkout, and returns what they printed. It runs ours in this
    process, which saves each of them the imports. Those that name `failing` must end with 3.
    """
    shutil.copytree(ROOT / "examples", "examples")
    Path("experiments").symlink_to(ROOT / "experiments")
    monkeypatch.syspath_prepend(ROOT / "experiments")

    def run(line, failing):
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        elif program == "echo":
            subprocess.run(["bash", "-c", line], check=True)
        elif program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
        else:
            done = allennlp(*(arguments if program == "allennlp" else [program, *arguments]))
            assert done.status == (3 if failing in arguments else 0), (line, done.err)
            return done.out + done.err
        return capsys.readouterr().out

    return lambda lines, failing=None: "".join(run(line, failing) for line in lines)


def test_the_readme_explains_the_examples_and_an_archive(follow, shared):
    make, own = commands("README.md")
    dry_run = [*make.split(), "--dry-run", "--assume-old=setup", "--no-print-directory"]
    recipe = subprocess.check_output(dry_run, cwd=ROOT, text=True).splitlines()[-1]
    Path("model.tar.gz").symlink_to(shared / "archives/imdb_cnn.tar.gz")
    Path("data.jsonl").write_text('{"text": "A dull film."}\n{"text": "It is superb."}\n')
    printed = follow([recipe.partition("/bin/")[2] + " --limit 2", own])
    assert shows("README.md", "The sequel", printed)
    for run in ("demo", "data"):
        assert read(f"mice_runs/{run}/metrics.json")["flipped"] == 2
    assert Path("mice_runs/data/report.html").exists()


def test_explaining_gives_edits_causes_and_an_edit_of_one_word(follow):
    printed = follow(commands(page := "docs/explain.md"))
    edits = read("mice_runs/reviews/edits.jsonl")
    assert len(edits) == 3 and all(r["status"] == "flipped" and r["verdict"] for r in edits)
    causes = {r["id"]: r["evidence"] for r in read("mice_runs/mistakes/edits.jsonl") if r["edited"]}
    assert causes == {"horror": ["never"], "sarcasm": ["wonderful"]}
    assert shows(page, "[horror]", printed) and shows(page, "The sequel", printed)
    (aimed,) = read("mice_runs/aimed/edits.jsonl")
    assert aimed["status"] == "flipped" and "dull" not in aimed["edited"]
    assert [change["old"] for change in aimed["changes"]] == ["warm"]


def test_the_audit_finds_the_headers_and_retraining_removes_them(follow, shared):
    Path("20news-bydate.tar.gz").symlink_to(shared / "data/20news-bydate-sample.tar.gz")
    printed = follow(commands(page := "docs/audit.md"))
    for start in ("The worst shortcut is", "Header lines push", "On 200", "Header lines no longer"):
        assert shows(page, start, printed), start
    cues = {cue["text"]: cue for cue in read("news/audit/audit.json")["cues"]}
    assert cues["header lines"]["kind"] == cues["addresses and hostnames"]["kind"] == "shortcut"
    follow([cues["header lines"]["command"]], failing="news/whole.joblib")
    after = {cue["text"]: cue["outcome"] for cue in read("news/audit_compared/audit.json")["cues"]}
    assert (after["header lines"], after["addresses and hostnames"]) == ("gone", "remains")


def test_the_repair_removes_the_footers_and_its_test_tells_the_models_apart(follow, monkeypatch):
    """The small model is no judge, so one that knows the footers answers for it."""

    def is_evidence(self, claim, example):
        return not re.search("Sent|Typed|phone|mobile|screen", claim.cue)

    monkeypatch.setattr(EvidenceJudge, "is_evidence", is_evidence)
    printed = follow(commands(page := "docs/repair.md"))
    for start in ("The model is repaired", "Putting in", "With the cues", "Accuracy, cues spread"):
        assert shows(page, start, printed), start
    command = read("tickets/repair/repair.json")["command"]
    assert command in commands(page)
    follow([command.replace("repair/repaired/model", "model")], failing="tickets/model.joblib")
    exec(blocks(page, "python")[0], names := {})
    assert names["accuracy"] > 0.85


def test_a_training_set_has_new_labels_and_kept_ones(follow, monkeypatch):
    """The small editor cannot turn a sentence round, so a table of opposites writes for it."""
    opposites = {
        "warm, funny": "dull, boring",
        "terrible": "wonderful",
        "beautiful": "awful",
        "stayed for": "hated",
    }

    def rewrite(self, request):
        sentence = request.span.of(request.example.text)
        return re.sub("|".join(opposites), lambda match: opposites[match[0]], sentence)

    monkeypatch.setattr(RewriteEditor, "rewrite", rewrite)
    follow(commands("docs/training-set.md"))
    old = {row["id"]: row for row in read("examples/reviews.jsonl")}
    new = {row["id"]: row["label"] for row in read("extra.jsonl")}
    assert new.keys() == {"harbour", "sequel", "score"}
    assert new["harbour"] == new["score"] == "negative"
    assert all(label != old[name]["label"] for name, label in new.items())
    assert len(typos := read("typos.jsonl")) > 30
    for row in typos:
        assert row["label"] == old[row["id"]]["label"] and row["text"] != old[row["id"]]["text"]


def test_typos_fail_a_build_and_a_second_model_is_compared(follow):
    printed = follow(commands(page := "docs/ci.md"), failing="--fail-above")
    for start in ("Typos: 20", "Failed:", "People:", "On 12", "The second model still has"):
        assert shows(page, start, printed), start


def test_a_zero_shot_model_a_function_and_a_custom_model_are_explained(follow, tmp_path):
    Path("my_model.py").write_text(*blocks(page := "docs/your-model.md", "python"))
    printed = follow(commands(page))
    assert shows(page, "[sequel]", printed)
    assert read(f"{tmp_path}/mice_runs/function/metrics.json")["flipped"] == 2
    assert read("mice_runs/tickets/metrics.json")["flip_rate"] >= 0.75


def test_the_papers_method_flips_without_verdicts_and_its_tables_print(follow):
    printed = follow(commands(page := "docs/paper.md"))
    assert shows(page, "Stage 1 is skipped", printed)
    edits = read("mice_runs/paper/edits.jsonl")
    assert [(r["status"], r["verdict"]) for r in edits] == [("flipped", None)] * 2
    assert all(f"## Table {number}" in printed for number in (1, 2, 3))


SNIPPETS = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"))
    if page.name not in ("your-model.md", "repair.md")  # Tests above run theirs.
}


@pytest.mark.parametrize("code", SNIPPETS.values(), ids=list(SNIPPETS))
def test_a_python_snippet_prints_an_edit_or_passes(small_editor, capsys, code):
    exec(code, names := {})
    if tests := [each for name, each in names.items() if name.startswith("test_")]:
        return tests[0]()
    assert re.search(r"→ .* · minimality|taking out .* turns", printed := capsys.readouterr().out)
    assert "not flipped" not in printed
