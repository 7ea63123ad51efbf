"""The shape of every task: a reader, a function over results, and a writer. `running.py` does all the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, BinaryIO, ClassVar, NamedTuple

from ..core.alignment import Alignment
from ..core.errors import BadPairError
from ..core.progress import Progress
from ..io.corpus import Corpus
from ..io.inputs import can_be_read_again, read_pairs
from ..io.json_lines import json_line
from ..io.output_names import chosen_format
from ..io.processes import ALONE, Processes
from ..io.results import Columnar
from ..io.resume import Assemble
from ..io.text_file import StrPath
from ..linker import GivenLinks, Linker
from .linking import Align, with_linker

#: What a task makes of one pair, as JSON values.
Result = dict[str, Any]

EMPTY_LINE = "got an empty line"


class Output(NamedTuple):
    """
    One file that a run writes.

    Attributes:
        path: Its name, or None for standard output.
        text: Takes an item and its result, which is None for a bad pair, and returns what they add to the file.
        assemble: For a whole document, which is made at the end. `text` then gives a JSON line for this to read.
        header: Returns what the file starts with. It is called once the task has started.
    """

    path: StrPath | None
    text: Callable[[Any, Result | None], str]
    assemble: Assemble | None = None
    header: Callable[[], str] = str


@dataclass
class Task:
    """
    One use of links. Most tasks define only `result`, and a `blank` with the same keys.

    A task's dataclass fields are its options. Annotate each with a line of help, and it becomes a flag. The class's
    docstring is the command's help. An instance serves one run.

    A run on files calls `outputs`, which settles the format, then `with_words` if a model is to run, `start` and
    `adapt`. It then passes windows of the items from `read` to `results`, and each result to `text`. A run in memory
    does the same, without the writer.
    """

    formats: ClassVar[tuple[str, ...]] = ("jsonl",)  # the first is the default
    documents: ClassVar[tuple[str, ...]] = ()  # those of the formats that `assemble` writes
    examples: ClassVar[Result] = {}  # a typical value for each key that may be empty, which gives its column a type
    counted: ClassVar[tuple[str, ...]] = ()  # the names that `counts` may return
    failures: ClassVar[tuple[str, ...]] = ()  # the totals that give the command exit status 1. An error then gives 2
    unit: ClassVar[str] = "pairs"  # what an item is. Any larger unit is saved one at a time
    window: ClassVar[int | None] = None  # how many items are saved together, unless the linker is to decide
    activity: ClassVar[str] = "Aligning"  # for the progress bar

    def __post_init__(self) -> None:
        """A subclass checks its options here. The attributes below are filled in as the run starts."""
        self.pairs: Any = None  # a `Corpus`, or whatever a Python call was given
        self.features: Mapping[str, Any] = {}  # those of the dataset, if the pairs are one
        self.linker: Linker = GivenLinks()
        self.format = "jsonl"
        self.warned: list[str] = []  # the warnings of a run on files, but for those that its results give

    # The reader

    def with_words(self, corpus: Corpus) -> Corpus:
        """Return the corpus as a model is to read it. Nobody counts these words, so they are split properly."""
        return corpus.as_raw()

    def has_links(self, corpus: Corpus) -> bool:
        """Return True if the corpus brings the links that this task needs, so that a command need run no model."""
        return corpus.has_links()

    def runs_no_model(self, format: str | None) -> bool:
        """Return True if this format needs no links at all."""
        return False

    def start(self, align: Align, strict: bool) -> None:
        """Check the input, and only then load the aligner."""
        self.pairs, self.linker = with_linker(self.pairs, align, strict)

    def read(self, pairs: Any) -> Iterable[Any]:
        """Return an item for each pair, which is what `results` takes."""
        if isinstance(pairs, Corpus):
            return pairs
        return read_pairs(pairs, self.linker.columns, use_links=isinstance(self.linker, GivenLinks))

    def pairs_in(self, pairs: Any) -> Iterable[object]:
        """Return the pairs that an aligner may learn from. It passes over any other item."""
        return self.read(pairs)

    def adapt(self, parts: Sequence[Any], processes: Processes = ALONE) -> None:
        """Let the aligner learn from all the `parts` of the input, if it has to or was asked to."""

        def read() -> Iterator[object]:
            return (pair for part in parts for pair in self.pairs_in(part))

        name = self.pairs.name if isinstance(self.pairs, Corpus) else "these pairs"
        self.linker = self.linker.for_corpus(read if all(map(can_be_read_again, parts)) else None, name, processes)

    def inputs(self) -> list[str]:
        """Return the files that are read. No output may replace one."""
        return self.pairs.paths

    def total(self) -> int:
        return self.pairs.total

    def digest(self) -> str:
        """Return a hash of the input. With `options`, it tells whether a stopped run is the same as this one."""
        return self.pairs.digest()

    def options(self) -> dict[str, object]:
        return {"format": self.format, **asdict(self)}

    # The function

    def results(self, items: Sequence[Any], progress: Progress | None) -> list[Result | BadPairError]:
        """Return a result for each item of a window."""
        alignments = self.linker.align_window(items, progress)
        return [self.result(found) if isinstance(found, Alignment) else found for found in alignments]

    def result(self, alignment: Alignment) -> Result:
        raise NotImplementedError

    def blank(self) -> Result:
        """Return what a bad pair gets from a Python call, so that all rows of a dataset have the same keys."""
        return {}

    def columns(self, features: Mapping[str, Any]) -> Columnar:
        """Say how the results go beside a dataset's own columns."""
        return Columnar({**self.examples, "error": ""})

    # The writer

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        self.format = chosen_format(path, format, self.formats) or self.formats[0]
        return [Output(path, self.text, self.assemble if self.format in self.documents else None, self.header)]

    def header(self) -> str:
        return ""

    def text(self, item: Any, result: Result | None) -> str:
        """Return a JSON line, which starts with the id of any localisation unit. A bad pair's line is empty."""
        return "\n" if result is None else json_line({**getattr(item, "unit", {}), **result}) + "\n"

    def assemble(self, results: Iterator[Any], stream: BinaryIO) -> None:
        """Write a whole document from the value of each line that `text` gave. An empty line's is None."""
        raise NotImplementedError

    # What the user is told

    def warnings(self, item: Any, result: Result) -> Sequence[str]:
        return ()

    def counts(self, result: Result) -> Mapping[str, int]:
        """Return what a result adds to the run's totals."""
        return {}

    def fate_of_bad_pairs(self) -> str:
        return "were left out" if self.format in self.documents else EMPTY_LINE

    def report(self, totals: Mapping[str, int]) -> None:
        """Log any closing message of a run on files."""
