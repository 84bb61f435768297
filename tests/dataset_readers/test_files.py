import json

import pytest

from mice_allennlp import MiceError
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.tasks import ClassificationTask

TEXTS = ['Fine, "really"; fine', "Dull\nand café"]
EXPECTED = [(TEXTS[0], "positive"), (TEXTS[1], "negative")]
ROWS = [{"text": text, "label": label} for text, label in EXPECTED]
CSV = 'text,label\n"Fine, ""really""; fine",positive\n"Dull\nand café",negative\n'
SEMICOLONS = CSV.replace(",label", ";label").replace('",', '";')
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TASK = ClassificationTask(
    ["sentence"], ["positive", "negative"], label_map={"1": "positive", "0": "negative"}
)


def read(tmp_path, name, content, encoding="utf-8"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = [row for _, row in RowSource(str(tmp_path / name), encoding=encoding)]
    return [(TASK.example(row).text, TASK.gold_label(row, TASK.example(row))) for row in rows]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.jsonl", JSONL),
        ("a.jsonl", "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n")),
        ("a.json", JSONL),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.JSONL", JSONL.replace('"positive"', "1").replace('"negative"', "0.0")),
        ("a.csv", CSV),
        ("a.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("a.csv", SEMICOLONS),
        ("a.csv", "sep=;\n" + SEMICOLONS),
        ("a.csv", "My reviews, May\n\n" + CSV + ",\n\n"),
        ("a.csv", "My reviews;\n;\n" + SEMICOLONS),
        ("a.csv", CSV.replace("text,label", " Text , LABEL").replace(",positive", ", Positive ")),
        ("a.tsv", CSV.replace(",label", "\tlabel").replace('",', '"\t')),
    ],
)
def test_files_as_people_save_them_read_as_the_clean_one(tmp_path, name, content):
    assert read(tmp_path, name, content) == EXPECTED


def test_a_scripts_tsv_keeps_its_quotes(tmp_path):
    assert read(tmp_path, "a.tsv", 'label\ttext\n1\t"Up" is fine\n') == [
        ('"Up" is fine', "positive")
    ]


def test_a_text_file_has_one_row_a_line_whatever_else_unicode_calls_a_break(tmp_path):
    assert read(tmp_path, "a.txt", "a\u2028b\r\n\r\nc\n") == [("a\u2028b", None), ("c", None)]


def test_a_very_long_cell_is_read(tmp_path):
    assert read(tmp_path, "a.csv", f"text,label\n{'a' * 300_000},1\n")[0][0] == "a" * 300_000


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_only_when_named(tmp_path, encoding):
    with pytest.raises(MiceError, match="--encoding"):
        read(tmp_path, "a.csv", CSV.encode(encoding))
    assert read(tmp_path, "a.csv", CSV.encode(encoding), encoding) == EXPECTED


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.jsonl", JSONL + "{'text': 1}\n", "a.jsonl, line 3: not JSON"),
        ("a.jsonl", '"just text"\n', "line 1: a row must be a JSON object"),
        ("a.json", json.dumps(ROWS)[:-5], "after item 1: not JSON"),
        ("a.csv", "text,label\nFine, really,positive\n", "line 2: 3 cells, but the header has 2"),
        ("a.csv", 'text,label\n"Fine,positive\nDull,negative\n', "line 2: a quote is out of place"),
        ("a.csv", "text,Text\na,b\n", 'two columns are named "text"'),
        ("a.xlsx", "", "not a file of rows"),
    ],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(MiceError, match=message):
        read(tmp_path, name, content)
