import pytest
import torch

from mice_allennlp.nn.bfloat16 import in_bfloat16


@pytest.fixture
def layers():
    torch.manual_seed(0)
    layer = torch.nn.Linear(32, 8)
    if (halved := in_bfloat16(layer)) is layer:
        pytest.skip("this CPU has no bfloat16 instructions")
    return layer, halved


@pytest.mark.parametrize("shape", [(1,), (16,), (3, 7), (2, 301)])
def test_a_layer_gives_what_it_did_in_float32(layers, shape):
    inputs = torch.randn(*shape, 32)
    exact, halved = (layer(inputs) for layer in layers)
    torch.testing.assert_close(halved, exact, atol=0.03, rtol=0)


def test_texts_of_every_length_need_few_kernels_and_little_padding(layers, monkeypatch):
    sizes = []

    def multiply(rows, *_):
        sizes.append(len(rows))
        return rows[:, :8]

    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", multiply)
    for tokens in range(1, 2049):
        layers[1](torch.zeros(tokens, 32))
        assert tokens <= sizes[-1] <= max(tokens + 15, 1.125 * tokens)
    assert len(set(sizes)) <= 40
