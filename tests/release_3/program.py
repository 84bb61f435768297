"""
A program that follows the manual of release 3, and uses no name that the manual does not show.

It must keep running as it stands, in a folder with the `stored` files of releases 1, 2 and 3.
"""

import json
from pathlib import Path

import pandas
import shop

from mice_allennlp import (
    Audit,
    Edit,
    Explainer,
    Explanations,
    MiceError,
    Watch,
    audit,
    compare,
    probe,
    tune_editor,
)
from mice_allennlp.editors import Editor

LABELS = ["negative", "positive"]
TEXT, TURNED = "the film was great.", "the film was awful."
OFFLINE = {"language_model": None, "judges": [], "fallback_editor": None}
REWRITING = {**OFFLINE, "editor.type": "release_3", "judges": ["shop"]}


def rows_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


@Editor.register("release_3", exist_ok=True)
class Turning(Editor):
    rewrites = True

    def rewrite(self, request):
        return request.span.of(request.example.text).replace("great", "awful")


def read_the_tables(found):
    cues = found.cues.set_index("text")
    assert (cues.kind["zorp"], cues.kind["great"]) == ("shortcut", "reason")
    assert pandas.isna(cues.kind["blick"])
    assert (cues.label["zorp"], cues.rows["zorp"], cues.form["zorp"]) == ("positive", 12, "word")
    low, high = cues.interval["zorp"]
    assert low < cues.effect["zorp"] < high and cues.holds["zorp"]
    assert cues.put_in_flips["zorp"] + cues.taken_out_flips["zorp"] > 0
    assert (cues.errors["zorp"], cues.fixed["zorp"]) == (5, 5)
    assert cues.command["zorp"].startswith("mice-probe ")

    largest = found.confusions.iloc[0]
    assert (largest["gold"], largest["predicted"], largest["rows"]) == ("negative", "positive", 6)
    assert largest["cues"][0] == "zorp"
    doubt = found.doubtful.iloc[0]
    assert (doubt["index"], doubt["id"], doubt["judge_agrees"]) == (3, "r3", True)
    assert found.alone.empty
    typos = found.probes.set_index("name").loc["typos"]
    assert typos["expects"] == "stay" and 0 < typos["flips"] < typos["changes"]

    assert all(("zorp" in x.original) != ("zorp" in x.edited) for x in found.examples("zorp"))
    assert found.examples(largest)[0].gold_label == "negative"
    assert [each.id for each in found.examples(doubt)] == ["r3"]
    tested = found.findings["tested"]
    assert (tested["rows"], tested["labelled"], tested["errors"]) == (60, 60, 8)
    assert len(found.records.filter(probe="typos")) == typos["changes"]
    assert "zorp" in str(found)


def read_the_comparison(second):
    cues = second.cues.set_index("text")
    assert (cues.outcome["zorp"], cues.outcome["blick"]) == ("gone", "remains")
    assert cues.first_effect["zorp"] > 0.1 and cues.effect["zorp"] == 0
    assert second.findings["tested"]["replayed"] and second.failure_rate > 0


def a_new_audit():
    table = pandas.DataFrame(rows_of("shop.jsonl")).rename(columns={"text": "review"})
    options = {"cues": 6, "rows_per_cue": 10, "overrides": {"judges": ["shop"]}}
    found = audit(shop.first, table, labels=LABELS, field="review", **options)
    read_the_tables(found)
    read_the_comparison(compare(found, shop.second, labels=LABELS))
    found.save("saved_audit")
    read_the_tables(Audit.open("saved_audit"))


def a_stored_audit():
    found = Audit.open("audited")
    read_the_tables(found)
    read_the_comparison(Audit.open("audited_compared"))
    read_the_comparison(compare("audited", shop.second, labels=LABELS))
    assert compare(found, shop.second, labels=LABELS, cue="zorp").failure_rate == 0
    assert compare(found, shop.first, labels=LABELS, cue="zorp").failure_rate == 1
    try:
        found.examples("quux")
    except MiceError as error:
        assert "quux" in str(error)
    else:
        raise AssertionError("an unknown cue was accepted")


def probes():
    rows = rows_of("shop.jsonl")
    assert probe(shop.first, rows, cue="zorp", labels=LABELS, limit=20).failure_rate > 0.05
    assert probe(shop.second, rows, cue="zorp", labels=LABELS, sample=20).failure_rate == 0


def searches():
    explainer = Explainer.load(shop.second, labels=LABELS, overrides=REWRITING)
    explainer.prepare()
    steps = []
    found = explainer.explain(TEXT, watch=Watch(timeout=60, on_step=steps.append))
    assert (found.edited, found.verdict, found.find) == (TURNED, "meaningful", "meaningful")
    assert steps[-1].flips and steps[-1].edit.text == TURNED
    assert found.edit.size == Edit.between(TEXT, TURNED).size == 1
    assert explainer.explain(TEXT, find="cause").evidence == ["great"]
    assert explainer.judged(TEXT, "the film was great. blick.").verdict == "readable"
    table = explainer.explain_many(pandas.DataFrame({"text": [TEXT]}, index=["a"])).to_pandas()
    assert (table.edited["a"], table.contrast_label["a"]) == (TURNED, "negative")


def label_notes():
    notes = tune_editor("bert", rows_of("train.jsonl"), "learned", editor="chat", overrides=OFFLINE)
    assert Path(notes) == Path("learned/editor/labels.json")
    for file in (notes, "noted/editor/labels.json"):
        assert "great" in json.loads(Path(file).read_text())["labels"]["POSITIVE"]["words"]
        explainer = Explainer.load("bert", editor=file, overrides=OFFLINE)
        assert explainer.explain(TEXT, find="cause").evidence == ["great"]
    Explanations.open("noted").export("accepted.jsonl", accepted=True, other_labels="keep")
    assert [row["id"] for row in rows_of("accepted.jsonl")] == ["r1"]


if __name__ == "__main__":
    for part in (a_new_audit, a_stored_audit, probes, searches, label_notes):
        part()
