"""Parse a tagged segment into its plain text and a tree of elements over that text, and write such a tree out."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...core.errors import BadPairError
from ...core.links import Span
from ...core.sentences import MAX_CHARACTERS, Sentence
from . import icu
from .markdown import read_markdown, with_code_restored
from .syntax import ESCAPE, USUAL, Syntax
from .tags import READINGS, is_deleted, read_tags, with_escaped_tags
from .tokens import FORGIVING, XML_DIALECTS, Token, paired, plain_text

MAX_DEPTH = 200
MAX_TAGS = 5000

_SCRIPTS = frozenset({"sub", "sup"})
_BLOCKS = frozenset({"blockquote", "dd", "div", "dt", "li", "p", "td", "th", *(f"h{n}" for n in range(1, 7))})


@dataclass(frozen=True)
class Conventions:
    """
    How a segment and its translation write their codes.

    Attributes:
        dialect: One of `DIALECTS`, or None for tags on the source alone.
        may_lack: The codes that a side need not have, as they are typed or as their name and id.
        language: The target's, whose plural forms say where a count may be left out.
        labels: Those for which a Markdown document defines an address.
        checks_line_ends: Whether both sides must agree in starting and in ending with a line break, as in a PO file.
    """

    dialect: str | None = None
    syntax: Syntax = USUAL
    may_lack: Set[str] = frozenset()
    language: str | None = None
    labels: Set[str] = frozenset()
    checks_line_ends: bool = False


@dataclass(eq=False)
class Element:
    """An element, with its `start` and `end` in the plain text. A lone tag or a placeholder has no `closing` tag."""

    tag: Token
    opening: str
    start: int
    end: int
    closing: str = ""
    placeholder: str = ""
    children: list["Element"] = field(default_factory=list)

    @property
    def wraps(self) -> bool:
        return self.tag.kind == "open"

    @property
    def is_script(self) -> bool:
        """Whether it is a superscript or subscript, which must not grow over the word that it is set on."""
        return html_name(self.tag) in _SCRIPTS

    @property
    def is_block(self) -> bool:
        """Whether it is a cell, a list item or a sentence. No text belongs between two of these."""
        return is_block(self.tag)

    def descendants(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass(frozen=True)
class Segment:
    """
    The plain text of a tagged segment, and the tree of its elements.

    Attributes:
        spelling: How each character of `text` is written.
        syntax: The parts of `text` that are the syntax of an ICU message, and so hold no words.
        quoted: The parts that such a message quotes, and that so hold no placeholders.
        keeps_order: Whether the two halves of a code, such as `<bx/>` and `<ex/>`, could not be nested as one element.
            They then stay lone tags, and no elements may change places.
    """

    text: str
    root: Element
    spelling: Sequence[str]
    syntax: Sequence[Span] = ()
    quoted: Sequence[Span] = ()
    keeps_order: bool = False

    @classmethod
    def of(cls, tokens: list[Token], side: str, translation: str = "", placeholders: Syntax = USUAL) -> "Segment":
        """Build the tree from `paired` tokens."""
        text, spelling, syntax, quoted = "", list[str](), list[Span](), list[Span]()
        path, tags = [Element(Token("open"), "", 0, 0)], list[Token]()
        for token in tokens:
            if token.kind != "text":
                tags.append(token)
                continue
            _enter(tags, path, len(text), side)
            if text[-1:].strip() and token.text[:1].isalnum() and _parts_words(tags):
                text += " "
                spelling.append("")
            spans = [(0, 1)] * (token.role == "count")
            if not (token.role or token.is_quoted):
                spans = [match.span() for match in placeholders.find(token.text, translation)]
            for start, end in spans:
                typed, offsets = "".join(token.spelling[start:end]), (len(text) + start, len(text) + end)
                path[-1].children.append(Element(Token("lone"), typed, *offsets, placeholder=token.text[start:end]))
            syntax += [(len(text), len(text) + len(token.text))] * (token.role == "syntax")
            quoted += [(len(text), len(text) + len(token.text))] * token.is_quoted
            text, tags = text + token.text, []
            spelling += token.spelling
        _enter(tags, path, len(text), side)
        path[0].end = len(text)
        if sum(1 for _ in path[0].descendants()) > MAX_TAGS:
            raise BadPairError(f"the {side} has over {MAX_TAGS:,} tags and placeholders, which is the limit")
        halves = [token.pair for token in tokens if token.kind == "lone" and token.pair]
        return cls(text, path[0], spelling, syntax, quoted, keeps_order=len(set(halves)) < len(halves))

    @classmethod
    def parse(cls, markup: str, dialect: str | None = None, side: str = "source") -> "Segment":
        """Parse one side alone, for its text."""
        tokens = _read(markup, Conventions(dialect), side)
        with suppress(BadPairError):  # a broken ICU message still has words
            tokens = list(icu.tokens_of(icu.read_message(tokens, side)))
        return cls.of(paired(tokens, side, dialect in FORGIVING), side)

    def sentence(self) -> Sentence:
        """Split into Unicode words. An escape's letter is left out, so that the aligner sees `Note` and not `nNote`."""
        sentence = Sentence.from_raw(self.text)
        escapes = {match.start() + 1: match.end() for match in ESCAPE.finditer(self.text)}
        syntax = {offset for span in self.syntax for offset in range(*span)}
        words = ((start, end) for start, end in sentence.offsets if start not in syntax)
        return replace(sentence, offsets=tuple((escapes[a] if escapes.get(a, b) < b else a, b) for a, b in words))

    @property
    def placeholders(self) -> list[Element]:
        return [element for element in self.root.descendants() if element.placeholder]

    def markup(self) -> str:
        """Write out the tree as it now stands."""
        return "".join(
            part if isinstance(part, str) else "".join(self.spelling[part]) for part in self._written(self.root)
        )

    def spans_in_markup(self) -> dict[int, Span]:
        """Return where each character of the text is in `markup`, by its offset. A placeholder's have no entry."""
        spans, position = {}, 0
        for part in self._written(self.root):
            if isinstance(part, str):
                position += len(part)
                continue
            for offset, spelt in enumerate(self.spelling[part], part.start):
                spans[offset] = position, position + len(spelt)
                position += len(spelt)
        return spans

    def _written(self, element: Element) -> Iterator[str | slice]:
        """Yield the element's tags, and between them the slices of the text."""
        yield element.opening
        if not element.wraps:
            return
        offset = element.start
        for child in element.children:
            yield slice(offset, child.start)
            yield from self._written(child)
            offset = child.end
        yield slice(offset, element.end)
        yield element.closing


