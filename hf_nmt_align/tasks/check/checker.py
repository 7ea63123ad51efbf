"""Put all the checks together."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.findings import SIDES, WORD_KINDS, Finding, rank
from ...core.sentences import Sentence, SentencePair, is_key
from ...io.markup.syntax import Syntax
from ...linker import Linker
from .codes import code_findings, markup_of, without_codes
from .consistency import Consistency
from .language import language_findings, why_unjudged
from .numbers.comparison import number_findings
from .places import LinkedPlaces
from .probabilities import doubts_of, of_whole_side, word_probabilities
from .surface import encoding_findings, punctuation_findings
from .terms import Glossaries, Languages, term_findings
from .words import apart_from, word_findings

#: A value for each key of a result that may be empty, which settles its type in a dataset.
EXAMPLES: dict[str, Any] = {
    "omitted": [0.0],
    "invented": [0.0],
    "findings": [Finding("", "", 0, 0, "")._asdict()],
    "cannot_judge": "",
}

_EXPLAIN_WORDS = ("number", "placeholder", "encoding")  # a word that has such a finding needs no other


@dataclass(frozen=True)
class Checker:
    """Finds faults of some `kinds` in the results of a linker. `languages` come before the linker's."""

    linker: Linker
    kinds: Collection[str]
    languages: Languages = (None, None)
    glossaries: Glossaries | None = None
    consistency: Consistency | None = None

    def languages_of(self, pair: SentencePair) -> Languages:
        own = self.linker.columns
        source = pair.unit.get("src_lang") or self.languages[0] or own.src_lang
        return source, pair.unit.get("tgt_lang") or self.languages[1] or own.tgt_lang

    def findings(self, alignment: Alignment) -> tuple[list[Finding], str | None]:
        """Return the findings in the order of the text, and why the words cannot be judged, if they cannot."""
        pair, languages = alignment.pair, self.languages_of(alignment.pair)
        if pair.unit and is_key(pair.source.text) and not is_key(pair.translation.text):
            return [], "the source is a key, and not text"
        markup = markup_of(pair, languages[1])
        sides = _without_codes(pair, markup.conventions.syntax)
        places = LinkedPlaces(alignment, sides, languages)

        found = code_findings(pair, markup, places) if self._needs("placeholder") else []
        found += encoding_findings([pair.source.text, pair.translation.text])
        if self.consistency:
            found += self.consistency.findings(pair, sides[0], places)
        if not alignment.groups:
            found += self._of_sentences(alignment, sides, places, languages)
        for part, starts in _groups_of(alignment):
            own = _without_codes(part.pair, markup.conventions.syntax)
            for one in self._of_sentences(part, own, LinkedPlaces(part, own, languages), languages):
                shift = starts[SIDES.index(one.side)]
                found.append(one._replace(start=one.start + shift, end=one.end + shift))

        unjudged = self._why_unjudged(alignment, sides, languages)
        if not unjudged:
            explained = [one for one in found if one.kind in _EXPLAIN_WORDS and one.severity != "minor"]
            found += apart_from(explained, word_findings(alignment, sides))
        found = [one for one in found if one.kind in self.kinds]
        return sorted(found, key=lambda one: (one.side, one.start)), unjudged

    def _why_unjudged(self, alignment: Alignment, sides: list[Sentence], languages: Languages) -> str | None:
        aligner = self.linker if isinstance(self.linker, Aligner) else None
        if aligner and aligner.is_unread:
            return "the model cannot read one of the languages"
        head = aligner.model.head if aligner and alignment.doubts else None
        return why_unjudged(sides, languages, head.network.languages if head else (), len(alignment.unknown_words))

    def _needs(self, kind: str) -> bool:
        """Whether to run a rule. Even unasked, it keeps its faults from being reported as faults of words."""
        return not {kind, *WORD_KINDS}.isdisjoint(self.kinds)

    def _of_sentences(
        self, alignment: Alignment, sides: list[Sentence], places: LinkedPlaces, languages: Languages
    ) -> Iterator[Finding]:
        """Run the rules that take a document a group of sentences at a time."""
        texts = [alignment.pair.source.text, alignment.pair.translation.text]
        if not {"copy", "language"}.isdisjoint(self.kinds):
            yield from language_findings(sides, texts, languages)
        if self._needs("number"):
            yield from number_findings(places, sides, languages, is_plural=_is_plural(alignment.pair))
        if "term" in self.kinds and self.glossaries and (glossary := self.glossaries.of(languages)):
            yield from term_findings(alignment, sides[0], glossary, places)
        yield from punctuation_findings(texts, languages)

    def report(self, alignment: Alignment, findings: Sequence[Finding], unjudged: str | None) -> dict[str, Any]:
        """Return the keys that a check adds to an aligner's result."""
        omitted, invented = word_probabilities(alignment, doubts_of(alignment))
        omission, invention = of_whole_side(omitted), of_whole_side(invented)
        return {
            "omitted": omitted.tolist(),
            "invented": invented.tolist(),
            "omission": omission,
            "invention": invention,
            "findings": [one._asdict() for one in findings],
            "rank": rank(findings, max(omission, invention)),
            "cannot_judge": unjudged,
        }


def empty_report() -> dict[str, Any]:
    """Return what a bad pair gets in place of `Checker.report`."""
    numbers = dict.fromkeys(("omission", "invention", "rank"), 0.0)
    return {"omitted": [], "invented": [], **numbers, "findings": [], "cannot_judge": None}


def _without_codes(pair: SentencePair, syntax: Syntax) -> list[Sentence]:
    return [without_codes(pair.source, syntax), without_codes(pair.translation, syntax)]


def _is_plural(pair: SentencePair) -> bool:
    """Whether it is a plural form or has some, so that one side may say "1" where the other has a placeholder."""
    markup = markup_of(pair, None)
    return bool(markup.conventions.may_lack) or pair.unit.get("plural_form") is not None or "plural," in markup.source


def _groups_of(alignment: Alignment) -> Iterator[tuple[Alignment, list[int]]]:
    """Yield each group of a document's sentences as a pair of its own, with the offsets at which its sides start."""
    sides, links = (alignment.pair.source, alignment.pair.translation), alignment.links
    for rows, columns in filter(all, alignment.groups):
        own = links[bisect_left(links, (rows.start, 0)) : bisect_left(links, (rows.stop, 0))]
        pair = SentencePair(sides[0].part(rows), sides[1].part(columns))
        starts = [sides[0].offsets[rows.start][0], sides[1].offsets[columns.start][0]]
        scores = {(i - rows.start, j - columns.start): alignment.scored_links[i, j] for i, j in own if j in columns}
        yield Alignment(pair, scores), starts
