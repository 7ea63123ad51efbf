"""Read the text of a Markdown document, without its front matter and its blocks of code."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from itertools import accumulate

from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from ...core.errors import AlignmentError
from ..markup.markdown import read_markdown
from ..markup.tokens import Token, plain_text
from .builder import Builder, require_at_most
from .document import Document, Kind
from .html import add_html

_MAX_NESTING = 100
_MAX_BLOCK = 100_000
_KINDS: dict[str, Kind] = {"heading": "heading", "list_item": "item", "dt": "item", "th": "cell", "td": "cell"}
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n(?:\s*#.*\n)*\s*[\w\"'.-]+ *[:=](?s:.*?)\n\1")
_CONTAINER_FENCE = re.compile(r"^[ \t]*(?::{3,}|/{3,}) *(?:\{.*\}|[\w-]*)(?: \|)?", re.MULTILINE)
_TAB = re.compile(r'^( *)=== "(.*)"', re.MULTILINE)
# What site generators add: footnotes, ids of headings, shortcodes, alerts and the boxes of task lists.
_OTHER_MARK = re.compile(
    r"\[\^[\w-]{1,40}\]|\{:? ?[#.][^{}\n]{1,200}\}|\{\{[<%][^{}]{1,300}\}\}"
    r"|\{([%*])[^{}]{1,300}\1\}|^\[(?:![A-Z]+|[ xX]|TOC)\]"
)


def read_markdown_document(typed: str) -> Document:
    source = re.sub("\r(?!\n)", "\n", typed).replace("\r\n", " \n")  # these steps keep the length
    source = _FRONT_MATTER.sub(lambda found: re.sub(".", " ", found[0]), source)
    source = _CONTAINER_FENCE.sub(lambda found: "#".ljust(len(found[0])), source)  # any title becomes a heading
    source = _TAB.sub(r"\1-   \2  ", source)  # MkDocs indents the text of a tab like that of a list's item
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    definitions: dict[str, dict[str, object]] = {}
    parts = _parser().parse(source, definitions)
    labels = frozenset(definitions.get("references", ()))

    builder, around, position = Builder(typed), list[str](), 0
    for part in parts:
        if part.level >= _MAX_NESTING - 1:  # markdown-it would drop what is deeper
            raise AlignmentError(f"its blocks are nested more than {_MAX_NESTING} deep, which is the limit")
        if part.map:
            position = max(position, line_starts[part.map[0]])
        if part.nesting > 0:
            around.append(part.type.removesuffix("_open"))
        elif part.nesting < 0:
            around.pop()
        elif part.type == "html_block" and part.map:
            builder.start_block("paragraph")
            start = max(source.find(part.content[:1], position), position)
            add_html(builder, part.content, start, names_blocks=False)
        elif part.type == "inline":
            require_at_most(_MAX_BLOCK, len(part.content), "characters in one paragraph")
            builder.start_block(next((_KINDS[name] for name in reversed(around) if name in _KINDS), "paragraph"))
            lines = _lines_in_file(part.content, source, position)
            builder.add_tokens(_located(_tokens(part.content, labels), lines))
            position = lines[-1][1] + len(part.content) - lines[-1][0]
    return builder.finish()


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table").disable("inline")
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser.use(dollarmath_plugin).use(admon_plugin).use(deflist_plugin)


def _lines_in_file(content: str, source: str, position: int) -> list[tuple[int, int]]:
    """Return where each line starts in a block's content and in the file, where it may follow a mark such as `>`."""
    starts, offset = [], 0
    for line in content.split("\n"):
        found = source.find(line, position, position + len(line) + 500)
        position = max(found, position)  # a cell with an escaped `|` is not in the file as it reads
        starts.append((offset, position))
        offset += len(line) + 1
        position += len(line)
    return starts


def _tokens(content: str, labels: Set[str]) -> Iterator[Token]:
    for token in read_markdown(content.replace("\\\n", " \n"), labels):
        if token.name == "block prefix":  # the block's own mark is gone already, so this is text, as in `# 1. Intro`
            token = plain_text(token.markup, str)
        done = 0
        for mark in _OTHER_MARK.finditer(token.text if not token.role else ""):
            yield token[done : mark.start()]
            yield Token("lone", mark[0], name="mark")
            done = mark.end()
        yield token[done:] if done else token


def _located(tokens: Iterator[Token], lines: list[tuple[int, int]]) -> Iterator[tuple[Token, int]]:
    """Give each token its offset in the file. A text is cut at its line ends, since the lines may not be adjacent."""
    offset = 0
    for token in tokens:
        cuts = [0, *(found.end() for found in re.finditer("\n", token.text))]
        for start, end in zip(cuts, [*cuts[1:], None], strict=True):
            piece = token[start:end]
            in_content, in_file = lines[bisect_right(lines, (offset, float("inf"))) - 1]
            yield piece, in_file + offset - in_content
            offset += len(piece.markup) + sum(map(len, piece.spelling))
