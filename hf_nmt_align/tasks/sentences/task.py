"""Pair the sentences of two files, or of two folders of them."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

from ...aligner import Aligner, as_aligner
from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError
from ...core.progress import Progress
from ...documents.pairing import UNRELATED
from ...documents.splitting import Passage
from ...io.cache import digest
from ...io.corpus import Corpus
from ...io.documents.document import Document
from ...io.documents.reading import format_of, read_document, require_reader
from ...io.text_file import StrPath, TextFile
from ..linking import Align
from ..running import run_on_file
from ..task import Result, Task
from .groups import paired, split_sides
from .writers import WRITERS

logger = logging.getLogger(__name__)


class _Files(NamedTuple):
    name: str  # by which the output knows it, if there are several
    source: TextFile
    target: TextFile

    @property
    def origin(self) -> str:
        return f"{self.source.name} and {self.target.name}"


@dataclass
class SentencesTask(Task):
    """
    Pair the sentences of a document and its translation.

    Prints each group of sentences that go together, with its score and its place in each file.
    """

    lines: Annotated[bool, "The files have one sentence a line already."] = False

    formats = tuple(WRITERS)
    counted = ("groups", "alone")
    unit = "documents"

    @cached_property
    def _documents(self) -> list[_Files]:
        encoding = self.pairs.encoding
        paths = _paths(Path(self.pairs.data), Path(self.pairs.target))
        return [_Files(name, TextFile(own, encoding), TextFile(other, encoding)) for name, own, other in paths]

    def start(self, align: Align, strict: bool) -> None:
        for files in self._documents:
            for file in (files.source, files.target):
                require_reader(format_of(file, by_content=False))  # an unreadable file must cost only its own pair
            if strict or self.total() == 1:
                self._split(files, [None, None])
        self.linker = self._aligner = as_aligner(align)
        self._languages = self._aligner.src_lang, self._aligner.tgt_lang
        self._writer = WRITERS[self.format](*self._languages)

    def read(self, pairs: Corpus) -> Iterable[_Files]:
        return self._documents

    def _split(self, files: _Files, languages: Sequence[str | None]) -> tuple[list[list[Passage]], list[Document]]:
        try:
            documents = [read_document(file, self.lines) for file in (files.source, files.target)]
        except AlignmentError as error:
            raise BadPairError(str(error)) from error
        return split_sides(documents, [self.lines] * 2, languages, files.origin), documents

    def inputs(self) -> list[str]:
        return [str(file.given) for document in self._documents for file in (document.source, document.target)]

    def total(self) -> int:
        return len(self._documents)

    def digest(self) -> str:
        files = [(name, source.digest(), target.digest()) for name, source, target in self._documents]
        return digest([self.pairs.encoding, *files])

    def results(self, items: Sequence[_Files], progress: Progress | None) -> list[Result | BadPairError]:
        results = [caught(self._groups, document) for document in items]
        if progress:
            progress(len(items))
        return results

    def _groups(self, files: _Files) -> Result:
        sides, documents = self._split(files, self._languages)
        groups, is_unrelated = paired(sides, documents, self._aligner, shows_progress=self.total() == 1)
        whole = sum(group.has_both_sides for group in groups)
        counts = {"groups": whole, "alone": len(groups) - whole}
        return {"text": self._writer.document(files.name, groups), "counts": counts, "is_unrelated": is_unrelated}

    def header(self) -> str:
        return self._writer.start

    def text(self, item: _Files, result: Result | None) -> str:
        text = result["text"] if result else ""
        return text + self._writer.ending if item is self._documents[-1] else text

    def warnings(self, item: _Files, result: Result) -> Sequence[str]:
        return [f"{item.origin}: {UNRELATED}."] if result["is_unrelated"] else []

    def counts(self, result: Result) -> Mapping[str, int]:
        return result["counts"]

    def fate_of_bad_pairs(self) -> str:
        return "were left out"

    def report(self, totals: Mapping[str, int]) -> None:
        logger.info("Found %d group(s), and %d sentence(s) with no counterpart.", totals["groups"], totals["alone"])


def _files_in(folder: Path) -> dict[str, Path]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.as_posix(): folder / path for path in paths if not any(part[0] == "." for part in path.parts)}


def _without_endings(files: dict[str, Path]) -> dict[str, Path]:
    """Name `a.en.txt` as `a`, unless two files would then share a name."""
    stems = [(Path(name).parent / Path(name).name.partition(".")[0]).as_posix() for name in files]
    return dict(zip(stems, files.values(), strict=True)) if len(set(stems)) == len(stems) else files


def _paths(source: Path, target: Path) -> list[tuple[str, Path, Path]]:
    if source.is_dir() != target.is_dir():
        raise AlignmentError(f"Give two files or two folders. Only one of {source} and {target} is a folder.")
    if not source.is_dir():
        return [("", source, target)]
    sides = [_files_in(source), _files_in(target)]
    sides = max(sides, list(map(_without_endings, sides)), key=lambda both: len(both[0].keys() & both[1].keys()))
    if not (names := sorted(sides[0].keys() & sides[1].keys())):
        raise AlignmentError(f"No file in {source} has one of the same name in {target}.")
    if alone := [str(side[name]) for side in sides for name in side.keys() - names]:
        logger.warning("%d file(s) have no partner, and were left out: %s", len(alone), ", ".join(sorted(alone)[:5]))
    return [(name, sides[0][name], sides[1][name]) for name in names]


def pair_files(
    source: StrPath,
    target: StrPath,
    output: StrPath | None = None,
    *,
    align: Align = None,
    lines: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Pair the sentences of two documents, as `nmt-align sentences` does, or of two folders of them.

    A stopped run can be resumed. Under `accelerate launch`, the processes that call this share a folder's files.

    Args:
        source: A file of plain text, HTML, DOCX, Markdown, SRT or WebVTT, or a folder of them. All but plain text need
            the extra `documents`.
        target: Its translation, or a folder of translations with the same names. Their endings may differ.
        output: The file to write, or None for standard output.
        align: An `Aligner` or a pipeline, or a function that loads one. The default is `Aligner.load()`.
        lines: The files have one sentence a line already.
        format: `tsv`, `jsonl`, `tmx` or `groups`. By default the name of `output` decides, and otherwise it is `tsv`.
        encoding: The encoding of the documents, unless a file names its own.
        strict: Raise for an empty or unreadable document. If False, warn and leave it out.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `documents` and how many were `bad`, the number of `groups` with both sides, and the number of
        sentences that are `alone`.

    Example:
        >>> pair_files("examples/article.en", "examples/article.de", "article.tsv")
        {'documents': 1, 'bad': 0, 'groups': 5, 'alone': 1}
    """
    files, align = Corpus(source, target, encoding=encoding), Aligner.load if align is None else align
    totals = run_on_file(SentencesTask(lines), files, output, align, format=format, strict=strict, restart=restart)
    return {"documents": totals.pop("pairs"), **totals}
