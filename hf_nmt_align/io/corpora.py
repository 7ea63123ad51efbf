"""Several files of pairs, or all the localisation files in some folders, read as one corpus."""

import copy
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from ..core.errors import AlignmentError, NoPairsError, NoValidPairError
from ..core.sentences import Item
from .cache import digest
from .corpus import Corpus, Inspect
from .table import FORMATS, format_named_by, guess_format
from .text_file import StrPath, TextFile

logger = logging.getLogger(__name__)

_NOT_THE_PROJECTS = ("node_modules", "site-packages")


class Corpora(Corpus):
    """Each of the `parts` is read by itself, in its own format and languages."""

    def __init__(self, parts: Sequence[Corpus]) -> None:
        super().__init__((), src_lang=parts[0].src_lang, tgt_lang=parts[0].tgt_lang, raw=parts[0].raw)
        self.parts = list(parts)
        self.paths = [path for part in parts for path in part.paths]
        self.name = f"the {len(parts)} files"

    def as_raw(self) -> "Corpora":
        corpora = copy.copy(self)
        corpora.parts = [part.as_raw() for part in self.parts]
        return corpora

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """Those that all the parts share."""
        sources, targets = map(set, zip(*(part.languages for part in self.parts), strict=True))
        return sources.pop() if len(sources) == 1 else None, targets.pop() if len(targets) == 1 else None

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self.parts)

    def digest(self) -> str:
        return digest([(part.name, part.digest()) for part in self.parts])

    def check(self, strict: bool = False, inspect: Inspect | None = None) -> None:
        """A project has files that are not translated yet, and those are passed over."""
        readable = []
        for part in self.parts:
            try:
                with suppress(NoValidPairError):  # its bad pairs are reported like any others
                    part.check(strict, inspect)
                readable.append(part)
            except NoPairsError as error:
                logger.warning("%s It was skipped.", error)
        if not any(part.total for part in readable):
            raise NoPairsError("None of the files has a translation beside its source.")
        self.parts, self.total = readable, sum(part.total for part in readable)


def parts_of(corpus: Corpus) -> list[Corpus]:
    return corpus.parts if isinstance(corpus, Corpora) else [corpus]


def localisation_files(folder: StrPath) -> list[Path]:
    """Return the XLIFF, TMX and PO files at any depth. Hidden folders and installed packages are not searched."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_THE_PROJECTS)
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith(".") and not name.endswith(".pot"))
        found += [path for path in paths if FORMATS[format_named_by(path) or "bars"].is_bilingual]
    return found


def corpus_of(paths: Sequence[StrPath], **options: Any) -> Corpus:
    """Read files and folders. A lone folder with no localisation file in it is a dataset, as it is to `Corpus`."""
    files: dict[Path, StrPath] = {}  # a file that is named twice is read once
    for path in paths:
        own: Sequence[StrPath] = localisation_files(path) if Path(path).is_dir() else [path]
        if not own and len(paths) > 1:
            raise AlignmentError(f"{path} has no XLIFF, TMX or PO file.")
        files |= {Path(file).resolve(): file for file in own}
    if not paths:
        raise AlignmentError("No file was named.")
    if len(paths) == 1 and not (files and Path(paths[0]).is_dir()):
        return Corpus(paths[0], **options)
    return Corpora([Corpus(file, **options) for file in files.values()])


def holds_both_sides(path: StrPath, encoding: str) -> bool:
    """Whether a file is plainly one of pairs, and not one side of a parallel text."""
    if Path(path).is_dir() or format_named_by(path):
        return True
    if not Path(path).is_file():  # a pipe can be read only once
        return False
    format = guess_format(TextFile(path, encoding), need_target=False)
    return format == "bars" or FORMATS[format].is_bilingual
