"""The inputs of `translate`: lines, one whole document, the empty targets of a bilingual file, or rows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError
from ...core.sentences import MAX_CHARACTERS
from ...io.columns import Columns
from ...io.corpus import Corpus
from ...io.inputs import as_record, rows_of
from ...io.json_lines import json_line
from ...io.l10n.bilingual import BilingualFile
from ...io.output_names import ending_of
from ...io.records import source_text
from ...io.table import FORMATS, format_named_by
from ...io.text_file import OVERLONG, TextFile
from ...translation.cutting import cut
from ...translation.glossary import Glossary
from ...translation.text import Text

_KIND_BY_ENDING = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".xml", ".dita"), "markup"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
}
_STARTS_A_PAGE = re.compile(r"(?i)<(?:!doctype|\?xml|html)\b")
# Markdown is one document, and not a text on each line, if it has paragraphs, code, a table or front matter.
_SPANS_LINES = re.compile(r"(?m)\S[ \t]*\n[ \t]*\n\s*\S|^ {0,3}(?:```|~~~|\|? *:?-+:? *\||---|===|\+\+\+)")
_DECLARES_ANOTHER_ENCODING = re.compile(r"""(?i)<(?:meta|\?xml)\b[^<>]*(?:charset|encoding)=["']?(?!utf-?8)\w""")


class Item(NamedTuple):
    text: Text | BadPairError
    unit: Mapping[str, Any] = {}  # what a JSON line says of where it came from


class Input:
    """
    Attributes:
        holds: What the output is, as `refuse_misleading_name` knows it.
        is_assembled: Whether the output is one document, which `assemble` writes from what `written` gave.
        outcome: What becomes of a text that cannot be translated.
    """

    holds = "text"
    is_assembled = False
    outcome = "got an empty line"

    def __iter__(self) -> Iterator[Item]:
        raise NotImplementedError

    def written(self, target: str | None) -> str:
        return " ".join((target or "").splitlines()) + "\n"

    def assemble(self, targets: Iterator[str | None], stream: BinaryIO) -> None:
        raise NotImplementedError


class Rows(Input):
    """Whatever a Python call was given, or the rows of a table. A row may bring its own `terms`."""

    def __init__(self, rows: Any, kind: str, columns: Columns) -> None:
        self._rows, self._kind, self._columns = rows, kind, columns

    def __iter__(self) -> Iterator[Item]:
        for origin, row in self._located():
            try:
                if isinstance(row, BadPairError):
                    raise row
                yield Item(self._text(as_record(row), origin))
            except BadPairError as error:
                yield Item(BadPairError(error.cause, origin))

    def _located(self) -> Iterator[tuple[str, Any]]:
        if isinstance(self._rows, Corpus):
            return ((f"{self._rows.name}, row {number}", row) for number, row in self._rows.rows())
        return rows_of(self._rows)

    def _text(self, record: Mapping[str, Any], origin: str) -> Text:
        return Text(source_text(record, self._columns), self._kind, origin, glossary=self._glossary(record))

    def _glossary(self, record: Mapping[str, Any]) -> Glossary | None:
        terms = record.get("terms")
        if not isinstance(terms, list | Mapping) or not terms or "source_offsets" in record:  # or one of our results
            return None
        try:
            return Glossary(terms, self._columns.src_lang, self._columns.tgt_lang)
        except AlignmentError as error:
            raise BadPairError(str(error)) from None


class Lines(Input):
    def __init__(self, file: TextFile, kind: str) -> None:
        self._file, self._kind = file, kind
        self.holds = kind

    def __iter__(self) -> Iterator[Item]:
        for number, line in enumerate(self._file, 1):
            origin = f"{self._file.name}, line {number}"
            is_overlong = number in self._file.overlong
            yield Item(BadPairError(OVERLONG, origin) if is_overlong else Text(line, self._kind, origin))

    def written(self, target: str | None) -> str:
        return (target or "") + "\n"


class Document(Input):
    """A page of HTML, XML or Markdown. Its translation has the same lines."""

    is_assembled = True

    def __init__(self, file: TextFile, kind: str) -> None:
        self._file, self._kind = file, kind
        self.holds = kind

    @cached_property
    def _text(self) -> str:
        return self._file.text(MAX_CHARACTERS)

    def __iter__(self) -> Iterator[Item]:
        yield Item(Text(self._text, self._kind, self._file.name))

    def written(self, target: str | None) -> str:
        return json_line(target) + "\n"

    def assemble(self, targets: Iterator[str | None], stream: BinaryIO) -> None:
        encoding = self._file.encoding if self._kind == "markup" else "utf-8"
        if encoding == "utf-8" and self._text.isascii() and _DECLARES_ANOTHER_ENCODING.search(self._text):
            encoding = "ascii"  # with character references, which suit whatever it declares
        stream.writelines(target.encode(encoding, "xmlcharrefreplace") for target in targets if target)


class Vacancies(Input):
    is_assembled = True
    outcome = "stayed empty"

    def __init__(self, bilingual: BilingualFile, format: str) -> None:
        if bilingual.is_reversed:
            source, target = bilingual.languages
            raise AlignmentError(
                f"{bilingual.file.name} is from {target} to {source}, and only its targets are filled."
            )
        self._bilingual, self.holds = bilingual, format

    def __iter__(self) -> Iterator[Item]:
        kind = "xliff" if self.holds == "xliff" else "text"
        for vacancy in self._bilingual.vacancies():
            origin = f"{self._bilingual.file.name}, line {vacancy.line}"
            form = {} if vacancy.plural_form is None else {"plural_form": vacancy.plural_form}
            yield Item(Text(vacancy.source, kind, origin, vacancy.sample_count), {"id": vacancy.id, **form})

    def written(self, target: str | None) -> str:
        return json_line(target) + "\n"

    def assemble(self, targets: Iterator[str | None], stream: BinaryIO) -> None:
        self._bilingual.write_filled(targets, stream)


def input_of(pairs: Any, kind: str | None, columns: Columns) -> Input:
    """Return the reader for a `Corpus`, or for the texts of a Python call."""
    if not isinstance(pairs, Corpus):
        return Rows(pairs, kind or "text", columns)
    if pairs.bilingual:
        if kind:
            raise AlignmentError(f"{pairs.name} says itself how its text is written, so give no `kind`.")
        return Vacancies(pairs.bilingual, str(pairs.format))
    named = pairs.input_format or format_named_by(pairs.name)
    if len(pairs.files) != 1 or (named and FORMATS[named].has_columns):
        return Rows(pairs, kind or "text", replace(pairs.columns, src_lang=columns.src_lang, tgt_lang=columns.tgt_lang))
    (file,) = pairs.files
    starts_a_page = bool(_STARTS_A_PAGE.match(file.head()))
    kind_by_name = "markup" if starts_a_page else _KIND_BY_ENDING.get(ending_of(file.name))
    kind = kind or kind_by_name or "text"
    if kind == "markdown" and _SPANS_LINES.search("\n".join(file)):
        return Document(file, kind)
    if kind == kind_by_name == "markup" and (starts_a_page or not all(map(_stands_alone, file))):
        return Document(file, kind)
    return Lines(file, kind)


def _stands_alone(line: str) -> bool:
    return not isinstance(caught(lambda markup: list(cut(markup, "markup")), line), BadPairError)
