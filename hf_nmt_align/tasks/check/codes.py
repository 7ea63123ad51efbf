"""Find the placeholders and tags that a translation has lost, added, renamed or put out of order."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import BadPairError
from ...core.findings import SIDES, Finding
from ...core.sentences import Sentence, SentencePair
from ...io.markup.placeholders import PLACEHOLDER, is_unnumbered
from ...io.markup.segment import Segment, parse_pair
from ...projection.matching import Matching

_CODE = re.compile(rf"{PLACEHOLDER.pattern}| </?[A-Za-z][^<>]*> | &\#?\w+; | \bhttps?://\S+", re.VERBOSE)
_MAY_HAVE_CODES = re.compile(r"[<{%]")


def without_codes(sentence: Sentence) -> Sentence:
    """Blank out the placeholders, tags and addresses, and keep every offset."""
    return replace(sentence, text=_CODE.sub(lambda code: " " * len(code[0]), sentence.text))


def code_findings(pair: SentencePair) -> list[Finding]:
    """Compare the codes. A localisation file's tags are not in the pair's text, so their findings have no width."""
    texts = pair.source.text, pair.translation.text
    markup, dialect, placeholders, may_lack = pair.record.get("unit_markup") or (texts, "gettext", True, frozenset())
    if markup[0] == markup[1] or not _MAY_HAVE_CODES.search("".join(markup)):
        return []

    def finding(side: int, code: str, offset: int) -> Finding:
        start = texts[side].find(code, offset)
        start, width = (start, len(code)) if start >= 0 else (min(offset, len(texts[side])), 0)
        return Finding("placeholder", SIDES[side], start, start + width, code)

    findings = []
    for side in (0, 1):  # what the source lacks, the target has added
        try:
            own, other, lacking = parse_pair(markup[side], markup[1 - side], dialect, placeholders)
        except BadPairError as error:
            is_broken = "source" not in error.cause  # otherwise there is nothing sound to compare with
            return [Finding("placeholder", SIDES[1], 0, len(texts[1]), texts[1])] * (is_broken and not side)
        matching = Matching(own, other, dialect, may_lack)
        renamed = [one for one, place in matching.places().items() if place.by == "renamed"]
        faulty = [one for one in matching.lost + renamed if one.opening and one.opening not in may_lack]
        if not side:
            kept = {one: other.text[place.start : place.end] for one, place in matching.placeholders.items()}
            faulty = [one for one in faulty if not (is_unnumbered(one.placeholder) and "$" in kept.get(one, ""))]
            findings += [finding(1, *code) for code in _out_of_order(own, other) if not faulty]
        elif any(map(is_unnumbered, _placeholders(other))):  # giving them numbers is how one reorders them
            faulty = [one for one in faulty if "$" not in one.placeholder]
        findings += [finding(side, one.opening, one.start) for one in faulty]
        findings += [finding(side, argument.split()[0], 0) for argument in sorted(lacking) if not side]
    return list(dict.fromkeys(findings))


def _placeholders(segment: Segment) -> list[str]:
    return [one.placeholder for one in segment.root.descendants() if one.placeholder]


def _out_of_order(source: Segment, target: Segment) -> Iterator[tuple[str, int]]:
    """Yield the target's placeholders, such as `%d`, that would be filled with another's value."""
    ours, theirs = (
        [one for one in side.root.descendants() if is_unnumbered(one.placeholder)] for side in (source, target)
    )
    if len(ours) == len(theirs):
        pairs = zip(ours, theirs, strict=True)
        yield from ((other.placeholder, other.start) for one, other in pairs if one.placeholder != other.placeholder)
