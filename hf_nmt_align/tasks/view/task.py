"""Put pairs and their links on one HTML page, on which people read, compare and correct them."""

import logging
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError, require_count
from ...core.links import NO_LINKS, LinkSet
from ...core.progress import Progress
from ...core.sentences import Item, SentencePair
from ...io.cache import digest
from ...io.corpus import Corpus, as_corpus
from ...io.inputs import read_pairs
from ...io.link_file import LinkFile, link_encodings
from ...io.text_file import StrPath
from ..in_memory import each_result
from ..linking import Align
from ..page.reader import Page, describe_aligner, heat_map, languages_of, with_ids
from ..task import Result, Task
from .comparing import Tally, worst_of_each
from .spaced_links import refuse_spaced_links, warn_of_spaced_links
from .stored import corrections_in, stored_evidence

logger = logging.getLogger(__name__)

#: A pair, beside the second system's links if there are any.
_Item = tuple[SentencePair, LinkSet | None] | BadPairError


@dataclass
class ViewTask(Task):
    """
    Read, compare and correct links on an HTML page.

    INPUT may hold links already, as the JSON lines of `align` and `explain` do.
    """

    against: Annotated[str | None, "Compare with this file of a second system's links."] = None
    max_pairs: Annotated[int, "Draw at most this many: the first or, if compared, the worst."] = 50

    formats = documents = ("html",)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("max_pairs", self.max_pairs)
        self._files: dict[str, LinkFile] = {}  # by the name of the set of links that each holds

    @property
    def _wants_worst(self) -> bool:
        return "gold" in self._files or "against" in self._files

    def with_words(self, corpus: Corpus) -> Corpus:
        return corpus if self.against else corpus.as_raw_unless_it_has("gold")

    def has_links(self, corpus: Corpus) -> bool:
        return corpus.need_target and corpus.has_links(besides_gold=bool(corpus.gold_links))

    def start(self, align: Align, strict: bool) -> None:
        if self.against or isinstance(self.pairs, Corpus):
            self.pairs = corpus = as_corpus(self.pairs)
            if not corpus.need_target and (corpus.gold_links or self.against):
                raise AlignmentError(
                    "--translate makes new targets, which the links of --gold or --against do not fit."
                )
            self._files = _link_files(corpus, self.against)
            if corpus.raw and not corpus.bilingual:
                if align is None and "own" not in self._files:
                    refuse_spaced_links(corpus)
                for file in self._files.values():
                    warn_of_spaced_links(corpus, file)
        super().start(align, strict)

    def read(self, pairs: Any) -> Iterable[_Item]:
        against = self._files.get("against")
        others = (links or NO_LINKS for links, _ in against.entries()) if against else repeat(None)
        both = map(_beside, self.pairs_in(pairs), others)
        return both if self._wants_worst else islice(both, self.max_pairs)

    def pairs_in(self, pairs: Any) -> Iterable[Item]:
        """All of them, however few are drawn, so that the links are those of `align`."""
        return read_pairs(pairs, self.linker.columns, use_links=not isinstance(self.linker, Aligner), use_gold=True)

    def inputs(self) -> list[str]:
        return [*super().inputs(), *filter(None, [self.against])]

    def total(self) -> int:
        return self.pairs.total if self._wants_worst else min(self.pairs.total, self.max_pairs)

    def digest(self) -> str:
        return digest([super().digest(), *(file.file.digest() for file in self._files.values())])

    def results(self, items: Sequence[_Item], progress: Progress | None) -> list[Result | BadPairError]:
        rows = [(item, None) if isinstance(item, BadPairError) else item for item in items]
        alignments = self.linker.align_window([pair for pair, _ in rows], progress)
        return [caught(self._drawable, found, other) for found, (_, other) in zip(alignments, rows, strict=True)]

    def _drawable(self, alignment: Alignment, other: LinkSet | None) -> Result:
        pair, is_given = alignment.pair, not isinstance(self.linker, Aligner)
        sets = {"own": pair.ready_links if is_given else LinkSet.of(alignment.links)}
        gold_is_not_drawn = pair.links or not is_given
        if "gold" in self._files or (pair.gold is not None and gold_is_not_drawn):
            sets["gold"] = pair.gold_links
        if other is not None:
            sets["against"] = other
        for role, links in sets.items():
            if isinstance(fault := caught(pair.check_links, links.possible), BadPairError):
                # A file that does not fit one pair would give the others false scores.
                raise AlignmentError(f"{self._files[role].name} does not fit {fault}") if role in self._files else fault

        result = alignment.to_dict()
        result |= stored_evidence(pair, alignment) if is_given else {"matrix": heat_map(alignment.matrix)}
        result["link_sets"] = {role: (sorted(links.sure), sorted(links.possible)) for role, links in sets.items()}
        if "gold_links" in pair.record and type(pair.record.get("pair")) is int:  # the page's own download
            result["number"] = pair.record["pair"]
        return result | {key: pair.unit.get(key) for key in ("src_lang", "tgt_lang")}

    def assemble(self, results: Iterator[Result | None], stream: BinaryIO) -> None:
        stream.write(f"{self.page(results)}\n".encode())

    def page(self, results: Iterable[Result | None]) -> str:
        names = _names(self._files)
        names["own"], origin = self._origin(names.get("own"))
        tally = Tally(names | {"gold": "gold"})
        compared: Iterator[Result] = with_ids(self._compared(results, tally))
        first = next(compared, None)
        compared = chain([first] if first else [], compared)
        drawn = worst_of_each(compared, self.max_pairs) if self._wants_worst else list(compared)
        if not drawn:
            raise AlignmentError("There is no valid pair to draw.")

        about = [f"The links are {origin}."]
        if "gold" in self._files:
            about.append(f"The gold is {names['gold']}.")
        total = self.pairs.total if isinstance(self.pairs, Corpus) else _length(self.pairs)
        if total > self.max_pairs:
            which, count = "worst" if self._wants_worst else "first", min(len(drawn), self.max_pairs)
            about.append(f"Showing the {which} {count:,} of {total:,} pairs.")
            logger.info("%s For more, raise --max-pairs.", about[-1])
        drawn.sort(key=itemgetter("number"))
        languages = languages_of(self.pairs, self.linker)
        corrections = corrections_in(self.pairs) if isinstance(self.pairs, Corpus) and not self._files else []
        return Page(drawn, " ".join(about), languages, tally.comparisons(), self.warned, first, corrections).html()

    def _compared(self, results: Iterable[Result | None], tally: Tally) -> Iterator[Result]:
        """A bad pair is not drawn. But its lines in the link files are counted, as `score` counts them."""
        entries = [file.entries() for file in self._files.values()] if self._wants_worst else []
        for number, (result, *lines) in enumerate(zip(results, *entries, strict=False), 1):
            if result:
                sets = {role: _link_set(*links) for role, links in result["link_sets"].items()}
                yield {"number": number, **result, "link_sets": sets, "errors": tally.add(sets)}
            elif lines:
                given = (links if isinstance(links, LinkSet) else NO_LINKS for links, _ in lines)
                tally.add({"own": NO_LINKS, **dict(zip(self._files, given, strict=True))})

    def _origin(self, file: str | None) -> tuple[str, str]:
        """Return a short name for the links, and where they came from."""
        if isinstance(self.linker, Aligner):
            return describe_aligner(self.linker)
        if not isinstance(self.pairs, Corpus):
            return "the given links", "those that came with the pairs"
        name = file or " and ".join(Path(one.name).name for one in self.pairs.files) or self.pairs.name
        return name, f"those in {name}"


