import weakref

import pytest
import torch

from mice_allennlp.nn.batching import Batcher
from mice_allennlp.nn.devices import choose_cuda_device, has_bfloat16, warn_float32
from mice_allennlp.nn.embedding_hooks import hooked
from mice_allennlp.nn.int8_products import Int8Matrix, Int8Product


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
    monkeypatch.setattr("mice_allennlp.nn.devices.gpu_count", lambda: 4)
    monkeypatch.setattr("mice_allennlp.nn.devices.is_distributed", lambda: True)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 3)
    assert choose_cuda_device(None) == 3


@pytest.mark.parametrize("capability, expected", [((7, 5), False), ((8, 0), True)])
def test_emulated_bfloat16_does_not_count(monkeypatch, capability, expected):
    monkeypatch.setattr("torch.cuda.get_device_capability", lambda gpu: capability)
    assert has_bfloat16(torch.device("cuda:0")) is expected


def test_a_gradient_pass_leaves_cudnns_other_flags_alone(monkeypatch):
    monkeypatch.setattr("torch.backends.cudnn.deterministic", True)
    with hooked([]):
        assert torch.backends.cudnn.deterministic and not torch.backends.cudnn.enabled
    assert torch.backends.cudnn.enabled


def fail(*_):
    raise RuntimeError("no such operator")


@pytest.mark.parametrize(
    "operator, stand_in, from_the_start",
    [
        ("linear_prepack", fail, True),
        ("linear_dynamic", fail, True),
        ("linear_dynamic", lambda *_: torch.full((2, 8), 99.0), True),
        ("linear_dynamic", fail, False),
    ],
)
def test_int8_falls_back_to_float32_with_one_notice(
    monkeypatch, caplog, operator, stand_in, from_the_start
):
    warn_float32.cache_clear()
    monkeypatch.setattr("mice_allennlp.nn.int8_products.cpu_has", lambda _: False)
    torch.manual_seed(0)
    weight, inputs = torch.randn(8, 16), torch.randn(3, 16)
    if from_the_start:
        monkeypatch.setattr(torch.ops.quantized, operator, stand_in)
    products = [Int8Product(Int8Matrix.of(weight)) for _ in range(2)]
    monkeypatch.setattr(torch.ops.quantized, operator, stand_in)
    for product in products:
        assert torch.allclose(product(inputs), inputs @ weight.T, atol=0.2)
    assert caplog.text.count("runs in float32") == 1


@pytest.mark.parametrize("vnni", [False, True])
def test_a_tokens_product_in_int8_is_close_and_ignores_the_other_tokens(monkeypatch, caplog, vnni):
    warn_float32.cache_clear()
    monkeypatch.setattr("mice_allennlp.nn.int8_products.cpu_has", lambda _: vnni)
    torch.manual_seed(0)
    weight, inputs = torch.randn(24, 64), torch.randn(5, 64).abs()
    inputs[4] *= -1000
    product = Int8Product(Int8Matrix.of(weight))
    assert torch.allclose(product(inputs)[:4], inputs[:4] @ weight.T, atol=0.5)
    assert torch.equal(product(inputs), torch.cat([product(row[None]) for row in inputs]))
    assert "float32" not in caplog.text


def test_a_batch_holds_no_more_tokens_than_its_bound_unless_one_item_does():
    lengths = [300, 30, 30, 30, 30, 700]
    found = Batcher(8, tokens=100).map(lambda batch: [len(batch)] * len(batch), lengths, abs)
    assert found == [1, 3, 3, 3, 1, 1]


def test_packed_int8_weights_are_held_once(monkeypatch):
    monkeypatch.setattr("mice_allennlp.nn.int8_products.cpu_has", lambda _: False)
    matrix = Int8Matrix.of(torch.eye(16))
    product, unpacked = Int8Product(matrix), weakref.ref(matrix.weight)
    del matrix
    assert unpacked() is None
    assert torch.allclose(product(torch.ones(1, 16)), torch.ones(1, 16))
