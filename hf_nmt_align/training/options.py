"""Our own training options. This file imports no torch, so that `train --help` can list them at once."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError, require_count
from ..core.units import is_auto

RECIPES = Path(__file__).parent / "recipes"


def shipped_recipes() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def shipped_architectures() -> dict[str, Path]:
    return {path.stem: path for path in sorted(RECIPES.glob("*.json"))}


def option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})  # where `HfArgumentParser` too looks for it


@dataclass
class Recipe:
    """The options for a run's data, prior links and model. The others are `AlignmentTrainingArguments`."""

    train: str | None = option(None, "The training pairs, in any form that `align` reads.")
    train_target: str | None = option(None, "Their targets, if --train holds only sources.")
    train_links: str | None = option(None, "Zero-based prior links. Default: a links column, or else silver ones.")
    dev: str | None = option(None, "The pairs for choosing the best checkpoint and the best reading.")
    dev_target: str | None = option(None, "Their targets.")
    dev_gold_links: str | None = option(None, "Their gold links.")
    hold_out: int = option(0, "Without --dev, use a tenth of the training pairs for it, but at most this many.")
    test: str | None = option(None, "The pairs to translate and score.")
    test_target: str | None = option(None, "Their targets.")
    test_gold_links: str | None = option(None, "Their gold links.")
    gold_base: int = option(0, "1 if the gold links count words from 1.")
    raw: bool | None = option(None, "Split words by the Unicode rules. Default: if the text is plainly not tokenised.")
    encoding: str = option("utf-8", "The encoding of the input files.")
    max_words: int | None = option(None, "Leave out training pairs with a longer side.")
    truecase: bool = option(False, "Give each sentence's first word its usual case.")

    silver_aligner: str = option(
        "fast_align", "What makes the priors: auto (the default aligner), fast_align, eflomal, or a model."
    )
    silver_heuristic: str | None = option(
        None, "How to combine its two directions. Default: grow-diag, or a model's own way."
    )
    lemmatize: bool = option(False, "Let fast_align or eflomal see lemmas. With auto, it chooses fast_align.")
    link_head: bool = option(False, "At the end, fit a link head on the model, and store it in the same folder.")

    model: str | None = option(None, "The checkpoint to fine-tune.")
    architecture: str | None = option(
        None, "Or what to train from scratch: a shipped one, such as transformer-6x512, or a config.json."
    )
    layers: int | None = option(None, "The depth of its encoder and of its decoder, if not the config's.")
    tokenizer_type: str = option("subword", "Its new tokenizer: subword or word.")
    vocab_size: int = option(16000, "The size of the vocabulary, which both languages share.")
    lowercase: bool = option(False, "Let the new tokenizer lowercase.")
    word_dropout: float = option(0.0, "The share of input tokens whose embeddings are zeroed in training.")

    def __post_init__(self) -> None:
        if self.train is None:
            raise AlignmentError("The recipe names no training data. Add --train FILE.")
        if (self.model is None) == (self.architecture is None):
            raise AlignmentError("Give either `model` (to fine-tune) or `architecture` (to train from scratch).")
        if self.raw and self.truecase:
            raise AlignmentError("`truecase` needs text that is split into words. With `raw`, set it to false.")
        if not 0 <= self.word_dropout < 1:
            raise AlignmentError(f"`word_dropout` must be at least 0 and below 1, got {self.word_dropout}.")
        require_count("hold_out", self.hold_out, least=0)


@dataclass
class GuidanceOptions:
    """The fields that `AlignmentTrainingArguments` adds to those of transformers. New ones go last."""

    alignment_weight: float = option(0.5, "The weight of the alignment loss. 0 is plain training.")
    alignment_layer: int | None = option(None, "A decoder layer to guide. Default: the heads that align already.")
    alignment_heads: list[int] | None = option(None, "The heads to guide in it, counted from 0. Default: all.")
    alignment_smoothing: float = option(0.0, "The share of attention that should go to unlinked source pieces.")
    alignment_shift: bool = option(False, "Guide the step that takes a piece as input, not the one that predicts it.")
    alignment_full_context: bool = option(False, "Guide a second decoder pass, which sees the whole target.")
    max_batch_tokens: int | None = option(None, "Limit a batch's pairs times its longest side, instead of its pairs.")
    max_length: int | None = option(None, "Truncate each side to this many pieces. Default: the model's limit.")
    early_stopping_patience: int | None = option(None, "Stop after this many evaluations without a new best model.")
    src_lang: str | None = option(None, "The source language, as an ISO code.")
    tgt_lang: str | None = option(None, "The target language, as an ISO code.")
    prefix: str | None = option(None, "The task prefix. Default: chosen by the languages.")
    hub_shim: bool = option(False, "Save the line of code that loads the pipeline with `trust_remote_code=True`.")
    alignment_units: str | None = option(None, "Heads of any layers to guide, as layer:head:shift,...")
    alignment_unlinked_to_end: bool = option(False, "Guide the pieces of unlinked words to the source's end token.")

    @property
    def names_a_layer(self) -> bool:
        return self.alignment_layer is not None or self.alignment_heads is not None

    @property
    def lists_units(self) -> bool:
        return self.alignment_units is not None and not is_auto(self.alignment_units)

    @property
    def names_heads(self) -> bool:
        """Whether the user has chosen the heads, which are then the ones to align by."""
        return self.names_a_layer or self.lists_units
