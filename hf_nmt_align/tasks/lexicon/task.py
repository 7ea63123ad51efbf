"""A bilingual dictionary, counted from links."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...core.alignment import Alignment
from ...core.bad_pairs import BadPairs
from ...core.errors import AlignmentError, BadPairError, require_count
from ...core.languages import lowercased
from ...core.links import Span
from ...core.sentences import Sentence
from ...io.corpus import Corpus
from ..linking import alignments_of, with_linker
from ..project.projector import words_touching
from .phrases import phrase_pairs

_PROBABILITIES = "p_target_given_source", "p_source_given_target"
COLUMNS = "source", "target", "count", *_PROBABILITIES, "example_source", "example_target"
GLOSSARY_COLUMNS = *COLUMNS, "termhood", "source_forms", "target_forms"

_ALIGNERS_MARK = re.compile(r"~ ?~ ?~|< ?/? ?p ?>", re.IGNORECASE)  # hunalign's, between sentences and paragraphs


@dataclass(frozen=True)
class Lexicon:
    max_words: int
    min_count: int
    lowercase: bool
    glossary: bool = False
    languages: tuple[str | None, str | None] = None, None

    def __post_init__(self) -> None:
        require_count("max_words", self.max_words)
        require_count("min_count", self.min_count)
        if self.glossary and self.lowercase:
            raise AlignmentError("A glossary groups cases and shows the usual one, so it cannot be lowercased.")

    def entries(self, pairs: Any, align: Any, strict: bool) -> Iterator[dict[str, Any]]:
        pairs, linker = with_linker(pairs, align, strict)
        in_file = pairs.bilingual.languages if isinstance(pairs, Corpus) and pairs.bilingual else (None, None)
        source, target = (
            given or getattr(pairs, name, None) or own or getattr(linker, name, None)
            for given, own, name in zip(self.languages, in_file, ("src_lang", "tgt_lang"), strict=True)
        )
        if self.glossary and not (source and target):
            raise AlignmentError(
                "A glossary needs both languages: --src-lang and --tgt-lang, or `src_lang=` and `tgt_lang=`."
            )
        alignments = _good(alignments_of(pairs, linker), BadPairs(strict))
        if not self.glossary:
            return self._counted(alignments, source, target)
        from .glossary import glossary_entries  # its word lists take a second to load

        entries = glossary_entries(alignments, (str(source), str(target)), self.max_words)
        return (entry for entry in entries if entry["count"] >= self.min_count)

    def _counted(self, alignments: Iterable[Alignment], *languages: str | None) -> Iterator[dict[str, Any]]:
        """The commonest first. Probabilities are shares of all counts, those below `min_count` included."""
        counts: Counter[tuple[str, str]] = Counter()
        examples: dict[tuple[str, str], tuple[float, str, str]] = {}
        for alignment in alignments:
            source, target = alignment.pair.source, alignment.pair.translation
            example = alignment.score, source.text, target.text
            for spans in phrase_pairs(source.words, target.words, alignment.links, self.max_words):
                entry = self._phrase(source, spans[0], languages[0]), self._phrase(target, spans[1], languages[1])
                if any(map(_ALIGNERS_MARK.search, entry)):
                    continue
                counts[entry] += 1
                if entry not in examples or example[0] > examples[entry][0]:
                    examples[entry] = example

        sources: Counter[str] = Counter()
        targets: Counter[str] = Counter()
        for (source_phrase, target_phrase), count in counts.items():
            sources[source_phrase] += count
            targets[target_phrase] += count
        frequent = sorted((-count, entry) for entry, count in counts.items() if count >= self.min_count)

        def row(entry: tuple[str, str]) -> dict[str, Any]:
            count = counts[entry]
            values = *entry, count, count / sources[entry[0]], count / targets[entry[1]], *examples[entry][1:]
            return dict(zip(COLUMNS, values, strict=True))

        return (row(entry) for _, entry in frequent)

    def _phrase(self, sentence: Sentence, span: Span, language: str | None) -> str:
        text = unicodedata.normalize("NFC", sentence.text_of(*span))
        return lowercased(text, language) if self.lowercase else text


def _good(results: Iterable[Alignment | BadPairError], bad_pairs: BadPairs) -> Iterator[Alignment]:
    """Yield the good alignments, without the links of a sentence aligner's marks. Raise if there is none."""
    good = 0
    for result in bad_pairs.skip(results):
        good += 1
        yield _without_marks(result)
    if bad_pairs.count:
        bad_pairs.require_some_good(good + bad_pairs.count)


def _without_marks(alignment: Alignment) -> Alignment:
    sides = alignment.pair.source, alignment.pair.translation
    source, target = (
        {k for mark in _ALIGNERS_MARK.finditer(side.text) for k in range(*words_touching(side.offsets, *mark.span()))}
        for side in sides
    )
    scored = zip(alignment.links, alignment.scores, strict=True)
    kept = {(i, j): score for (i, j), score in scored if i not in source and j not in target}
    return Alignment(alignment.pair, kept) if source or target else alignment


def build_lexicon(
    pairs: Any,
    *,
    align: Any = None,
    max_words: int = 3,
    min_count: int = 1,
    lowercase: bool = False,
    glossary: bool = False,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    strict: bool = True,
) -> list[dict[str, Any]]:
    """
    Build a bilingual dictionary of the words and phrases that are linked to each other.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes. Or a `Corpus`.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` are used.
        max_words: The longest phrase, on either side.
        min_count: Leave out entries that were seen less often than this.
        lowercase: Count words that differ only in case as one.
        glossary: List only terms, with their inflected forms grouped, and the most term-like first.
        src_lang: The source language, if the corpus and the aligner do not name it. A glossary needs both.
        tgt_lang: The target language.
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        The entries, commonest first. Each has `source`, `target`, `count`, `p_target_given_source`,
        `p_source_given_target`, `example_source` and `example_target`. A glossary's also have `termhood`,
        `source_forms` and `target_forms`.

    Example:
        >>> entries = build_lexicon({"source": "a potato", "target": "une pomme de terre", "links": "0-0 1-1 1-2 1-3"})
        >>> [(entry["source"], entry["target"]) for entry in entries]
        [('a', 'une'), ('potato', 'pomme de terre')]
    """
    return list(Lexicon(max_words, min_count, lowercase, glossary, (src_lang, tgt_lang)).entries(pairs, align, strict))
