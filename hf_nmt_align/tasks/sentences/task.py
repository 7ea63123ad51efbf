"""Pair the sentences of documents and their translations."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...aligner import Aligner, as_aligner
from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError, EmptyPairError, require_choice
from ...core.progress import Progress, progress_bar
from ...core.sentences import MAX_CHARACTERS
from ...documents.pairing import UNRELATED, Group, pair_passages, seem_unrelated
from ...documents.splitting import Passage, on_one_line, split_lines, split_sentences
from ...io.cache import digest
from ...io.output_names import refuse_misleading_name
from ...io.table import format_named_by
from ...io.text_file import StrPath, TextFile
from ..running import Job, Written, run_job
from .writers import WRITERS

logger = logging.getLogger(__name__)

MAX_SENTENCES = 200_000

_Languages = Sequence[str | None]


def pair_sentences(
    source: str | Sequence[str], target: str | Sequence[str], *, align: Any = None
) -> list[dict[str, Any]]:
    """
    Split a document and its translation into sentences, and find which go together.

    Args:
        source: Running text, with any line breaks, or a list of its sentences.
        target: The same for the translation.
        align: An `Aligner` or a pipeline, whose languages help to split the text. The default is `Aligner.load()`.

    Returns:
        A dict for each group, in order: its `source` and `target` text, a `score` from 0 to 1, the indices of its
        `source_sentences` and `target_sentences`, and its `source_span` and `target_span` in characters. A list counts
        as its sentences joined by line breaks. A sentence with no counterpart has a group with one side empty.

    Example:
        >>> groups = pair_sentences("It rained. We stayed in. Bye!", "Es regnete, also blieben wir drinnen. Tschüss!")
        >>> [(group["source_sentences"], group["target_sentences"]) for group in groups]
        [([0, 1], [0]), ([2], [1])]
    """
    for text in (source, target):
        if not (isinstance(text, str) or (isinstance(text, Sequence) and all(isinstance(one, str) for one in text))):
            raise AlignmentError(
                f"Expected a text or a list of sentences, got {text!r:.60}. For files, use `pair_files`."
            )
    aligner = Aligner.load() if align is None else as_aligner(align)
    texts = [
        text if isinstance(text, str) else "\n".join(one.replace("\n", " ").replace("\r", " ") for one in text)
        for text in (source, target)
    ]
    are_lines = [not isinstance(text, str) for text in (source, target)]
    groups, is_unrelated = _paired(_split(texts, are_lines, (aligner.src_lang, aligner.tgt_lang)), texts, aligner)
    if is_unrelated:
        logger.warning("%s.", UNRELATED.capitalize())
    return groups


def _split(
    texts: Sequence[str], are_lines: Sequence[bool], languages: _Languages, origin: str = ""
) -> list[list[Passage]]:
    sides = []
    for name, text, is_lines, language in zip(("source", "target"), texts, are_lines, languages, strict=True):
        if len(text) > MAX_CHARACTERS:
            raise BadPairError(f"the {name} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}", origin)
        sides.append(split_lines(text) if is_lines else split_sentences(text, language))
        if len(sides[-1]) > MAX_SENTENCES:
            raise BadPairError(f"the {name} has {len(sides[-1]):,} sentences; the limit is {MAX_SENTENCES:,}", origin)
        if not any(one.text for one in sides[-1]):
            raise EmptyPairError(f"the {name} is empty", origin)
    return sides


def _paired(
    sides: Sequence[Sequence[Passage]], texts: Sequence[str], aligner: Aligner, progress: Progress | None = None
) -> tuple[list[dict[str, Any]], bool]:
    """Return the groups as dicts, and whether the documents seem unrelated. Blank lines are in no group."""
    numbers = [[k for k, one in enumerate(side) if one.text] for side in sides]
    filled = [
        [side[k]._replace(starts_paragraph=side[k].starts_paragraph or not side[k - 1].text) for k in own]
        for side, own in zip(sides, numbers, strict=True)
    ]
    groups = pair_passages(filled, aligner.model, progress=progress)

    def described(group: Group) -> Iterator[tuple[str, Any]]:
        for k, (name, indices) in enumerate((("source", group.source), ("target", group.target))):
            start = filled[k][indices.start].start if indices.start < len(filled[k]) else len(texts[k])
            end = filled[k][indices[-1]].end if indices else start
            yield name, on_one_line(texts[k][start:end])
            yield f"{name}_sentences", [numbers[k][index] for index in indices]
            yield f"{name}_span", [start, end]
        yield "score", round(group.score, 4)

    return [dict(described(group)) for group in groups], seem_unrelated(groups, aligner.model)


@dataclass
class _Documents:
    """Pairs of files, each with the name by which the output knows it."""

    files: list[tuple[str, TextFile, TextFile]]

    @property
    def total(self) -> int:
        return len(self.files)

    def digest(self) -> str:
        return digest((name, source.digest(), target.digest()) for name, source, target in self.files)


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
    align: Any = None,
    lines: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Pair the sentences of two text files, as `nmt-align sentences` does, or of two folders of them.

    A stopped run can be resumed. Under `accelerate launch`, the processes that call this share a folder's files.

    Args:
        source: A document, or a folder of them.
        target: Its translation, or a folder of translations with the same names. Their endings may differ.
        output: The file to write, or None for standard output.
        align: An `Aligner` or a pipeline, or a function that loads one. The default is `Aligner.load()`.
        lines: The files have one sentence a line already.
        format: `tsv`, `jsonl`, `tmx` or `groups`. By default the name of `output` decides, and otherwise it is `tsv`.
        encoding: The encoding of the documents.
        strict: Raise for an empty or unreadable document. If False, warn and leave it out.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `documents` and how many were `bad`, the number of `groups` with both sides, and the number of
        sentences that are `alone`.

    Example:
        >>> pair_files("examples/article.en", "examples/article.de", "article.tsv")
        {'documents': 1, 'bad': 0, 'groups': 5, 'alone': 1}
    """
    format = format or format_named_by(output) or "tsv"
    require_choice("format", format, WRITERS)
    refuse_misleading_name(output, "sources" if format == "groups" else format)
    paths = _paths(Path(source), Path(target))
    documents = _Documents([(name, TextFile(own, encoding), TextFile(other, encoding)) for name, own, other in paths])

    def read(files: Sequence[TextFile], languages: _Languages) -> tuple[list[list[Passage]], list[str]]:
        try:
            texts = [file.text(MAX_CHARACTERS) for file in files]
        except AlignmentError as error:
            raise BadPairError(str(error)) from error
        return _split(texts, [lines] * 2, languages, " and ".join(file.name for file in files)), texts

    def prepare() -> Job:
        for _, *files in documents.files if strict or documents.total == 1 else ():  # before the model is loaded
            read(files, [None, None])
        aligner = Aligner.load() if align is None else as_aligner(align)
        writer = WRITERS[format](aligner.src_lang, aligner.tgt_lang)

        def written(item: tuple[str, TextFile, TextFile]) -> Written:
            (name, *files), ending = item, writer.ending * (item is documents.files[-1])
            if isinstance(found := caught(read, files, (aligner.src_lang, aligner.tgt_lang)), BadPairError):
                return Written([ending], found)
            with progress_bar(sum(map(len, found[0])), "Reading", hidden=documents.total > 1, unit="sentences") as bar:
                groups, is_unrelated = _paired(*found, aligner, bar.update)
            paired = sum(bool(one["source"] and one["target"]) for one in groups)
            warnings = [f"{files[0].name} and {files[1].name}: {UNRELATED}."] * is_unrelated
            counts = {"groups": paired, "alone": len(groups) - paired}
            return Written([writer.document(name, groups) + ending], None, warnings, counts)

        def work(items: list[Any], progress: Progress) -> list[Written]:
            progress(len(results := list(map(written, items))))
            return results

        options = {"format": format, "lines": lines, "encoding": encoding}
        return Job(documents, documents.files, aligner, work, options, [writer.start], unit="documents")

    inputs = [str(path) for _, *both in paths for path in both]
    counts = run_job(prepare, inputs, [output], strict=strict, restart=restart, outcome="were left out")
    return {"documents": counts["pairs"], **{name: counts.get(name, 0) for name in ("bad", "groups", "alone")}}
