"""A bilingual dictionary, counted from links."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .alignment import Alignment
from .corpus.bad_pairs import BadPairs
from .linker import alignments_of
from .links.phrases import phrase_pairs
from .sentences import Sentence
from .settings import require_count

COLUMNS = (
    "source",
    "target",
    "count",
    "p_target_given_source",
    "p_source_given_target",
    "example_source",
    "example_target",
)


@dataclass(frozen=True)
class Lexicon:
    max_words: int
    min_count: int
    lowercase: bool

    def __post_init__(self) -> None:
        require_count("max_words", self.max_words)
        require_count("min_count", self.min_count)

    def entries(self, alignments: Iterable[Alignment]) -> Iterator[dict[str, Any]]:
        """The commonest first. Probabilities are shares of all counts, those below `min_count` included."""
        counts: Counter[tuple[str, str]] = Counter()
        examples: dict[tuple[str, str], tuple[float, str, str]] = {}
        for alignment in alignments:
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
    pairs: Any, *, align: Any = None, max_words: int = 3, min_count: int = 1, lowercase: bool = False
) -> list[dict[str, Any]]:
    """
    Word and phrase pairs with their counts, both conditional probabilities and an example. See docs/lexicon.md.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes.
        align: A word-alignment pipeline. Without one, each pair's own `links` are used.
        max_words: The longest phrase, on either side.
        min_count: Leave out entries that were seen less often.
        lowercase: Count words that differ only in case as one.
    """
    alignments = BadPairs(strict=True).skip(alignments_of(pairs, align))
    return list(Lexicon(max_words, min_count, lowercase).entries(alignments))
