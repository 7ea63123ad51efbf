"""Tell a document's format by its name or its start, and read it. A format that has no reader is refused by name."""

import re
from typing import NamedTuple

from ...core.errors import AlignmentError
from ...core.extras import require_extra
from ...core.lazy import imported
from ...core.sentences import MAX_CHARACTERS
from ..table import FORMATS
from ..text_file import TextFile
from .document import Document

MAX_HTML_CHARACTERS = 20_000_000
MAX_DOCX_BYTES = 100_000_000

_CHARSET = re.compile(rb"""<(?:meta\b[^>]{0,200}?charset|\?xml[^>]{0,100}?encoding)\s*=\s*["']?([\w-]{1,40})""", re.I)
_BEFORE_HTML = r"(?:<\?xml[^>]*>\s*|<!--(?s:.*?)-->\s*)*+"


class Format(NamedTuple):
    """
    A format of documents.

    Attributes:
        endings: Those of file names that mean this format, with spaces between.
        starts_like: A pattern that matches the start of such a file, whatever its name.
        read: Names the function that makes a `Document` of the content, if there is one.
        advice: What to do with a file that has no reader.
    """

    name: str
    endings: str = ""
    starts_like: str = "(?!)"
    read: str = ""
    advice: str = "Save it as DOCX, HTML or plain text."


PLAIN = Format("plain text", read="io.documents.plain:read_plain")
HTML = Format(
    "HTML",
    ".html .htm .xhtml",
    rf"(?i){_BEFORE_HTML}<(?:!doctype html|(?:html|head|body|meta|title|h[1-6]|p|div|article|section|main)[\s>])",
    "io.documents.html:read_html",
)
DOCX = Format(
    "DOCX", ".docx .docm .dotx", r"PK\x03\x04(?s:.*?)(?:word/|\[Content_Types)", "io.documents.docx:read_docx"
)

_AS_SRT = "Convert it to SRT or WebVTT."
_HAS_PAIRS = "If it holds both languages, give it alone to `align`, `check` or `filter`."
_FORMATS = (
    Format("PDF", ".pdf", "%PDF-", advice="Take its text out first, as `pdftotext` does."),
    Format("an old or password-protected Office file", ".doc .xls .ppt", r".{0,2}\x11.{0,3}\x1a"),
    Format("RTF", ".rtf", r"\{\\rtf"),
    Format("OpenDocument", ".odt .ods .odp .fodt", r"PK\x03\x04(?s:.{0,60})application/vnd.oasis"),
    Format("EPUB", ".epub", r"PK\x03\x04(?s:.{0,60})application/epub", advice="Unzip it, and give its folder of HTML."),
    Format("PowerPoint", ".pptx"),
    Format("Excel", ".xlsx"),
    Format("Apple Pages", ".pages"),
    Format("InDesign", ".idml .indd"),
    DOCX,
    Format("an archive", ".zip .tar .tgz .7z .rar", r"PK\x03\x04", advice="Unpack it first."),
    Format("an image", ".png .jpg .jpeg .gif .webp .tif .tiff .svg", advice="Only text can be paired."),
    HTML,
    Format("Markdown", ".md .markdown .mdown", read="io.documents.markdown:read_markdown_document"),
    Format("WebVTT", ".vtt", "WEBVTT", "io.documents.subtitles:read_subtitles"),
    Format("SRT", ".srt", r"\d+\s+\d+:\d+:\d+[,.]\d+ *-->", "io.documents.subtitles:read_subtitles"),
    Format("SubStation Alpha", ".ass .ssa", r"\[Script Info\]", advice=_AS_SRT),
    Format("TTML", ".ttml .dfxp", advice=_AS_SRT),
    Format("a format of subtitles other than SRT and WebVTT", ".sub .sbv .smi .stl .scc .lrc", advice=_AS_SRT),
    Format("LaTeX", ".tex", r"(?:%.*\s++)*+\\documentclass"),
    Format("reStructuredText", ".rst"),
    Format("AsciiDoc", ".adoc .asciidoc"),
    Format("MDX", ".mdx"),
    Format("an e-mail or a web archive", ".eml .mht .mhtml", "MIME-Version:"),
    Format("a style sheet or a script", ".css .js", advice="Only text can be paired."),
    *(Format(row.holds, " ".join(row.suffixes), advice=_HAS_PAIRS) for row in FORMATS.values() if row.is_bilingual),
    Format("a table", ".csv .tsv .parquet", advice=_HAS_PAIRS),
    Format("JSON", ".json .jsonl .ipynb", advice=_HAS_PAIRS),
    Format("YAML", ".yaml .yml"),
    Format("XML", ".xml .dita .resx", r"<\?xml\b"),
)


def format_of(file: TextFile, by_content: bool = True) -> Format:
    """The name may end in a language or a compression too, as `page.html.de` does."""
    endings = [ending.lower() for ending in file.given.suffixes[-2:]]
    endings = endings[-1:] if endings[-1:] == [".txt"] else endings  # as in `report.pdf.txt`
    named = next((row for ending in endings[::-1] for row in _FORMATS if ending in row.endings.split()), None)
    if named and not named.read:
        return named
    head = file.head()[:4096] if by_content else ""
    seen = next((row for row in _FORMATS if re.match(row.starts_like, head)), None)
    # A page may start like XML, and Markdown like HTML. But what is named DOCX is often some other file.
    return (seen if named is DOCX and seen and seen.name != "an archive" else named) or seen or PLAIN


def require_reader(format: Format) -> None:
    if format.read and format is not PLAIN:
        require_extra("documents", needed_by=f"Reading {format.name}")


def read_document(file: TextFile, as_lines: bool = False) -> Document:
    """With `as_lines`, the file must be plain text, and it is taken as it is."""
    format = format_of(file, by_content=not as_lines)
    if not format.read:
        raise AlignmentError(f"{file.name} is {format.name}, which is not read as a document. {format.advice}")
    if as_lines and format is not PLAIN:
        raise AlignmentError(f"{file.name} is {format.name}, which has no sentence on each line. Leave out --lines.")
    if as_lines:
        return Document.plain(_text(file, format))
    require_reader(format)
    content = file.content(MAX_DOCX_BYTES) if format is DOCX else _text(file, format)
    try:
        return imported(format.read)(content)
    except AlignmentError as error:
        raise AlignmentError(f"Cannot read {file.name} as {format.name}: {error}.") from None


def _text(file: TextFile, format: Format) -> str:
    if format is HTML and (declared := _declared_encoding(next(file.chunks(), b""))):
        file.choose_encoding(["utf-8", declared])  # editors convert a page and leave its declaration
    return file.text(MAX_HTML_CHARACTERS if format is HTML else MAX_CHARACTERS)


def _declared_encoding(head: bytes) -> str | None:
    import webencodings

    found = _CHARSET.search(head)
    encoding = webencodings.lookup(found[1].decode()) if found else None
    return encoding.codec_info.name if encoding and not encoding.name.startswith("utf") else None
