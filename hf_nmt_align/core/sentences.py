"""Sentences, their words, and pairs of them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import regex
from icu4py.breakers import WordBreaker

from .errors import BadPairError
from .links import NO_LINKS, Link, LinkSet, Span, swap

MAX_CHARACTERS = 5_000_000  # "War and Peace" has 3.2 million
MAX_WORDS = 2048  # applies where no model sets a limit, because a score matrix grows with the square of the length

_TOKEN = re.compile(r"[^ \t]+")
_SEPARATOR = re.compile(r"[ \t\r\n]|\|\|\|")
_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}](?:.*\S)?", regex.DOTALL)
_FINAL_STOP = regex.compile(r"\p{Sentence_Terminal}$")
_KEY = re.compile(r"[A-Za-z][\w-]+(?:(?:[._]|::?)[\w-]{2,})+|[a-z]{2,}(?:[A-Z][a-z]+)+", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


class _SpacedOffsets(Sequence[Span]):
    """The offsets of the words that single spaces divide a text into. Few tasks read them, so they are lazy."""

    def __init__(self, text: str, words: Sequence[str] | None = None) -> None:
        """Give the `words` if they may be empty, or have spaces of their own."""
        self.text, self._words = text, words

    def words(self) -> list[str]:
        return self.text.split(" ") if self._words is None else list(self._words)

    @cached_property
    def _spans(self) -> tuple[Span, ...]:
        words = self.words()
        starts = accumulate((len(word) + 1 for word in words), initial=0)
        return tuple((start, start + len(word)) for start, word in zip(starts, words, strict=False))

    def __len__(self) -> int:
        return self.text.count(" ") + 1 if self._words is None else len(self._words)

    def __getitem__(self, index: Any) -> Any:
        return self._spans[index]

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._spans == tuple(other)

    def __hash__(self) -> int:
        return hash(self._spans)

    def __repr__(self) -> str:
        return repr(self._spans)


# This class and the next never change. They are not frozen because that would double the time of reading a corpus.
@dataclass(slots=True, unsafe_hash=True)
class Sentence:
    """A text and the character span of each of its words. It is `raw` if it keeps its natural spacing."""

    text: str
    offsets: Sequence[Span]
    raw: bool = False
    provisional: bool = False  # no link refers to these words yet, so a task prefix may be dropped from them

    @classmethod
    def from_raw(cls, text: str, keep_whole: str | None = None) -> "Sentence":
        """
        Split at Unicode word boundaries, with ICU's dictionaries for scripts that are written without spaces.

        The string `keep_whole` is never split, wherever it occurs.
        """
        check_text(text)
        parts = re.split(f"({re.escape(keep_whole)})", text) if keep_whole else [text]
        segments = (one for part in parts for one in ([part] if part == keep_whole else WordBreaker(part, "und")))
        offsets, start = [], 0
        for segment in segments:  # ICU's own offsets count UTF-16 units, so count the characters here
            if word := _VISIBLE.search(segment):
                offsets.append((start + word.start(), start + word.end()))
            start += len(segment)
        return cls(text, tuple(offsets), raw=True, provisional=True)

    @classmethod
    def from_tokenized(cls, text: str) -> "Sentence":
        """Split at ASCII spaces and tabs only, as fast_align does."""
        if not text or text[0] == " " or text[-1] == " " or "  " in text or "\t" in text:
            return cls.from_words(split_at_spaces(text))
        check_text(text)
        return cls(text, _SpacedOffsets(text))

    @classmethod
    def from_words(cls, words: Sequence[str]) -> "Sentence":
        text = " ".join(words)
        check_text(text)
        return cls(text, _SpacedOffsets(text, tuple(words)))

    @classmethod
    def from_words_in(cls, text: str, words: Sequence[str]) -> "Sentence":
        """Locate `words` in the `text` that they were split from, so that the sentence keeps its own spacing."""
        check_text(text)
        offsets, end = [], 0
        for word in words:
            if (start := text.find(word, end)) < 0:
                raise BadPairError(f"the word {word!r:.40} is not in the raw text that is given beside it")
            offsets.append((start, end := start + len(word)))
        return cls(text, tuple(offsets), raw=True)

    @property
    def words(self) -> list[str]:
        if type(self.offsets) is _SpacedOffsets and self.offsets.text is self.text:
            return self.offsets.words()
        return [self.text[start:end] for start, end in self.offsets]

    @property
    def plain_words(self) -> list[str]:
        """The words as a `source ||| target` line can hold them, with `_` for any space, tab, line end or `|||`."""
        return [_SEPARATOR.sub("_", word) or "_" for word in self.words]

    def text_of(self, start: int, end: int) -> str:
        """Return the text of the words from `start` up to `end`, with its original spacing."""
        return self.text[self.offsets[start][0] : self.offsets[end - 1][1]]

    def part(self, words: range) -> "Sentence":
        """Return a run of the words as a sentence of its own. Its text starts at the first of them."""
        offsets = self.offsets[words.start : words.stop]
        text = self.text_of(words.start, words.stop) if words else ""
        return Sentence(text, tuple((start - offsets[0][0], end - offsets[0][0]) for start, end in offsets), self.raw)

    def __len__(self) -> int:
        return len(self.offsets)


@dataclass(slots=True, unsafe_hash=True)
class SentencePair:
    """
    A sentence and its translation, with the three kinds of links kept apart.

    Attributes:
        source: The sentence.
        target: Its translation, or None until a model supplies one.
        origin: Where the pair came from, for messages.
        links: Ready-made links, such as an aligner's. Tasks prefer these, and they serve as gold where there is none.
        gold: Links that are taken as true. Learning and scoring prefer these.
        silver: Automatic links, made to be learnt from.
        record: The row that the pair or its `links` were read from, which may hold their `scores`.
        unit: The `id`, `plural_form`, `src_lang` and `tgt_lang` of a pair from an XLIFF, TMX or PO file.
    """

    source: Sentence
    target: Sentence | None
    origin: str = ""
    links: LinkSet | None = None
    gold: LinkSet | None = None
    silver: frozenset[Link] | None = None
    record: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    unit: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def translation(self) -> Sentence:
        """The target, for code that needs one. Raises `BadPairError` if there is none."""
        if self.target is None:
            raise BadPairError("the pair has no target", self.origin)
        return self.target

    @property
    def has_links(self) -> bool:
        return bool(self.links or self.gold) or self.silver is not None

    @property
    def gold_links(self) -> LinkSet:
        """The links to score against. They are empty if the pair has neither `gold` nor `links`."""
        return self.gold or self.links or NO_LINKS

    @property
    def reference(self) -> LinkSet | None:
        """The links to learn from: `gold_links`, else the silver ones, or None if both are empty."""
        if self.gold_links.possible:
            return self.gold_links
        return LinkSet.of(self.silver) if self.silver else None

    @property
    def ready_links(self) -> LinkSet:
        """The links that a task uses when it runs no model: `links`, else those to learn from."""
        return self.links or self.reference or NO_LINKS

    def swapped(self) -> "SentencePair":
        links, gold = (kind and kind.swapped() for kind in (self.links, self.gold))
        return SentencePair(self.translation, self.source, self.origin, links, gold, self.silver and swap(self.silver))

    def with_only_silver(self, links: Iterable[Link]) -> "SentencePair":
        return replace(self, links=None, gold=None, silver=frozenset(links))

    def with_fixed_words(self) -> "SentencePair":
        """Return a copy whose word indices are final: a leading task prefix stays in the word list."""
        return replace(self, source=replace(self.source, provisional=False))

    def check_reference(self) -> None:
        """Raise `BadPairError` if a gold or silver link points outside the pair."""
        self.check_links(chain(self.gold_links.possible, self.silver or ()))

    def check_links(self, links: Iterable[Link]) -> None:
        sources, targets = len(self.source), len(self.translation)
        if outside := [(i, j) for i, j in links if i >= sources or j >= targets]:
            i, j = min(outside)
            cause = f"link {i}-{j} is outside the pair, which has {sources} source and {targets} target words"
            raise BadPairError(f"{cause}. Links are zero-based, source first.", self.origin)


#: One entry of a corpus: a pair, or the error that says why it is bad.
Item = SentencePair | BadPairError


def split_at_spaces(text: str) -> list[str]:
    words = text.split(" ")  # four times as fast as the pattern, and mostly right
    return words if all(words) and "\t" not in text else _TOKEN.findall(text)


def count_spaced_words(sides: Iterable[tuple[str, Sequence[str], Set[int]]]) -> bool:
    """
    Take texts, each with its words and the indices that links use. Return True if those seem to count other words.

    That is so if some index would mean another word were the text split at spaces, and none would fall outside it.
    """
    would_move = False
    for text, words, indices in sides:
        spaced = split_at_spaces(text)
        if max(indices, default=0) >= len(spaced):
            return False
        would_move = would_move or any(words[k] not in spaced[k] for k in indices if k < len(words))
    return would_move


def looks_unsegmented(sentences: Iterable[Sentence]) -> bool:
    """Return True if the "words" in scripts such as Chinese or Thai seem to be whole phrases."""
    words = [word for sentence in sentences for word in sentence.words if UNSPACED_SCRIPT.search(word)]
    # Segmenters disagree with ICU now and then, but not by a factor of two.
    return sum(len(Sentence.from_raw(word)) for word in words) > 2 * len(words)


def looks_raw(sentences: Iterable[Sentence]) -> bool:
    """Return True if the text is unsegmented, or if most of its final stops are joined to the word before them."""
    sentences = list(sentences)
    last_words = [sentence.words[-1] for sentence in sentences if _FINAL_STOP.search(sentence.text)]
    joined = sum(any(map(str.isalnum, word)) for word in last_words)
    return 2 * joined > len(last_words) or looks_unsegmented(sentences)


def is_key(text: str) -> bool:
    """Return True for a message's identifier, such as `cart.total`, which some files have in place of its source."""
    return bool(_KEY.fullmatch(text))


def check_text(text: str) -> None:
    """Raise `BadPairError` for a text that is too long, or is not valid Unicode."""
    if len(text) > MAX_CHARACTERS:
        raise BadPairError(f"a sentence has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    if not text.isascii() and not text.isprintable() and _SURROGATE.search(text):
        raise BadPairError("a sentence holds a lone surrogate, which is not valid Unicode text")
