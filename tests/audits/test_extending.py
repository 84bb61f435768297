"""A new probe, and a new kind of finding, each need nothing but their own definition."""

from statistics import fmean

import pytest
from allennlp.common import Registrable

from mice_allennlp import Audit, Edit, audit, compare, probe
from mice_allennlp.findings.audit import AuditFindings
from mice_allennlp.findings.checks import worst
from mice_allennlp.findings.finding import Gate, Measure
from mice_allennlp.findings.worst import Worst
from mice_allennlp.probes import Probe, Variant
from tests.audits import shortcuts
from tests.audits.shortcuts import LABELS, odds, two_labels

ROWS = shortcuts.rows(80)
NEGATIVE = fmean(row["label"] == "negative" for row in ROWS)


def excitable(texts):
    return two_labels(odds(texts, "!"))


@pytest.fixture(autouse=True)
def defined(monkeypatch):
    monkeypatch.setitem(Registrable._registry, Probe, dict(Registrable._registry[Probe]))
    monkeypatch.setattr(Measure, "kinds", dict(Measure.kinds))

    @Probe.register("shouting")
    class Shouting(Probe):
        in_audits = "any"

        def variants(self, text, rng):
            yield Variant(Edit.between(text, f"{text}!"), "a mark")

    class Cheer(Measure, kw_only=True):
        key, figure = "cheer", "share"

        share: float

        @classmethod
        def groups(cls, records):
            return [[record for record in records if record.probe == "shouting"]]

        @classmethod
        def of(cls, records):
            share = fmean(x.flipped and x.contrast_label == "positive" for x in records)
            return cls(share=share, is_finding=share > 0.1)

        def sentence(self):
            return f"A mark cheers up {self.share:.0%} of the rows."

        def worst(self):
            return Worst(self.share, "the cheer")

        def gate(self, measures):
            return Gate("mice-probe", ["--probe", "shouting"], "cheer", 0.1)


def audited():
    return audit(excitable, ROWS, labels=LABELS, overrides={"judges": []}, cues=0)


def test_a_new_probe_runs_alone_and_in_an_audit():
    assert probe(excitable, ROWS, "shouting", labels=LABELS).failure_rate == pytest.approx(NEGATIVE)
    shouting = audited().probes.set_index("name").loc["shouting"]
    assert shouting["is_finding"] and "--probe shouting" in shouting["command"]


def test_a_new_kind_of_finding_is_stored_told_checked_and_replayed(tmp_path):
    audited().save(tmp_path / "run")
    found = Audit.open(tmp_path / "run")
    (cheer,) = found.findings["cheer"]
    assert cheer["share"] == NEGATIVE and len(found.examples(cheer)) == len(ROWS)
    assert cheer["command"].endswith(
        "--probe shouting -s mice_runs/test_cheer --force --fail-above 0.1"
    )
    sentence = f"A mark cheers up {NEGATIVE:.0%} of the rows."
    assert sentence in str(found) and sentence in (tmp_path / "run/report.html").read_text("utf-8")
    assert worst(AuditFindings.from_dict(found.findings))[:2] == (NEGATIVE, "the cheer")
    (again,) = compare(found, shortcuts.fair, labels=LABELS).findings["cheer"]
    assert (again["share"], again["first"]) == (0, {"share": NEGATIVE})
