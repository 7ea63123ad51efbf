"""Find a source, or a word of one, that is translated in one way here and in another elsewhere."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import regex

from ...core.findings import Finding
from ...core.sentences import Sentence, SentencePair
from .places import LinkedPlaces

MAX_SOURCES = 200_000  # so that memory stays bounded. Later pairs are compared with these, but not with each other
MAX_PAIRS_FOR_WORDS = 20_000

_LONGEST_SOURCE = 500  # characters
_NOT_WORDING = regex.compile(r"[\W\d_]+")  # other checks compare the numbers and the marks
_ACCENT = re.compile("[\u0300-\u036f]")
_STEM = 5  # letters
_LEAST_USES = 3
_LEAST_SHARE = 0.75


@dataclass
class _Wording:
    text: str
    origin: str
    count: int = 0


@dataclass
class _Usage:
    """Of one pair of languages. Pairs are counted once for each source."""

    wordings: dict[tuple[object, ...], dict[str, _Wording]] = field(default_factory=dict)
    targets: list[dict[str, str]] = field(default_factory=list)  # for each pair, its words by their stems
    pairs_with: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by a source's word
    stem_counts: Counter[str] = field(default_factory=Counter)


class _Habit(NamedTuple):
    """A source's word is translated by `word` in `times` of its `uses`. `stems` counts all that comes with it."""

    word: str
    times: int
    uses: int
    stems: Counter[str]


def _source_key(pair: SentencePair) -> tuple[object, ...]:
    """A context or a plural form is there to allow another translation."""
    return " ".join(pair.source.text.split()), pair.record.get("unit_context"), pair.unit.get("plural_form")


def _wording(text: str) -> str:
    return _NOT_WORDING.sub("", text).casefold()


def _term_key(word: str) -> str | None:
    return re.sub("s$", "", word.casefold()) if word.isalpha() and len(word.encode()) >= _STEM else None


def _languages(pair: SentencePair) -> tuple[object, ...]:
    return pair.unit.get("src_lang"), pair.unit.get("tgt_lang")


class Consistency:
    """Reads all the pairs before any is checked, so that a finding does not depend on the order of the work."""

    def __init__(self, items: Iterable[object]) -> None:
        self._usages = defaultdict[tuple[object, ...], _Usage](_Usage)
        self._habit = lru_cache(maxsize=10_000)(self._habit_of)
        sources = 0
        for pair in items:
            if not isinstance(pair, SentencePair) or len(pair.source.text) > _LONGEST_SOURCE:
                continue
            usage, key, target = self._usages[_languages(pair)], _source_key(pair), pair.translation.text
            if key not in usage.wordings:
                if sources == MAX_SOURCES:
                    continue
                sources += 1
                if sources <= MAX_PAIRS_FOR_WORDS:
                    _count_words(usage, pair)
            wordings = usage.wordings.setdefault(key, {})
            wordings.setdefault(_wording(target), _Wording(target, pair.origin)).count += 1

    def findings(self, pair: SentencePair, source: Sentence, places: LinkedPlaces) -> Iterator[Finding]:
        """`source` has its codes blanked out. The commonest wording is the right one or, of equals, the first."""
        target = pair.translation.text
        wordings = self._usages[_languages(pair)].wordings.get(_source_key(pair), {})
        usual = max(wordings.values(), key=lambda wording: wording.count, default=None)
        if usual and _wording(usual.text) != _wording(target):
            detail = f"{usual.origin} has {usual.text!r:.100}"
            yield Finding("inconsistent", "target", 0, len(target), target, 1.0, "minor", detail)
            return
        for word, span in zip(source.words, source.offsets, strict=True):
            habit = self._habit(_languages(pair), _term_key(word))
            if not habit or _stem(habit.word) in _folded(target):
                continue
            partners = [own for own in places.own_partners(0, span, span) if _term_key(target[slice(*own)])]
            text = target[slice(*partners[0])] if len(partners) == 1 else ""
            if text and habit.stems[_stem(text)] <= habit.times / 2:
                detail = f"elsewhere {word!r} is {habit.word!r}, {habit.times} times of {habit.uses}"
                yield Finding("inconsistent", "target", *partners[0], text, 1.0, "minor", detail)

    def _habit_of(self, languages: tuple[object, ...], key: str | None) -> _Habit | None:
        """Find a word of the targets that nearly always comes with this one, and seldom without it."""
        usage = self._usages[languages]
        targets = [usage.targets[index] for index in usage.pairs_with.get(key or "", ())]
        stems = Counter(stem for own in targets for stem in own)
        stem = max(stems, key=lambda one: stems[one] / (len(targets) + usage.stem_counts[one]), default="")
        if stems[stem] < max(_LEAST_USES, _LEAST_SHARE * len(targets), _LEAST_SHARE * usage.stem_counts[stem]):
            return None
        word = next(own[stem] for own in targets if stem in own)
        is_name_beside_it = _term_key(word) != key and _term_key(word) in usage.pairs_with
        return None if is_name_beside_it else _Habit(word, stems[stem], len(targets), stems)


def _folded(text: str) -> str:
    """Inflection may move an accent."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", text.casefold()))


def _stem(word: str) -> str:
    return _folded(word)[:_STEM]


def _count_words(usage: _Usage, pair: SentencePair) -> None:
    stems = {_stem(word): word for word in pair.translation.words if _term_key(word)}
    for key in set(filter(None, map(_term_key, pair.source.words))):
        usage.pairs_with[key].append(len(usage.targets))
    usage.targets.append(stems)
    usage.stem_counts.update(stems.keys())
