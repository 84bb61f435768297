import re
from random import Random
from unittest.mock import Mock

import pytest
import torch
import transformers

from mice_allennlp import Explainer, MiceError
from mice_allennlp.editors import T5Editor
from mice_allennlp.editors.t5.checkpoint import Checkpoint
from mice_allennlp.editors.t5.windows import MAX_SPANS, Window, windows
from mice_allennlp.judges.labels import label_words
from mice_allennlp.tasks import ClassificationTask, Prompt
from mice_allennlp.text.words import word_spans
from tests import toys

TASK = ClassificationTask(["text"], ["negative", "positive"])


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    """It knows nothing of sentinels, so all its output would be malformed."""
    tokenizer = toys.sentence_piece_tokenizer()
    return toys.save(tmp_path_factory.mktemp("t5"), tokenizer, toys.t5_model(len(tokenizer) + 5))


def test_every_span_is_filled_with_plain_words_whatever_the_model_does(untrained):
    text = "the <extra_id_0> was </s> great {í} 😴. " * 12
    mask, editor, written = word_spans(text)[::4], T5Editor(TASK, untrained), []
    assert len(mask) > MAX_SPANS
    # Decoding to text hides special tokens, so look at the ids.
    tokenizer = editor.codec.tokenizer
    editor.codec.tokenizer = Mock(encode=tokenizer.encode, decode=lambda i: written.extend(i) or "")
    fillings = editor.sample(TASK.example({"text": text}), mask, "negative", 3, Random(0))
    assert [len(filling.texts) for filling in fillings] == [len(mask)] * 3
    assert written and set(written) <= editor.codec.pieces.keys() - editor.codec.special


def test_only_a_tuned_models_samples_may_repeat_the_prompt(tmp_path):
    tokenizer, weights = toys.sentence_piece_tokenizer(), str(tmp_path / "editor.pth")
    model = toys.t5_model(len(tokenizer), flan=True)
    base, echoes = toys.save(tmp_path, tokenizer, model), {"negative", "label", "input", ":"}
    torch.save(model.state_dict(), weights)
    untuned, tuned = (T5Editor(TASK, path, base_model=base) for path in (base, weights))
    example = TASK.example({"text": "the film was great."})
    asked = example, word_spans(example.text)[3:4], "negative", 100

    def words(fillings):
        return {word for each in fillings for word in re.findall(r"\w+|:", each.texts[0])}

    assert words(tuned.sample(*asked, Random(0))) & echoes
    for fillings in (untuned.sample(*asked, Random(0)), *untuned.suggest(*asked, Random(0))):
        assert len(words(fillings)) > 3 and words(fillings).isdisjoint(echoes)


def test_each_prompt_gets_its_own_fills_with_the_models_probabilities(t5):
    example = TASK.example({"text": "the film was great. the plot was long."})
    editor, words = T5Editor(TASK, t5), word_spans(example.text)
    nouns, verbs = editor.suggest(example, [words[1], words[7]], "negative", 6, Random(0))
    assert len({filling.texts[0] for filling in nouns} & set(toys.NOUNS)) >= 5
    assert verbs[0].texts == ("was",)
    tokenizer = transformers.AutoTokenizer.from_pretrained(t5)
    source, target = (
        tokenizer(text, return_tensors="pt")["input_ids"]
        for text in (
            "label: negative. input: the<extra_id_0> was great. the plot was long.</s>",
            f"<extra_id_0> {nouns[0].texts[0]}<extra_id_1>",
        )
    )
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(t5)
    scores = model(source, labels=target).logits[0].log_softmax(-1)
    expected = scores[1, target[0, 1]] + scores[2, target[0, 2]]
    assert nouns[0].log_prob == pytest.approx(expected.item(), abs=0.02)


def test_a_seed_decides_the_samples(t5):
    example = TASK.example({"text": "the film was great."})
    editor, noun = T5Editor(TASK, t5), word_spans(example.text)[1:2]
    one, again, other = (editor.sample(example, noun, "negative", 9, Random(n)) for n in (0, 0, 1))
    assert one == again != other


