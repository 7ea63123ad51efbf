"""Read rows that the user has tokenised. Their ids stay as they are, and only the words are worked out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import permutations
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import BadPairError
from ...core.languages import HEADING_WORDS, english_name, language_in_heading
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
_MOST_ROWS = 0.9
_SHARED_PREFIX = re.compile(r".*[:>](?= |$)")
_OPENING = re.compile(r"[^:>]{1,60}[:>](?= |$)")
_NAMED_TASK = re.compile(r"translate (\w+) to (\w+) ?:", re.IGNORECASE)


class _Side(NamedTuple):
    ids: list[int]
    texts: list[str]  # of each piece
    code: str | None  # of its language, if the ids have one

    @property
    def text(self) -> str:
        return "".join(self.texts).strip()

    def locate(self, sentence: Sentence) -> Located:
        return Located.of(self.ids, self.texts, sentence.words)


class _Reading(NamedTuple):
    pair: SentencePair
    source: Located
    target: Located


@dataclass(frozen=True)
class TokenisedReader:
    """
    Reads rows with `input_ids` and `labels`.

    A row's languages are the first that any of these name: its prefix, the codes among its ids, its `src_lang` and
    `tgt_lang`, the keys of its `translation` column, the user's arguments, and the model's stored settings.

    Attributes:
        text_reader: Reads any text that the rows have kept.
        usual_keys: The source's and the target's in a `translation` column, for a row whose texts are alike.
        prefix: What every source starts with. Without the text, nothing else shows where the sentence starts.
        has_openings: Whether the sources have prefixes that differ, such as `en-de:` and `de-en:`.
    """

    text_reader: TextReader
    usual_keys: tuple[str, str] | None = None
    prefix: str = ""
    has_openings: bool = False

    def suited_to(self, first_rows: Sequence[Row]) -> "TokenisedReader":
        """Return a reader for the dataset that starts with these rows."""
        sources, targets = zip(*(self._sides(row, "") for row in first_rows), strict=True)
        raw = any(looks_raw(Sentence.from_tokenized(side.text) for side in sides) for sides in (sources, targets))
        keys = Counter(filter(None, map(self._translation_keys, first_rows, sources, targets)))

        texts = [side.text for side in sources]
        shared = _SHARED_PREFIX.match(commonprefix(texts)) if len(texts) > 1 else None  # noqa: RUF071
        openings = Counter(match[0] for match in map(_OPENING.match, texts) if match)
        return TokenisedReader(
            replace(self.text_reader, raw=raw),
            usual_keys=max(keys, key=keys.__getitem__, default=None),
            prefix=shared[0] if shared else (self.text_reader.settings.prefix or "").strip(),
            has_openings=sum(rows for rows in openings.values() if rows > 1) >= _MOST_ROWS * len(texts),
        )

    def read(self, rows: Mapping[int, Row], name: str) -> Examples:
        """Take rows by their index in the dataset called `name`."""
        readings, directions = zip(
            *(self._read(row, f"{name}, row {index}") for index, row in rows.items()), strict=True
        )
        pairs, tokenizer = [reading.pair for reading in readings], self.text_reader.tokenizer
        sources = pieces_of([reading.source for reading in readings], tokenizer.source.control_ids)
        targets = pieces_of([reading.target for reading in readings], tokenizer.target.control_ids)

        piece_links: list[frozenset[Link] | None] = [None] * len(rows)
        for number, (row, pair) in enumerate(zip(rows.values(), pairs, strict=True)):
            if row.get(PIECE_LINKS) is not None:
                words = sources.words[number], targets.words[number]
                piece_links[number] = links = _checked_piece_links(row[PIECE_LINKS], *words, origin=pair.origin)
                pair.silver = frozenset((words[0][i], words[1][j]) for i, j in links if _joins_words(i, j, *words))
        no_prefix = np.zeros(len(pairs), np.int64)
        encoded = Encoded(pairs, sources, targets, no_prefix, tokenizer.max_pieces, tokenizer.pad_id)
        return Examples(list(rows), encoded, directions, piece_links)

    def _read(self, row: Row, origin: str) -> tuple[_Reading, Direction]:
        source, target = self._sides(row, origin)
        keys = self._translation_keys(row, source, target)
        direction = self._direction(row, source, target, keys)
        typed_prefix = self.text_reader.tokenizer.prompt(direction).typed_prefix
        reading = self._by_own_text(row, Columns(*keys or ()), source, target, origin)
        reading = reading or self._by_spelling(source, target, typed_prefix, origin)
        # A prefix that the user typed into the text stays among its words.
        typed = typed_prefix and typed_prefix.match(reading.pair.source.text)
        return reading, _with_prefix(direction, reading.source.prefix or (typed[0] if typed else ""))

    def _sides(self, row: Row, origin: str) -> tuple[_Side, _Side]:
        tokenizer, sides = self.text_reader.tokenizer, []
        for column, vocabulary in (("input_ids", tokenizer.source), ("labels", tokenizer.target)):
            ids: Any = row.get(column)
            ids = ids.tolist() if hasattr(ids, "tolist") else ids
            if not (isinstance(ids, list | tuple) and ids and isinstance(ids[0], int)):
                raise BadPairError(f"`{column}` must be a list of ids, got {ids!r:.60}", origin)
            texts, code = PieceTexts.of(vocabulary).of_row(ids), None
            if self._codes and (place := self._place_of_code(ids)) is not None:
                texts[place], code = "", self._codes.get(ids[place]) or self._added_tokens[ids[place]]
            sides.append(_Side(list(ids), texts, code))
        return sides[0], sides[1]

    @cached_property
    def _codes(self) -> dict[int, str]:
        return {piece: code for code, piece in language_ids(self.text_reader.tokenizer.tokenizer).items()}

    @cached_property
    def _added_tokens(self) -> dict[int, str]:
        vocabulary = self.text_reader.tokenizer.source
        added = vocabulary.tokenizer.get_added_vocab().items()
        return {piece: token for token, piece in added if piece not in {*vocabulary.control_ids, vocabulary.unknown_id}}

    def _place_of_code(self, ids: Sequence[int]) -> int | None:
        """Any token that a user has added is a code too, however it is spelt, if it stands in the place of one."""
        known = next((place for place, piece in enumerate(ids) if piece in self._codes), None)
        if known is not None:
            return known
        return next((place for place in (0, len(ids) - 1) if ids[place] in self._added_tokens), None)

    def _translation_keys(self, row: Row, source: _Side, target: _Side) -> tuple[str, str] | None:
        """Return the keys of the two texts in the row's `translation` column that its ids were made from."""
        by_key = row.get("translation")
        texts = (
            {key: text for key, text in by_key.items() if isinstance(text, str)} if isinstance(by_key, Mapping) else {}
        )
        if len(texts) < 2 or has_sides(row, Columns()):
            return None
        as_source, as_target = _matches(source, texts), _matches(target, texts)
        return max(
            permutations(texts, 2), key=lambda keys: (as_source[keys[0]] + as_target[keys[1]], keys == self.usual_keys)
        )

    def _direction(self, row: Row, source: _Side, target: _Side, keys: tuple[str, str] | None) -> Direction:
        """The prefix is still empty."""
        by_key = map(_language_of_key, keys or ("", ""))
        languages = {name: row.get(name) or key for name, key in zip(("src_lang", "tgt_lang"), by_key, strict=True)}
        named = self.text_reader.direction_of(languages)
        if source.code and not target.code:  # as in SMaLL-100, whose source starts with the target's language
            return Direction(named.src_lang or source.code, named.tgt_lang or source.code, "")
        return Direction(source.code or named.src_lang or target.code, target.code or named.tgt_lang, "")

    def _by_own_text(self, row: Row, columns: Columns, source: _Side, target: _Side, origin: str) -> _Reading | None:
        """Read the row's text, if it has any that fits its ids. Links between words need that."""
        fault = "links between words need the words too, so keep `source` and `target` beside the ids"
        if has_sides(row, columns):
            try:
                pair = self.text_reader.pair_of(row, columns, origin)
                reading = _Reading(pair, source.locate(pair.source), target.locate(pair.translation))
                if min(reading.source.match, reading.target.match) >= _LEAST_MATCH:
                    return reading
                spelt = f"{source.text!r:.60} and {target.text!r:.60}"
                fault = f"its links count the words of a text, but its ids spell another: {spelt}"
            except BadPairError as error:  # which matters only if there are links
                fault = error.cause.rstrip(".")
        if _has_word_links(row, origin):
            raise BadPairError(f"{fault}. Links between pieces go in `{PIECE_LINKS}`", origin)
        return None

    def _by_spelling(self, source: _Side, target: _Side, typed_prefix: re.Pattern[str] | None, origin: str) -> _Reading:
        """Read the text that the ids spell."""
        text = source.text
        patterns = filter(None, (typed_prefix, _OPENING if self.has_openings else None))
        prefix_ends = [match.end() for pattern in patterns if (match := pattern.match(text))]
        sentence = text[max([*prefix_ends, len(self.prefix) if text.startswith(self.prefix) else 0]) :]
        split = Sentence.from_raw if self.text_reader.raw else Sentence.from_tokenized
        pair = SentencePair(split(sentence.strip()), split(target.text), origin).with_fixed_words()
        return _Reading(pair, source.locate(pair.source), target.locate(pair.translation))


def _matches(side: _Side, texts: Mapping[str, str]) -> dict[str, float]:
    """Say how well each text fits the side's ids. Mostly one fits exactly, which spares comparing the others."""
    spelt = side.text
    exact = {key: len(text) / len(spelt) if text and spelt.endswith(text) else 0.0 for key, text in texts.items()}
    if any(exact.values()):
        return {key: float(share == max(exact.values())) for key, share in exact.items()}
    return {key: side.locate(Sentence.from_tokenized(text)).match for key, text in texts.items()}


@lru_cache(maxsize=1024)
def _language_of_key(key: str) -> str | None:
    is_role = key.lower() in HEADING_WORDS.split("|")  # `src` is also a code for Sardinian
    return key if key and not is_role and english_name(key) else None


def _has_word_links(row: Row, origin: str) -> bool:
    try:
        links = links_in(row)
    except BadPairError as error:
        raise BadPairError(error.cause, origin) from None
    return bool(links.get("silver")) or any(links[role].possible for role in ("links", "gold") if role in links)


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
