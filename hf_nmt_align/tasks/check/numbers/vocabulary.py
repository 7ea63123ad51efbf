"""The words in which a language writes numbers and times of day, all from CLDR."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Generic, TypeVar

import regex
from babel import Locale, localedata
from icu4py.messageformat import MessageFormat

from ....core.languages import iso_code
from ....core.sentences import UNSPACED_SCRIPT

T = TypeVar("T")

_SPELT = (*range(101), *range(200, 1000, 100))
_GENDERS = ("", "-masculine", "-feminine", "-neuter", "-common", "-n", "-r", "-s")
_CASES = ("genitive", "dative", "accusative", "locative", "ablative", "partitive")
_COMMON_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ar", "hi", "vi", "th", "zh", "ja", "ko")
# What CLDR has no rule for.
_MORE_WORDS = {"en": {"twice": 2}, "zh": {"两": 2, "兩": 2}}
_MORE_SCALES = {"m": 6, "mn": 6, "bn": 9, "k": 3, "lakh": 5, "crore": 7, "千": 3, "百": 2, "十": 1, "萬": 4, "億": 8}
_INVISIBLE = re.compile("[\xad\u200b]")
_HANGUL = regex.compile(r"\p{Hangul}")
_LEAST_INFLECTED = 5  # letters. A longer word may have an ending of up to three more


@lru_cache(maxsize=4096)
def runs_on(character: str) -> bool:
    """Whether a word of that character's script may be joined to the next."""
    return bool(UNSPACED_SCRIPT.match(character) or _HANGUL.match(character))


@lru_cache(maxsize=4096)
def is_letter(character: str) -> bool:
    """Of a script in which a word has a space or a mark on either side."""
    return bool(regex.match(r"[\p{L}\p{M}]", character)) and not runs_on(character)


class Names(Generic[T]):
    """Finds the longest of some names at a place in a text. Each may have several meanings."""

    def __init__(self, meanings: Iterable[tuple[str, T]], inflects: bool = False) -> None:
        self.meanings = defaultdict[str, set[T]](set)
        for name, meaning in meanings:
            if key := self._key(_INVISIBLE.sub("", name).strip()):
                self.meanings[key].add(meaning)
        self._lengths = sorted(set(map(len, self.meanings)), reverse=True)
        by_start = groupby(sorted(self.meanings), itemgetter(0))
        self._lengths_by_start = {start: sorted(set(map(len, names)), reverse=True) for start, names in by_start}
        self._inflects = inflects

    @staticmethod
    def _key(name: str) -> str:
        return name.lower().replace("-", " ").replace("\xa0", " ").replace("\u202f", " ")

    def starting_at(self, text: str, start: int, is_whole: bool = True) -> tuple[int, Set[T]] | None:
        """Return where the name ends, and its meanings. Unless `is_whole`, it may be the first part of a word."""
        lengths = self._lengths_by_start.get(text[start : start + 1].lower(), ())
        ahead = self._key(text[start : start + lengths[0]]) if lengths else ""
        for length in lengths:
            if length <= len(ahead) and (meanings := self.meanings.get(ahead[:length])):
                end = start + length
                most = end + 3 * (self._inflects and is_whole and length >= _LEAST_INFLECTED)
                while end < most and is_letter(text[end : end + 1]):
                    end += 1
                if not (is_whole and is_letter(text[end - 1]) and is_letter(text[end : end + 1])):
                    return end, meanings
        return None

    def ending_at(self, text: str, end: int) -> tuple[int, Set[T]] | None:
        """Return where the name starts, and its meanings."""
        for start in (end - length for length in self._lengths if length <= end):
            is_inside_word = is_letter(text[start]) and is_letter(text[max(start - 1, 0) : start])
            if not is_inside_word and (meanings := self.meanings.get(self._key(text[start:end]))):
                return start, meanings
        return None


@lru_cache(maxsize=256)
def locale_of(language: str | None) -> Locale | None:
    """Return CLDR's closest locale. It keeps the region, as Swiss and German numbers differ."""
    code = iso_code(language or "")
    if not (language and code and localedata.exists(code)):
        return None
    subtags = [subtag.title() if len(subtag) == 4 else subtag.upper() for subtag in re.split("[-_]", language)[1:]]
    name = "_".join([code, *subtags])
    return Locale.parse(name if subtags and localedata.exists(name) else code)


@lru_cache(maxsize=64)
def _speller(language: str, rule_set: str = "numbering") -> Callable[[int], str]:
    """ICU does not list a language's rule sets, and takes its default for a name that it does not know."""
    message = MessageFormat(f"{{n,spellout,%spellout-{rule_set}}}", language)
    return lambda number: _INVISIBLE.sub("", message.format({"n": number}))


