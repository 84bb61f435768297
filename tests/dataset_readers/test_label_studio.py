"""One project of Label Studio's, in each format that it exports."""

import json
from pathlib import Path

import pytest

from mice_allennlp import Explainer
from mice_allennlp.dataset_readers import RowSource
from mice_allennlp.tasks import ClassificationTask
from mice_allennlp.tasks.case import Case
from tests import toys
from tests.advice import TOY

LABELS = ["billing", "shipping"]


def annotation(*choices, **more):
    result = {"from_name": "topic", "to_name": "text", "type": "choices"}
    return {"result": [{**result, "value": {"choices": choices}}], "was_cancelled": False, **more}


def task(number, *annotations):
    guessed = [annotation("shipping")]
    return {"id": number, "data": {"text": "a"}, "annotations": annotations, "predictions": guessed}


FILES = {
    "tasks.json": json.dumps(
        [task(1), task(2, annotation("billing")), task(3, annotation(*LABELS))], indent=1
    ),
    "minimal.json": json.dumps(
        [
            {"text": "a", "id": number, **topic, "annotator": 1, "annotation_id": number}
            for number, topic in enumerate(
                [{}, {"topic": "billing"}, {"topic": {"choices": LABELS}}]
            )
        ]
    ),
    "table.csv": "annotation_id,annotator,id,text,topic\n1,1,1,a,\n2,1,2,a,billing\n"
    '3,1,3,a,"{""choices"": [""billing"", ""shipping""]}"\n',
}


def gold(rows):
    reader = ClassificationTask(["text"], LABELS, label_field="topic", multi_label=True)
    return [Case.read(reader, row).gold_labels or None for row in rows]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_labels(allennlp, name):
    Path(name).write_text(FILES[name])
    assert gold(row for _, row in RowSource(name)) == [None, {"billing"}, {*LABELS}]
    model = ["tests.toys:counting", name, "--labels", *LABELS, "-o", json.dumps(TOY)]
    told = allennlp("mice", *model, "-s", "first").err
    assert "pass --label-field topic." in told and "does not get the text" not in told
    assert allennlp("mice", *model, "--label-field", "topic", "-s", "second").status == 0
    records = toys.read_rows(Path("second/edits.jsonl"))
    assert [each["gold_label"] for each in records] == [None, "billing", None]


def test_skips_regions_and_disputes_give_no_label(tmp_path):
    region = annotation("shipping")
    region["result"][0]["value"] |= {"start": 0, "end": 1}
    tasks = [
        task(1, annotation("shipping", was_cancelled=True), annotation("billing")),
        task(2, annotation("shipping"), annotation("billing")),
        task(3, annotation("shipping"), annotation("billing", ground_truth=True)),
        task(4, annotation(*LABELS), annotation(*LABELS[::-1])),
        task(5, region),
    ]
    rows = RowSource(str(toys.write_rows(tmp_path / "tasks.jsonl", tasks)))
    assert gold(row for _, row in rows) == [{"billing"}, None, {"billing"}, {*LABELS}, None]


def test_one_task_and_tasks_in_python(tmp_path):
    tasks = json.loads(FILES["tasks.json"])
    (file := tmp_path / "one.json").write_text(json.dumps(tasks[1], indent=1))
    assert [row for _, row in RowSource(str(file))] == [{"id": 2, "text": "a", "topic": "billing"}]
    explainer = Explainer.load(toys.counting, labels=LABELS, label_field="topic", overrides=TOY)
    found = explainer.explain_many(tasks)
    assert [(r.original, r.gold_label) for r in found] == [
        ("a", None),
        ("a", "billing"),
        ("a", None),
    ]
    assert explainer.explain(tasks[1]).gold_label == "billing"


def test_a_row_with_a_text_of_its_own_stays_as_it_is(tmp_path):
    row = {"text": "mine", "data": {"text": "other"}, "annotations": []}
    assert [r for _, r in RowSource(str(toys.write_rows(tmp_path / "a.jsonl", [row])))] == [row]
