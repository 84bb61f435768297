import pytest
import torch

from mice_allennlp.classifiers.embedding_hooks import EmbeddingHook
from mice_allennlp.engines.batching import Batcher
from mice_allennlp.engines.devices import choose_cuda_device, cuda_only, torch_device


def test_running_out_of_memory_halves_the_batch_and_goes_on():
    def double(batch):
        if len(batch) > 2:
            raise torch.cuda.OutOfMemoryError
        return [item * 2 for item in batch]

    batcher = Batcher(8)
    assert batcher.map(double, [5, 1, 4, 2, 3, 9, 8, 7], abs) == [10, 2, 8, 4, 6, 18, 16, 14]
    assert batcher.size == 2


@pytest.mark.parametrize(
    "gpus, asked, chosen", [(0, None, -1), (2, None, 0), (2, -1, -1), (2, 1, 1)]
)
def test_a_gpu_is_the_default_when_there_is_one(monkeypatch, gpus, asked, chosen):
    monkeypatch.setattr("torch.cuda.device_count", lambda: gpus)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert choose_cuda_device(asked) == chosen


def test_a_gpu_whose_driver_does_not_fit_is_not_chosen(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert choose_cuda_device(None) == -1


def test_each_rank_of_distributed_training_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("mice_allennlp.engines.devices.is_distributed", lambda: True)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 3)
    assert choose_cuda_device(None) == 3


@pytest.mark.parametrize("asked, device", [(None, "mps"), (0, "mps"), (-1, "cpu")])
def test_apples_gpu_is_the_default_but_for_allennlps_own_models(monkeypatch, asked, device):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    chosen = choose_cuda_device(asked)
    assert (torch_device(chosen), cuda_only(chosen)) == (torch.device(device), -1)


def test_a_gradient_pass_leaves_cudnns_other_flags_alone(monkeypatch):
    monkeypatch.setattr("torch.backends.cudnn.deterministic", True)
    with EmbeddingHook([], 1.0).attached():
        assert torch.backends.cudnn.deterministic and not torch.backends.cudnn.enabled
    assert torch.backends.cudnn.enabled


def test_a_batch_holds_no_more_tokens_than_its_bound_unless_one_item_does():
    lengths = [300, 30, 30, 30, 30, 700]
    found = Batcher(8, tokens=100).map(lambda batch: [len(batch)] * len(batch), lengths, abs)
    assert found == [1, 3, 3, 3, 1, 1]
