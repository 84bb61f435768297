import torch
import transformers

from mice_allennlp.nn.model_copies import float16_embeddings, with_layers


def test_a_copy_holds_one_table_of_embeddings_in_float16_and_answers_as_before():
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=10_000, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2
    )
    model = transformers.T5Model(config).eval()
    copy = with_layers(model, float16_embeddings(model), shares=False)
    assert copy.encoder.embed_tokens is copy.decoder.embed_tokens is copy.shared
    assert max(map(len, copy.parameters())) < config.vocab_size
    assert copy.dtype == torch.float32
    ids = torch.tensor([[3, 9_999, 70]])
    before, after = (each(ids, decoder_input_ids=ids).last_hidden_state for each in (model, copy))
    torch.testing.assert_close(after, before, atol=0.01, rtol=0)
    torch.testing.assert_close(copy.shared.weight, model.shared.weight, atol=0.01, rtol=0)