def _spellings(language: str) -> Iterator[tuple[str, int]]:
    def sample(rule_set: str) -> tuple[str, ...]:
        return tuple(map(_speller(language, rule_set), range(4)))

    if language != "en" and sample("numbering") == ("zero", "one", "two", "three"):  # it has no rules for the language
        return
    # Each takes ICU some milliseconds to build, so the cases are taken in one gender only.
    names = [f"{kind}{gender}" for kind in ("cardinal", "ordinal") for gender in _GENDERS]
    for stem in ("cardinal", "cardinal-masculine"):
        if sample(f"{stem}-genitive") != sample("numbering"):
            names += [f"{stem}-{case}" for case in _CASES]
    for name in {sample(name): name for name in ("numbering", *names)}.values():
        yield from ((_speller(language, name)(number), number) for number in _SPELT)
    spell = _speller(language)
    yield spell(103).removesuffix(spell(3)), 100  # Spanish has `cien`, but `ciento tres`


@lru_cache(maxsize=64)
def number_words(locale: Locale) -> Names[int]:
    """The numbers up to 100 and the hundreds, in each gender and case, and the months."""
    words = [(word, number) for word, number in _spellings(locale.language) if not re.search(r"\d", word)]
    return Names([*words, *_months(locale), *_MORE_WORDS.get(locale.language, {}).items()])


def _months(locale: Locale) -> Iterator[tuple[str, int]]:
    for widths in locale.months.values():
        yield from ((name, number) for number, name in widths["wide"].items() if not re.search(r"\d", name))
        yield from ((name.rstrip("."), number) for number, name in widths["abbreviated"].items() if name[:3].isalpha())


@lru_cache(maxsize=64)
def month_names(locale: Locale) -> Names[int]:
    return Names(_months(locale))


@lru_cache(maxsize=64)
def hour_word(locale: Locale) -> str:
    """Such as the German `Uhr`. Most languages have none."""
    return re.sub(r"^H+|['\s]", "", locale.datetime_skeletons["H"].pattern)


@lru_cache(maxsize=64)
def minus_word(locale: Locale) -> str:
    spell = _speller(locale.language)
    return spell(-3).removesuffix(spell(3)).strip()


def _scales_of(locale: Locale) -> dict[str, set[int]]:
    powers = defaultdict(set)
    for plural_forms in locale.compact_decimal_formats.values():
        for size, form in (row for sizes in plural_forms.values() for row in sizes.items()):
            if word := re.sub(r"[0'.\s]", "", form.pattern).lower():
                powers[word].add(len(size) - form.pattern.count("0"))
    spell = _speller(locale.language)
    for power in (2, 3):  # "two hundred" without its "two"
        word = spell(2 * 10**power).removeprefix(spell(2)).strip()
        if word.isalpha() and spell(3 * 10**power).endswith(word):
            powers[word].add(power)
    return powers


@lru_cache(maxsize=64)
def scale_words(locale: Locale | None) -> Names[int]:
    """The words that multiply a number, with their powers of ten. The language's own meaning of "billion" wins."""
    powers: dict[str, set[int]] = {word: {power} for word, power in _MORE_SCALES.items()} | _scales_of(Locale("en"))
    for own in map(_scales_of, [locale] if locale else map(Locale, _COMMON_LANGUAGES)):
        powers |= {word: meanings | (set() if locale else powers.get(word, set())) for word, meanings in own.items()}
    return Names(((word, power) for word, meanings in powers.items() for power in meanings), inflects=True)


@lru_cache(maxsize=64)
def day_periods(locale: Locale) -> Names[str]:
    """The names of times of day, each with the half of the day that it means: `am`, `pm`, or both."""
    halves = {"am": "am", "morning": "am", "pm": "pm", "afternoon": "pm", "evening": "pm", "night": "night"}
    names = [("a.m", "am"), ("p.m", "pm"), ("pm", "pm")]
    for widths in locale.day_periods.values():
        for period, name in (row for width in ("wide", "abbreviated") for row in widths.get(width, {}).items()):
            half = halves.get(period.rstrip("12"))
            if half and (name != "AM" or locale.language == "en"):  # German has a word "am"
                names.append((name.rstrip("."), half))
    by_day = {name for name, half in names if half != "night"}  # the French "du matin" is also the night's name
    at_night = [(name, own) for name, half in names if name not in by_day for own in ("am", "pm")]
    return Names([*(row for row in names if row[1] != "night"), *at_night])
