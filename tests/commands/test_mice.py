import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from allennlp.common import Params
from allennlp.common.util import import_module_and_submodules

from mice_allennlp.explaining.recipes import RECIPES, Recipe
from tests import archives, corpora, toys

ROOT = Path(__file__).parents[2]
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
KEYS = {
    *("format_version", "index", "id", "input", "field", "original", "status", "edited", "changes"),
    *("original_label", "contrast_label", "original_probs", "edited_probs", "minimality"),
    *("predictor_calls", "seconds"),
}


def records():
    return toys.read_rows(Path("run/edits.jsonl"))


def read(name):
    return json.loads(Path("run", name).read_text())


def quick_stage1(t5):
    return {"stage1": {"model.model_name": t5, "dataset_reader.max_texts": 40}}


def test_a_run_writes_its_folder_and_shows_results(mice, tmp_path, gpt):
    rows = [{"id": "a", "text": "the film was great.", "stars": 9}, {"text": " "}]
    done = mice(
        toys.write_rows(tmp_path / "rows.jsonl", rows),
        settings={"language_model": gpt, "judges": []},
    )
    flip, blank = records()
    assert done.status == 0 and flip.keys() >= KEYS
    assert (flip["id"], flip["input"], flip["minimality"]) == ("a", rows[0], 0.2)
    assert (blank["index"], blank["status"], blank["message"]) == (
        1,
        "skipped",
        "the text is empty.",
    )
    expected = {"flip_rate": 1.0, "minimality": 0.2, "flipped": 1, "skipped": 1, "error": 0}
    assert read("metrics.json").items() >= expected.items()
    assert read("metrics.json")["perplexity_ratio"] == flip["metrics"]["perplexity_ratio"]
    assert read("config.json")["editor"]["top_k"] == 30
    assert "the film was [-great-]{+" in done.out and "\r" not in done.err
    assert "top_k" in Path("run/out.log").read_text() and "top_k" not in done.out + done.err


def test_a_runs_config_repeats_it(mice, allennlp, bert, data):
    mice(data, "--sample", 3, "--seed", 5, settings={"searcher.type": "paper"})
    assert allennlp("mice", bert, data, "--config", "run/config.json").status == 0
    again = toys.read_rows(Path("mice_runs/reviews/edits.jsonl"))
    assert [(r["index"], r["edited"]) for r in again] == [
        (r["index"], r["edited"]) for r in records()
    ]
    assert len(again) == 3 and [r["index"] for r in again] != [0, 1, 2]


def test_with_no_editor_both_stages_run(mice, archive, t5, tmp_path):
    data = toys.write_rows(tmp_path / "many.jsonl", toys.reviews(230, clauses=6))
    done = mice(data, "--limit", 3, predictor=archive, editor=None, settings=quick_stage1(t5))
    assert done.status == 0 and [r["status"] for r in records()] == ["flipped"] * 3
    assert (
        "tuning an editor on 227 rows takes about 1 minute" in done.err and "--editor" in done.err
    )
    assert [file.name for file in Path("run/editor").iterdir()] == ["model.tar.gz"]
    assert read("metrics.json")["train_overlap"] == 0


def test_an_editor_is_tuned_for_a_label_called_none(mice, archive, t5, tmp_path):
    data = toys.write_rows(tmp_path / "many.jsonl", toys.reviews(230, clauses=6))
    settings = {**quick_stage1(t5), "task.label_map": {"negative": "None"}}
    assert mice(data, "--limit", 1, predictor=archive, editor=None, settings=settings).status == 0
    with tarfile.open("run/editor/model.tar.gz") as tar:
        stored = json.load(tar.extractfile("config.json"))["dataset_reader"]
    for config in (stored, read("config.json")):
        assert config["task"]["label_map"] == {"negative": "None"}


def test_with_too_few_rows_it_says_so_and_uses_the_pretrained_editor(mice, data, t5):
    done = mice(data, editor=None, settings=quick_stage1(t5))
    assert done.status == 0 and "has 6 rows of text, and tuning needs about 200" in done.err
    assert (
        Path(read("config.json")["editor"]["path"]).samefile(t5) and not Path("run/editor").exists()
    )


def test_a_data_set_is_read_in_its_own_layout(mice, tmp_path):
    mice(corpora.imdb(tmp_path / "imdb"), "--reader", "imdb", "--split", "train", "--limit", 2)
    assert [r["id"][:6] for r in records()] == ["train/"] * 2


def test_a_contrast_label_skips_the_rows_that_have_it(mice, data):
    mice(data, "--contrast-label", "Negative")
    assert {(r["gold_label"], r["status"]) for r in records()} == {
        ("NEGATIVE", "skipped"),
        ("POSITIVE", "flipped"),
    }


def test_a_new_recipe_is_a_new_find(mice, data, monkeypatch):
    monkeypatch.setitem(RECIPES, "shorter", Recipe("shorter", writes=False))
    assert mice(data, "--find", "shorter", "--limit", 1).status == 0
    assert records()[0]["find"] == "shorter"


def test_skipped_rows_do_not_bury_the_edits(mice, tmp_path):
    rows = [{"text": " "}] * 120 + [{"text": "the film was great."}]
    shown = mice(toys.write_rows(tmp_path / "rows.jsonl", rows)).out
    assert shown.count("the text is empty") == 3 and "[-great-]" in shown


GOOD = '{"text": "the film was great."}\n'


