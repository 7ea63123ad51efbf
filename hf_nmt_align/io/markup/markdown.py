"""
Cut a paragraph of Markdown into text and tags. markdown-it does the parsing, and each mark is kept as it was typed.

Emphasis, links and code spans become elements that are named as in HTML, so `*a*` and `<em>a</em>` are the same.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cache
from html import unescape
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token as Parsed

from ...core.links import Span
from .tags import tag_or_text, with_code_hidden
from .tokens import Token, plain_text, typed_text

EMPHASIS = {"em": "*", "strong": "**", "s": "~~"}

_PREFIX = re.compile(r"(?:[ \t]*(?:>[ ]?|(?:[-*+]|[0-9]{1,9}[.)]|#{1,6})[ \t]+(?:\[[ xX]\] )?)){1,20}")
_SPECIAL = re.compile(r"(&#?\w{1,32};|\\[!-/:-@\[-`{-~])")
_REFERENCE = re.compile(r"(?<![\w\]])\[([^\[\]]{1,999})\]\[([^\[\]]{0,999})\]")
_ATTRIBUTES = re.compile(r"\{:? ?(?:[.#]|\w+=)[^{}\n]{0,200}\}")  # `{.internal-link}`, as in MkDocs and Pandoc


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").enable("strikethrough")
    markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is rendered
    for name in ("link", "image"):
        markdown.inline.ruler.at(name, _noting_its_end(getattr(rules_inline, name)))
    return markdown


def _noting_its_end(rule: Callable[[Any, bool], bool]) -> Callable[[Any, bool], bool]:
    """markdown-it keeps no positions, and only it knows where a link's address and title end."""

    def noted(state: Any, silent: bool) -> bool:
        if (found := rule(state, silent)) and not silent:
            state.tokens[-1].meta["end"] = state.pos
        return found

    return noted


def blocks_of(lines: Sequence[str]) -> list[Span]:
    """Return the range of lines of each paragraph, heading, list item and table row. Code blocks hold no markup."""
    parts = MarkdownIt("commonmark").enable("table").disable("inline").parse("\n".join(lines).replace("\r", " "))
    return sorted({(part.map[0], part.map[1]) for part in parts if part.type == "inline" and part.map and part.content})


def labels_in(document: str) -> frozenset[str]:
    """Return the labels for which a document defines an address."""
    found: dict[str, dict[str, object]] = {}
    MarkdownIt("commonmark").disable("inline").parse(document, found)
    return frozenset(found.get("references", ()))


def read_markdown(paragraph: str, labels: Set[str] = frozenset()) -> list[Token]:
    """`[text]` is a link only if the document's `labels` have it."""
    prefix = _PREFIX.match(paragraph)
    tokens = [Token("lone", prefix[0], name="block prefix")] if prefix else []
    text, done = paragraph[prefix.end() if prefix else 0 :], 0
    for start, tag in _marks(text, labels):
        run = text[done:start]
        if tag.kind == "close" and tag.role == "code":
            tokens.append(replace(plain_text(run, str), role="code"))
        elif run:
            tokens.append(typed_text(run, _SPECIAL, lambda one: one[1] if one[0] == "\\" else unescape(one)))
        tokens.append(tag)
        done = start + len(tag.markup)
    return list(with_code_hidden(tokens[:-1], "markdown"))


def _marks(text: str, labels: Set[str]) -> Iterator[tuple[int, Token]]:
    """Yield each tag after its offset, and lastly an empty one at the end."""
    used = {normalizeReference(label or own) for own, label in _REFERENCE.findall(text)}
    references = {label: {"href": label, "title": ""} for label in (*used, *labels)}
    found: list[Parsed] = parser().inline.parse(text, parser(), {"references": references}, [])
    position, parts = 0, iter(found)
    for part in parts:
        if part.type in ("text", "text_special", "softbreak", "hardbreak"):
            typed = {"text": part.content, "text_special": part.markup}.get(part.type, "\n")
            position = max(position, text.find(typed, position) + len(typed))
            continue
        if part.type == "code_inline" or part.markup == "autolink":
            mark = re.escape(part.markup)
            pattern = f"({mark})(.+?)(?<!`)({mark})(?!`)" if part.type == "code_inline" else "(<)(.+?)(>)"
            if part.markup == "autolink":
                next(parts), next(parts)  # its text and its end
            if code := re.compile(pattern, re.DOTALL).search(text, position):
                tag = Token("open", code[1], name=part.tag, attributes={"id": code[2].strip()}, role="code")
                yield from ((code.start(), tag), (code.start(3), replace(tag, kind="close", markup=code[3])))
                position = code.end()
            continue
        opening = {"link_open": "[", "link_close": "]", "image": "![", "html_inline": part.content}
        if (start := text.find(typed := opening.get(part.type, part.markup), position)) < 0:
            continue  # it was taken as part of the attributes of a link
        position = max(start + len(typed), part.meta.get("end", 0))
        if "end" in part.meta and (attributes := _ATTRIBUTES.match(text, position)):
            position = attributes.end()
        kind: Any = ("lone", "open", "close")[part.nesting]
        tag = Token(kind, text[start:position], name=part.tag, attributes={k: str(v) for k, v in part.attrs.items()})
        yield start, replace(tag_or_text(typed), markup=typed) if part.type == "html_inline" else tag
    yield len(text), Token("lone")


def with_code_restored(source: list[Token], target: str) -> str:
    """
    Put the backticks back around code that the target holds word for word, as often as it lacks the code span.

    This comes before the target is parsed, since bare code such as `__init__` would be read as Markdown.
    """

    def codes(tokens: list[Token]) -> Counter[tuple[str, str, str]]:
        spans = zip(tokens, tokens[1:], tokens[2:], strict=False)
        return Counter((a.markup, b.text, c.markup) for a, b, c in spans if a.role == "code" and a.kind == "open")

    lost = codes(source) - codes(read_markdown(target))
    for opening, content, closing in sorted(lost, key=lambda code: -len(code[1])):
        taken = r"(?P<ticks>`+).+?(?P=ticks)|\]\([^()]*\)|<\w+:[^<>]*>|<\w+ [^<>]*=[^<>]*>"  # code, addresses and tags
        bare = rf"(?P<bare>(?<![A-Za-z0-9_`]){re.escape(content.strip())}(?![A-Za-z0-9_`]))"
        places = [match.span() for match in re.finditer(f"{bare}|{taken}", target) if match["bare"]]
        for start, end in places[::-1] if len(places) == lost[opening, content, closing] else ():
            target = f"{target[:start]}{opening}{content}{closing}{target[end:]}"
    return target
