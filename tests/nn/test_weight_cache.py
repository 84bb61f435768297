import pytest
import torch

from mice_allennlp.nn.quantization import int8_copy
from mice_allennlp.nn.weight_cache import cached


@pytest.fixture
def revisions(monkeypatch, tmp_path):
    known = {"us/model": "us/model@1"}
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    monkeypatch.setattr("mice_allennlp.nn.weight_cache.hub_revision", lambda n: known.get(n, n))
    return known


def fetch(value, name="us/model", recipe="first"):
    return cached(name, recipe, lambda: {"w": torch.tensor(value)})["w"].item()


def test_another_recipe_or_revision_replaces_the_file(revisions, tmp_path):
    assert [fetch(1), fetch(2), fetch(3, recipe="second"), fetch(4, recipe="second")] == [
        1,
        1,
        3,
        3,
    ]
    revisions["us/model"] = "us/model@2"
    assert fetch(5, recipe="second") == 5 and len(list(tmp_path.glob("assets/*/*"))) == 1


def test_a_model_in_a_folder_is_never_kept(revisions, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "us/model").mkdir(parents=True)
    assert [fetch(1), fetch(2)] == [1, 2]


def test_a_damaged_file_is_made_again(revisions, tmp_path):
    fetch(1)
    (file,) = tmp_path.glob("assets/*/*")
    file.write_bytes(file.read_bytes()[:100])
    assert [fetch(2), fetch(3)] == [2, 2]


def test_a_cache_that_cannot_be_written_stops_nothing(revisions, tmp_path):
    (tmp_path / "assets").touch()
    assert [fetch(1), fetch(2)] == [1, 2]


def test_a_kept_copy_gives_the_same_bits_with_no_calibration(revisions):
    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Linear(512, 256)), torch.randn(9, 512)
    made = int8_copy(model, lambda: model(inputs), source="us/model")
    kept = int8_copy(model, lambda: pytest.fail("it was made again"), source="us/model")
    assert torch.equal(made(inputs), kept(inputs))
    assert torch.allclose(kept(inputs), model(inputs), atol=0.05)
