"""Tokenise rows that hold text, each in its own direction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.errors import AlignmentError, BadPairError, EmptyPairError
from ...core.languages import same_language
from ...core.sentences import Sentence, SentencePair
from ...core.settings import AlignmentSettings
from ...io.columns import Columns
from ...io.records import pair_from_record
from ...models.encoded import Encoded
from ...models.pair_tokenizer import Direction, PairTokenizer
from ...models.piece_text import Located, PieceTexts, pieces_of
from ...models.pieces import NO_WORD, Pieces, WordTokenizer
from .examples import Examples

Row = Mapping[str, Any]

PIECE_LINKS = "piece_links"


@dataclass(frozen=True)
class TextReader:
    """
    Reads rows with a source and a target.

    Attributes:
        tokenizer: The model's.
        settings: The languages and the prefix for a row that names no others. Other languages choose their own prefix.
        max_length: The most pieces a side, if that is less than the model takes.
        raw: Whether text without links is split by the Unicode rules, instead of at spaces.
    """

    tokenizer: PairTokenizer
    settings: AlignmentSettings
    max_length: int | None = None
    raw: bool = False
    _directions: dict[tuple[str | None, str | None], Direction] = field(default_factory=dict, repr=False)

    @property
    def limit(self) -> int:
        return min(self.max_length or self.tokenizer.max_pieces, self.tokenizer.max_pieces)

    def direction_of(self, row: Row) -> Direction:
        languages = row.get("src_lang") or None, row.get("tgt_lang") or None
        if languages not in self._directions:
            src_lang = _more_exact(languages[0], self.settings.src_lang)
            tgt_lang = _more_exact(languages[1], self.settings.tgt_lang)
            settings = self.settings.override(src_lang=src_lang, tgt_lang=tgt_lang)
            self._directions[languages] = Direction(settings.src_lang, settings.tgt_lang, settings.prefix)
        return self._directions[languages]

    def pair_of(self, row: Row, columns: Columns, origin: str) -> SentencePair:
        pair = pair_from_record(row, columns, raw=False, origin=origin)
        if self.raw and not pair.has_links:
            pair = pair_from_record(row, columns, raw=True, origin=origin).with_fixed_words()
        pair.record = {}  # or each pair that is kept would keep its whole row
        pair.check_reference()
        return pair

    def read(self, rows: Mapping[int, Row], name: str) -> Examples | None:
        """Take rows by their index in the dataset called `name`. Pairs with an empty side are left out."""
        groups: dict[tuple[Direction, bool], dict[int, SentencePair]] = defaultdict(dict)
        columns: dict[Direction, Columns] = {}
        for index, row in rows.items():
            origin = f"{name}, row {index}"
            if not isinstance(row, Mapping):
                raise BadPairError(f"expected a dict with a source and a target, got {row!r:.60}", origin)
            if row.get(PIECE_LINKS) is not None:
                raise BadPairError(
                    f"`{PIECE_LINKS}` count positions in `input_ids` and `labels`, which it lacks", origin
                )
            direction = self.direction_of(row)
            if direction not in columns:
                prompt = self.tokenizer.prompt(direction)
                columns[direction] = Columns(src_lang=prompt.src_lang, tgt_lang=prompt.tgt_lang)
            try:
                pair = self.pair_of(row, columns[direction], origin)
            except EmptyPairError:
                continue
            groups[direction, pair.source.raw or pair.translation.raw][index] = pair

        parts = []
        for (direction, is_raw), pairs in groups.items():
            encoded = self._encode(list(pairs.values()), direction, is_raw)
            parts.append(Examples(list(pairs), encoded, [direction] * len(pairs), [None] * len(pairs)))
        if len(parts) < 2:
            return parts[0] if parts else None
        together = Examples.joined(parts)
        return together.take(np.argsort(together.indices).tolist())

    def _encode(self, pairs: Sequence[SentencePair], direction: Direction, is_raw: bool) -> Encoded:
        prompt = self.tokenizer.prompt(direction)
        # Only at spaces can a text be split without changing the ids that its tokenizer gives it.
        encoded = self.tokenizer.encode(list(map(_at_spaces, pairs)) if is_raw else pairs, prompt)
        for _, refusal in encoded.in_subwords():
            raise refusal
        source, target = encoded.source, encoded.target
        if is_raw:
            source = _with_words(source, [pair.source for pair in pairs], self.tokenizer.source)
            target = _with_words(target, [pair.translation for pair in pairs], self.tokenizer.target)
        source = self._truncated(source, len(prompt.source_end))
        target = self._truncated(target, len(prompt.target_end))
        return replace(encoded, pairs=pairs, source=source, target=target)

    def _truncated(self, whole: Pieces, end_tokens: int) -> Pieces:
        is_too_long = whole.lengths > self.limit
        if not is_too_long.any():
            return whole
        pieces = whole.truncated(self.limit, end_tokens)
        word_pieces = pieces.words.where(pieces.words.values != NO_WORD).lengths
        if (is_too_long & (word_pieces == 0)).any():
            raise AlignmentError(f"`max_length` {self.limit} leaves no room for words beside the special tokens.")
        return pieces


def _more_exact(of_row: str | None, given: str | None) -> str | None:
    """A row's language counts, unless it is the bare code of one that was given with its script or region."""
    is_bare = of_row and given and str(of_row).isalpha() and same_language(of_row, given)
    return given if is_bare else of_row


def _at_spaces(pair: SentencePair) -> SentencePair:
    source, target = (Sentence.from_tokenized(side.text) for side in (pair.source, pair.translation))
    return SentencePair(source, target, pair.origin)


def _with_words(pieces: Pieces, sentences: Sequence[Sentence], vocabulary: WordTokenizer) -> Pieces:
    """Return the same ids, divided among the words of the `sentences`."""
    texts = PieceTexts.of(vocabulary)
    rows = ((pieces.ids[row], sentence.words) for row, sentence in enumerate(sentences))
    return pieces_of([Located.of(ids, texts.of_row(ids), words) for ids, words in rows], vocabulary.control_ids)
