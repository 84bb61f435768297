"""A toy language whose one decisive word is known, and models small enough to train in a test."""

import json
import re
from random import Random
from zlib import crc32

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from mice_allennlp.editors import Editor, Filling

NOUNS = ["film", "plot", "cast", "music", "script", "ending"]
NEUTRAL = ["long", "short", "new", "old", "loud", "quiet"]
DECISIVE = {"positive": "great", "negative": "awful"}
WORDS = [
    *NOUNS,
    *NEUTRAL,
    *DECISIVE.values(),
    *DECISIVE,
    "the",
    "was",
    "and",
    "a",
    "label",
    "input",
]
MARKS = [".", ",", ":"]


def review(rng, label, clauses=None):
    adjectives = [rng.choice(NEUTRAL) for _ in range(clauses or rng.randint(1, 4))]
    adjectives[rng.randrange(len(adjectives))] = DECISIVE[label]
    return " ".join(f"the {rng.choice(NOUNS)} was {adjective}." for adjective in adjectives)


def reviews(count, seed=0, clauses=None):
    rng = Random(seed)
    labels = [rng.choice(list(DECISIVE)) for _ in range(count)]
    return [{"text": review(rng, label, clauses), "label": label} for label in labels]


def votes(count, seed=0):
    """For training: the decisive words vote, so a model must learn both and ignore the rest."""
    rng, rows = Random(seed), []
    for _ in range(count):
        cast = rng.choices(list(DECISIVE), k=rng.choice([1, 1, 3]))
        adjectives = [*map(DECISIVE.get, cast), *rng.choices(NEUTRAL, k=rng.randint(0, 3))]
        rng.shuffle(adjectives)
        text = " ".join(f"the {rng.choice(NOUNS)} was {adjective}." for adjective in adjectives)
        label = max(DECISIVE, key=cast.count)
        rows.append({"text": text, "label": label})
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def counting(texts):
    """Probabilities of negative and positive. "great" adds 2 to the log-odds, "awful" -2."""
    odds = np.array([2.0 * (t.count("great") - t.count("awful")) - 0.5 for t in texts])
    positive = 1 / (1 + np.exp(-odds))
    return np.stack([1 - positive, positive], 1)


@Editor.register("toy", exist_ok=True)
class ToyEditor(Editor):
    """Fills each span with a word of the toy language, drawn at random."""

    def sample(self, example, mask, label, count, rng):
        words = [*NEUTRAL[:2], *DECISIVE.values()]
        return [Filling(tuple(rng.choice(words) for _ in mask), 0.0) for _ in range(count)]


def fit(model, batch, steps, lr):
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    for step in range(steps):
        optimizer.zero_grad()
        model(**batch(step)).loss.backward()
        optimizer.step()
    return model.eval()


def word_piece_tokenizer():
    """Every word is two pieces, so that a word and a token are never the same thing."""
    pieces = [piece for word in WORDS for piece in (word[:2], "##" + word[2:]) if piece != "##"]
    names = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *MARKS, *pieces])
    tokenizer = Tokenizer(models.WordPiece({n: i for i, n in enumerate(names)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=64,
        model_input_names=["input_ids", "token_type_ids", "attention_mask"],
        **{f"{name.lower()}_token": f"[{name}]" for name in ("PAD", "UNK", "CLS", "SEP")},
    )


def encoder_config(kind, tokenizer, **more):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    return transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        intermediate_size=32,
        embedding_size=32,
        max_position_embeddings=128,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        pad_token_id=0,
        **sizes,
        **more,
    )


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


def make_encoder(folder, kind):
    torch.manual_seed(0)
    tokenizer = word_piece_tokenizer()
    return save(
        folder, tokenizer, transformers.AutoModel.from_config(encoder_config(kind, tokenizer))
    )


def make_classifier(folder):
    torch.manual_seed(0)
    tokenizer = word_piece_tokenizer()
    config = encoder_config("bert", tokenizer, id2label={0: "NEGATIVE", 1: "POSITIVE"})

    def batch(step):
        rows = votes(64, step)
        labels = torch.tensor([row["label"] == "positive" for row in rows]).long()
        texts = [row["text"] for row in rows]
        return {**tokenizer(texts, padding=True, return_tensors="pt"), "labels": labels}

    model = transformers.AutoModelForSequenceClassification.from_config(config)
    return save(folder, tokenizer, fit(model, batch, 150, 3e-3))


def sentence_piece_tokenizer():
    sentinels = [f"<extra_id_{n}>" for n in range(100)]
    pieces = ["<pad>", "</s>", "<unk>", "▁", "s", *MARKS, *("▁" + w for w in WORDS), *sentinels]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        additional_special_tokens=sentinels,
    )


