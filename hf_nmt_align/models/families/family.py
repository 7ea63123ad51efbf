"""The record that describes a model family, and the terms in which it describes a Transformer block."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, NoReturn

from ..prompts import Prompt, plain_prompt


class Attention(NamedTuple):
    """The modules of one attention layer. `norm` is the one that goes with it, before or after."""

    query: Any
    key: Any
    value: Any
    output: Any
    heads: int
    scaling: float
    norm: Any


class FeedForward(NamedTuple):
    """The modules that compute `down(activation(up(x)) * gate(x))`. Most families have no gate."""

    up: Any
    activation: Any
    gate: Any
    down: Any
    norm: Any


def _not_described(layer: Any) -> NoReturn:
    raise TypeError(f"The family of {type(layer).__name__} does not describe the parts of a layer.")


class Family(NamedTuple):
    """
    All that sets one kind of model apart. No code outside this package may ask which family it is dealing with.

    A "stack" is the module of an encoder or of a decoder, and a "layer" is one of its Transformer blocks.

    Attributes:
        name: The family's name in messages.
        layers: Gives a stack's layers.
        self_attention: Gives a layer's self-attention.
        feed_forward: Gives a layer's feed-forward part.
        cross_attention: Gives a decoder layer's attention over the source.
        translator: Names the class that implements `Translator`. An encoder has none.
        encoder: Gives the model's encoder stack.
        final_norm: The name of a stack's last norm. A stack that has one normalises before each part of a layer.
        position_bias: Gives what a stack adds to its self-attention scores, for a length.
        max_pieces: Gives the longest source or target, special tokens included, from the config.
        prompt: Gives the `Prompt`, from the config, the tokenizer, both languages and whether to choose a prefix.
        has_target_vocabulary: Whether the tokenizer splits a target in another way than a source.
        starts_with_last_label: Whether the decoder's first input is the target's last token.
        depth_keys: The config's keys for the number of layers.
        causal_attention: Gives the attention module of a decoder-only model's layer. Such a family needs no
            `self_attention` or `feed_forward`, as its layers are always run by the library.
    """

    name: str
    layers: Callable[[Any], Sequence[Any]]
    self_attention: Callable[[Any], Attention] = _not_described
    feed_forward: Callable[[Any], FeedForward] = _not_described
    cross_attention: Callable[[Any], Attention] | None = None
    translator: str | None = None
    encoder: Callable[[Any], Any] = lambda model: model.get_encoder()
    final_norm: str = "layer_norm"
    position_bias: Callable[[Any, int], Any] = lambda stack, length: 0
    max_pieces: Callable[[Any], int] = attrgetter("max_position_embeddings")
    prompt: Callable[..., Prompt] = plain_prompt
    has_target_vocabulary: bool = False
    starts_with_last_label: bool = False
    depth_keys: tuple[str, ...] = ("encoder_layers", "decoder_layers")
    causal_attention: Callable[[Any], Any] | None = None
