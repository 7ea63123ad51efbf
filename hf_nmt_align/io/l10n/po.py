"""Read gettext's PO files. polib reads the entries, and their lines are found here, so that no other line changes."""

import codecs
import gettext
import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polib

from ...core.errors import AlignmentError
from ...core.links import Span
from ..markup.placeholders import counts_in, has_hole, is_unnumbered
from ..markup.segment import Conventions
from ..markup.syntax import Syntax
from .bilingual import BilingualFile, Edit, Unit, Vacancy

_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr(?:\[[0-9]{1,2}\])?)?\s*"(?:[^"\\]|\\.)*+"')
# polib knows neither the bell nor bytes that are given by number. Other escapes match too, so that `\\\\033` is none.
_ESCAPE = re.compile(rb"(\\a)|((?:\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{1,2})+)|\\.")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_PLACE_FOR_FLAGS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(#,|#\||msgctxt|msgid)")

MACHINE_TRANSLATION = "Machine translation"


@dataclass
class _Lines:
    """Where an entry starts, with its comments, the line of its `msgid`, and the span of each `msgstr`."""

    line: int
    start: int
    end: int = 0
    msgid_line: int = 0
    targets: dict[str, Span] = field(default_factory=dict)


class PoFile(BilingualFile):
    dialect, declaration = "gettext", re.compile(rb'(?m)^"Content-Type:[^"]*charset=(?!CHARSET)([\w.:-]{1,40})')
    header, sources = "the charset in its Content-Type header", "msgids"
    encoding_errors = "strict"

    @cached_property
    def _content(self) -> bytes:
        return b"".join(self._chunks())

    @cached_property
    def _entries(self) -> list[_Lines]:
        entries, offset, keyword = [_Lines(1, 0)], 0, ""
        for number, raw in enumerate(self._content.splitlines(keepends=True), 1):
            line = raw.decode().lstrip("\ufeff").strip()
            line = line[2:].lstrip() if line.startswith("#~") and not line.startswith("#~|") else line
            if not (found := _LINE.fullmatch(line)) and line and not line.startswith("#"):
                raise AlignmentError(f"{self.file.name}, line {number}: {line!r:.60} is not a line of a PO file.")
            if line and not line.startswith('"'):
                follows_target, keyword = keyword.startswith("msgstr"), found[1] if found else ""
                if follows_target and not keyword.startswith("msgstr"):
                    entries.append(_Lines(number, offset))
            if found and found[1] == "msgid":
                entries[-1].msgid_line = number
            if line and keyword.startswith("msgstr"):
                start, _ = entries[-1].targets.get(keyword, (offset, 0))
                entries[-1].targets[keyword] = start, offset + len(raw.rstrip(b"\r\n"))
            entries[-1].end = offset = offset + len(raw)
        return entries

    @cached_property
    def _catalogue(self) -> Any:
        _ = self._entries  # polib would silently cut a line that lacks its closing quote
        with tempfile.TemporaryDirectory() as folder:  # it would also split a string at characters such as U+2028
            (path := Path(folder, "messages.po")).write_bytes(_ESCAPE.sub(self._for_polib, self._content))
            try:
                return polib.pofile(str(path), encoding="utf-8")
            except (OSError, ValueError, IndexError) as error:
                raise AlignmentError(f"{self.file.name}: {str(error).replace(f' {path}', '')}.") from None

    def _for_polib(self, escape: re.Match[bytes]) -> bytes:
        if escape[1]:
            return b"\a"
        if not escape[2]:
            return escape[0]
        numbers = escape[2].split(b"\\")[1:]
        content = bytes(int(number[1:], 16) if number.startswith(b"x") else int(number, 8) for number in numbers)
        try:
            return polib.escape(content.decode(self.encoding)).encode()
        except UnicodeError:  # it may be in a comment
            return escape[0]

    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        header = self._catalogue.metadata
        own = header.get("X-Source-Language") or "en", header.get("Language", "").partition("@")[0] or None
        says_source = "X-Source-Language" in header or source is None or source.split("-")[0] == (own[1] or "")[:2]
        return self._fitted((source, target), own if says_source else (source, own[1]))

    @cached_property
    def _numbers(self) -> dict[int, list[int]]:
        """The numbers up to 1,000 that each plural form serves."""
        forms = [int(number != 1) for number in range(1001)]
        if rule := re.search(r"\bplural\s*=([^;]+)", self._catalogue.metadata.get("Plural-Forms", "")):
            with suppress(ValueError, ArithmeticError, SyntaxError):  # a template's rule is not filled in yet
                forms = list(map(gettext.c2py(rule[1].strip()), range(1001)))
        return {form: [number for number, other in enumerate(forms) if other == form] for form in set(forms)}

    def _live_entries(self) -> Iterator[tuple[Any, _Lines, str]]:
        """Yield each of polib's entries, with its lines and its id."""
        starts = [entry.line for entry in self._entries]
        for entry in self._catalogue:
            if entry.msgid and not entry.obsolete:
                lines = self._entries[max(bisect_right(starts, entry.linenum) - 1, 0)]
                yield entry, lines, f"{entry.msgctxt}|{entry.msgid}" if entry.msgctxt else entry.msgid

    @cached_property
    def _usual_formats(self) -> tuple[str, ...]:
        header = self._catalogue.metadata
        if "X-Qt-Contexts" in header:
            return ("by-qt",)
        return ("icu",) if "lingui" in header.get("X-Generator", "") else super()._usual_formats

    def units(self) -> Iterator[Unit]:
        for entry, lines, id_ in self._live_entries():
            syntax = self._syntax(entry.msgid, entry.flags)
            for form, target in entry.msgstr_plural.items() or [(None, entry.msgstr)]:
                source, may_lack = self._source_of(entry, form, syntax, target)
                span = lines.targets.get(_keyword(form))
                yield Unit(
                    lines.msgid_line,
                    id_,
                    source,
                    target if span and not entry.fuzzy else "",  # gettext does not use a fuzzy one either
                    span or (0, 0),
                    (lines.start, lines.end),
                    plural_form=form,
                    context=entry.msgctxt,
                    conventions=Conventions(self.dialect, syntax, may_lack, self.languages[1], checks_line_ends=True),
                    review_marks=partial(self._marks, lines, entry.fuzzy),
                )

    def _standing_edits(self) -> Iterator[Edit]:
        """gettext uses an entry even if one of its forms is blank, and `msgfmt -c` then misses the placeholders."""
        for entry, lines, _ in self._live_entries():
            targets = list(entry.msgstr_plural.values()) or [entry.msgstr]
            source = entry.msgid_plural or entry.msgid
            is_format = any(flag.endswith("-format") and not flag.startswith("no-") for flag in entry.flags)
            has_blank = targets[0] and not all(map(str.strip, targets)) and source.strip()
            if has_blank and not entry.fuzzy and (is_format or source != source.strip("\n")):
                yield from self._marks(lines, is_fuzzy=False)

    def vacancies(self) -> Iterator[Vacancy]:
        for entry, lines, id_ in self._live_entries():
            for form, target in entry.msgstr_plural.items() or [(None, entry.msgstr)]:
                if not target and (span := lines.targets.get(_keyword(form))):
                    source, _ = self._source_of(entry, form, self._syntax(entry.msgid, entry.flags))
                    marks = self._marks(lines, entry.fuzzy, MACHINE_TRANSLATION)
                    count = next((number for number in self._numbers.get(form, ()) if number), None)
                    yield Vacancy(lines.msgid_line, id_, source, span, partial(_msgstr, form), marks, form, count)

    def _marks(self, lines: _Lines, is_fuzzy: bool, comment: str = "") -> list[Edit]:
        """Add any comment, and the flag that keeps gettext from using the entry until someone has read it."""
        entry = self._content[lines.start : lines.end]
        line_end = "\r\n" if b"\r\n" in entry else "\n"
        start = lines.start + len(entry) - len(entry.lstrip(codecs.BOM_UTF8))
        marks = {start: f"# {comment}{line_end}" * (comment.encode() not in entry)}
        if not is_fuzzy and (places := list(_PLACE_FOR_FLAGS.finditer(entry))):
            place = next((one for one in reversed(places) if one[1] == b"#,"), places[0])  # msgfmt heeds the last
            has_flags = place[1] == b"#,"
            offset = lines.start + (place.end(1) if has_flags else place.start(1))
            marks[offset] = marks.get(offset, "") + (" fuzzy," if has_flags else f"#, fuzzy{line_end}")
        return [((offset, offset), text) for offset, text in marks.items()]

    def _source_of(self, entry: Any, form: int | None, syntax: Syntax, target: str = "") -> tuple[str, set[str]]:
        """
        Return the source of a plural form, and the counts that either side may lack.

        A form that serves a single number may spell it out, as in "a file". One that also serves 21 may not.
        """
        if form is None:
            return entry.msgid, set()
        numbers, sources = self._numbers.get(form, []), (entry.msgid, entry.msgid_plural or entry.msgid)
        of_singular, of_plural = ([match[0] for match in syntax.find(one, one)] for one in sources)
        counts = counts_in(*sources, syntax)
        if syntax.is_strict and any(map(is_unnumbered, of_plural)):
            # The values after it would shift. And Python takes no fewer than it is given.
            counts &= set() if "python" in syntax.formats else set(of_plural[-1:]) - set(of_plural[:-1])
        is_for_millions = not numbers  # as the Romance languages' `many` is
        if "c" in syntax.formats or "objc" in syntax.formats:  # which may skip no number
            counts = {one for one in counts if "$" not in one or one == max(of_plural)}
        if len(numbers) > 2 or has_hole(target, sources[1]) or (is_for_millions and "mil" not in target.lower()):
            counts = set()
        is_singular = 1 in numbers and 2 not in numbers and set(of_singular) ^ set(of_plural) <= counts
        return sources[not is_singular], counts

    def _typed(self, unit: Unit, target: str) -> str:
        return _msgstr(unit.plural_form, target)


def _keyword(form: int | None) -> str:
    return "msgstr" if form is None else f"msgstr[{form}]"


def _msgstr(form: int | None, target: str) -> str:
    return f'{_keyword(form)} "{_CONTROL.sub(_escaped, polib.escape(target))}"'


def _escaped(control: re.Match[str]) -> str:
    return r"\a" if control[0] == "\a" else f"\\{ord(control[0]):03o}"
