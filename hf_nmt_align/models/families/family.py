"""The record that describes a model family."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import attrgetter, methodcaller
from typing import TYPE_CHECKING, Any, NamedTuple

from ..prompts import Prompt, plain_prompt

if TYPE_CHECKING:
    from torch import nn
    from transformers import PretrainedConfig

SEQ2SEQ, DECODER_ONLY = "models.seq2seq:Seq2SeqTranslator", "models.decoder_only:DecoderOnlyTranslator"
EXPORTED = "models.exported.running:ExportedTranslator"


class CrossAttention(NamedTuple):
    """What it takes to redo one layer's softmax over the source."""

    query: nn.Module
    key: nn.Module
    heads: int
    scaling: float
    cap: float | None = None  # the most that a score can reach, in a model that squashes them


def _configured_start(config: PretrainedConfig, last_label: int) -> int:
    start = getattr(config, "decoder_start_token_id", None)
    return config.pad_token_id if start is None else start


def _self_attention(stack: Any) -> list[nn.Module]:
    return [layer.self_attn for layer in stack.layers if hasattr(layer, "self_attn")]


class Family(NamedTuple):
    """
    All that sets one kind of model apart. No method, task or trainer asks which family it is dealing with.

    A "stack" is the module of an encoder or of a decoder, and a "layer" is one of its Transformer blocks.

    Attributes:
        name: The family's name in messages.
        translator: Names its `Translator` class. An encoder has none.
        auto_class: The class of transformers that loads it.
        layers: Gives a stack's layers.
        cross_attention: Gives a decoder layer's attention over the source, if it has any of its own.
        attention_modules: Otherwise, gives the decoder's modules that return the weights of their attention.
        needs_eager_attention: Whether fused attention would hide those weights, or ignore a cap on the scores.
        encoder: Gives the model's encoder stack.
        max_pieces: Gives the longest source or target, special tokens included, from the config.
        prompt: Gives the `Prompt`, from the config, the tokenizer, both languages and whether to choose a prefix.
        decoder_start: Gives the decoder's first input, from the config and the last id of the target.
        generate: Gives the function by which the model translates.
        has_target_vocabulary: Whether the tokenizer splits a target in another way than a source.
        starts_with_last_label: Whether a new model's decoder starts from the end token.
        depth_keys: The config's keys for the number of layers.
    """

    name: str
    translator: str | None = None
    auto_class: str = "AutoModel"
    layers: Callable[[Any], Sequence[nn.Module]] = attrgetter("layers")
    cross_attention: Callable[[Any], CrossAttention] | None = None
    attention_modules: Callable[[Any], Sequence[nn.Module]] = _self_attention
    needs_eager_attention: bool = False
    encoder: Callable[[Any], Any] = methodcaller("get_encoder")
    max_pieces: Callable[[PretrainedConfig], int] = attrgetter("max_position_embeddings")
    prompt: Callable[..., Prompt] = plain_prompt
    decoder_start: Callable[[PretrainedConfig, int], int] = _configured_start
    generate: Callable[[Any], Callable[..., Any]] = attrgetter("generate")
    has_target_vocabulary: bool = False
    starts_with_last_label: bool = False
    depth_keys: tuple[str, ...] = ("encoder_layers", "decoder_layers")

    @property
    def is_seq2seq(self) -> bool:
        return self.translator == SEQ2SEQ
