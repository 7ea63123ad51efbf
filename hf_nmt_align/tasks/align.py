"""`nmt-align align` and `explain`, which write the aligner's own results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, ClassVar

import numpy as np

from ..aligner import Aligner, as_aligner
from ..core.alignment import Alignment
from ..core.contribution import Contribution, Relevance
from ..core.errors import AlignmentError
from ..core.pharaoh import format_pharaoh
from ..core.sentences import Sentence, SentencePair
from ..io.corpus import Corpus
from ..io.output_names import chosen_format
from ..io.text_file import StrPath
from .linking import Align, with_aligner
from .page.reader import Page, describe_aligner, heat_map, languages_of
from .running import run_on_file
from .task import Output, Result, Task

_NO_PAIR = SentencePair(Sentence.from_words([]), Sentence.from_words([]))


@dataclass
class AlignTask(Task):
    """
    Link the words of each sentence pair.

    Prints one line for each pair, such as `0-0 1-2`: source word 0 goes with target word 0, and 1 with 2. The line of
    a bad pair is empty.
    """

    matrix: Annotated[bool, "Add the method's raw scores to each JSON line."] = False

    formats: ClassVar[tuple[str, ...]] = ("pharaoh", "jsonl")
    examples: ClassVar[Result] = {
        **{key: [""] for key in ("source_words", "target_words", "labels", "relevance_labels")},
        **{key: [[0]] for key in ("source_offsets", "target_offsets", "links")},
        **{key: [0] for key in ("best_source", "best_history")},
        **{key: [0.0] for key in ("scores", "source_gain", "source_relevance", "history_relevance")},
        **{key: [[0.0]] for key in ("matrix", "history_matrix")},
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._is_format_chosen = True

    @property
    def aligner(self) -> Aligner:
        return as_aligner(self.linker)

    def with_words(self, corpus: Corpus) -> Corpus:
        """The user counts these words, so they are split as raw text only on request."""
        return corpus.as_raw() if corpus.raw else corpus

    def start(self, align: Align, strict: bool) -> None:
        self.pairs, self.linker = with_aligner(self.pairs, align, strict)
        if self.aligner.explains and not self._is_format_chosen:
            self.format = "jsonl"

    def options(self) -> dict[str, object]:
        return super().options() | {"labels": self.aligner.explains}

    def result(self, alignment: Alignment) -> Result:
        return {"links": alignment.links} if self.format == "pharaoh" else alignment.to_dict(self.matrix)

    def blank(self) -> Result:
        nothing = np.zeros((0, 0))
        relevance = Relevance(nothing, nothing) if self.aligner.has_relevances else None
        contribution = Contribution(np.zeros(0), relevance) if self.aligner.labels_words else None
        return Alignment(_NO_PAIR, {}, nothing, contribution=contribution).to_dict(self.matrix)

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        chosen = chosen_format(path, format, self.formats)
        self._is_format_chosen = chosen is not None
        needs_json = self.matrix or not self.pairs.need_target
        if needs_json and chosen == "pharaoh":
            raise AlignmentError("Pharaoh lines cannot hold a translation or a matrix. The format must be jsonl.")
        return super().outputs(path, chosen or ("jsonl" if needs_json else None))

    def text(self, item: Any, result: Result | None) -> str:
        if result and self.format == "pharaoh":
            return format_pharaoh(result["links"]) + "\n"
        return super().text(item, result)


@dataclass
class ExplainTask(AlignTask):
    """
    Say what drove each word of a translation.

    Labels a target word CFS if the source drove it, and CFT if the earlier target words did. It needs a translation
    model as --model. It prints JSON lines or, for -o NAME.html, writes the page of `view`.
    """

    matrix: Annotated[bool, "Add the relevance of every word to every target word."] = False

    formats = ("jsonl", "html")
    documents = ("html",)

    def with_words(self, corpus: Corpus) -> Corpus:
        return corpus.as_raw() if self.format == "html" else super().with_words(corpus)

    def start(self, align: Align, strict: bool) -> None:
        if self.matrix and self.format == "html":
            raise AlignmentError("--matrix would have no effect, because a page always has its heat maps.")
        super().start(align, strict)

    def result(self, alignment: Alignment) -> Result:
        if self.format == "html":
            return alignment.to_dict() | {"matrix": heat_map(alignment.matrix)}
        return super().result(alignment)

    def assemble(self, results: Iterator[Result | None], stream: BinaryIO) -> None:
        numbered = [result | {"number": number} for number, result in enumerate(results, 1) if result]
        _, origin = describe_aligner(self.aligner)
        languages = languages_of(self.pairs, self.linker)
        Page(numbered, f"The links are {origin}.", languages, warnings=self.warned).write(stream)


def align_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Align,
    format: str | None = None,
    return_matrix: bool = False,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Link the words of every pair in a file, as `nmt-align align` and `explain` do. A stopped run can be resumed.

    Memory does not grow with the file. Under `accelerate launch`, the processes that call this share the work.

    Args:
        pairs: A `Corpus`, or the path of one that needs no options.
        output: The file to write, or None for standard output. If an earlier run on it was stopped, this one goes on.
        align: An `Aligner` or a pipeline. Or a function that loads one, which is called once the input is checked.
        format: `pharaoh` for lines such as `0-0 1-2`, or `jsonl` for whole results. By default the name of `output`
            decides. Otherwise it is `pharaoh`, unless there are labels, matrices or translations to write.
        return_matrix: Add the method's raw scores to each JSON line.
        strict: Raise a bad pair. If False, warn and write an empty line, so that the lines stay in step.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, and how many of them were `bad`.

    Example:
        >>> align_file("examples/en-fr.txt", "en-fr.links", align=Aligner.load())
        {'pairs': 6, 'bad': 0}
    """
    return run_on_file(AlignTask(return_matrix), pairs, output, align, format=format, strict=strict, restart=restart)