def test_top_k_of_one_is_greedy(t5):
    example = TASK.example({"text": "the film was great."})
    noun = word_spans(example.text)[1:2]
    for top_k, varied in [(1, False), (30, True)]:
        drawn = T5Editor(TASK, t5, top_k=top_k).sample(example, noun, "negative", 20, Random(0))
        assert (len({filling.texts for filling in drawn}) > 1) == varied


@pytest.mark.parametrize("use_label", [True, False])
def test_a_switch_leaves_the_label_out(t5, use_label):
    editor = T5Editor(TASK, t5, use_label=use_label)
    example = TASK.example({"text": "the film was great."})
    one, other = (
        editor.suggest(example, word_spans(example.text)[3:4], label, 3, Random(0))
        for label in TASK.labels
    )
    assert (one != other) == use_label


def test_a_sentinel_in_the_text_is_not_one_to_the_model(t5):
    codec = Checkpoint.from_pretrained(t5).codec
    ids = codec.source(Prompt("<extra_id_5>", ""), Window(["a <extra_id_0> </s>", "<pad>"], ["x"]))
    assert [i for i in ids if i in codec.special] == [codec.sentinels[0], codec.end]


def test_windows_hold_each_span_once():
    text = " ".join(f"w{n}" for n in range(2000))
    mask = word_spans(text)[::7]
    found = windows(text, mask, 5)
    assert [word for window in found for word in window.masked] == [s.of(text) for s in mask]
    assert max(len(window.masked) for window in found) <= MAX_SPANS


def test_another_family_of_model_edits_too(bert, tmp_path):
    tokenizer = toys.sentence_piece_tokenizer()
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.MT5Config(vocab_size=len(tokenizer), **sizes)
    path = toys.save(tmp_path, tokenizer, transformers.MT5ForConditionalGeneration(config))
    explainer = Explainer.load(
        bert, path, overrides={"language_model": None, "judges": [], "searcher.rounds": 1}
    )
    assert explainer.explain("the film was great.").changes


def test_the_authors_bare_weights_load(t5, untrained, tmp_path):
    weights = Checkpoint.from_pretrained(t5).model.state_dict()
    dropped = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"
    path = str(tmp_path / "editor.pth")
    torch.save({**weights, dropped: torch.zeros(32, 4)}, path)
    base = toys.save(
        tmp_path / "base",
        toys.sentence_piece_tokenizer(),
        toys.t5_model(len(weights["shared.weight"])),
    )
    loaded = Checkpoint.load(path, base).model.state_dict()
    assert all(torch.equal(loaded[key], value) for key, value in weights.items())
    with pytest.raises(MiceError, match="editor.base_model"):
        Checkpoint.load(path, untrained)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_flan_state_dict_keeps_its_own_output_matrix_at_any_precision(tmp_path, bert, dtype):
    tokenizer = toys.sentence_piece_tokenizer()
    model = toys.t5_model(len(tokenizer), flan=True).to(dtype)
    base, path = toys.save(tmp_path, tokenizer, model), str(tmp_path / "editor.pth")
    torch.save(model.state_dict(), path)
    loaded = Checkpoint.load(path, base).model.state_dict()
    assert all(torch.equal(loaded[key], each.float()) for key, each in model.state_dict().items())
    settings = {
        "language_model": None,
        "judges": [],
        "searcher.rounds": 1,
        "editor.base_model": base,
    }
    for editor in (base, path):
        assert (
            Explainer.load(bert, editor, overrides=settings).explain("the film was great.").changes
        )


def test_the_authors_editor_gets_its_numbered_labels_from_rows_with_names():
    task = ClassificationTask(["text"], ["0", "1"], label_map={"negative": "0", "positive": "1"})
    row = {"text": "fine", "label": "positive"}
    label = task.gold_label(row, task.example(row))
    assert task.prompt(task.example(row), task.display_name(label)).before == "label: 1. input: "
    assert label_words(task, {}) == {"0": "negative", "1": "positive"}
