import csv
import io
import json

import pytest

from tests.reports.records import flip, write_run


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_run_in_progress_is_reported_and_left_as_it_is(mice, allennlp, data, tmp_path):
    mice(data, editor=None, settings={"editor.type": "toy"})
    run = tmp_path / "run"
    lines = (run / "edits.jsonl").read_bytes().splitlines(keepends=True)
    (run / "edits.jsonl").write_bytes(b"".join(lines[:3]) + lines[3][:50])
    before = contents(run)
    done = allennlp("mice-report", run, "--max-minimality", 0.5)
    assert done.status == 0 and "the report has the 3 rows that are done" in done.err
    after = contents(run)
    changed = {name for name in after if after[name] != before.get(name)}
    assert changed == {"report.html", "artifacts.json"}
    assert "3 of 6 rows are done" in after["report.html"].decode()


def test_a_pipe_of_windows_takes_any_text(allennlp, tmp_path, monkeypatch):
    run = write_run(tmp_path / "很好", [flip("good", "bad")])
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert allennlp("mice-report", run).status == 0
    pipe.flush()
    assert "很好" in pipe.buffer.getvalue().decode()


RECORD = flip("good", "bad").to_json() + "\n"


@pytest.mark.parametrize(
    "files, message",
    [
        ({}, "there are no edits in it"),
        ({"edits.jsonl": RECORD[:30]}, "there are no edits in it"),
        ({"edits.jsonl": RECORD[:30] + "\n" + RECORD}, "line 1: not a record of a run"),
        ({"edits.jsonl": '{"text": "a"}\n'}, "line 1: not a record of a run"),
        ({"edits.jsonl": json.dumps({"format_version": 2}) + "\n"}, "a newer mice-allennlp"),
        ({"edits.jsonl": RECORD, "run.json": '{"format_version": 3}'}, "a newer mice-allennlp"),
    ],
)
def test_a_folder_that_cannot_be_reported_gets_a_message_and_no_change(
    allennlp, tmp_path, files, message
):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    done = allennlp("mice-report", tmp_path)
    assert done.status == 1 and message in done.err and contents(tmp_path) == before


def test_no_cell_of_the_table_is_a_formula(allennlp, tmp_path):
    texts = ["=1+1", "+a", "-a", "@a(1)", "\t=a", "\r\n =a", 'café, "x"\nmore', "y" * 40_000]
    run = write_run(tmp_path / "run", [flip(t + " good", t + " bad", id=t) for t in texts])
    done = allennlp("mice-report", run, "--csv", "table.csv")
    assert done.status == 0 and "18 cells got an apostrophe" in done.err
    assert (tmp_path / "table.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    cells = [cell for row in rows for cell in row.values()]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    assert max(map(len, cells)) < 32_767
    assert (rows[0]["original"], rows[0]["changes"]) == ("'=1+1 good", "[good] → [bad]")
    assert rows[6]["edited"] == 'café, "x"\nmore bad'
