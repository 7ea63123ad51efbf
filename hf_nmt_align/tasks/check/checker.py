"""Put all the checks together."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.findings import SIDES, Finding
from ...core.sentences import Sentence, SentencePair
from ...linker import Linker
from .codes import code_findings, without_codes
from .language import language_findings, why_unjudged
from .numbers import number_findings
from .words import apart_from, doubts_of, is_too_short, of_whole_side, word_findings, word_probabilities

_WORD_KINDS = "omitted", "invented", "mistranslated"

#: A value for each key of a result that may be empty, which settles its type in a dataset.
EXAMPLES: dict[str, Any] = {
    "omitted": [0.0],
    "invented": [0.0],
    "findings": [Finding("", "", 0, 0, "")._asdict()],
    "cannot_judge": "",
}


@dataclass(frozen=True)
class Checker:
    """Finds faults of some `kinds` in the results of a linker. `languages` come before the linker's."""

    linker: Linker
    kinds: Collection[str]
    languages: tuple[str | None, str | None] = (None, None)

    def findings(self, alignment: Alignment) -> tuple[list[Finding], str | None]:
        """Return the findings in the order of the text, and why the words cannot be judged, if they cannot."""
        pair, own = alignment.pair, self.linker.columns
        choices = zip(("src_lang", "tgt_lang"), self.languages, strict=True)
        languages = [pair.unit.get(name) or given or getattr(own, name) for name, given in choices]
        sides = [without_codes(pair.source), without_codes(pair.translation)]
        found = code_findings(pair) if self._needs("placeholder") else []
        for part, starts in _groups_of(alignment):
            for one in self._by_rule(part, languages):
                shift = starts[SIDES.index(one.side)]
                found.append(one._replace(start=one.start + shift, end=one.end + shift))
        unjudged = self._why_unjudged(alignment, sides, languages)
        if not unjudged:
            in_prose = (one for one in word_findings(alignment, doubts_of(alignment)) if _has_words(one, sides))
            found += apart_from([one for one in found if one.kind in ("number", "placeholder")], list(in_prose))
        if not (found or unjudged) and alignment.doubts and is_too_short(alignment.doubts):
            unjudged = "the pair is too short"
        found = [one for one in found if one.kind in self.kinds]
        return sorted(found, key=lambda one: (one.side, one.start)), unjudged

    def _why_unjudged(self, alignment: Alignment, sides: list[Sentence], languages: list[str | None]) -> str | None:
        aligner = self.linker if isinstance(self.linker, Aligner) else None
        if aligner and aligner.is_unread:
            return "the model cannot read one of the languages"
        head = aligner.model.head if aligner and alignment.doubts else None
        return why_unjudged(sides, languages, head.network.languages if head else (), len(alignment.unknown_words))

    def _needs(self, kind: str) -> bool:
        """Whether to run a rule. Even unasked, it keeps its faults from being reported as faults of words."""
        return not {kind, *_WORD_KINDS}.isdisjoint(self.kinds)

    def _by_rule(self, alignment: Alignment, languages: list[str | None]) -> Iterator[Finding]:
        whole = alignment.pair.source, alignment.pair.translation
        sides = list(map(without_codes, whole))
        if not {"copy", "language"}.isdisjoint(self.kinds):
            yield from language_findings(sides, [side.text for side in whole], languages)
        if self._needs("number"):
            yield from number_findings(alignment, languages, sides)

    def report(self, alignment: Alignment) -> dict[str, Any]:
        """Return the keys that a check adds to an aligner's result."""
        findings, unjudged = self.findings(alignment)
        omitted, invented = word_probabilities(alignment, doubts_of(alignment))
        return {
            "omitted": omitted.tolist(),
            "invented": invented.tolist(),
            "omission": of_whole_side(omitted),
            "invention": of_whole_side(invented),
            "findings": [one._asdict() for one in findings],
            "cannot_judge": unjudged,
        }


def _groups_of(alignment: Alignment) -> Iterator[tuple[Alignment, list[int]]]:
    """Yield each group of a document's sentences as a pair of its own, with the offsets at which its sides start."""
    if not alignment.groups:
        yield alignment, [0, 0]
    sides, links = (alignment.pair.source, alignment.pair.translation), alignment.links
    for rows, columns in filter(all, alignment.groups):
        own = links[bisect_left(links, (rows.start, 0)) : bisect_left(links, (rows.stop, 0))]
        pair = SentencePair(sides[0].part(rows), sides[1].part(columns))
        starts = [sides[0].offsets[rows.start][0], sides[1].offsets[columns.start][0]]
        yield Alignment(pair, {(i - rows.start, j - columns.start): 1.0 for i, j in own}), starts


def _has_words(finding: Finding, sides: list[Any]) -> bool:
    return any(map(str.isalnum, sides[SIDES.index(finding.side)].text[finding.start : finding.end]))


def empty_report() -> dict[str, Any]:
    """Return what a bad pair gets in place of `Checker.report`."""
    return {"omitted": [], "invented": [], "omission": 0.0, "invention": 0.0, "findings": [], "cannot_judge": None}
