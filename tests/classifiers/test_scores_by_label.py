import pytest

from mice_allennlp import Explainer, MiceError, audit, probe
from tests import toys

TEXTS = ["the cast was great.", "the cast was awful."]
LABELS = ["negative", "positive"]


def by_label(texts):
    """The likelier label comes first."""
    pairs = (zip(LABELS, row, strict=True) for row in toys.counting(texts))
    return [dict(sorted(each, key=lambda pair: -pair[1])) for each in pairs]


@pytest.mark.parametrize("labels", [None, LABELS, ["Positive", "Negative"]])
def test_a_dict_is_read_by_its_keys(labels):
    found = Explainer.load(by_label, labels=labels).score(TEXTS)
    lowered = [{label.lower(): p for label, p in each.items()} for each in found]
    assert lowered == [pytest.approx(each) for each in by_label(TEXTS)]


def test_the_command_needs_no_labels_for_dicts(explain_one):
    done = explain_one(f"{__name__}:by_label")
    assert done.status == 0 and "positive 0.82 → negative" in done.out


def test_dicts_of_other_labels_or_of_labels_that_do_not_compete():
    with pytest.raises(MiceError, match='a score for each of "bad" and "good".*negative'):
        Explainer.load(by_label, labels=["bad", "good"])

    def tags(texts):
        return [{"rude": 0.9, "spam": 0.8} for _ in texts]

    with pytest.raises(MiceError, match="classifier.multi_label"):
        Explainer.load(tags)
    found = Explainer.load(tags, overrides={"classifier.multi_label": True}).score(["a"])
    assert found == [pytest.approx({"rude": 0.9, "spam": 0.8})]


@pytest.mark.parametrize("command", ["mice", "mice-probe", "mice-audit"])
def test_labels_in_the_wrong_order_get_a_hint(allennlp, data, command):
    options = {"mice": ["--find", "cause"], "mice-probe": ["--probe", "typos"]}.get(command, [])
    for labels in (LABELS, LABELS[::-1]):
        model = ["tests.toys:counting", data, "--labels", *labels, "-o", '{"judges": []}']
        done = allennlp(command, *model, *options, "-s", labels[0])
        told = "mixed up: in all 6 labelled rows" in " ".join(done.out.split())
        assert done.status == 0 and told == (labels != LABELS)


def test_three_reversed_labels_get_the_hint_and_a_model_that_guesses_does_not():
    names = ["first", "second", "third"]
    rows = [{"text": f"the {name} ticket", "label": name} for name in names * 4]

    def reading(texts):
        return [[float(name == max(names, key=text.count)) for name in names] for text in texts]

    def guessing(texts):
        return [[0.4, 0.3, 0.3] for _ in texts]

    swap = {"a": ["ticket"], "b": ["note"]}
    assert "in 8 of 12 labelled" in str(probe(reading, rows, swap=swap, labels=names[::-1]))
    assert "mixed up" not in str(probe(guessing, rows, swap=swap, labels=names))
    assert "mixed up" not in str(audit(guessing, rows, labels=names, overrides={"judges": []}))
