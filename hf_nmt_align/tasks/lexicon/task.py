"""A bilingual dictionary, counted from links."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO

from ...core.alignment import Alignment
from ...core.errors import AlignmentError, require_count
from ...core.extras import require_extra
from ...core.languages import lowercased
from ...core.links import Span
from ...core.sentences import Item, Sentence, SentencePair
from ...io.columns import Columns
from ...io.corpus import Corpus
from ...io.inputs import read_pairs
from ...io.json_lines import json_line
from ...io.spreadsheet import tsv_line
from ...linker import GivenLinks
from ...projection.projector import words_touching
from ..in_memory import each_result
from ..linking import Align
from ..task import Result, Task
from .phrases import phrase_pairs

_PROBABILITIES = "p_target_given_source", "p_source_given_target"
COLUMNS = "source", "target", "count", *_PROBABILITIES, "example_source", "example_target"
GLOSSARY_COLUMNS = *COLUMNS, "termhood", "source_forms", "target_forms"

_ALIGNERS_MARK = re.compile(r"~ ?~ ?~|< ?/? ?p ?>", re.IGNORECASE)  # hunalign's, between sentences and paragraphs


@dataclass
class LexiconTask(Task):
    """
    Build a dictionary of words and phrases.

    Each entry has its count, its probabilities and an example.
    """

    max_words: Annotated[int, "The longest phrase, on either side."] = 3
    min_count: Annotated[int, "Leave out entries that were seen less often than this."] = 1
    lowercase: Annotated[bool, "Count words that differ only in case as one."] = False
    glossary: Annotated[bool, "List only terms, with their forms grouped."] = False

    formats = documents = ("tsv", "jsonl")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("max_words", self.max_words)
        require_count("min_count", self.min_count)
        if self.glossary and self.lowercase:
            raise AlignmentError("A glossary groups cases and shows the usual one, so it cannot be lowercased.")
        if self.glossary:
            require_extra("glossary", needed_by="A glossary")
        self.languages: tuple[str | None, str | None] = None, None

    def start(self, align: Align, strict: bool) -> None:
        super().start(align, strict)
        in_corpus = self.pairs.languages if isinstance(self.pairs, Corpus) else (None, None)
        self.languages = (
            self.languages[0] or in_corpus[0] or self.linker.columns.src_lang,
            self.languages[1] or in_corpus[1] or self.linker.columns.tgt_lang,
        )
        if self.glossary and not all(self.languages):
            raise AlignmentError(
                "A glossary needs both languages: --src-lang and --tgt-lang, or `src_lang=` and `tgt_lang=`."
            )

    def read(self, pairs: Any) -> Iterable[Item]:
        columns = Columns(src_lang=self.languages[0], tgt_lang=self.languages[1])
        return read_pairs(pairs, columns, use_links=isinstance(self.linker, GivenLinks))

    def result(self, alignment: Alignment) -> Result:
        """Keep only what the counting needs, since a whole corpus of these waits on disk."""
        alignment = _without_marks(alignment)
        sides = alignment.pair.source, alignment.pair.translation
        return {
            "sides": [(side.text, list(side.offsets)) for side in sides],
            "links": alignment.links,
            "scores": alignment.scores,
            "prefix_words": alignment.prefix_words,
        }

    def assemble(self, results: Iterator[Result | None], stream: BinaryIO) -> None:
        entries = self.entries(results)
        if self.format == "tsv":
            stream.write(f"{tsv_line(GLOSSARY_COLUMNS if self.glossary else COLUMNS)}\n".encode())
        for entry in entries:
            line = tsv_line(entry.values()) if self.format == "tsv" else json_line(entry)
            stream.write(f"{line}\n".encode())

    def entries(self, results: Iterable[Result | None]) -> Iterator[dict[str, Any]]:
        alignments = (_restored(result) for result in results if result)
        if not self.glossary:
            return self._counted(alignments, *self.languages)
        from .glossary import glossary_entries  # its word lists take a second to load

        source, target = map(str, self.languages)
        entries = glossary_entries(alignments, (source, target), self.max_words)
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


def _restored(result: Result) -> Alignment:
    source, target = (Sentence(text, offsets) for text, offsets in result["sides"])
    links = {(i, j): score for (i, j), score in zip(result["links"], result["scores"], strict=True)}
    return Alignment(SentencePair(source, target), links, prefix_words=result["prefix_words"])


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
    align: Align = None,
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
    task = LexiconTask(max_words, min_count, lowercase, glossary)
    task.languages = src_lang, tgt_lang
    return list(task.entries(each_result(task, pairs, align, strict)))
