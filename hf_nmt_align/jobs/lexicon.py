"""A bilingual dictionary, counted from links."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..core.bad_pairs import BadPairs
from ..core.errors import require_count
from ..core.phrases import phrase_pairs
from ..core.sentences import Sentence
from .linking import alignments_of, with_linker

_PROBABILITIES = "p_target_given_source", "p_source_given_target"
COLUMNS = "source", "target", "count", *_PROBABILITIES, "example_source", "example_target"


@dataclass(frozen=True)
class Lexicon:
    max_words: int
    min_count: int
    lowercase: bool

    def __post_init__(self) -> None:
        require_count("max_words", self.max_words)
        require_count("min_count", self.min_count)

    def entries(self, pairs: Any, align: Any, strict: bool) -> Iterator[dict[str, Any]]:
        """The commonest first. Probabilities are shares of all counts, those below `min_count` included."""
        counts: Counter[tuple[str, str]] = Counter()
        examples: dict[tuple[str, str], tuple[float, str, str]] = {}
        for alignment in BadPairs(strict).skip(alignments_of(*with_linker(pairs, align, strict))):
            source, target = alignment.pair.source, alignment.pair.translation
            example = alignment.score, source.text, target.text
            for source_span, target_span in phrase_pairs(source.words, target.words, alignment.links, self.max_words):
                entry = self._phrase(source, *source_span), self._phrase(target, *target_span)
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

    def _phrase(self, sentence: Sentence, start: int, end: int) -> str:
        text = unicodedata.normalize("NFC", sentence.text_of(start, end))
        return text.lower() if self.lowercase else text


def build_lexicon(
    pairs: Any,
    *,
    align: Any = None,
    max_words: int = 3,
    min_count: int = 1,
    lowercase: bool = False,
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
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        The entries, commonest first. Each has `source`, `target`, `count`, `p_target_given_source`,
        `p_source_given_target`, `example_source` and `example_target`.

    Example:
        >>> entries = build_lexicon({"source": "a potato", "target": "une pomme de terre", "links": "0-0 1-1 1-2 1-3"})
        >>> [(entry["source"], entry["target"]) for entry in entries]
        [('a', 'une'), ('potato', 'pomme de terre')]
    """
    return list(Lexicon(max_words, min_count, lowercase).entries(pairs, align, strict))
