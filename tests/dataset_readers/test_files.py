import gzip
import json
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mice_allennlp import MiceError
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.dataset_readers.files import json_rows
from mice_allennlp.tasks import ClassificationTask
from tests import toys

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
        ("a.jsonl", json.dumps(ROWS, indent=2)),
        ("a.jsonl", "\n".join("\ufeff" + json.dumps(row, indent=2) for row in ROWS)),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.JSONL", JSONL.replace('"positive"', "1").replace('"negative"', "0.0")),
        ("a.csv", CSV),
        ("a.csv", "\ufeff" + CSV.replace("\n", "\r\n").replace("Dull\r", "Dull")),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.jsonl", f"```json\n{JSONL}```\n"),
        ("a.json", f"```json\n{json.dumps(ROWS, indent=2)}\n```\n"),
        ("a.csv", "My reviews, May\n" + CSV),
        ("a.csv", CSV.replace(",label", ", label").replace('",', '", ')),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("a.json.GZ", gzip.compress(json.dumps(ROWS).encode(), mtime=0)),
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


@pytest.mark.parametrize("encoding", ["hex", "no-such"])
def test_what_is_no_encoding_of_text_is_refused(tmp_path, encoding):
    with pytest.raises(MiceError, match="unknown encoding"):
        read(tmp_path, "a.csv", CSV.encode(), encoding)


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
        ("a.json", json.dumps(ROWS)[:-5], "item 2: not JSON"),
        ("a.json", json.dumps(ROWS)[:-1], "item 3: not JSON .* the end of the file"),
        ("a.jsonl", '{"text": "a"}\r\r{"text": "b",\r{"text": "c"}\r', "line 3: not JSON"),
        ("a.jsonl", JSONL.encode("utf-16-le"), "--encoding"),
        ("a.csv", "text,label\nFine, really,positive\n", "line 2: 3 cells, but the header has 2"),
        ("a.csv", 'text,label\n"Fine,positive\nDull,negative\n', "line 2: a quote is out of place"),
        ("a.csv", "text,Text\na,b\n", 'two columns are named "text"'),
        ("a.pdf", "", "not a file of rows"),
        ("a.xlsx", CSV, "not an .xlsx workbook"),
        ("a.parquet", CSV, "not Parquet"),
        ("a.csv.gz", CSV, "not gzipped"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-12], "damaged"),
        ("a.txt", CSV, "end in .csv"),
        ("a.txt", "Fine\t1\nDull\t0\n", "end in .tsv"),
        ("a.txt", JSONL, "end in .jsonl"),
        ("a.txt", "__label__good Fine\n", "__label__"),
        ("a.txt", "Fine\n".encode("utf-16-le"), "--encoding"),
        ("a.json", json.dumps({"rows": ROWS}, indent=1), 'lie under "rows"'),
        ("a.json", '{"text": {"0": "Fine"}}', 'orient="records"'),
        pytest.param("a.json", "[" * 20_000, "item 1: it is nested too deep", id="deep array"),
        pytest.param("a.json", '{"a":' * 20_000, "nested too deep", id="deep object"),
        pytest.param("a.jsonl", '{"a":' * 200 + "1" + "}" * 200, "line 1: it is nested", id="deep"),
    ],
)
def test_a_broken_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(MiceError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    "name, content, texts",
    [
        ("a.csv", 'text,label\r\n"a\r\nb",1\r\n', ["a\r\nb"]),
        ("a.csv", "label,text\n1,  indented\n", ["  indented"]),
        ("a.csv", "text\nfine; long\ntext\nlabel\n", ["fine; long", "text", "label"]),
        ("a.tsv", 'text\tlabel\n"Epic\t1\nfine\t0\n12"\t1\n', ['"Epic', "fine", '12"']),
        ("a.json", '[{"id": 12345678901234567890123, "text": "a\\ud83d b"}]', ["a\ud83d b"]),
        ("a.json", '{\n"text": "alone"\n}', ["alone"]),
        ("a.txt", "```\nfine\n```\n", ["fine"]),
    ],
)
def test_a_text_is_what_the_user_wrote(tmp_path, name, content, texts):
    assert [text for text, _ in read(tmp_path, name, content)] == texts


def test_a_cell_that_reads_like_a_header_is_a_cell(tmp_path):
    (tmp_path / "a.csv").write_text("review,stars\ntext,1\nfine,5\nlabel,2\n")
    rows = [row["review"] for _, row in RowSource(str(tmp_path / "a.csv"))]
    assert rows == ["text", "fine", "label"]


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.jsonl", '{"text": "a", "label": -1}\n{"text": "b", "label": NaN}\n'),
        ("a.json", '[{"text": "a", "label": -1}, {"text": "b", "label": NaN}]'),
        ("a.csv", "text,label\na,NA\nb,NaN\n"),
    ],
)
def test_a_withheld_label_is_no_label(tmp_path, name, content):
    assert read(tmp_path, name, content) == [("a", None), ("b", None)]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 1]), st.booleans(), st.integers(1, 9))
def test_json_reads_the_same_wherever_a_block_ends(tmp_path_factory, cells, indent, is_array, size):
    rows, path = (
        [{"text": "a", "cell": x} for x in cells],
        tmp_path_factory.getbasetemp() / "b.json",
    )
    path.write_text("\n".join(json.dumps(x, indent=indent) for x in ([rows] if is_array else rows)))
    with patch.object(json_rows, "_BLOCK", size):
        found = list(RowSource(str(path)))
    assert [row for _, row in found] == rows
    if is_array or not indent:
        unit = "item" if is_array else "line"
        assert [place for place, _ in found] == [
            f"{path}, {unit} {n + 1}" for n in range(len(rows))
        ]


def test_parquet_and_excel_read_as_the_clean_one(tmp_path):
    frame = pd.DataFrame({"text": TEXTS, "label": [1, 0], "at": pd.Timestamp("2020-01-01")})
    assert read(tmp_path, "a.parquet", frame.to_parquet()) == EXPECTED
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["none"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="May", startrow=2)
        book.sheets["May"]["A1"] = "My reviews"
    assert read(tmp_path, "a.xlsx", path.read_bytes()) == EXPECTED
    with pd.ExcelWriter(path, mode="a") as book:
        frame.to_excel(book, sheet_name="June")
    with pytest.raises(MiceError, match='"May" and "June" all hold rows'):
        read(tmp_path, "a.xlsx", path.read_bytes())


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("mice_allennlp.dataset_readers.files.row_file.MAX_ROW_CHARACTERS", 20)
    with pytest.raises(MiceError, match="line 2: it has more than 20"):
        read(tmp_path, "a.txt", "short\n" + "long " * 5)
    monkeypatch.setattr(json_rows, "_BLOCK", 4)
    with pytest.raises(MiceError, match="line 2: it has more than 20"):
        read(tmp_path, "a.jsonl", '{"text": "short"}\n' + json.dumps({"text": "long " * 20}))


def test_files_from_users_give_their_texts_or_name_the_cause(shared, mice):
    folder = shared / "inputs/files"
    for name, case in json.loads((folder / "cases.json").read_text()).items():
        done = mice(folder / name, "--force", settings={"task.label_map": {"0": "negative"}})
        if done.status:
            assert any(word in done.err for word in case["or_refusal_naming"]), name
        else:
            found = [record["original"] for record in toys.read_rows(Path("run/edits.jsonl"))]
            assert found == case["texts"], name
