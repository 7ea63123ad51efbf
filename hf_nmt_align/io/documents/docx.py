"""
Read a Word file's paragraphs, with tracked changes accepted, and then its notes. Headers and footers are left out.

python-docx would hold the whole file and its images in memory, and it passes over insertions, text boxes and notes.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from html import escape

from ...core.errors import AlignmentError
from .builder import Builder, require_at_most
from .document import Document, Kind, Style
from .events import Event, content_of, skip_element, xml_events

MAX_XML_BYTES = 50_000_000
MAX_TAGS = 2_000_000

_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "rt", "sdtPr", "sectPr", "pPrChange", "rPrChange"})
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_OBJECTS = {"drawing": "img", "pict": "img", "object": "object", "oMath": "math"}
_FORMATS = {"b": "b", "i": "i", "u": "u", "strike": "s", "highlight": "mark"}
_CHARACTER_STYLES = {"strong": "b", "emphasis": "i", "verbatim char": "code"}
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_OFF = ("0", "false", "off", "none")
_HEADING = re.compile(r"heading \d|title|subtitle")
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|PAGEREF\s+_Toc\w*)\b")
_CITATION = re.compile(r"[\d,–-]+")
# What the font Symbol shows for some characters. Word stores a µ or a ≤ so.
_SYMBOLS = str.maketrans("abcdefghiklmnopqrstuwxyzDFGLPQSWXY£³´®¬»¹¥¢·", "αβχδεφγηικλµνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ≤≥×→←≈≠∞′•")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]*)"')


def read_docx(content: bytes) -> Document:
    builder = Builder()
    try:
        package = _Package(zipfile.ZipFile(io.BytesIO(content)))
        main = package.related("", "officeDocument")
        if not main or not main.startswith("word/"):
            raise AlignmentError("it is a ZIP archive, but not a Word document")
        style_names = _style_names(package.events(package.related(main, "styles")))
        parts = {"paragraph": main} | {name: package.related(main, f"{name}s") for name in ("footnote", "endnote")}
        for noun, part in parts.items():
            _Story(builder, noun, style_names, package.addresses(part)).add(package.events(part), "paragraph")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last is for a password
        raise AlignmentError(f"it is not a whole DOCX file: {error!s:.200}") from None
    return builder.finish()


def _local(name: str) -> str:
    """Drop the namespace, which differs between strict and transitional files."""
    return name.rpartition("}")[2]


def _attribute(event: Event, name: str, default: str = "") -> str:
    return next((value for key, value in event.attributes.items() if _local(key) == name), default)


class _Package:
    """The parts of the archive. Only they are ever opened, and never what they point to outside it."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._bytes = self._tags = 0

    def events(self, name: str) -> Iterator[Event]:
        if name not in self._archive.NameToInfo:
            return iter(())
        entry = self._archive.getinfo(name)
        self._bytes += entry.file_size
        if self._bytes > MAX_XML_BYTES:
            raise AlignmentError(f"its XML has more than {MAX_XML_BYTES:,} bytes when unpacked, which is the limit")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack with no bound
            raise AlignmentError("it is compressed in a way that Word does not use")
        with self._archive.open(entry) as stream:
            xml = stream.read(entry.file_size + 1)  # the stated size may be false
        self._tags += xml.count(b"<")
        require_at_most(MAX_TAGS, self._tags, "tags")
        return xml_events(xml)

    def _relationships(self, part: str) -> Iterator[Event]:
        folder, name = posixpath.split(part)
        return (event for event in self.events(posixpath.join(folder, "_rels", f"{name}.rels")) if event.attributes)

    def related(self, part: str, kind: str) -> str:
        """Return the name of a part that belongs to this one, such as its `styles`, if there is one."""
        for relationship in self._relationships(part):
            if _attribute(relationship, "Type").endswith(f"/{kind}"):
                return posixpath.join(posixpath.dirname(part), _attribute(relationship, "Target")).lstrip("/")
        return ""

    def addresses(self, part: str) -> dict[str, str]:
        return {_attribute(one, "Id"): _attribute(one, "Target") for one in self._relationships(part)}


def _style_names(events: Iterator[Event]) -> dict[str, str]:
    """Return each style's name by its id. The id is translated, as in `berschrift1`, but the name is English."""
    names, style = {}, ""
    for event in events:
        if event.kind == "start" and _local(event.value) == "style":
            style = _attribute(event, "styleId")
        elif event.kind == "start" and _local(event.value) == "name":
            names[style] = _attribute(event, "val").lower()
    return names


def _tag(name: str) -> Style:
    return Style(name, f"<{name}>", f"</{name}>")


def _link(address: str) -> Style:
    return Style("a", f'<a href="{escape(address)}">', "</a>")


