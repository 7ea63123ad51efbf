"""Read rows that the user has tokenised. Their ids stay as they are, and only the words are worked out."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import BadPairError, EmptyPairError
from ...core.languages import iso_code, language_in_heading
from ...core.links import Link
from ...core.pharaoh import parse_links
from ...core.sentences import Sentence, SentencePair, looks_raw
from ...io.columns import Columns
from ...io.records import has_sides, links_in
from ...models.encoded import Encoded
from ...models.pair_tokenizer import Direction
from ...models.piece_text import Located, PieceTexts, pieces_of
from ...models.pieces import NO_WORD
from ...models.prompts import language_ids
from .examples import Examples
from .text import PIECE_LINKS, Row, TextReader

_LEAST_MATCH = 0.7  # below this, a row's text is not what its ids were made from
_PREFIX = re.compile(r".*[:>](?= )")
_NAMED_TASK = re.compile(r"translate (\w+) to (\w+) ?:", re.IGNORECASE)


class _Side(NamedTuple):
    ids: list[int]
    texts: list[str]

    @property
    def text(self) -> str:
        return "".join(self.texts).strip()

    def locate(self, sentence: Sentence) -> Located:
        return Located.of(self.ids, self.texts, sentence.words)


@dataclass(frozen=True)
class TokenisedReader:
    """
    Reads rows with `input_ids` and `labels`.

    Attributes:
        text: Reads any text that the rows have kept.
        columns: Where that text is.
        prefix: What every source starts with. Without the text, nothing else shows where the sentence starts.
    """

    text: TextReader
    columns: Columns = Columns()  # noqa: RUF009
    prefix: str = ""

    def suited_to(self, first_rows: Sequence[Row]) -> "TokenisedReader":
        """Return a reader for the dataset that starts with these rows."""
        sources, targets = zip(*(self._sides(row, "") for row in first_rows), strict=True)
        opening = commonprefix([side.text for side in sources])  # noqa: RUF071
        shared = _PREFIX.match(opening) if len(first_rows) > 1 else None
        prefix = (self.text.prefix or "").strip() or (shared[0] if shared else "")
        raw = any(looks_raw(Sentence.from_tokenized(side.text) for side in sides) for sides in (sources, targets))
        columns = Columns()
        if isinstance(by_language := first_rows[0].get("translation"), Mapping) and not has_sides(
            first_rows[0], columns
        ):
            columns = Columns(_language_of(sources[0], by_language), _language_of(targets[0], by_language))
        return TokenisedReader(replace(self.text, raw=raw), columns, prefix)

    @cached_property
    def _languages(self) -> dict[int, str]:
        return {piece: code for code, piece in language_ids(self.text.tokenizer.tokenizer).items()}

    def read(self, rows: Mapping[int, Row], name: str) -> Examples:
        """Take rows by their index in the dataset called `name`."""
        pairs, directions, sources, targets = [], [], [], []
        for index, row in rows.items():
            pair, direction, source, target = self._read(row, f"{name}, row {index}")
            pairs.append(pair)
            directions.append(direction)
            sources.append(source)
            targets.append(target)
        tokenizer = self.text.tokenizer
        source_pieces = pieces_of(sources, tokenizer.source.control_ids)
        target_pieces = pieces_of(targets, tokenizer.target.control_ids)

        piece_links: list[frozenset[Link] | None] = [None] * len(rows)
        for number, (row, pair) in enumerate(zip(rows.values(), pairs, strict=True)):
            if row.get(PIECE_LINKS) is not None:
                words = source_pieces.words[number], target_pieces.words[number]
                piece_links[number] = links = _checked_piece_links(row[PIECE_LINKS], *words, origin=pair.origin)
                pair.silver = frozenset((words[0][i], words[1][j]) for i, j in links if _joins_words(i, j, *words))
        no_prefix = np.zeros(len(pairs), np.int64)
        encoded = Encoded(pairs, source_pieces, target_pieces, no_prefix, tokenizer.max_pieces, tokenizer.pad_id)
        return Examples(list(rows), encoded, directions, piece_links)

    def _read(self, row: Row, origin: str) -> tuple[SentencePair, Direction, Located, Located]:
        source, target = self._sides(row, origin)
        direction = self._direction(row, source.ids, target.ids)
        typed_prefix = self.text.tokenizer.prompt(direction).typed_prefix
        found = self._own_pair(row, source, target, origin) or self._spelt_pair(source, target, typed_prefix, origin)
        pair, located_source, located_target = found
        # A prefix that the user typed into the text stays among its words.
        typed = typed_prefix and typed_prefix.match(pair.source.text)
        prefix = located_source.prefix or (typed[0] if typed else "")
        return pair, _with_prefix(direction, prefix), located_source, located_target

    def _sides(self, row: Row, origin: str) -> tuple[_Side, _Side]:
        sides = []
        for column, vocabulary in (("input_ids", self.text.tokenizer.source), ("labels", self.text.tokenizer.target)):
            ids: Any = row.get(column)
            ids = ids.tolist() if hasattr(ids, "tolist") else ids
            if not (isinstance(ids, list | tuple) and ids and isinstance(ids[0], int)):
                raise BadPairError(f"`{column}` must be a list of ids, got {ids!r:.60}", origin)
            sides.append(_Side(list(ids), PieceTexts.of(vocabulary).of_row(ids)))
        return sides[0], sides[1]

    def _direction(self, row: Row, source: Sequence[int], target: Sequence[int]) -> Direction:
        """Return the languages that the ids name, or else the row, or else the user. The prefix is still empty."""
        named = self.text.direction_of(row)
        src_lang = named.src_lang or (self.columns.source and iso_code(self.columns.source))
        tgt_lang = named.tgt_lang or (self.columns.target and iso_code(self.columns.target))
        if self._languages:
            of_source = next(filter(None, map(self._languages.get, source)), None)
            of_target = next(filter(None, map(self._languages.get, target)), None)
            if of_target:
                src_lang, tgt_lang = of_source or src_lang, of_target
            elif of_source:  # as in SMaLL-100, whose source starts with the target's language
                tgt_lang = of_source
        return Direction(src_lang, tgt_lang, "")

    def _own_pair(
        self, row: Row, source: _Side, target: _Side, origin: str
    ) -> tuple[SentencePair, Located, Located] | None:
        """Return the pair in the row's text, if it has any that fits its ids. Links between words need that."""
        fault = "links between words need the words too, so keep `source` and `target` beside the ids"
        if has_sides(row, self.columns):
            with suppress(EmptyPairError):
                pair = self.text.pair_of(row, self.columns, origin)
                located = source.locate(pair.source), target.locate(pair.translation)
                if min(located[0].match, located[1].match) >= _LEAST_MATCH:
                    return pair, *located
                spelt = f"{source.text!r:.60} and {target.text!r:.60}"
                fault = f"its links count the words of a text, but its ids spell another: {spelt}"
        if any(getattr(links, "possible", links) for links in links_in(row).values()):
            raise BadPairError(f"{fault}. Links between pieces go in `{PIECE_LINKS}`", origin)
        return None

    def _spelt_pair(
        self, source: _Side, target: _Side, typed_prefix: re.Pattern[str] | None, origin: str
    ) -> tuple[SentencePair, Located, Located]:
        """Return the pair that the ids spell."""
        typed = typed_prefix and typed_prefix.match(source.text)
        sentence = source.text.removeprefix(typed[0] if typed and len(typed[0]) > len(self.prefix) else self.prefix)
        split = Sentence.from_raw if self.text.raw else Sentence.from_tokenized
        pair = SentencePair(split(sentence.strip()), split(target.text), origin).with_fixed_words()
        return pair, source.locate(pair.source), target.locate(pair.translation)


