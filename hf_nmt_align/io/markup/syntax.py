"""How a message writes its placeholders: as its gettext flags say, or else in any of the usual ways."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

_USUAL = {
    "{": r"""
        \{\{\ ?[\w.-]{1,80}\ ?\}\}                              # {{name}}
        | [$%]?\{\$?[\w.-]{0,80}(?:![rsa]|,-?[0-9]+)?(?::[^{}\s]{0,20})?\}  # {name}, {0:.2f}, ${name}, %{name}
        | \{\ ?\$?\w{1,80}\ ?(?:,\ ?(?:number|date|time|ordinal|spellout|duration)\ ?(?:,[^{}]{1,40})?)?\}
    """,
    "%": r"""
        %(?:[0-9]{1,2}\$)?\#@\w{1,80}@                          # Apple's %#@files@
        | (?<![0-9%])%[a-z][a-z_]{2,40}%(?![a-z(%])             # Symfony's %name%
        | (?:(?<![0-9%])|(?<=[^%]%%)|(?<=^%%))                  # not "50%s" or "%%s", but "%%%d"
          %(?:[0-9]{1,2}\$)?[-+\#,]?[0-9]{0,3}(?:\.(?:[0-9]{1,2}|\*))?  # %s, %1$s, %.2f
          (?:<PRI\w{2,9}>|(?:ll?|hh?|z)?(?:@|[sdiufxXc](?![A-Za-z]{2})|[gr](?!\w)))
        | (?<!%)%\(\w{1,80}\)[-+\#]?[0-9]{0,3}(?:\.[0-9]{1,2})?[sdiufxXcgr]  # %(name)s
    """,
}
PLACEHOLDER = re.compile("|".join(_USUAL.values()), re.VERBOSE)
ESCAPE = re.compile(r"""\\u[0-9A-Fa-f]{4}|\\[nrtu"'\\]|%%""")  # as in Android, Java and gettext strings

_QT = r"%L?[1-9][0-9]?"
_UNDECLARED_QT = rf"(?P<qt>{_QT}(?![0-9A-Za-z]))"
_DATE_FORMAT = re.compile(r"%[-_]?[AYyHIMmBb](?![A-Za-z0-9])")  # as in `%d %B %Y`, whose fields each language chooses
_FIELD_OF_DATE = re.compile("%-?[A-Za-rt-z]")
_SIZES = r"[-+\ \#0]*(?:\*(?:[0-9]+\$)?|[0-9]+)?(?:\.(?:\*(?:[0-9]+\$)?|[0-9]*))?"
_PRINTF = rf"%(?:[0-9]+\$)?'?(?:I(?=[0-9]*[diu]))?{_SIZES}(?:<PRI\w+>|(?:hh|ll|[hlLqjzZt])?[A-Za-z@])"
_FIELD = r"\{(?!\ |\w+\ )[^{}]*(?:\{[^{}]*\}[^{}]*)*\}"


class _Format(NamedTuple):
    """
    One of gettext's formats.

    Attributes:
        mark: The character that starts a placeholder. With none, the format adds to the usual ones.
        literal: What looks like one, and is none. If there is such an escape, a stray `mark` is a fault.
        can_number: Whether `%2$s` names the second value.
    """

    mark: str
    pattern: str
    literal: str = ""
    can_number: bool = False


_FORMATS = {
    **dict.fromkeys(("c", "objc"), _Format("%", _PRINTF, "%%|%m", can_number=True)),
    **dict.fromkeys(("awk", "elisp", "javascript", "perl", "php", "tcl"), _Format("%", _PRINTF, "%%", True)),
    "java-printf": _Format("%", _PRINTF, "%%|%n", can_number=True),
    "ruby": _Format("%", rf"%\{{\w+\}}|%<\w+>{_SIZES}[A-Za-z]|{_PRINTF}", "%%", can_number=True),
    "boost": _Format("%", rf"%[0-9]+%|%\|[^|]*\||{_PRINTF}", "%%", can_number=True),
    "python": _Format("%", rf"%(?:\([^()]*\))?{_SIZES}[hlL]?[A-Za-z]", "%%"),
    **dict.fromkeys(("go", "lua"), _Format("%", rf"%(?:\[[0-9]+\])?{_SIZES}[A-Za-z]", "%%")),
    **dict.fromkeys(("kde", "kde-kuit", "qt", "qt-plural", "smalltalk", "ycp"), _Format("%", f"{_QT}|%L?n")),
    "gcc-internal": _Format("%", r"%(?:[0-9]+\$)?q?[+\#]?(?:\.[0-9*]+)?(?:ll?|[wzt])?[A-Za-z]", "%[%<>'m]"),
    # These are for files that do not say which of their strings are formats.
    "by-apple": _Format("", "(?!)", can_number=True),
    "by-qt": _Format("", f"{_QT}|%L?n(?![a-z])"),
    **dict.fromkeys(("c++", "csharp", "python-brace", "rust"), _Format("{", _FIELD, r"\{\{|\}\}")),
    **dict.fromkeys(("icu", "icu-message", "like-icu", "java", "perl-brace"), _Format("{", _USUAL["{"])),
    "sh": _Format("$", r"\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\}|[0-9{])"),
    **dict.fromkeys(("lisp", "scheme"), _Format("~", "~[0-9:@]*[ADSads]")),
}
_STRAY = {"%": "%", "{": "[{}]"}


@dataclass(frozen=True)
class Syntax:
    """
    Attributes:
        formats: Those that the message is declared to be in.
        guessed: The marks, such as `%`, for which no format is declared or denied. Any usual placeholder counts.
    """

    formats: tuple[str, ...] = ()
    guessed: tuple[str, ...] = tuple(_USUAL)

    @property
    def is_empty(self) -> bool:
        return not (self.formats or self.guessed)

    @property
    def is_strict(self) -> bool:
        """Whether a format says what `%` starts."""
        return any(_FORMATS[name].mark == "%" for name in self.formats)

    @property
    def can_number(self) -> bool:
        return any(_FORMATS[name].can_number for name in self.formats)

    @property
    def quoting(self) -> Literal["", "icu", "java"]:
        """Whose rules say if an apostrophe makes a brace mere text."""
        if "java" in self.formats:
            return "java"
        return "icu" if {"icu", "icu-message", "like-icu"}.intersection(self.formats) else ""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        formats = [_FORMATS[name] for name in self.formats]
        literal = "|".join(one.literal for one in formats if one.literal) or "(?!)"
        choices = [f"(?P<literal>{literal})", *(one.pattern for one in formats), *map(_USUAL.get, self.guessed)]
        choices += [_UNDECLARED_QT if "%" in self.guessed else "(?P<qt>(?!))"]
        choices += [_STRAY[one.mark] for one in formats if one.literal]
        return re.compile("|".join(map(str, choices)), re.VERBOSE)

    def find(self, text: str, other: str) -> Iterator[re.Match[str]]:
        """Yield the placeholders in `text`. `%1` is also Turkish for 1%, so undeclared the `other` must have it."""
        are_dates = [bool(_DATE_FORMAT.search(side)) for side in (text, other)]
        is_date = all(are_dates) if self.is_strict else any(are_dates)
        for match in self.pattern.finditer(text):
            is_field_of_date = is_date and _FIELD_OF_DATE.fullmatch(match[0])
            if not (match["literal"] or is_field_of_date) and (not match["qt"] or match[0] in _qt_style_in(other)):
                yield match


USUAL = Syntax()
NO_PLACEHOLDERS = Syntax(guessed=())


@lru_cache(maxsize=1)  # called with the same text for each placeholder of a segment
def _qt_style_in(text: str) -> frozenset[str]:
    return frozenset(re.findall(_UNDECLARED_QT, text))


def declared(flags: Iterable[str], usual_formats: Iterable[str] = ()) -> Syntax:
    """Read flags such as `c-format` and `no-python-format`. For any other mark, the file's `usual_formats` hold."""
    return _declared(tuple(flag for flag in flags if flag.endswith("-format")), tuple(usual_formats))


@lru_cache(maxsize=256)
def _declared(flags: tuple[str, ...], usual_formats: tuple[str, ...]) -> Syntax:
    names = [flag.removesuffix("-format").removeprefix("possible-") for flag in flags]
    settled = {_FORMATS[name].mark for flag in names if (name := flag.removeprefix("no-")) in _FORMATS}
    formats = [name for name in names if name in _FORMATS]
    formats += [name for name in usual_formats if _FORMATS[name].mark not in settled]
    settled.update(_FORMATS[name].mark for name in formats)
    return Syntax(tuple(formats), tuple(mark for mark in _USUAL if mark not in settled))
