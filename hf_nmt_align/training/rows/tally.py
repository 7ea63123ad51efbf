"""Count what was found in a dataset, and tell the user of anything that training would otherwise hide."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from tokenizers.models import WordLevel

from ...core.errors import AlignmentError
from ...core.sentences import Sentence
from ...models.pair_tokenizer import Direction
from ...models.piece_text import UNKNOWN
from ...models.pieces import NO_WORD, Pieces, WordTokenizer
from .examples import Examples
from .preparer import Preparer

logger = logging.getLogger(__name__)

MOST_SPOILT_WORDS = 0.25  # the share of a side's words that may have an unknown piece

_SIDES = "source", "target"
_WORDS_TO_LOOK_AT = 200  # in each window, for the characters that made them unknown
_CHARACTERS_TO_SHOW = 30


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    directions: Counter[Direction] = field(default_factory=Counter)
    characters: Counter[tuple[str, str]] = field(default_factory=Counter)  # of words with an unknown piece, by side

    @classmethod
    def of(cls, examples: Examples, preparer: Preparer) -> "Tally":
        tally = cls(directions=Counter(examples.directions))
        tally.counts["pairs"] = len(examples)
        tally.counts["linked"] = sum(bool(pair.silver) for pair in examples.pairs)
        tally.counts["without priors"] = sum(pair.silver is None for pair in examples.pairs)
        if preparer.tokenises:
            at_limit = np.flatnonzero(examples.encoded.lengths.max(1) == preparer.text_reader.limit).tolist()
            cut = examples.take([row for row in at_limit if _lacks_last_word(examples, row)])
            tally.counts.update({"cut": len(cut), "lost links": cut.lost_links() if cut else 0})
        for side in _SIDES:
            sentences = [getattr(pair, side) for pair in examples.pairs]
            vocabulary = getattr(preparer.text_reader.tokenizer, side)
            tally._count_unknown(side, sentences, getattr(examples.encoded, side), vocabulary)
        return tally

    def _count_unknown(self, side: str, sentences: list[Sentence], pieces: Pieces, vocabulary: WordTokenizer) -> None:
        is_in_word = pieces.words.values != NO_WORD
        is_unknown = is_in_word & (pieces.ids.values == vocabulary.unknown_id)
        rows, words = pieces.ids.rows()[is_unknown].tolist(), pieces.words.values[is_unknown].tolist()
        spoilt = list(dict.fromkeys(zip(rows, words, strict=True)))
        self.counts[f"{side} pieces"] = int(is_in_word.sum())
        self.counts[f"{side} unknown pieces"] = len(rows)
        self.counts[f"{side} words"] = int(pieces.word_counts.sum())
        self.counts[f"{side} spoilt words"] = len(spoilt)
        for row, word in spoilt[:_WORDS_TO_LOOK_AT]:
            self.characters.update((side, character) for character in sentences[row].words[word])

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.directions += other.directions
        self.characters += other.characters

    def require_known_pieces(self, preparer: Preparer, quietly: bool = False) -> None:
        """Warn of unknown pieces, and refuse many. But the ids that a user has made are theirs to train on."""
        for side in _SIDES:
            if not (unknown := self.counts[f"{side} unknown pieces"]):
                continue
            vocabulary = getattr(preparer.text_reader.tokenizer, side)
            share = unknown / self.counts[f"{side} pieces"]
            spoilt = self.counts[f"{side} spoilt words"] / self.counts[f"{side} words"]
            found = f"{share:.2%} of the {side} pieces of the {preparer.name} are unknown to the tokenizer"
            if _has_whole_words(vocabulary):  # whose rare words are meant to be unknown
                logger.info("%s.", found)
                continue
            found += f", in {spoilt:.2%} of the words"
            if missing := self._missing_characters(side, vocabulary):
                found += f". It lacks these characters: {' '.join(missing)}"
            if spoilt > MOST_SPOILT_WORDS and preparer.tokenises:
                raise AlignmentError(
                    f"{found}. The model could not learn such text. Choose another, or add the characters with "
                    "`tokenizer.add_tokens` and `model.resize_token_embeddings`."
                )
            if not quietly:
                logger.warning("%s.", found)

    def _missing_characters(self, side: str, vocabulary: WordTokenizer) -> list[str]:
        seen = [character for (own, character), _ in self.characters.most_common() if own == side]
        ids = vocabulary([Sentence.from_words([character]) for character in seen]).ids
        missing = [character for row, character in enumerate(seen) if vocabulary.unknown_id in ids[row]]
        return [character for character in missing if character != UNKNOWN][:_CHARACTERS_TO_SHOW]

    def require_links(self, name: str) -> None:
        if not self.counts["linked"]:
            raise AlignmentError(
                f"The {name} has only empty lists of `silver_links`. Remove the column to have priors made, or set "
                "`alignment_weight=0`."
            )

    def warn(self, preparer: Preparer, rows: int, needs_links: bool) -> None:
        """Say what has become of the dataset's `rows`."""
        name, pairs = preparer.name, self.counts["pairs"]
        if needs_links and (unlinked := pairs - self.counts["linked"]):
            logger.warning("%d of the %d pairs of the %s have no links, so nothing guides them.", unlinked, pairs, name)
        if rows > pairs:
            logger.warning("Skipped %d empty pairs of the %s.", rows - pairs, name)
        if self.counts["cut"]:
            message = "Truncation to %d tokens dropped %d links, in %d pairs of the %s."
            logger.warning(message, preparer.text_reader.limit, self.counts["lost links"], self.counts["cut"], name)


def _lacks_last_word(examples: Examples, row: int) -> bool:
    sides = examples.encoded.source, examples.encoded.target
    return any(max(side.words[row]) < side.word_counts[row] - 1 for side in sides)


def _has_whole_words(vocabulary: WordTokenizer) -> bool:
    backend = getattr(vocabulary.tokenizer, "backend_tokenizer", None)
    return backend is not None and isinstance(backend.model, WordLevel)
