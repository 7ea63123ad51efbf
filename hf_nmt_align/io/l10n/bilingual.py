"""What XLIFF, TMX and PO files have in common: units, languages, and an encoding that the file itself declares."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import merge
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, BinaryIO, ClassVar, NamedTuple

from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError, NoPairsError
from ...core.languages import same_language
from ...core.links import Span
from ...core.sentences import is_key
from ..columns import Columns
from ..lines import Rows
from ..markup.segment import Conventions, Segment
from ..markup.syntax import Syntax, declared
from ..text_file import TextFile
from .xml_units import forbidden_character

_MARKUP = re.compile(r"[<&{\\]")
_MOST_KEYS = 0.6  # as a share of the units
_ICU_MESSAGE = re.compile(rb"\{\s*(?!VAR_)\w+\s*,\s*(?:plural|select|selectordinal)\s*,")

#: A span of the file, and the text to put in its place.
Edit = tuple[Span, str]


@dataclass(frozen=True)
class Unit:
    """
    A segment and its translation, both as markup. Offsets count the bytes of the file as UTF-8.

    Attributes:
        target: Empty if there is no translation.
        target_span: What to replace to change the target.
        span: What to remove to drop the unit. Segments and plural forms that can only go together share it.
        context: What sets it apart from other units with the same source, so that it may be translated otherwise.
        whole_span: That of the whole unit, if it has other languages, which stay when this one is dropped.
        is_approved: Whether the file says that someone has reviewed the target.
        review_marks: Returns the edits that ask for a review. Several segments may share one.
    """

    line: int
    id: str | None
    source: str
    target: str
    target_span: Span
    span: Span
    languages: tuple[str | None, str | None] | None = None  # if they are not the file's
    plural_form: int | None = None
    context: str | None = None
    conventions: Conventions = field(default_factory=Conventions)
    whole_span: Span | None = None
    is_approved: bool = False
    review_marks: Callable[[], Sequence[Edit]] = tuple


class Repair(NamedTuple):
    target: str
    needs_review: bool


class Markup(NamedTuple):
    """Both sides of a pair as they were typed."""

    source: str
    target: str
    conventions: Conventions


@dataclass(frozen=True)
class Vacancy:
    """
    A segment that has no translation yet.

    Attributes:
        span: What to replace with the translation.
        typed: Returns what then stands there.
        marks: The other edits, which say that a machine made it. Several segments may share one.
        sample_count: For a plural form, a number that takes that form.
    """

    line: int
    id: str | None
    source: str
    span: Span
    typed: Callable[[str], str]
    marks: Sequence[Edit] = ()
    plural_form: int | None = None
    sample_count: int | None = None


class BilingualFile(ABC):
    """
    A file of units. It is read afresh for each pass, and is written back by splicing, so that nothing else changes.

    Attributes:
        languages: The source's and the target's, as far as the file or the user names them.
        is_reversed: Whether the user has asked for the file's target as the source.
    """

    dialect: ClassVar[str]
    declaration: ClassVar[re.Pattern[bytes]]  # finds the name of the encoding
    header: ClassVar[str] = "its XML declaration"  # where that stands, for messages
    sources: ClassVar[str] = "sources"  # what the format calls them
    encoding_errors: ClassVar[str] = "xmlcharrefreplace"  # what becomes of a character that the encoding lacks

    def __init__(self, file: TextFile, columns: Columns) -> None:
        self.file, self.is_reversed, self._is_overruled = file, False, False
        self.encoding = file.marked_encoding or self._declared(next(file.chunks(), b""))
        self._require_true_declaration()
        self.languages = self._languages(columns.src_lang, columns.tgt_lang)

    @abstractmethod
    def units(self) -> Iterator[Unit]:
        """Yield every unit, in the file's order, whether it is translated or not."""

    @abstractmethod
    def _languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """Settle the languages, given those that the user named."""

    def vacancies(self) -> Iterator[Vacancy]:
        """Yield the segments that are to be translated, in the file's order."""
        raise AlignmentError(f"{self.file.name} has no empty targets to fill. Give an XLIFF or PO file.")

    def _typed(self, unit: Unit, target: str) -> str:
        """Return what stands in the file for a changed target."""
        return target

    def _declared(self, head: bytes) -> str:
        if head.startswith((b"<\0", b"\0<")):
            return "utf-16-le" if head[0] else "utf-16-be"
        name = found[1].decode() if (found := self.declaration.search(head)) else self.file.encoding
        try:
            # Editors convert a file to UTF-8 and leave its declaration, which could not then be read as ASCII.
            return name if "<".encode(name) == b"<" else "utf-8"
        except (LookupError, UnicodeError):
            raise AlignmentError(f"{self.file.name} declares the unknown encoding {name!r}.") from None

    def _require_true_declaration(self) -> None:
        """Editors convert a file to UTF-8 and leave its declaration. Read as Latin-1, it would raise no error."""
        if codecs.lookup(self.encoding).name.startswith("utf") or all(map(bytes.isascii, self.file.chunks())):
            return
        try:
            for _ in codecs.iterdecode(self.file.chunks(), "utf-8"):
                pass
        except UnicodeError:
            return
        raise AlignmentError(
            f"{self.file.name} is UTF-8 text, but {self.header} says {self.encoding}. Change that to UTF-8."
        )

    @cached_property
    def _usual_formats(self) -> tuple[str, ...]:
        """The placeholders' formats that hold for the whole file. If one message is ICU's, the others may be too."""
        return ("like-icu",) * any(map(_ICU_MESSAGE.search, self._chunks()))

    def _syntax(self, source: str, flags: Iterable[str] = (), formats: Sequence[str] = ()) -> Syntax:
        """`formats` are those of the unit's tool."""
        usual = [name for name in self._usual_formats if name != "like-icu" or "{{" not in source]
        return declared(flags, formats or usual)

    def _standing_edits(self) -> Iterable[Edit]:
        """Return what a repaired file needs in the units that are no pairs."""
        return ()

    def _chunks(self) -> Iterator[bytes]:
        """Yield the content as UTF-8, with any byte-order mark."""
        try:
            yield from (text.encode() for text in codecs.iterdecode(self.file.chunks(), self.encoding))
        except UnicodeError as error:
            raise AlignmentError(
                f"{self.file.name} is not {self.encoding} text. Correct the encoding that it declares or, if it "
                "declares none, name one with --encoding (`encoding=` in Python)."
            ) from error

    def _fitted(self, given: tuple[str | None, str | None], own: tuple[str | None, str | None]) -> tuple[Any, Any]:
        """Compare the user's languages with those of a file that has a fixed source and target."""

        def fit(languages: Iterable[str | None]) -> bool:
            return all(same_language(a, b) for a, b in zip(given, languages, strict=True) if a and b)

        self.is_reversed = not fit(own) and fit(own[::-1]) and all(own)
        if self.is_reversed:
            own = own[::-1]
        elif not fit(own):
            self._is_overruled = True
            message = "%s says that it is from %s to %s. Took it as %s to %s, as you asked."
            self.file.warn_once(message, self.file.name, *own, given[0] or own[0], given[1] or own[1])
        return given[0] or own[0], given[1] or own[1]

    def translated(self) -> Iterator[Unit]:
        """Yield the units that have words on both sides, and count the others."""
        skipped = total = keys = 0
        for unit in self.units():
            total += 1
            if all(map(self._has_words, _sides(unit))):
                keys += is_key(unit.source) and not is_key(unit.target)
                yield unit
            else:
                skipped += 1
        if skipped == total:
            raise NoPairsError(
                f"{self.file.name} has {f'{total} units, but none is translated' if total else 'no unit'}."
            )
        if keys > _MOST_KEYS * (total - skipped):
            raise NoPairsError(
                f"In {self.file.name}, the {self.sources} are keys and not text, so there is nothing to compare the "
                "translations with. Export the file with the source language's text."
            )
        if skipped:
            self.file.warn_once("Skipped %d of the %d units in %s as untranslated.", skipped, total, self.file.name)

    def untranslated(self) -> Iterator[tuple[Unit, str]]:
        """Yield each unit that has a source but no translation, with that source's text."""
        for unit in self.units():
            source, target = _sides(unit)[:: -1 if self.is_reversed else 1]
            if self._has_words(source) and not self._has_words(target):
                text = caught(self._text, source)
                yield unit, text if isinstance(text, str) else source

    def _has_words(self, markup: str) -> bool:
        """Broken markup counts as words, so that its unit is reported."""
        return bool(caught(self._text, markup))

    def _text(self, markup: str) -> str:
        return (Segment.parse(markup, self.dialect).text if "<" in markup or "&" in markup else markup).strip()

    def rows(self) -> Rows:
        """Yield each translated unit's line, and its text without the tags, beside what is known of the `unit`."""
        return ((unit.line, caught(self._record, unit)) for unit in self.translated())

    def _record(self, unit: Unit) -> dict[str, Any]:
        step, record = -1 if self.is_reversed else 1, dict[str, Any]()
        for side, markup in zip(("source", "target")[::step], _sides(unit), strict=True):
            if self.dialect != "gettext" and (control := forbidden_character(markup)):
                name = f" of unit {unit.id!r:.40}" if unit.id else f" {markup!r:.40}"
                raise BadPairError(f"the {side}{name} has the character U+{ord(control):04X}, which XML forbids")
            record[side] = markup = markup.replace("\r\n", "\n")
            if _MARKUP.search(markup):
                sentence = Segment.parse(markup, self.dialect, side).sentence()
                record |= {side: sentence.words, f"raw_{side}": sentence.text}
        languages = unit.languages[::step] if unit.languages and not self._is_overruled else self.languages
        about = {"id": unit.id, "plural_form": unit.plural_form, "src_lang": languages[0], "tgt_lang": languages[1]}
        source, target = _sides(unit)[::step]
        conventions = replace(unit.conventions, language=languages[1])
        return record | {
            "unit": about,
            "unit_markup": Markup(source, target, conventions),
            "unit_context": unit.context,
        }

    def write_targets(self, repairs: Iterable[Repair | None], stream: BinaryIO) -> None:
        """Write the file with a repair for each translated unit. None leaves one as it is."""
        pairs = zip(self.translated(), repairs, strict=True)
        parts_by_unit = groupby(pairs, lambda pair: pair[0].span)
        edits = (edit for _, parts in parts_by_unit for edit in self._edits(parts))
        self._write((edit for edit, _ in groupby(merge(edits, sorted(self._standing_edits())))), stream)

    def _edits(self, parts: Iterable[tuple[Unit, Repair | None]]) -> list[Edit]:
        edits: set[Edit] = set()
        for unit, repair in parts:
            if repair and repair.target != unit.target:
                edits.add((unit.target_span, self._typed(unit, repair.target)))
            if repair and repair.needs_review:
                edits.update(unit.review_marks())
        return sorted(edits)

    def write_filled(self, targets: Iterable[str | None], stream: BinaryIO) -> None:
        """Write the file with a translation for each vacancy. None leaves one empty."""
        edits: set[Edit] = set()
        for vacancy, target in zip(self.vacancies(), targets, strict=True):
            if target is not None:
                edits.update(vacancy.marks, [(vacancy.span, vacancy.typed(target))])
        self._write(sorted(edits), stream)

    def write_only(self, keeps: Iterable[bool], stream: BinaryIO, is_rest: bool = False) -> None:
        """
        Write the file without the units of which any part is not kept. Untranslated units were not judged, and stay.

        With `is_rest`, write just those dropped units instead.
        """
        spans = ((unit.span, keep) for unit, keep in zip(self.translated(), keeps, strict=True))
        dropped = (span for span, parts in groupby(spans, itemgetter(0)) if not all(keep for _, keep in parts))
        if is_rest:
            wanted = set(dropped)
            others = (unit.whole_span or unit.span for unit in self.units() if unit.span not in wanted)
            dropped = (span for span, _ in groupby(others))
        self._write(((span, "") for span in dropped), stream)

    def _write(self, edits: Iterable[Edit], stream: BinaryIO) -> None:
        texts = codecs.iterdecode(_spliced(self._chunks(), edits), "utf-8")
        try:
            stream.writelines(codecs.iterencode(texts, self.encoding, self.encoding_errors))
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            message = f"{self.file.name} is in {self.encoding}, which has no {character!r}. Convert it to UTF-8."
            raise AlignmentError(message) from None


def _sides(unit: Unit) -> tuple[str, str]:
    return unit.source, unit.target


def _spliced(chunks: Iterator[bytes], edits: Iterable[Edit]) -> Iterator[bytes]:
    """Yield the `chunks` with each span replaced by its text. The spans come in order."""
    waiting, position = memoryview(b""), 0

    def until(end: int) -> Iterator[bytes]:
        nonlocal waiting, position
        while position < end:
            waiting = waiting or memoryview(next(chunks))
            part, waiting = waiting[: end - position], waiting[end - position :]
            position += len(part)
            yield bytes(part)

    for (start, end), text in edits:
        yield from until(start)
        yield text.encode()
        list(until(end))
    yield from chain([bytes(waiting)], chunks)
