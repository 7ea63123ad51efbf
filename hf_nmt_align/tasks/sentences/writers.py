"""Write the groups of sentences that pairing two documents gives."""

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape, quoteattr

from ... import __version__
from ...core.errors import AlignmentError
from ...core.findings import SIDES
from ...io.documents.document import Style, Tag
from ...io.json_lines import json_line
from ...io.spreadsheet import sentence_cell
from .groups import Excerpt, PairedGroup

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# TMX's own types of code, by the name of the tag in HTML.
_TYPES = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italic"),
    **{"u": "ulined", "a": "link", "font": "font", "img": "image", "br": "lb", "note": "fnote"},
}


class JsonLines:
    """Every group, with all its keys. The other formats change `line`."""

    start = ending = ""

    def __init__(self, src_lang: str | None, tgt_lang: str | None) -> None:
        self.languages = src_lang, tgt_lang

    def document(self, name: str, groups: Sequence[PairedGroup]) -> str:
        """`name` is empty unless there are several documents."""
        return "".join(self.line(name, group) for group in groups)

    def line(self, name: str, group: PairedGroup) -> str:
        return json_line(({"document": name} if name else {}) | group.to_dict()) + "\n"


class Indices(JsonLines):
    """`[0, 1]:[0]`, as the scorers of sentence alignment read it."""

    def line(self, name: str, group: PairedGroup) -> str:
        return f"{name}\t" * bool(name) + f"{group.source.sentences}:{group.target.sentences}\n"


class Tsv(JsonLines):
    """A header, and a row for each group that has both sides."""

    start = "source\ttarget\tscore\tsource_span\ttarget_span\tdocument\tsource_place\ttarget_place\n"

    def line(self, name: str, group: PairedGroup) -> str:
        if not group.has_both_sides:
            return ""
        row = group.to_dict()
        cells = [sentence_cell(row["source"]), sentence_cell(row["target"]), f"{group.score:.4f}"]
        cells += [str(row["source_span"]), str(row["target_span"]), sentence_cell(name)]
        return "\t".join([*cells, row["source_place"], row["target_place"]]) + "\n"


class Tmx(JsonLines):
    """A translation unit for each group that has both sides. Inline markup becomes codes."""

    ending = "  </body>\n</tmx>\n"

    def __init__(self, src_lang: str | None, tgt_lang: str | None) -> None:
        if not (src_lang and tgt_lang):
            raise AlignmentError(
                "TMX needs the languages. Give --src-lang and --tgt-lang, or an aligner that has them."
            )
        self._codes = [quoteattr(code.replace("_", "-")) for code in (src_lang, tgt_lang)]
        self.start = (
            '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
            f'  <header creationtool="hf-nmt-align" creationtoolversion="{__version__}" segtype="sentence" '
            f'o-tmf="none" adminlang="en" srclang={self._codes[0]} datatype="plaintext"/>\n  <body>\n'
        )

    def line(self, name: str, group: PairedGroup) -> str:
        if not group.has_both_sides:
            return ""
        row = group.to_dict()
        facts = ({"document": name} if name else {}) | {"score": row["score"]}
        for side in SIDES:
            facts |= {f"{side}-span": "{}-{}".format(*row[f"{side}_span"]), f"{side}-place": row[f"{side}_place"]}
        lines = [f'<prop type="x-{key}">{_text(str(value))}</prop>' for key, value in facts.items()]
        for code, segment in zip(self._codes, _segments(group.source, group.target), strict=True):
            lines.append(f"<tuv xml:lang={code}><seg>{segment}</seg></tuv>")
        return "    <tu>\n" + "".join(f"      {line}\n" for line in lines) + "    </tu>\n"


def _segments(source: Excerpt, target: Excerpt) -> tuple[str, str]:
    ours, theirs = (list(side.document.with_tags(*side.span)) for side in (source, target))
    own_codes, other_codes = _codes(ours), _codes(theirs)
    return _segment(ours, range(1, len(own_codes) + 1)), _segment(theirs, _matching_numbers(own_codes, other_codes))


def _codes(parts: Sequence[str | Tag]) -> list[Style]:
    return [part.style for part in parts if isinstance(part, Tag) and part.kind != "close"]


def _type(style: Style) -> str:
    return _TYPES.get(style.name) or f"x-{style.name or 'code'}"


def _matching_numbers(source: Sequence[Style], target: Sequence[Style]) -> list[int]:
    """Give each code of the target the number of the same code in the source, or else of one of its type."""
    numbers: dict[int, int] = {}
    for likeness in (repr, _type):
        free: dict[str, list[int]] = {}
        for number in sorted(set(range(1, len(source) + 1)) - set(numbers.values()), reverse=True):
            free.setdefault(likeness(source[number - 1]), []).append(number)
        for index, style in enumerate(target):
            if index not in numbers and free.get(likeness(style)):
                numbers[index] = free[likeness(style)].pop()
    return [numbers.get(index, len(source) + index + 1) for index in range(len(target))]


def _segment(parts: Sequence[str | Tag], numbers: Sequence[int]) -> str:
    """In TMX, `i` joins the two halves of a code, and `x` joins a code to the same one in the other language."""
    written, opened, unused = list[str](), list[int](), iter(numbers)
    for part in parts:
        if isinstance(part, str):
            written.append(_text(part))
        elif part.kind == "close":
            written.append(f'<ept i="{opened.pop()}">{_text(part.style.closing)}</ept>')
        else:
            number, native = next(unused), _text(part.style.opening)
            attributes = f'x="{number}" type={quoteattr(_NOT_IN_XML.sub("", _type(part.style)))}'
            if part.kind == "open":
                opened.append(number)
                written.append(f'<bpt i="{number}" {attributes}>{native}</bpt>')
            else:
                written.append(f"<ph {attributes}>{native}</ph>")
    return "".join(written)


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", text))


WRITERS = {"tsv": Tsv, "jsonl": JsonLines, "tmx": Tmx, "groups": Indices}
