"""Quotes, unnamed columns and escapes in tables."""

import csv
import hashlib
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from mice_allennlp import MiceError
from mice_allennlp.dataset_readers import RowSource
from tests import toys


def rows_of(path, content=None):
    if content is not None:
        path.write_bytes(content.encode())
    return [row for _, row in RowSource(str(path))]


@pytest.mark.parametrize(
    "name, content, lines",
    [
        ("a.tsv", 'text\nfirst\n"Epic, it is\nfine\nit was 12"\nlast\n', "3 to 5"),
        ("a.tsv", 'text\r\n"Epic\r\n12"\r\n', "2 to 3"),
        ("a.tsv", 'text\n"Epic\n\nfine\n12"', "2 to 5"),
        ("a.csv", 'text\n"Epic\nfine\n12"\n', "2 to 4"),
        ("a.csv", 'text,label\n"Fine, yes",1\n"Epic,1\nfine,0\n12",1\n', "3 to 5"),
        ("a.csv", 'label;text\n1;"Epic\n0;12"\n', "2 to 3"),
    ],
)
def test_rows_between_stray_quotes_are_never_merged(tmp_path, name, content, lines):
    with pytest.raises(MiceError, match=f"{name}, lines {lines}: a quote opens"):
        rows_of(tmp_path / name, content)


def test_both_fixes_for_stray_quotes_work(tmp_path):
    rows = rows_of(tmp_path / "a.tsv", 'text\n"""Epic"\nfine\n"12"""\n')
    assert rows == [{"text": '"Epic'}, {"text": "fine"}, {"text": '12"'}]
    assert rows_of(tmp_path / "a.tsv", '"text"\n"Epic\nfine\n12"\n') == [{"text": "Epic\nfine\n12"}]


def test_a_scripts_tsv_with_a_short_row_between_its_quotes_is_read(tmp_path):
    rows = rows_of(tmp_path / "a.tsv", 'text\tlabel\n"Epic\t1\n\nfine\n12"\t1\n')
    assert [row["text"] for row in rows] == ['"Epic', "fine", '12"']


@pytest.mark.parametrize(
    "name, end, table",
    [
        ("a.tsv", "\r\n", [["text"], ["one\ntwo\nthree"], ["four"]]),
        ("a.tsv", "\n", [["text"], ["one\ntwo"], ['a 12" screen']]),
        ("a.tsv", "\n", [["text", "label"], ["one\ntwo\nthree", "1"]]),
        ("a.tsv", "\n", [["text", "label"], ['one\t"1"\ntwo', "1"]]),
        ("a.csv", "\n", [["text"], ["one\ntwo"], ["three"]]),
        ("a.csv", "\n", [["text"], ["one\n\ntwo"]]),
        ("a.csv", "\n", [["text"], ["one\ntwo\nthree"], ["well, four"]]),
        ("a.csv", "\n", [["text", "label"], ["Well, fine\nand long", "1"]]),
        ("a.csv", "\n", [["label", "text"], ["1", "one\ntwo, three"]]),
    ],
)
def test_cells_of_several_lines_are_read(tmp_path, name, end, table):
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if name == "a.tsv" else ",", lineterminator=end).writerows(
        table
    )
    assert [list(row.values()) for row in rows_of(tmp_path / name, text.getvalue())] == table[1:]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_a_column_with_no_name_is_kept_if_it_holds_something(tmp_path, name):
    cells = [["", "fine", "", "", "1", ""], ["b", "dull", "", "x", "0", "late"]]
    frame = pd.DataFrame(cells, columns=["", "text", "", "", "label", ""])
    if name == "a.xlsx":
        frame.to_excel(tmp_path / name, index=False)
    else:
        frame.to_csv(tmp_path / name, index=False, sep="\t" if name == "a.tsv" else ",")
    rows = rows_of(tmp_path / name)
    assert [list(row) for row in rows] == [["", "text", "Unnamed: 3", "label", "Unnamed: 5"]] * 2
    assert list(rows[1].values()) == ["b", "dull", "x", "0", "late"]


def test_comments_above_a_single_column_are_no_rows(tmp_path):
    rows = rows_of(tmp_path / "a.tsv", "# Exported today\n# From a shop\ntext\n#1, really\nfine\n")
    assert rows == [{"text": "#1, really"}, {"text": "fine"}]


def test_a_probe_notices_a_new_index(allennlp, bert, tmp_path):
    frame = pd.DataFrame(toys.reviews(2))
    for index, status in (([0, 1], 0), ([5, 6], 1)):
        frame.set_axis(index).to_csv(tmp_path / "a.csv")
        done = allennlp("mice-probe", bert, "a.csv", "--probe", "typos")
        assert done.status == status
    assert "differs in the data's unnamed columns" in done.err


def test_a_comma_does_not_push_text_into_a_column_with_no_name(tmp_path):
    with pytest.raises(MiceError, match="line 2: 4 cells"):
        rows_of(tmp_path / "a.csv", "label,text,\n1,Fine, really,\n")


def test_a_run_of_release_2_over_an_index_resumes_and_a_new_index_is_noticed(mice, tmp_path):
    rows, data, state = toys.reviews(2), tmp_path / "a.csv", Path("run/run.json")
    frame = pd.DataFrame(rows)[["text", "label"]]
    frame.to_csv(data)
    assert mice(data).status == 0
    assert [record["input"][""] for record in toys.read_rows(Path("run/edits.jsonl"))] == ["0", "1"]
    named = "".join(json.dumps(row, sort_keys=True) for row in frame.to_dict("records"))
    stored = json.loads(state.read_text())
    stored["stage2"] = {k: v for k, v in stored["stage2"].items() if not k.startswith("the data")}
    stored["stage2"]["the data"] = {"contents": hashlib.sha256(named.encode()).hexdigest()[:16]}
    state.write_text(json.dumps(stored))
    assert "2 of 2 rows are done" in mice(data).err
    frame.set_axis([5, 6]).to_csv(data)
    assert "differs in the data's unnamed columns" in mice(data).err


@pytest.mark.parametrize("shared_strings", [False, True])
@pytest.mark.parametrize(
    "stored, text",
    [
        ("file_x005F_x0041_name", "file_x0041_name"),
        ("a_x000D_\nb", "a\r\nb"),
        ("max005F_b _x005F_x005F_", "max005F_b _x005F_"),
        ("_xD83D__xDE00_", "😀"),
    ],
)
def test_a_workbooks_escapes_are_undone_once(tmp_path, shared_strings, stored, text):
    """Excel keeps its texts in a shared table, and other programs in the cells."""
    pd.DataFrame({"text": ["HERE"]}).to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    inline = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    cell = '<c t="s"><v>0</v></c>' if shared_strings else inline(stored)
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {main}><sheetData><row>{inline('text')}</row><row>{cell}</row></sheetData>"
        "</worksheet>"
    )
    parts["xl/sharedStrings.xml"] = f"<sst {main}><si><t>{stored}</t></si></sst>"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    )
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    assert rows_of(tmp_path / "a.xlsx") == [{"text": text}]