def _language_of(side: _Side, by_language: Mapping[str, object]) -> str:
    """Return the key of the text that the ids were made from."""
    return max(by_language, key=lambda key: side.locate(Sentence.from_tokenized(str(by_language[key]))).match)


@lru_cache(maxsize=1024)
def _with_prefix(direction: Direction, prefix: str) -> Direction:
    """Add the prefix. If it names the languages, as T5's does, those count."""
    task = _NAMED_TASK.fullmatch(prefix)
    src_lang, tgt_lang = map(language_in_heading, task.groups()) if task else (None, None)
    return Direction(src_lang or direction.src_lang, tgt_lang or direction.tgt_lang, prefix)


def _joins_words(source: int, target: int, source_words: Sequence[int], target_words: Sequence[int]) -> bool:
    return NO_WORD not in (source_words[source], target_words[target])


def _checked_piece_links(
    value: object, source_words: Sequence[int], target_words: Sequence[int], origin: str
) -> frozenset[Link]:
    try:
        links = parse_links(value).possible
    except BadPairError as error:
        raise BadPairError(error.cause, origin) from None
    starts = [next((k for k, word in enumerate(side) if word != NO_WORD), 0) for side in (source_words, target_words)]
    for i, j in sorted(links):
        if i >= len(source_words) or j >= len(target_words):
            fault = f"is outside the row, which has {len(source_words)} `input_ids` and {len(target_words)} `labels`"
        elif i < starts[0] or j < starts[1]:
            fault = f"is before the sentences, which start at {starts[0]} in `input_ids` and at {starts[1]} in `labels`"
        else:
            continue
        raise BadPairError(f"the link {i}-{j} {fault}. `{PIECE_LINKS}` count every id of the row, from 0", origin)
    return links
