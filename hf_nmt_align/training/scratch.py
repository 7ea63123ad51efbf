"""What training from scratch needs: a new tokenizer, a randomly initialised model, and word dropout."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GenerationConfig, PreTrainedModel, PreTrainedTokenizerFast

from ..core.errors import AlignmentError, require_choice, require_count
from ..models.families import family_named
from ..models.translator import embeddings_of

TOKENIZER_TYPES = ("word", "subword")

_END, _UNKNOWN, _PAD = _SPECIAL_TOKENS = ["</s>", "<unk>", "<pad>"]


def train_tokenizer(texts: Iterable[str], kind: str, vocab_size: int, lowercase: bool = False) -> Any:
    """Train one tokenizer for both languages. Its vocabulary is the most frequent words, or byte-pair pieces."""
    require_choice("tokenizer_type", kind, TOKENIZER_TYPES)
    options: dict[str, Any] = {"vocab_size": vocab_size - 1, "special_tokens": [_END, _UNKNOWN], "show_progress": False}
    trainer: Any
    at_spaces = pre_tokenizers.WhitespaceSplit()
    if kind == "word":
        tokenizer, trainer = Tokenizer(models.WordLevel(unk_token=_UNKNOWN)), trainers.WordLevelTrainer(**options)
        tokenizer.pre_tokenizer = at_spaces
    else:
        tokenizer, trainer = Tokenizer(models.BPE(unk_token=_UNKNOWN)), trainers.BpeTrainer(**options)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([at_spaces, pre_tokenizers.Metaspace()])
        tokenizer.decoder = decoders.Metaspace()
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), *([normalizers.Lowercase()] if lowercase else [])])
    # A literal special token in the corpus would be given a second id, and leave a hole in the vocabulary.
    cleaned = (" ".join(word for word in text.split() if word.lower() not in _SPECIAL_TOKENS) for text in texts)
    tokenizer.train_from_iterator(cleaned, trainer)
    tokenizer.add_special_tokens([_PAD])  # last, as in OPUS-MT, because CTranslate2's converter drops the last row
    end_id = tokenizer.token_to_id(_END)
    tokenizer.post_processor = processors.TemplateProcessing(f"$A {_END}", special_tokens=[(_END, end_id)])
    roles = {"eos_token": _END, "unk_token": _UNKNOWN, "pad_token": _PAD}
    inputs = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=inputs, **roles)


def new_model(architecture: str, tokenizer: Any, layers: int | None = None) -> Any:
    """Build an untrained model for the tokenizer. `architecture` is a `config.json`, its folder or a Hub name."""
    config = AutoConfig.from_pretrained(architecture, trust_remote_code=False)
    end, pad = tokenizer.eos_token_id, tokenizer.pad_token_id
    family = family_named(config.model_type)
    if not all(hasattr(config, key) for key in family.depth_keys):
        raise AlignmentError(f"{family.name} cannot be trained from scratch here. Choose Marian, BART or T5.")
    start = end if family.starts_with_last_label else pad
    ids = {"eos_token_id": end, "pad_token_id": pad, "decoder_start_token_id": start, "bos_token_id": None}
    config.update({**ids, "vocab_size": len(tokenizer), "name_or_path": ""})
    for name, value in (("decoder_vocab_size", len(tokenizer)), ("forced_eos_token_id", end)):
        if hasattr(config, name):
            setattr(config, name, value)
    if layers is not None:
        require_count("layers", layers)
        config.update(dict.fromkeys(family.depth_keys, layers))
    model = AutoModelForSeq2SeqLM.from_config(config)
    max_length = min(512, family.max_pieces(config))
    model.generation_config = GenerationConfig(**ids, max_length=max_length, suppress_tokens=[pad])
    return model


@contextmanager
def word_dropout(model: PreTrainedModel, share: float) -> Iterator[None]:
    """While the block trains the model, zero the embeddings of this share of the tokens that it reads."""

    def drop(module: nn.Module, _: object, vectors: Tensor) -> Tensor:
        """(batch, pieces, width) -> the same"""
        return vectors * (torch.rand_like(vectors[..., :1]) >= share) if module.training else vectors

    embeddings = {embeddings_of(stack)[0] for stack in (model.get_encoder(), model.get_decoder())} if share else ()
    with ExitStack() as hooks:
        for module in embeddings:
            hooks.enter_context(module.register_forward_hook(drop))
        yield


class Truecaser:
    """Gives a sentence's first word the case that it most often has elsewhere."""

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        forms: dict[str, Counter[str]] = defaultdict(Counter)
        for word, count in Counter(word for words in sentences for word in words[1:]).items():
            forms[word.lower()][word] = count
        self._usual = {key: counts.most_common(1)[0][0] for key, counts in forms.items()}

    def __call__(self, words: list[str]) -> list[str]:
        return [self._usual.get(word.lower(), word) for word in words[:1]] + words[1:]
