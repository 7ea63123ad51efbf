"""A tiny random model of every supported family, each with that family's real tokenizer class."""

import json

import sentencepiece
import torch
import transformers as hf
from tokenizers import ByteLevelBPETokenizer, SentencePieceBPETokenizer

ENGLISH = [
    "the green door is open .",
    "sunflower seeds are unbelievably cheap , Anna said",
    "translate English to German: a b c",
    "The quick brown fox jumps over the lazy dog 0123456789",
]
GERMAN = [
    "die grüne Tür ist offen .",
    "Sonnenblumenkerne sind unglaublich billig , sagte Anna",
    "Zwölf Boxkämpfer jagen Viktor quer über den Deich x y z 0123456789",
]
FAMILIES = ["marian", "marian-multi", "bart", "mbart", "mbart50", "m2m100", "nllb", "t5", "mt5"]
ENCODERS = ["bert", "xlm-roberta"]
DECODERS = ["llama", "qwen2", "qwen3", "gemma", "gemma2", "gemma3_text", "mistral", "gpt2"]
LANGUAGES = {"src_lang": "en", "tgt_lang": "de"}


def _sentencepiece(path, sentences):
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sentences * 3),
            model_writer=file,
            vocab_size=90,
            hard_vocab_limit=False,
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return [(model.id_to_piece(k), model.get_score(k)) for k in range(3, len(model))]


def _vocabulary(path, tokens):
    path.write_text(json.dumps({token: k for k, token in enumerate(dict.fromkeys(tokens))}))
    return str(path)


def _bpe(tokenizer, specials):
    tokenizer.train_from_iterator(
        (ENGLISH + GERMAN) * 2, vocab_size=len(specials) + 300, special_tokens=specials, show_progress=False
    )
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(merge) for merge in model["merges"]][:60]}


def _tokenizer(family, folder):
    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]
    if family.startswith("marian"):
        pieces = _sentencepiece(folder / "en.spm", ENGLISH) + _sentencepiece(folder / "de.spm", GERMAN)
        tags = [">>deu<<", ">>nld<<"] if family == "marian-multi" else []
        vocabulary = _vocabulary(folder / "v.json", ["</s>", "<unk>", *(piece for piece, _ in pieces), *tags, "<pad>"])
        languages = {"source_lang": "en", "target_lang": "gem" if tags else "de"}
        return hf.MarianTokenizer(str(folder / "en.spm"), str(folder / "de.spm"), vocabulary, **languages)
    if family == "bart":
        return hf.BartTokenizer(**_bpe(ByteLevelBPETokenizer(), [*fairseq, "<mask>"]))
    if family == "nllb":
        return hf.NllbTokenizer(**_bpe(SentencePieceBPETokenizer(), fairseq))
    pieces = _sentencepiece(folder / "joint.spm", ENGLISH + GERMAN)
    if family == "m2m100":
        vocabulary = _vocabulary(folder / "v.json", [*fairseq, *(piece for piece, _ in pieces)])
        return hf.M2M100Tokenizer(vocabulary, str(folder / "joint.spm"))
    if family in ("t5", "mt5"):
        return hf.T5Tokenizer(vocab=[(token, 0.0) for token in ("<pad>", "</s>", "<unk>")] + pieces, extra_ids=0)
    kind = hf.MBartTokenizer if family == "mbart" else hf.MBart50Tokenizer
    return kind(vocab=[(token, 0.0) for token in fairseq] + pieces)


