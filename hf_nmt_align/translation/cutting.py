"""Cut a text into the blocks that are translated, and the structure between them, which is copied."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from html import unescape
from itertools import groupby
from typing import NamedTuple

from ..core.errors import BadPairError
from ..io.markup import icu
from ..io.markup.markdown import read_markdown
from ..io.markup.segment import html_name, is_block
from ..io.markup.tags import read_tags, tag_or_text
from ..io.markup.tokens import Token, paired, typed_text
from .verbatim import is_kept_whole, kept_spans

#: What a user may say that a text is. `xliff` and `android` are further kinds of markup, which a file shows.
KINDS = ("text", "markup", "markdown")

_DIALECTS = {"text": "gettext", "markup": None, "android": None, "markdown": "markdown", "xliff": "xliff"}
_MORE_BLOCKS = frozenset(
    "address article aside body caption details dialog dl fieldset figcaption figure footer form head header hr html "  # noqa: SIM905
    "label legend main nav ol optgroup option pre script section select style summary table tbody textarea tfoot "
    "thead title tr ul codeblock note stepresult".split()
)
# Links are not among these, since a row of them is a menu.
_INLINE = frozenset(
    "abbr b bdi bdo cite code data del dfn em font g i ins kbd mark mrk pc ph q rb ruby s samp small span strong "  # noqa: SIM905
    "sub sup time tt u var".split()
)
_PROLOGUE = re.compile(r"(?is)(?:\s*(?:<\?.*?\?>|<!--.*?-->))*+\s*<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>")
# The tokeniser would decode CDATA, end `<?php $a->b ?>` too early, and refuse `<![if IE]>`. The group is its own.
_SECTION = re.compile(
    r"(?s)(<!--.*?-->|<(?i:script|style)\b.*?</(?i:script|style)>)|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!\[[^<>]*\]>"
)
_HIDDEN = re.compile(r"<\?(CDATA|section) (\d+)\?>")
_WEB_PAGE = re.compile(r"(?i)<(?:!doctype html|html|body)\b")
_ANDROID = re.compile(r"(?s)(?:\s*(?:<\?.*?\?>|<!--.*?-->))*+\s*<resources[\s>]")
_ESCAPED_IN_ANDROID = re.compile(r"""(&#?\w{1,32};|\\['"@?])""")
_SPACE = re.compile(r"[ \t\r\n\f]+")
_SPACE_IN_MARKDOWN = re.compile(r"[ \t]*\r?\n[ \t>]*|[ \t]+")  # each line of a quotation has its marks
_SPACE_OR_ESCAPE = re.compile(r"(?:[ \t\r\n\f]|\\[nrt])+")  # a program's string may spell out its line breaks
_DIVIDING_SPACE = re.compile(r"\n\s*\n|\\|^ *\t[ \t]*$")
_SAMPLE_COUNTS = {"zero": 0, "one": 1, "two": 2, "few": 3, "many": 5}


class Run(NamedTuple):
    """The tokens of a block. A lone one that has a `role` is kept as a word. `kind` says how its text is escaped."""

    tokens: list[Token]
    kind: str


#: Markup or white space that is copied, or a block.
Part = str | Run


def cut(text: str, kind: str) -> Iterator[Part]:
    """Yield parts that together spell the text. Markdown must be one paragraph; `markdown.py` cuts a document."""
    try:
        if kind in ("markup", "xliff"):
            yield from _cut_markup(text, kind)
        else:
            yield from _parts(_read(text, kind, is_forgiving=True), kind)
    except BadPairError as error:
        cause = error.cause if "the source" in error.cause else f"the source {error.cause}"
        raise BadPairError(cause) from None


def _cut_markup(text: str, kind: str) -> Iterator[Part]:
    """A DOCTYPE is copied unread. What is in CDATA is not escaped, so it is cut as plain text."""
    is_a_page = kind == "markup" and bool(_WEB_PAGE.search(text))  # which browsers show, however its tags are nested
    kind = "android" if _ANDROID.match(text) else kind
    if prologue := _PROLOGUE.match(text):
        yield prologue[0]
        text = text[prologue.end() :]
    sections: list[str] = []

    def hidden(found: re.Match[str]) -> str:
        if found[1]:
            return found[0]
        sections.append(found[0])
        return f"<?{'CDATA' if found[0].startswith('<![CDATA[') else 'section'} {len(sections) - 1}?>"

    def restored(markup: str) -> str:
        return _HIDDEN.sub(lambda found: sections[int(found[2])], markup)

    for part in _parts(_read(_SECTION.sub(hidden, text), kind, is_a_page), kind):
        if isinstance(part, Run):
            yield with_markup_changed(part, restored)
        elif (found := _HIDDEN.fullmatch(part)) and found[1] == "CDATA":
            content = restored(part).removeprefix("<![CDATA[").removesuffix("]]>")
            yield from ("<![CDATA[", *cut(content, "text"), "]]>")
        else:
            yield restored(part)


def _read(text: str, kind: str, is_forgiving: bool) -> list[Token]:
    """Return paired tokens, which keep all text as it was typed. If `is_forgiving`, a tag with no partner is text."""
    tokens = read_markdown(text) if kind == "markdown" else read_tags(text, _DIALECTS[kind])
    if kind in ("markup", "android"):
        tokens = [_as_typed(token.markup, kind) if token.kind == "text" else token for token in tokens]
    tokens = list(icu.tokens_of(icu.read_message(tokens, "source")))
    return _with_text_joined(paired(tokens, "source", is_forgiving))


def _as_typed(text: str, kind: str) -> Token:
    if kind == "android":
        return typed_text(text, _ESCAPED_IN_ANDROID, lambda one: one[1] if one[0] == "\\" else unescape(one))
    return typed_text(text)


def _with_text_joined(tokens: Sequence[Token]) -> list[Token]:
    """A reader ends a run of text at each `<` that starts no tag."""
    joined: list[Token] = []
    for is_text, group in groupby(tokens, lambda token: token.kind == "text" and not token.role):
        if is_text:
            runs = list(group)
            spelling = [spelt for run in runs for spelt in run.spelling]
            joined.append(Token("text", text="".join(run.text for run in runs), spelling=spelling))
        else:
            joined += group
    return joined


def with_markup_changed(run: Run, change: Callable[[str], str]) -> Run:
    return run._replace(tokens=[replace(token, markup=change(token.markup)) for token in run.tokens])


def typed(token: Token) -> str:
    return "".join(token.spelling) if token.kind == "text" else token.markup


def _parts(tokens: list[Token], kind: str) -> Iterator[Part]:
    tokens = [piece for token in _with_code_whole(tokens, kind) for piece in _split(token, kind)]
    structure = _structure(tokens, kind)
    for is_structure, group in groupby(enumerate(tokens), lambda item: item[0] in structure):
        run = [token for _, token in group]
        yield from map(typed, run) if is_structure else _trimmed(run, kind)


def _with_code_whole(tokens: Sequence[Token], kind: str) -> Iterator[Token]:
    """Turn each element that is not translated into one lone token. Tell an ICU count which number suits its branch."""
    kept: list[Token] = []
    depth = 0
    branches: list[str] = []
    for token in tokens:
        if kept or (token.kind == "open" and is_kept_whole(token, kind)):
            kept.append(token)
            depth += (token.kind == "open") - (token.kind == "close")
            if not depth:
                yield replace(kept[0], kind="lone", markup="".join(map(typed, kept)), role="code")
                kept = []
            continue
        if token.role == "branch":
            branches = [*branches, token.id] if token.kind == "open" else branches[:-1]
        if token.role == "count":
            sample = branches[-1].removeprefix("=") if branches[-1][0] == "=" else _SAMPLE_COUNTS.get(branches[-1], "")
            token = Token("lone", typed(token), text=str(sample), role="count")
        yield token


def _split(token: Token, kind: str) -> Iterator[Token]:
    """Split a run of text into its words, each stretch of white space, and what must not change."""
    if token.kind != "text" or token.role:
        yield token
        return
    done = 0
    for start, end, role in kept_spans(token.text):
        yield from _split_at_spaces(token[done:start], kind)
        # A block's tag divides the text even if its partner is not in it.
        markup = typed(token[start:end])
        yield Token("lone", markup, role="syntax" if _is_any_block(tag_or_text(markup)) else role)
        done = end
    yield from _split_at_spaces(token[done:], kind)


def _split_at_spaces(token: Token, kind: str) -> Iterator[Token]:
    """Each stretch of space becomes one character, which is spelt as all of it. One that divides becomes syntax."""
    pattern = {"markup": _SPACE, "markdown": _SPACE_IN_MARKDOWN}.get(kind, _SPACE_OR_ESCAPE)
    done = 0
    for space in pattern.finditer(token.text):
        if done < space.start():
            yield token[done : space.start()]
        done = space.end()
        # HTML and Markdown show a line break as a space, so there it says nothing of where a sentence ends.
        ends_line = "\n" in space[0] and (kind in ("text", "xliff") or (kind == "markdown" and space[0][:2] == "  "))
        one = Token("text", text="\n" if ends_line else " ", spelling=[typed(token[space.start() : done])])
        yield replace(one, role="syntax") if _DIVIDING_SPACE.search(space[0]) else one
    if done < len(token.text):
        yield token[done:]


def _structure(tokens: Sequence[Token], kind: str) -> set[int]:
    """Return the indices of the tokens that divide blocks. An element that holds any of them is structure too."""
    in_running_text = _in_running_text(tokens)
    structure: set[int] = set()
    path: list[int] = []
    for index, token in enumerate(tokens):
        if token.kind == "close":
            if path.pop() in structure:
                structure.add(index)
            continue
        # XML does not say which of its elements are blocks, but no text stands beside those.
        is_field = kind in ("markup", "android") and token.kind == "open" and index not in in_running_text
        if _divides(token, tokens[index + 1 : index + 3]) or (is_field and _name(token) not in _INLINE):
            structure.add(index)
            for outer in reversed(path):
                if outer in structure:
                    break
                structure.add(outer)
        if token.kind == "open":
            path.append(index)
    return structure


def _name(tag: Token) -> str:
    return "span" if tag.name.isdecimal() or tag.pair else tag.name  # numbered tags and two-part codes are inline


def _divides(token: Token, following: Sequence[Token]) -> bool:
    if token.role in ("syntax", "argument", "branch") or token.markup.startswith("<?CDATA "):
        return True
    if token.kind == "text":
        return False
    if html_name(token) == "br" or token.attributes.get("ctype") == "lb":
        return not "".join(one.text for one in following).lstrip()[:1].islower()
    return _is_any_block(token)


def _is_any_block(tag: Token) -> bool:
    return is_block(tag) or html_name(tag) in _MORE_BLOCKS


def _in_running_text(tokens: Sequence[Token]) -> set[int]:
    """Return the indices of the opening tags whose parent has text of its own."""
    parents, has_text, path = {}, set(), [-1]
    for index, token in enumerate(tokens):
        if token.kind == "open":
            parents[index] = path[-1]
            path.append(index)
        elif token.kind == "close":
            path.pop()
        elif any(map(str.isalnum, token.text)):
            has_text.add(path[-1])
    return {index for index, parent in parents.items() if parent in has_text}


def _trimmed(run: list[Token], kind: str) -> Iterator[Part]:
    """Leave the space and the marks at a block's edges out of it."""
    run = [_as_word(run, index) for index in range(len(run))]
    inner = [k for k, token in enumerate(run) if token.kind in ("open", "close") or token.role or token.text.strip()]
    if not any(character.isalpha() for token in run for character in token.text):
        yield "".join(map(typed, run))
        return
    yield "".join(map(typed, run[: inner[0]]))
    yield Run(run[inner[0] : inner[-1] + 1], kind)
    yield "".join(map(typed, run[inner[-1] + 1 :]))


def _as_word(run: Sequence[Token], index: int) -> Token:
    """Keep a lone tag as a word if it stands like one, as in `Click <img/> now`, and not in `the <x/>mayor<x/>`."""
    tag = run[index]
    if tag.kind != "lone" or tag.role or tag.pair or html_name(tag) in ("", "br", "wbr", "block prefix"):
        return tag
    before, after = (run[k] if 0 <= k < len(run) else Token("text") for k in (index - 1, index + 1))
    touches_a_word = any(letter.isascii() and letter.isalnum() for letter in before.text[-1:] + after.text[:1])
    return tag if touches_a_word else replace(tag, role="code")