def t5_model(vocab_size, flan=False):
    torch.manual_seed(0)
    family = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if flan else {}
    config = transformers.T5Config(
        vocab_size=vocab_size,
        d_model=32,
        d_kv=8,
        d_ff=48,
        num_layers=2,
        num_heads=4,
        dropout_rate=0.0,
        decoder_start_token_id=0,
        **family,
    )
    model = transformers.T5ForConditionalGeneration(config)
    if flan:
        model.lm_head.weight = torch.nn.Parameter(torch.randn(vocab_size, 32) / 6)
    return model.eval()


def make_t5(folder):
    """Pretrained to restore one masked word, with no regard for the label."""
    tokenizer, rng = sentence_piece_tokenizer(), Random(0)

    def batch(step):
        sources, targets = [], []
        for row in reviews(32, step, clauses=2):
            words = row["text"].replace(".", " .").split()
            i = rng.choice([i for i, word in enumerate(words) if word != "."])
            targets.append(f"<extra_id_0> {words[i]}<extra_id_1>")
            masked = " ".join([*words[:i], "<extra_id_0>", *words[i + 1 :]])
            masked = masked.replace(" .", ".").replace(" <", "<")
            sources.append(f"label: {rng.choice(list(DECISIVE))}. input: {masked}</s>")
        encoded = tokenizer(sources, padding=True, return_tensors="pt", return_token_type_ids=False)
        return {**encoded, "labels": tokenizer(targets, return_tensors="pt")["input_ids"]}

    return save(folder, tokenizer, fit(t5_model(len(tokenizer)), batch, 200, 5e-3))


def make_language_model(folder):
    torch.manual_seed(0)
    tokenizer = sentence_piece_tokenizer()
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=32, n_layer=1, n_head=2, bos_token_id=1, eos_token_id=1
    )

    def batch(step):
        texts = ["</s>" + row["text"] for row in reviews(16, step, clauses=3)]
        ids = tokenizer(texts, return_tensors="pt")["input_ids"]
        return {"input_ids": ids, "labels": ids}

    return save(folder, tokenizer, fit(transformers.GPT2LMHeadModel(config), batch, 150, 1e-2))


def make_chat_model(folder):
    """Of Llama's build, with a chat template and random weights."""
    torch.manual_seed(0)
    backend = Tokenizer(models.BPE())
    steps = [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Sequence(steps), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator([row["text"] for row in reviews(50)], trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        eos_token="<|im_end|>",
        chat_template="{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>"
        "{% endfor %}<|im_start|>assistant\n",
    )
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        eos_token_id=1,
        max_position_embeddings=4096,
    )
    return save(folder, tokenizer, transformers.LlamaForCausalLM(config))


def make_masked_model(folder):
    """It has learned which words can stand where, in whole words."""
    torch.manual_seed(0)
    names = ["[PAD]", "[UNK]", "[MASK]", *MARKS, *WORDS]
    backend = Tokenizer(models.WordLevel({n: i for i, n in enumerate(names)}, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]", unk_token="[UNK]", mask_token="[MASK]"
    )

    def batch(step):
        ids = torch.tensor(tokenizer([r["text"] for r in reviews(32, step, 2)])["input_ids"])
        hidden = torch.rand(ids.shape) < 0.25
        return {"input_ids": ids.masked_fill(hidden, 2), "labels": ids.masked_fill(~hidden, -100)}

    model = transformers.AutoModelForMaskedLM.from_config(encoder_config("bert", tokenizer))
    return save(folder, tokenizer, fit(model, batch, 150, 1e-2))


class Encoder:
    """Texts that name a phone are alike, and so are those that name a town. No others are."""

    def __init__(self, path):
        pass

    def vectors(self, texts):
        kinds = [re.search("(phone)|(zmir|lisbon|osaka)", text.lower()) for text in texts]
        seeds = [
            k.lastindex if k else crc32(ascii(t).encode())
            for k, t in zip(kinds, texts, strict=True)
        ]
        return np.array([np.random.default_rng(seed).normal(size=1024) / 32 for seed in seeds])
