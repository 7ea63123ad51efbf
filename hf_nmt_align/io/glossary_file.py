"""Read a glossary: two columns of a table, what `lexicon --glossary` writes, or TBX."""

import re
from collections.abc import Iterator

from ..core.errors import AlignmentError, BadPairError, EmptyPairError, MissingTermsError
from ..core.languages import find_language, language_in_heading
from .columns import Columns
from .compression import content_suffix
from .l10n.tbx import TbxFile
from .markup.segment import Segment
from .spreadsheet import unmarked
from .table import FORMATS, guess_format
from .text_file import StrPath, TextFile

_TBX = re.compile(r"(<[?!][^<]*+)*+<(martif|tbx)\b")


def read_glossary(path: StrPath, src_lang: str | None, tgt_lang: str | None) -> list[tuple[str, str]]:
    """Return each (source, target). A row that lacks either, such as a term still to be translated, is passed over."""
    file, columns = TextFile(path), Columns(src_lang=src_lang, tgt_lang=tgt_lang)
    rows = _tbx_rows(TbxFile(file, columns)) if _is_tbx(file) else _table_rows(file, columns)
    entries = [(source, target) for source, target in rows if source.strip() and target.strip()]
    if not entries:
        raise MissingTermsError(f"{file.name} has no terms. Expected a source and a target in each row.")
    return entries


def names_its_languages(path: StrPath) -> bool:
    file = TextFile(path)
    return _is_tbx(file) or len(set(_languages_in_header(file))) > 1


def _is_tbx(file: TextFile) -> bool:
    return content_suffix(file.given) == ".tbx" or bool(_TBX.match(file.head()))


def _tbx_rows(file: TbxFile) -> Iterator[tuple[str, str]]:
    def plain(markup: str) -> str:
        return Segment.parse(markup, file.dialect).text if "<" in markup or "&" in markup else markup

    return ((plain(unit.source), plain(unit.target)) for unit in file.units())


def _table_rows(file: TextFile, columns: Columns) -> Iterator[tuple[str, str]]:
    _require_utf_8(file)
    _require_the_target_language(file, columns.tgt_lang)
    format = FORMATS[guess_format(file, need_target=True)]
    if format.is_bilingual:
        raise AlignmentError(f"{file.name} is {format.holds}. A glossary is TSV, CSV, JSON lines or TBX.")
    for number, record in format.rows(file, columns):
        if isinstance(record, EmptyPairError):
            continue
        if isinstance(record, BadPairError):
            advice = "A table with more columns needs a header, such as `source,target,note`."
            raise AlignmentError(f"{file.name}, line {number}: {record.cause}. {advice}")
        source, target = record.get("source"), record.get("target")
        if not isinstance(source, str) or not isinstance(target, str):
            raise AlignmentError(f"{file.name}, line {number}: expected a `source` and a `target`.")
        yield unmarked(source), unmarked(target)


def _require_utf_8(file: TextFile) -> None:
    """The usual message would advise --encoding, which is that of the text to translate."""
    try:
        b"".join(file.chunks()).decode()
    except UnicodeError:
        raise AlignmentError(f"{file.name} is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.") from None


def _languages_in_header(file: TextFile) -> list[str]:
    headings = re.split(r"[\t,;]", next(iter(file), ""))
    return [code for heading in headings if (code := language_in_heading(heading.strip('" ')))]


def _require_the_target_language(file: TextFile, language: str | None) -> None:
    named = _languages_in_header(file)
    if language and len(set(named)) > 1 and not find_language(language, named):
        raise MissingTermsError(f"{file.name} has the languages {', '.join(named)}, but not {language}.")