@pytest.mark.parametrize(
    "content, arguments, message",
    [
        (None, [], "rows.jsonl: no such file or folder"),
        ("", [], "there are no rows"),
        (GOOD + "oops\n", ["--limit", 1], "rows.jsonl, line 2: not JSON"),
        (GOOD + '{"review": "a b", "stars": 1}', [], "line 2: no text to edit. The row has"),
        ('{"review": "a b", "stars": 1}', [], 'keys "review" and "stars". Pass --field review.'),
        ('{"review": "a b", "label": "positive"}', [], "Pass --field review."),
        (GOOD + '{"text": "a", "label": "meh"}', [], 'line 2: unknown label "meh"'),
        (GOOD, ["--contrast-label", "meh"], '--contrast-label: unknown label "meh"'),
        (GOOD, ["--contrast", "gold"], "--contrast gold needs gold labels"),
        (GOOD, ["--find", "odd"], 'find is "odd". Use one of "meaningful", '),
        (GOOD, ["--limit", 0], "--limit is 0"),
        (GOOD, ["--workers", 0], "--workers is 0"),
        (GOOD, ["--cuda-device", 64], "there is no GPU 64"),
        (GOOD, ["--editor", "gone/model.tar.gz"], "gone/model.tar.gz: no such file"),
        (GOOD, ["--config", "rows.txt"], "rows.txt: no such file"),
        (GOOD, ["--include-package", "no_such_package"], "no_such_package: it does not import"),
        (GOOD, ["-o", "{oops"], "-o: it is not a JSON object"),
        (GOOD, ["-o", '{"sercher.rounds": 1}'], 'there is no setting "sercher"'),
        (GOOD, ["-o", '{"searcher.round": 1}'], '"rewrite" has no setting "round"'),
        (GOOD, ["-o", '{"searcher.rounds": "many"}'], "searcher: "),
        (GOOD, ["-o", '{"masker.type": "magic"}'], 'masker.type: "magic" is not one of'),
        (GOOD, ["-s", "rows.jsonl"], "it is a file"),
    ],
)  # fmt: skip
def test_bad_input_gets_one_message_before_any_work(mice, tmp_path, content, arguments, message):
    if content is not None:
        (tmp_path / "rows.jsonl").write_text(content)
    done = mice("rows.jsonl", *arguments)
    assert done.status == 1 and message in done.err and len(done.err.splitlines()) == 1
    assert not Path("run/edits.jsonl").exists()


def test_the_file_is_checked_before_a_model_loads(mice, tmp_path):
    (tmp_path / "rows.jsonl").write_text(GOOD + "oops\n")
    assert "line 2: not JSON" in mice("rows.jsonl", predictor="gone.tar.gz").err


def test_a_damaged_archive_and_the_wrong_kind_of_model_are_named(mice, data, archive, t5, tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes(Path(archive).read_bytes()[:300])
    assert "cut.tar.gz: the archive is damaged" in mice(data, predictor="cut.tar.gz").err
    assert "not a MiCE editor" in mice(data, editor=archive).err
    assert "Give a sequence classifier" in mice(data, predictor=t5).err


@pytest.mark.slow
def test_the_worked_example_of_a_custom_package(t5, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/custom_model", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    import_module_and_submodules("tickets")
    archives.train(tmp_path / "model", Params.from_file("tickets.jsonnet").as_dict(quiet=True))
    settings = json.dumps({"masker.type": "longest_first", "language_model": None, "judges": []})
    explain = ["-m", "mice_allennlp", "model/model.tar.gz", "tickets.jsonl", "-s", "run"]
    explain += ["--include-package", "tickets", "--editor", t5, "--limit", "3", "-o", settings]
    subprocess.run([sys.executable, *explain], check=True)
    found = toys.read_rows(tmp_path / "run/edits.jsonl")
    assert {record["field"] for record in found} == {"body"}
    assert [record["original_label"] for record in found] == [r["input"]["label"] for r in found]
    assert any(record["status"] == "flipped" for record in found)


def test_the_hard_rows_end_as_they_may(shared, small_editor, allennlp):
    data = shared / "inputs/hard_rows.jsonl"
    effort = '{"searcher": {"max_calls": 60, "rewrites": 1}}'
    done = allennlp("mice", DISTILBERT, data, "-s", "run", "-o", effort)
    assert done.status == 0 and "\x1b" not in done.out
    assert len(records()) == len(toys.read_rows(data))
    for record in records():
        assert record["status"] in record["input"]["may_end"], record["id"]
        assert "extra_id" not in "".join(change["new"] for change in record["changes"])


@pytest.mark.parametrize(
    "predictor, file, flags",
    [
        ("snli_attention", "snli_dev.tsv", []),
        ("imdb_cnn", "imdb_contrast_set_original.tsv", ["--label-field", "Sentiment"]),
        ("imdb_tiny_bert", "imdb_contrast_set_original.tsv", []),
    ],
)
def test_stock_archives_explain_real_files(shared, allennlp, predictor, file, flags):
    inputs = [shared / f"archives/{predictor}.tar.gz", shared / "data" / file]
    quick = [
        "--editor",
        "google-t5/t5-small",
        "-o",
        '{"language_model": null, "judges": []}',
        "--limit",
        2,
    ]
    allennlp("mice", *inputs, *flags, *quick, "-s", "run")
    assert [record["status"] for record in records()] == ["flipped"] * 2
