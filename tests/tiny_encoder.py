"""Transformers with random weights, small enough to make in a test."""

import string

import pytest
import toy

LETTERS = string.ascii_letters + string.digits + ".,!?"


def make(folder, kind="xlm-roberta", seed=0, labels=None, **settings):
    """Saves one whose pieces are the toy grammar's words and single letters. With `labels` it is a classifier."""
    transformers = pytest.importorskip("transformers")
    import tokenizers
    import torch

    words = sorted({word for group in (*toy.WORDS.values(), *toy.OPINIONS.values()) for word in group})
    pieces = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *words, *LETTERS, *(f"##{it}" for it in LETTERS)])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.add_special_tokens(["<s>", "<pad>", "</s>", "<unk>"])
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    settings = sizes | {"max_position_embeddings": 66, "pad_token_id": 1, "initializer_range": 0.1} | settings
    if labels:
        settings["id2label"] = dict(enumerate(labels))
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocabulary), **settings)
    torch.manual_seed(seed)
    network = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModelForMaskedLM
    network.from_config(config).save_pretrained(folder)
    tokenizer.save(f"{folder}/tokenizer.json")
    return str(folder)