class _Story:
    """The body, or the notes of one kind. Word's formatting becomes the HTML tags that mean the same."""

    def __init__(self, builder: Builder, noun: str, style_names: Mapping[str, str], addresses: Mapping[str, str]):
        self._builder = builder
        self._noun = noun
        self._style_names = style_names
        self._addresses = addresses
        self._count = 0
        self._fields: list[str] = []  # the instruction of each field that is open
        self._goes_on = self._is_joined = False  # to the next paragraph, and to the last one, by a tracked change
        self._links: list[Style] = []
        self._boxes: list[list[Event]] = []  # text boxes wait for the end of the paragraph that holds them

    def add(self, events: Iterator[Event], kind: Kind) -> None:
        """Add the content of the element that has just started, up to its end."""
        for event in events:
            if event.kind == "end":
                return
            if event.kind == "start":
                self._add_element(event, events, kind)

    def _add_element(self, start: Event, events: Iterator[Event], kind: Kind) -> None:
        name = _local(start.value)
        is_page_number = name == "fldSimple" and _PAGE_FIELD.match(_attribute(start, "instr"))
        if (
            name in _LEFT_OUT
            or is_page_number
            or (name == self._noun and _attribute(start, "type", "normal") != "normal")
        ):
            skip_element(events)
        elif name == "p":
            self._add_paragraph(events, kind)
        elif name == "pPr":
            properties = _properties(events)
            self._goes_on = "del" in properties
            self._start_block(self._kind_of(properties, kind))
        elif name == "r":
            self._add_run(events, kind)
        elif name == "hyperlink":
            self._links.append(_link(self._addresses.get(_attribute(start, "id")) or f"#{_attribute(start, 'anchor')}"))
            self.add(events, kind)
            self._links.pop()
        elif name == "txbxContent":
            self._boxes.append(list(content_of(events)))
        elif name == "oMath":
            skip_element(events)
            self._builder.add_code(Style("math", "<math/>"))
        else:
            self._count += name == self._noun
            self.add(events, "cell" if name == "tc" else kind)

    def _start_block(self, kind: Kind) -> None:
        if not self._is_joined:
            self._builder.start_block(kind, f"{self._noun} {self._count}")

    def _add_paragraph(self, events: Iterator[Event], kind: Kind) -> None:
        self._count += self._noun == "paragraph"
        self._is_joined, self._goes_on = self._goes_on, False
        self._start_block(kind)
        self.add(events, kind)
        boxes, self._boxes = self._boxes, []
        for box in boxes:
            self.add(iter(box), "paragraph")

    def _kind_of(self, properties: Mapping[str, str], around: Kind) -> Kind:
        style = self._style_name(properties.get("pStyle", ""))
        if _HEADING.fullmatch(style) or properties.get("outlineLvl", "9") != "9":
            return "heading"
        return "item" if properties.get("numId", "0") != "0" or style.startswith("list") else around

    def _style_name(self, style: str) -> str:
        return self._style_names.get(style) or re.sub(r"(?=\d$)", " ", style.lower())

    def _add_run(self, events: Iterator[Event], kind: Kind) -> None:
        properties: dict[str, str] = {}
        for event in events:
            if event.kind == "end":
                return
            if event.kind == "text":
                continue
            name = _local(event.value)
            if name == "rPr":
                properties = _properties(events)
            elif name == "fldChar":
                self._note_field(_attribute(event, "fldCharType"))
                skip_element(events)
            elif name == "instrText" and self._fields:
                self._fields[-1] = (self._fields[-1] + _text_of(events))[:2000]
            elif properties.get("vanish", "0") not in _OFF or any(map(_PAGE_FIELD.match, self._fields)):
                skip_element(events)
            else:
                self._builder.styles = self._styles(properties)
                self._add_content(event, events, kind)

    def _note_field(self, step: str) -> None:
        if step == "begin":
            self._fields = [*self._fields[-9:], ""]
        elif step == "end":
            self._fields = self._fields[:-1]

    def _styles(self, properties: Mapping[str, str]) -> list[Style]:
        names = [tag for name, tag in _FORMATS.items() if properties.get(name, "0") not in _OFF]
        names.append(_CHARACTER_STYLES.get(self._style_name(properties.get("rStyle", "")), ""))
        names.append(_SCRIPTS.get(properties.get("vertAlign", ""), ""))
        links = self._links + [_link(found[1]) for found in map(_LINK_FIELD.match, self._fields) if found]
        return links[-1:] + [_tag(name) for name in dict.fromkeys(names) if name and not (links and name == "u")]

    def _add_content(self, start: Event, events: Iterator[Event], kind: Kind) -> None:
        builder, name = self._builder, _local(start.value)
        if name == "t":
            self._add_text(_text_of(events))
            return
        if name == "sym":
            builder.add_text(_symbol(start))
        elif name in _CHARACTERS or (name == "br" and _attribute(start, "type") in ("page", "column")):
            builder.add_text(_CHARACTERS.get(name, " "))
        elif name in ("br", "cr"):
            builder.add_code(Style("br", "<br>"))
            builder.break_line()
        elif name in ("footnoteReference", "endnoteReference"):
            builder.styles = []
            builder.add_code(Style("note", f'<{name} id="{escape(_attribute(start, "id"))}"/>'))
        elif name in _OBJECTS:
            builder.add_code(Style(_OBJECTS[name], f"<{_OBJECTS[name]}/>"))
        self._add_element(start, events, kind)  # it may hold a text box, or the base text of ruby

    def _add_text(self, text: str) -> None:
        builder = self._builder
        if _tag("sup") in builder.styles and builder.last_character in (".", ",") and _CITATION.fullmatch(text):
            builder.styles = []
            builder.add_code(Style("note", f"<sup>{text}</sup>"))
        else:
            builder.add_text(text)


def _symbol(event: Event) -> str:
    """Return the character that a `sym` shows. Any picture of a font such as Wingdings becomes a bullet."""
    code = _attribute(event, "char")
    if not re.fullmatch("[0-9A-Ca-cFf][0-9A-Fa-f]{3}", code):
        return ""
    if _attribute(event, "font") == "Symbol":
        return chr(int(code[2:], 16)).translate(_SYMBOLS)
    return "•" if code[0] in "Ff" else chr(int(code, 16))


def _text_of(events: Iterator[Event]) -> str:
    return "".join(event.value for event in content_of(events) if event.kind == "text")


def _properties(events: Iterator[Event]) -> dict[str, str]:
    """Return the value of each property in the element that has just started. One with no value is on."""
    properties, content = {}, content_of(events)
    for event in content:
        if event.kind == "start":
            properties[_local(event.value)] = _attribute(event, "val", "1")
            if _local(event.value) in _LEFT_OUT:  # as it was before a tracked change
                skip_element(content)
    return properties
