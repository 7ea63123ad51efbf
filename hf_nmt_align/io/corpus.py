"""The one reader of files: a parallel corpus in any format, joined with its link files."""

import copy
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.bad_pairs import SAMPLE_SIZE, caught, check_items
from ..core.errors import AlignmentError, BadPairError, MissingLanguagesError, NoValidPairError, require_choice
from ..core.languages import english_name
from ..core.lazy import imported
from ..core.links import NO_LINKS, LinkSet
from ..core.sentences import Item, SentencePair, looks_raw, looks_unsegmented
from . import arrow, lines
from .cache import digest
from .columns import Columns
from .documents.document import Document
from .documents.reading import read_document
from .lines import Rows
from .link_file import LinkFile, link_encodings
from .records import Record, as_records, links_in, pair_from_record, plain_pair
from .table import FORMATS, guess_format
from .text_file import OVERLONG, StrPath, TextFile

if TYPE_CHECKING:
    from .l10n.bilingual import BilingualFile

logger = logging.getLogger(__name__)

_SIDES = {"source", "target"}
_STORED_WORDS = {"source_words", "target_words"}

Inspect = Callable[[SentencePair], None]  # raises if something is wrong with the pair


@dataclass(eq=False)
class Corpus:
    """
    Sentence pairs in a file, with their links, read one at a time.

    Give it to any function that takes pairs. It holds no text in memory, so it suits a corpus of any size, while
    `load_corpus` reads the same files into a dataset. The arguments are the input options of the commands.

    Args:
        data: A file, `-` for standard input, a dataset, or the name or folder of a dataset.
        target: The file of targets, if `data` holds only the sources.
        links: A file of ready-made links, such as `align` writes. Tasks use these, if they are given no aligner.
        links_base: 1 if those links, in their file or in a column of `data`, count words from 1.
        links_encoding: The encoding of that file. By default a link file is UTF-8 or, failing that, in `encoding`.
        gold_links: A file of gold links, to learn from or to score against.
        gold_base: 1 if the gold links, in their file or in a column of `data`, count words from 1.
        silver_links: A file of zero-based automatic links, to learn from where there are no gold ones.
        src_lang: The source language, for data whose columns are named by language.
        tgt_lang: The target language, likewise.
        source_column: The name of the source's column, or its number from 1.
        target_column: The same for the target.
        header: Whether the first row of a TSV or CSV file is a header. By default its content decides.
        raw: True splits words by the Unicode rules, and False at spaces only. By default it is False wherever you count
            the words, as in `align_file` or beside links, and otherwise True. XLIFF, TMX and PO are always raw.
        input_format: `bars`, `tsv`, `csv`, `jsonl`, `json`, `parquet`, `xliff`, `tmx`, `po`, `sources` or `dataset`, if
            the name does not show it.
        encoding: The encoding of the text, unless the file declares its own.
        dataset_config: The dataset's configuration, such as `de-en`.
        split: The dataset's split. Giving one says that `data` names a dataset.
        need_target: False if the pairs may lack a target, which a translation model then supplies.
        whole_files: Take `data` and `target` each as one document, in a format of `pair_files`. There is then one pair.

    Example:
        >>> corpus = Corpus("examples/en-fr.txt", links="examples/en-fr.links")
        >>> sum(verdict["keep"] for verdict in filter_pairs(corpus))
        6
    """

    data: Any
    target: StrPath | None = None
    _: KW_ONLY
    links: StrPath | None = None
    links_base: int = 0
    links_encoding: str | None = None
    gold_links: StrPath | None = None
    gold_base: int = 0
    silver_links: StrPath | None = None
    src_lang: str | None = None
    tgt_lang: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    header: bool | None = None
    raw: bool | None = None
    input_format: str | None = None
    encoding: str = "utf-8"
    dataset_config: str | None = None
    split: str | None = None
    need_target: bool = True
    whole_files: bool = False

    def __post_init__(self) -> None:
        if self.input_format is not None:
            require_choice("input format", self.input_format, [*FORMATS, "dataset"])
        if self.whole_files and not self.target:
            raise AlignmentError("To take whole files as documents, give two: the source and its translation.")
        if self.whole_files:
            self.raw = True
        if isinstance(self.data, Iterator):  # it is read more than once
            self.data = list(self.data)
        self.ignores_stored_words = False  # those that a result of ours lists beside its text
        given = self.data, self.target, self.links, self.gold_links, self.silver_links
        self.paths = [os.fspath(path) for path in given if isinstance(path, str | os.PathLike)]
        self.files: list[TextFile] = []  # the text: no file for a dataset, one for pairs, or one for each side
        self.name = "the dataset"
        if isinstance(self.data, str | os.PathLike):
            is_dataset = self.input_format == "dataset" or self.split or self.dataset_config or Path(self.data).is_dir()
            if self.target or not is_dataset:
                self.files = [TextFile(path, self.encoding, blanks_overlong=True) for path in given[:2] if path]
            self.name = " and ".join(file.name for file in self.files) or str(self.data)

    def as_raw(self) -> "Corpus":
        """Return this corpus for a model to link afresh, so split as raw text, unless the user has said otherwise."""
        if self.raw is False:
            return self
        corpus = copy.copy(self)  # which shares the files, since a pipe can be read only once
        corpus.raw = corpus.ignores_stored_words = True
        return corpus

    def as_raw_unless_it_has(self, *roles: str) -> "Corpus":
        """As `as_raw`. But if some pair has links in one of these `roles`, keep the words that they count."""
        if self.raw is False or self.gold_links or self.silver_links or (self.links and "links" in roles):
            return self
        with suppress(MissingLanguagesError):  # it cannot be read until the model has named them
            records = (record for _, record in self.rows() if isinstance(record, Mapping) and record.keys() != _SIDES)
            if not any(_holds_a_link(record, roles) for record in records):
                return self.as_raw()
        return self

    def for_learning(self) -> "Corpus":
        """
        Return this corpus as raw text if it has no links and is plainly not tokenised.

        Tokenised text keeps its words, since those are what the user will give to the model that has learnt from it.
        """
        if self.raw is not None:
            return self
        with suppress(MissingLanguagesError):
            pairs = [pair for pair in islice(self, SAMPLE_SIZE) if isinstance(pair, SentencePair)]
            if looks_raw(pair.source for pair in pairs) or looks_raw(pair.target for pair in pairs if pair.target):
                return self.as_raw_unless_it_has("links", "gold", "silver")
        return self

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """The languages that the user named, or else those that a bilingual file names."""
        own: Sequence[str | None] = None, None
        with suppress(MissingLanguagesError):  # the model may know them
            if self.bilingual:
                own = [code if code and english_name(code) else None for code in self.bilingual.languages]
        return self.src_lang or own[0], self.tgt_lang or own[1]

    @property
    def columns(self) -> Columns:
        return Columns(self.source_column, self.target_column, self.src_lang, self.tgt_lang, self.header)

    @cached_property
    def format(self) -> str | None:
        """The row of `FORMATS` that reads the text, or None for a dataset or two files."""
        return self.input_format or guess_format(self.files[0], self.need_target) if len(self.files) == 1 else None

    @cached_property
    def bilingual(self) -> "BilingualFile | None":
        """The XLIFF, TMX or PO file that the pairs are read from, if it is one."""
        row = FORMATS[self.format or "bars"]
        return imported(row.read)(self.files[0], self.columns) if row.is_bilingual else None

    @cached_property
    def documents(self) -> list[Document]:
        """The two files, if they are taken whole."""
        return list(map(read_document, self.files)) if self.whole_files else []

    @property
    def has_lines(self) -> bool:
        """Whether the pairs are lines of text, and not the rows of a dataset or a binary file."""
        return FORMATS[self.format].is_text if self.format else bool(self.files)

    @cached_property
    def _dataset(self) -> Any:
        if isinstance(self.data, str | os.PathLike):
            return arrow.open_dataset(self.name, self.dataset_config, self.split)
        return arrow.choose_split(as_records(self.data), self.split, "The dataset")

    def rows(self) -> Rows:
        """Yield each pair's line or row number, and its record as the format's reader gives it."""
        if self.bilingual:
            return self.bilingual.rows()
        if self.whole_files:
            return iter([(1, {"source": self.documents[0].text, "target": self.documents[1].text})])
        if self.format:
            return FORMATS[self.format].rows(self.files[0], self.columns)
        return lines.read_parallel(*self.files) if self.files else enumerate(self._dataset, 1)

    @cached_property
    def total(self) -> int:
        """The number of pairs, good and bad."""
        return sum(1 for _ in self.rows())

    @cached_property
    def link_files(self) -> dict[str, LinkFile]:
        """The link files by the field of `SentencePair` that they fill. Each is known to cover the corpus."""
        given = {"links": self.links, "gold": self.gold_links, "silver": self.silver_links}
        files = {}
        has_ids = any(given.values()) and self.format in (None, "sources")
        ids = lines.sentence_ids(*self.files) if has_ids else []
        for role, path in given.items():
            if path is not None:
                encodings = link_encodings(
                    self.encoding, self.links_encoding if role == "links" or not self.links else None
                )
                files[role] = LinkFile(path, getattr(self, f"{role}_base", 0), encodings, is_gold=role == "gold")
                files[role].expect(self.total, self.name, ids)
                if ids != sorted(ids) and len(set(ids)) == len(ids) and not files[role].format.is_sparse:
                    raise AlignmentError(f"The sentences of {self.name} are out of order, so {path} may not fit them.")
        return files

    def __iter__(self) -> Iterator[Item]:
        """Yield each `SentencePair`, or a `BadPairError` in its place. A fault of the whole file is raised."""
        place, columns = f"{self.name}, {'line' if self.has_lines else 'row'}", self.columns
        # Where links come from a file, their base says nothing about the links beside the text.
        bases = 0 if self.links else self.links_base, 0 if self.gold_links else self.gold_base
        is_bilingual = bool(self.bilingual)
        raw = bool(self.raw) or is_bilingual
        is_plain = self._is_plain_text and not raw and not self.source_column and not self.target_column
        overlong = [file.overlong for file in self.files]
        roles = list(self.link_files)
        entries = zip(*(file.entries() for file in self.link_files.values()), strict=False) if roles else repeat(())
        for (number, record), from_files in zip(self.rows(), entries, strict=False):
            origin = f"{place} {number}"
            try:
                if any(overlong) and any(number in numbers for numbers in overlong):
                    raise BadPairError(OVERLONG)
                if isinstance(record, BadPairError):
                    raise record
                for links, _ in from_files:
                    if isinstance(links, BadPairError):
                        raise links
                if self.ignores_stored_words and isinstance(record, Mapping):
                    record = {key: value for key, value in record.items() if key not in _STORED_WORDS}
                if is_plain and record.keys() == _SIDES:
                    pair = plain_pair(record, origin)
                else:
                    pair = pair_from_record(record, columns, raw, origin, self.need_target, bases)
            except BadPairError as error:
                yield type(error)(error.cause, origin)
                continue
            if is_bilingual:
                pair = replace(pair, unit=record["unit"])
            if roles:
                for role, (links, stored) in zip(roles, from_files, strict=True):
                    pair = _with_links(pair, role, links, stored)
            if self.whole_files:  # their blocks and times help to pair the sentences
                pair = replace(pair, record={**pair.record, "documents": self.documents})
            yield pair

    @property
    def _is_plain_text(self) -> bool:
        """Whether every record has its text under `source` and `target`, as strings."""
        return len(self.files) == 2 or self.format in ("bars", "tsv", "csv")

    def digest(self) -> str:
        """Return a hash of the content, and of how it is read."""
        files = [*self.files, *(links.file for links in self.link_files.values())]
        options = (
            self.whole_files or self.format,
            self.encoding,
            self.columns,
            bool(self.raw),
            self.ignores_stored_words,
            self.need_target,
            self.links_base,
            self.gold_base,
        )
        return digest(chain((file.digest() for file in files), () if self.files else self.rows(), options))

    def check(self, strict: bool = False, inspect: Inspect | None = None) -> None:
        """
        Read everything once, so that a faulty file is refused before any work starts.

        With `strict`, a bad pair is raised. So is any error that `inspect` raises for a pair, strict or not.
        """
        if self._is_plain_text and not (strict or inspect or self.link_files):
            # A later pair can only be bad by itself, so beyond the sample it is enough to read and count the rows.
            is_parallel = not (self.format or self.whole_files)
            self.total = lines.require_equal_counts(*self.files) if is_parallel else sum(1 for _ in self.rows())
            sample = list(islice((item for item in self if isinstance(item, SentencePair)), SAMPLE_SIZE))
            first_fault = None if sample else check_items(self, strict)[2]
        else:
            self.total, sample, first_fault = check_items(self, strict, inspect)
        if not sample:
            has_columns = self.format and FORMATS[self.format].has_columns
            advice = " To choose the columns of a table, use --source-column and --target-column." * bool(has_columns)
            cause = f". {first_fault}.{advice}" if first_fault else ": it is empty."
            raise NoValidPairError(f"No valid pair in {self.name}{cause}")
        for side in () if self.raw else ("source", "target"):
            if looks_unsegmented(sentence for pair in sample if (sentence := getattr(pair, side))):
                logger.warning(
                    "The %s looks like text written without spaces, so whole phrases will count as words. "
                    "Use --raw (`raw=True` in Python) to split it.",
                    side,
                )

    def has_links(self, besides_gold: bool = False) -> bool:
        """Whether over a tenth of the first 100 pairs have links. One is too few, as `1990-1995` looks like a link."""
        pairs = (pair for pair in islice(self, SAMPLE_SIZE) if isinstance(pair, SentencePair))
        sample = [(pair.links or NO_LINKS) if besides_gold else pair.ready_links for pair in pairs]
        return sum(bool(links.possible) for links in sample) > len(sample) / 10


def _holds_a_link(record: Record, roles: Sequence[str]) -> bool:
    found = caught(links_in, record)
    return isinstance(found, dict) and any(found.get(role, NO_LINKS) not in (NO_LINKS, frozenset()) for role in roles)


def _with_links(pair: SentencePair, role: str, links: LinkSet | None, stored: Record) -> SentencePair:
    if role == "silver":
        return replace(pair, silver=(links or NO_LINKS).possible)
    if role == "gold":
        return replace(pair, gold=links or NO_LINKS)
    if links is None:  # `align` found the pair bad, and no other links may stand in for the missing ones
        return replace(pair, links=None, gold=None, silver=None)
    # `replace` would take a tenth of the time of reading a corpus.
    return SentencePair(pair.source, pair.target, pair.origin, links, pair.gold, pair.silver, stored, pair.unit)


def as_corpus(pairs: Any) -> Corpus:
    if not isinstance(pairs, Corpus | str | os.PathLike):
        raise AlignmentError(f"Expected a path or a `Corpus`, got {pairs!r:.60}. A dataset goes in `Corpus(dataset)`.")
    return pairs if isinstance(pairs, Corpus) else Corpus(pairs)
