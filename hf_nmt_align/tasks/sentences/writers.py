"""Write the groups of sentences that pairing two documents gives."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from ... import __version__
from ...core.errors import AlignmentError
from ...io.json_lines import json_line
from ...io.spreadsheet import sentence_cell

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_Group = Mapping[str, Any]


class JsonLines:
    """Every group, with all its keys. The other formats change `line`."""

    start = ending = ""

    def __init__(self, src_lang: str | None, tgt_lang: str | None) -> None:
        self.languages = src_lang, tgt_lang

    def document(self, name: str, groups: Sequence[_Group]) -> str:
        """`name` is empty unless there are several documents."""
        return "".join(self.line(name, group) for group in groups)

    def line(self, name: str, group: _Group) -> str:
        return json_line({"document": name, **group} if name else group) + "\n"


class Indices(JsonLines):
    """`[0, 1]:[0]`, as the scorers of sentence alignment read it."""

    def line(self, name: str, group: _Group) -> str:
        return f"{name}\t" * bool(name) + f"{group['source_sentences']}:{group['target_sentences']}\n"


class Tsv(JsonLines):
    """A header, and a row for each group that has both sides."""

    start = "source\ttarget\tscore\tsource_span\ttarget_span\tdocument\n"

    def line(self, name: str, group: _Group) -> str:
        if not (group["source"] and group["target"]):
            return ""
        cells = sentence_cell(group["source"]), sentence_cell(group["target"]), f"{group['score']:.4f}"
        return "\t".join([*cells, str(group["source_span"]), str(group["target_span"]), sentence_cell(name)]) + "\n"


class Tmx(JsonLines):
    """A translation unit for each group that has both sides."""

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

    def line(self, name: str, group: _Group) -> str:
        if not (group["source"] and group["target"]):
            return ""
        facts = {"document": name} if name else {}
        facts |= {
            "score": group["score"],
            **{f"{side}-span": "{}-{}".format(*group[f"{side}_span"]) for side in ("source", "target")},
        }
        lines = [f'<prop type="x-{key}">{_text(str(value))}</prop>' for key, value in facts.items()]
        lines += [
            f"<tuv xml:lang={code}><seg>{_text(group[side])}</seg></tuv>"
            for side, code in zip(("source", "target"), self._codes, strict=True)
        ]
        return "    <tu>\n" + "".join(f"      {line}\n" for line in lines) + "    </tu>\n"


def _text(text: str) -> str:
    return escape(_NOT_IN_XML.sub(" ", text))


WRITERS = {"tsv": Tsv, "jsonl": JsonLines, "tmx": Tmx, "groups": Indices}
