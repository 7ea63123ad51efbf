"""Report the placeholders and tags that a translation has lost, broken or put in each other's place."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...core.bad_pairs import caught
from ...core.errors import BadPairError
from ...core.findings import SIDES, Finding
from ...core.sentences import Sentence, SentencePair
from ...io.l10n.bilingual import Markup
from ...io.markup import icu
from ...io.markup.segment import Conventions, parse_pair
from ...io.markup.syntax import PLACEHOLDER, Syntax
from ...projection.faults import code_faults
from ...projection.matching import Matching
from ...projection.variables import is_variable
from .places import LinkedPlaces

_OTHER_CODE = re.compile(
    rf"""
    {PLACEHOLDER.pattern} | </?[A-Za-z][^<>]*> | &\#?\w+; | \bhttps?://\S+ | \x1b\[[0-9;]*m
    | (?<![0-9])%[-_]?[A-Za-z](?![a-z])                                         # a field of a date
    | (?<![\w'’])(?=\S*(?:yy|YY|MM|dd|DD|HH|hh))[yYMdDEHhmsSa./:-]{{2,}}(?!\w)  # the same in ICU's letters
    """,
    re.VERBOSE,
)
_ELIDED_BEFORE_BRACE = re.compile(r"(?<=[^\W\d_])'(?=\{\w+\}(?!'))")


def markup_of(pair: SentencePair, language: str | None) -> Markup:
    """A pair that is from no localisation file has its codes in its text."""
    if markup := pair.record.get("unit_markup"):
        return markup
    return Markup(pair.source.text, pair.translation.text, Conventions("gettext", language=language))


def without_codes(sentence: Sentence, syntax: Syntax) -> Sentence:
    """Blank out the placeholders, tags and addresses, and keep every offset."""
    text = sentence.text
    for pattern in (*[icu.SYNTAX] * icu.has_branches(text), *[syntax.pattern] * bool(syntax.formats), _OTHER_CODE):
        text = pattern.sub(lambda code: " " * len(code[0]), text)
    return replace(sentence, text=text)


def code_findings(pair: SentencePair, markup: Markup, places: LinkedPlaces) -> list[Finding]:
    """A localisation file's tags are not in the pair's text, so their findings have no width."""
    texts = pair.source.text, pair.translation.text

    def finding(side: int, code: str, offset: int, detail: str, severity: str) -> Finding:
        code = code or texts[side]
        start = texts[side].find(code, offset)
        start = texts[side].rfind(code) if start < 0 else start
        start, width = (start, len(code)) if start >= 0 else (min(offset, len(texts[side])), 0)
        return Finding("placeholder", SIDES[side], start, start + width, code, 1.0, severity, detail)

    findings = [finding(*fault) for fault in code_faults(*markup)]
    if not findings:
        findings += [finding(1, *swap, "major") for swap in _swaps(pair, markup, places)]
    if not findings and "{" in markup.conventions.syntax.guessed and not icu.has_branches(texts[0]):
        detail = "if this is an ICU message, the apostrophe quotes it"
        findings += [
            finding(1, "'{", found.start(), detail, "minor") for found in _ELIDED_BEFORE_BRACE.finditer(texts[1])
        ]
    return findings


def _swaps(pair: SentencePair, markup: Markup, places: LinkedPlaces) -> Iterator[tuple[str, int, str]]:
    """Yield each variable of the target that stands where the words are another's, with its offset and the reason."""
    if len(re.findall(r"[%{$]|<[xp]", markup.target)) < 2 or icu.has_branches(markup.source):
        return
    parsed = caught(parse_pair, *markup)
    if isinstance(parsed, BadPairError):
        return
    ours, theirs, _ = parsed
    if (ours.text, theirs.text) != (pair.source.text, pair.translation.text):
        return  # plain text still holds its tags, so the links count other offsets
    kept = Matching(ours, theirs, markup.conventions).places()
    variables = [
        one for one in ours.root.descendants() if one in kept and not one.wraps and is_variable(one, ours.text)
    ]
    twins = [((one.start, one.end), (kept[one].start, kept[one].end)) for one in variables]
    for swap in places.swaps(twins):
        for own, other in (swap, swap[::-1]):
            start, end = twins[own][1]
            detail = f"the words around it go with the source's {variables[other].opening:.60}"
            yield theirs.text[start:end] or variables[own].opening, start, detail
