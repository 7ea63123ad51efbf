"""Turn pairs into the ids of a model with an encoder and a decoder, and ids into text. This needs no weights."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from transformers import PretrainedConfig, PreTrainedTokenizerBase

from ..core.ragged import Ragged
from ..core.sentences import SentencePair
from .encoded import Encoded
from .families import family_for
from .pieces import WordTokenizer
from .prompts import NAME_THE_LANGUAGES, Prompt, language_ids

logger = logging.getLogger(__name__)


class Direction(NamedTuple):
    """What a model is told of its task. With None as the prefix, the languages choose one."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    prefix: str | None = None


class PairTokenizer:
    """A model's tokenizer, for any number of directions."""

    def __init__(self, config: PretrainedConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        family = family_for(config)
        self.config, self.tokenizer = config, tokenizer
        self.max_pieces = family.max_pieces(config)
        self.pad_id = config.get_text_config(decoder=True).pad_token_id
        control_tokens = _control_tokens(tokenizer)
        self.source = self.target = WordTokenizer(tokenizer, control_tokens=control_tokens)
        if family.has_target_vocabulary:
            self.target = WordTokenizer(tokenizer, target=True, control_tokens=control_tokens)
        self._prompts: dict[Direction, Prompt] = {}
        self._has_warned = False

    def prompt(self, direction: Direction) -> Prompt:
        if direction not in self._prompts:
            src_lang, tgt_lang, prefix = direction
            prompt = family_for(self.config).prompt(self.config, self.tokenizer, src_lang, tgt_lang, prefix is None)
            self._prompts[direction] = prompt.with_prefix(prefix)
        return self._prompts[direction]

    def decoder_start(self, last_label: int) -> int:
        """Return the decoder's first input, for a target that ends with this id."""
        return family_for(self.config).decoder_start(self.config, last_label)

    def forced_start(self, prompt: Prompt) -> list[int]:
        """Return the ids that the decoder is given before it translates: its start, and any language code."""
        return [self.decoder_start(prompt.target_end[-1]), *prompt.target_start]

    def usual_length(self, source_pieces: int, prompt: Prompt) -> int:
        """Return how many tokens to allow a translation."""
        return min(3 * source_pieces + 20, self.max_pieces - len(prompt.target_end))

    def encode(self, pairs: Sequence[SentencePair], prompt: Prompt) -> Encoded:
        pairs = list(pairs)
        prefixes, prefix_words = [prompt.prefix] * len(pairs), np.zeros(len(pairs), np.int64)
        typed = [prompt.typed_prefix.match(pair.source.text) for pair in pairs] if prompt.typed_prefix else []
        for row, match in enumerate(typed):
            if match:
                prefixes[row] = match[0]
                pairs[row], prefix_words[row] = _with_typed_prefix(pairs[row], match.end())
        if prompt.needs_prefix and not self._has_warned and sum(map(bool, typed)) < len(pairs):
            self._has_warned = True
            logger.warning("This model has several target languages, so its links may be poor. %s", NAME_THE_LANGUAGES)

        starts = {text: prompt.source_start + self.source.prefix_ids(text) for text in set(prefixes)}
        source = self.source([pair.source for pair in pairs], prefix_words, list(map(bool, prefixes)))
        source = source.framed(Ragged.of([starts[text] for text in prefixes]), prompt.source_end)
        target = self.target([pair.translation for pair in pairs]).framed(prompt.target_start, prompt.target_end)
        return Encoded(pairs, source, target, prefix_words, self.max_pieces, self.pad_id)

    def decode(self, generated: Sequence[int], prompt: Prompt) -> str:
        """Turn the ids that follow `forced_start` into text, up to the end token."""
        end = prompt.target_end[0]
        return self.target.text_of(takewhile(lambda piece: piece != end, generated))


def _control_tokens(tokenizer: PreTrainedTokenizerBase) -> list[str]:
    """List the special tokens that frame a sentence. Any other, such as a user's own `<term>`, is part of its text."""
    roles = {tokenizer.bos_token, tokenizer.eos_token, tokenizer.pad_token, tokenizer.cls_token, tokenizer.sep_token}
    languages = tokenizer.convert_ids_to_tokens(list(language_ids(tokenizer).values()))
    of_chat = [token for token in tokenizer.all_special_tokens if token in str(tokenizer.chat_template or "")]
    return [*filter(None, roles), *languages, *of_chat]


def _with_typed_prefix(pair: SentencePair, prefix_end: int) -> tuple[SentencePair, int]:
    """Return the pair, and how many of its source's words are the prefix that ends at this character."""
    source = pair.source
    words = sum(end <= prefix_end for _, end in source.offsets)
    if pair.has_links or not source.provisional:  # someone counts on the words' indices
        return pair, words
    return replace(pair, source=replace(source, offsets=source.offsets[words:])), 0