def _beside(pair: SentencePair | BadPairError, other: LinkSet | BadPairError | None) -> _Item:
    if isinstance(pair, BadPairError):
        return pair
    return other if isinstance(other, BadPairError) else (pair, other)


def _length(pairs: object) -> int:
    return len(pairs) if isinstance(pairs, Sized) and not isinstance(pairs, str | tuple | dict) else 0


def _link_set(sure: Iterable[Sequence[int]], possible: Iterable[Sequence[int]]) -> LinkSet:
    return LinkSet.of(((i, j) for i, j in sure), ((i, j) for i, j in possible))


def _link_files(corpus: Corpus, against: str | None) -> dict[str, LinkFile]:
    roles = {"own": "links", "gold": "gold"}
    files = {name: corpus.link_files[role] for name, role in roles.items() if role in corpus.link_files}
    if against:
        files["against"] = LinkFile(against, corpus.links_base, link_encodings(corpus.encoding, corpus.links_encoding))
        files["against"].expect(corpus.total, corpus.name)
    for name, file in files.items():
        if any(file.all_links()) and not file.uses_zero():
            file.warn_of_base("--gold-base" if name == "gold" else "--links-base")
    return files


def _names(files: dict[str, LinkFile]) -> dict[str, str]:
    """Name the files without their folders, which mean nothing to a reader, unless only those tell them apart."""
    short = {role: Path(file.name).name for role, file in files.items()}
    return short if len(set(short.values())) == len(short) else {role: file.name for role, file in files.items()}


def draw_pairs(
    pairs: Any, *, align: Align = None, against: StrPath | None = None, max_pairs: int = 50, strict: bool = True
) -> str:
    """
    Make a page on which to read, compare and correct links, as `nmt-align view` does.

    If the pairs have gold links besides those that are drawn, the page compares the two.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes. Or a `Corpus`, which may name `gold_links`.
        align: An `Aligner` or a pipeline. Without one, each pair's own links are drawn, with any scores and labels.
        against: A file of a second system's links to compare with, if `pairs` is a `Corpus`. Its `links_base` applies.
        max_pairs: Draw at most this many pairs, from the top. With `against` or a file of gold links, every pair is
            scored, and the worst are drawn.
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        A whole HTML page, which works offline.

    Example:
        >>> page = draw_pairs({"source": "green door", "target": "porte verte", "links": "0-1 1-0"})
        >>> _ = Path("links.html").write_text(page, encoding="utf-8")
    """
    task = ViewTask(None if against is None else str(against), max_pairs)
    return task.page(each_result(task, pairs, align, strict))