def _config(family, tokenizer):
    size = max([*tokenizer.get_vocab().values(), *getattr(tokenizer, "lang_code_to_id", {}).values()]) + 1
    ids = {"vocab_size": size, "pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    if family in ("t5", "mt5"):
        kind = hf.T5Config if family == "t5" else hf.MT5Config
        shape = {"d_model": 16, "d_kv": 4, "d_ff": 32, "num_layers": 4, "num_decoder_layers": 3, "num_heads": 4}
        return kind(**ids, **shape, decoder_start_token_id=tokenizer.pad_token_id, dropout_rate=0.0)
    kinds = {
        "marian": hf.MarianConfig,
        "bart": hf.BartConfig,
        "mbart": hf.MBartConfig,
        "m2m": hf.M2M100Config,
        "nllb": hf.M2M100Config,
    }
    kind = next(kind for name, kind in kinds.items() if family.startswith(name))
    start = tokenizer.pad_token_id if kind is hf.MarianConfig else tokenizer.eos_token_id
    return kind(
        **ids,
        **{f"{side}_attention_heads": 4 for side in ("encoder", "decoder")},
        **{f"{side}_ffn_dim": 32 for side in ("encoder", "decoder")},
        **{f"{side}_layerdrop": 0.0 for side in ("encoder", "decoder")},
        encoder_layers=2,
        decoder_layers=3,
        d_model=16,
        dropout=0.0,
        attention_dropout=0.0,
        max_position_embeddings=128,
        decoder_start_token_id=start,
        scale_embedding=True,  # off by default, which would hide a wrong scale
        init_std=0.4,  # so that attention is far from uniform
    )


def save_tiny_model(family, folder):
    if family in ENCODERS:
        return save_tiny_encoder(family, folder)
    if family in DECODERS:
        return save_tiny_decoder(family, folder)
    tokenizer = _tokenizer(family, folder)
    torch.manual_seed(0)
    model = hf.AutoModelForSeq2SeqLM.from_config(_config(family, tokenizer))
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_()
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return str(folder / "model")


def load(folder, **options):
    return hf.AutoModelForSeq2SeqLM.from_pretrained(folder, **options), hf.AutoTokenizer.from_pretrained(folder)


def library_inputs(family, tokenizer, source, target):
    """What the library itself feeds the model for English to German, built with none of our code."""
    codes = {
        "mbart": ("en_XX", "de_DE"),
        "mbart50": ("en_XX", "de_DE"),
        "m2m100": ("en", "de"),
        "nllb": ("eng_Latn", "deu_Latn"),
    }
    if family in codes:
        tokenizer.src_lang, tokenizer.tgt_lang = codes[family]
    prefix = {"marian-multi": ">>deu<< ", "t5": "translate English to German: ", "mt5": "translate English to German: "}
    return tokenizer(prefix.get(family, "") + source, text_target=target, return_tensors="pt")


def save_tiny_encoder(kind, folder):
    if kind == "bert":
        letters = sorted(set("".join(ENGLISH + GERMAN)) - {" "})
        tokens = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            "the",
            "door",
            *letters,
            *(f"##{letter}" for letter in letters),
        ]
        tokenizer = hf.BertTokenizer({token: k for k, token in enumerate(tokens)}, do_lower_case=False)
    else:
        specials = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")]
        tokenizer = hf.XLMRobertaTokenizer(vocab=specials + _sentencepiece(folder / "joint.spm", ENGLISH + GERMAN))
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = hf.AutoConfig.for_model(
        kind, **shape, vocab_size=len(tokenizer), max_position_embeddings=128, initializer_range=0.2
    )
    torch.manual_seed(0)
    hf.AutoModel.from_config(config).save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return str(folder / "model")


def save_tiny_decoder(kind, folder):
    """Each has grouped keys and a window shorter than a pair, where its shape allows them."""
    if kind in ("mistral", "gemma2"):  # SentencePiece's way of marking words
        tokenizer = hf.LlamaTokenizer(**_bpe(SentencePieceBPETokenizer(), ["<unk>", "<s>", "</s>", "\n", "☃"]))
        tokenizer.add_bos_token = True
    else:
        tokenizer = hf.GPT2Tokenizer(**_bpe(ByteLevelBPETokenizer(), ["<|endoftext|>"]))
    if kind != "gpt2":
        tokenizer.add_special_tokens({"extra_special_tokens": ["<|user|>", "<|assistant|>", "<|end|>"]})
        tokenizer.chat_template = "{% for m in messages %}<|{{ m.role }}|>\n{{ m.content }}<|end|>{% endfor %}"
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 4, "max_position_embeddings": 512}
    shape |= {"vocab_size": len(tokenizer), "initializer_range": 0.4, "pad_token_id": None}
    shape |= dict.fromkeys(("bos_token_id", "eos_token_id"), tokenizer.eos_token_id)
    if kind != "gpt2":
        shape |= {"intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 8}
    if kind in ("mistral", "gemma2", "gemma3_text"):
        shape |= {"sliding_window": 40}
    if kind == "gemma2":
        shape |= {"attn_logit_softcapping": 1.0, "final_logit_softcapping": 2.0, "query_pre_attn_scalar": 4}
    torch.manual_seed(0)
    model = hf.AutoModelForCausalLM.from_config(hf.AutoConfig.for_model(kind, **shape))
    for name, weights in model.named_parameters():
        weights.data += 0.3 * torch.randn_like(weights) * ("norm" in name)
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return str(folder / "model")