def parse_pair(source: str, target: str, conventions: Conventions) -> tuple[Segment, Segment, set[str]]:
    """
    Parse both sides alike. Return them, and the ICU arguments that the target lacks.

    The target is plain text unless the dialect is that of a format in which translations keep their tags.
    """
    dialect, syntax = conventions.dialect, conventions.syntax
    if dialect == "markdown" and len(target) <= MAX_CHARACTERS:
        target = with_code_restored(_read(source, conventions, "source"), target)
    theirs = (
        [plain_text(target)] if dialect in (None, "dita") else _read(target, conventions, "target", other_side=source)
    )
    translation = "".join(token.text for token in theirs)
    ours, lacking = _read(source, conventions, "source", translation, target), set()
    if not syntax.is_empty:
        quoting = syntax.quoting or "icu" * any(icu.has_branches(token.text) for token in ours)
        message, translated = icu.read_message(ours, "source", quoting), icu.read_message(theirs, "target", quoting)
        lacking = icu.arguments_of(message) - icu.arguments_of(translated)
        ours = list(icu.tokens_of(icu.mirrored(message, translated, conventions.language)))
        theirs = list(icu.tokens_of(translated))
    sides, is_forgiving = ((ours, "source"), (theirs, "target")), dialect in FORGIVING
    # A two-part code that is not one element on one side is two lone tags on both.
    apart = {one.pair for side in sides for one in paired(*side, is_forgiving) if one.kind == "lone" and one.pair}
    ours, theirs = (paired(*side, is_forgiving, apart) for side in sides)
    return Segment.of(ours, "source", translation, syntax), Segment.of(theirs, "target", source, syntax), lacking


def _read(markup: str, conventions: Conventions, side: str, translation: str = "", other_side: str = "") -> list[Token]:
    """`translation` is the target's plain text, and `other_side` is markup."""
    dialect = conventions.dialect
    if len(markup) > MAX_CHARACTERS:
        raise BadPairError(f"the {side} has {len(markup):,} characters; the limit is {MAX_CHARACTERS:,}")
    try:
        if dialect == "markdown":
            return read_markdown(markup, conventions.labels)
        tokens = read_tags(markup, dialect, translation)
    except BadPairError as error:
        raise BadPairError(f"the {side} {error.cause}") from None
    return list(with_escaped_tags(tokens, other_side)) if dialect in XML_DIALECTS else tokens


def html_name(tag: Token) -> str:
    """Return `li` for both `<li>` and XLIFF's `<g ctype="x-html-li">`."""
    return (tag.attributes.get("ctype") or tag.name).rpartition("-")[2].lower() if tag.name in ("g", "bx") else tag.name


def is_block(tag: Token) -> bool:
    return html_name(tag) in _BLOCKS or tag.attributes.get("mtype") == "seg"


def _parts_words(tags: list[Token]) -> bool:
    """Return True if the tags separate words: `one<br/>two` and `one</li><li>two` are two, `<u>F</u>ile` is one."""
    tags = [tag for tag in tags if tag.name not in {"ruby", "rb", *READINGS} and tag.role not in ("argument", "branch")]
    if any(map(is_deleted, tags)):  # which may be part of a word
        tags = [tag for tag in tags if tag.name != "mrk"]
    kinds = {tag.kind for tag in tags}
    return "lone" in kinds or len(kinds) > 1 or any(is_block(tag) or html_name(tag) in _SCRIPTS for tag in tags)


def _enter(tags: list[Token], path: list[Element], offset: int, side: str) -> None:
    """Add consecutive tags to the tree at `offset`. `path` holds the elements that are open, outermost first."""
    for tag in tags:
        if tag.kind == "close":
            element = path.pop()
            element.closing, element.end = tag.markup, offset
            continue
        element = Element(tag, tag.markup, offset, offset)
        path[-1].children.append(element)
        if tag.kind == "open":
            path.append(element)
            if len(path) > MAX_DEPTH + 1:
                raise BadPairError(f"the {side}'s elements are nested more than {MAX_DEPTH} deep, which is the limit")
