"""Tell true translations from misaligned or truncated ones."""

import logging
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import repeat
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, BinaryIO, ClassVar, NamedTuple

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.decode import best_link_scores
from ...core.errors import AlignmentError, BadPairError
from ...core.findings import KINDS, Finding, is_at_least, kinds_as_text, parse_kinds
from ...core.progress import Progress
from ...core.sentences import Item
from ...io.corpus import Corpus
from ...io.json_lines import json_line
from ...io.output_names import refuse_misleading_name
from ...io.text_file import StrPath
from ..check.checker import EXAMPLES, Checker
from ..in_memory import run_on_pairs
from ..linking import Align
from ..running import run_on_file
from ..task import Output, Result, Task
from .verbatim import copied_format, header_of, is_document, verbatim_pairs, write_document

logger = logging.getLogger(__name__)

# Each keeps about 98% of true development pairs: the default aligner's for EVWA, and t5-small's attention for Hansards.
_MIN_SCORE = 0.5
_MIN_SHARE = 0.3


class _Copyable(NamedTuple):
    pair: Item
    line: str  # as it was read


@dataclass
class Verdicts(Task):
    """Judges each pair."""

    min_score: Annotated[float | None, "The lowest mean link score of a side. [default: 0.5 or 0.3, by method]"] = None
    min_coverage: Annotated[float, "The lowest share of linked words, on either side."] = 0.0
    drop: Annotated[str | None, "The kinds of finding that drop a pair, or all or none. [default: any major one]"] = (
        None
    )

    examples: ClassVar[Result] = {"reason": "", "findings": EXAMPLES["findings"], "cannot_judge": ""}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.drop = None if self.drop is None else kinds_as_text(self.drop)
        _require_share("min_coverage", self.min_coverage)
        if self.min_score is not None:
            _require_share("min_score", self.min_score)

    def start(self, align: Align, strict: bool) -> None:
        super().start(align, strict)
        usual_score = _MIN_SCORE if self.linker.gives_scores else _MIN_SHARE
        self._least_score = usual_score if self.min_score is None else self.min_score
        usual_kinds = "none"  # ready-made links are filtered by their scores alone
        if isinstance(self.linker, Aligner):
            self.linker, usual_kinds = self.linker.judging, "all"
        self._fatal_kinds = parse_kinds(self.drop or usual_kinds)
        self._least_severity = "minor" if self.drop else "major"

    @cached_property
    def _checker(self) -> Checker:
        languages = (self.pairs.src_lang, self.pairs.tgt_lang) if isinstance(self.pairs, Corpus) else (None, None)
        return Checker(self.linker, KINDS, languages)

    def result(self, alignment: Alignment) -> Result:
        """The weaker side sets the score: in a truncated pair the short side is linked well, and would lift a mean."""
        sizes = len(alignment.pair.source) - alignment.prefix_words, len(alignment.pair.translation)
        sides = list(zip(best_link_scores(alignment.links, alignment.scores), sizes, strict=True))
        score = min(math.fsum(best.values()) / max(size, 1) for best, size in sides)
        coverages = [len(best) / max(size, 1) for best, size in sides]
        findings, unjudged = self._checker.findings(alignment) if self._fatal_kinds else ([], None)

        reasons = [str(finding) for finding in findings if self._is_fatal(finding)]
        if score < self._least_score:
            reasons.append(f"the score {score:.2f} is below {self._least_score}")
        if min(coverages) < self.min_coverage:
            reasons.append(f"the coverage {min(coverages):.2f} is below {self.min_coverage}")
        return {
            "keep": not reasons,
            "score": score,
            "source_coverage": coverages[0],
            "target_coverage": coverages[1],
            "reason": "; ".join(reasons) or None,
            "findings": [finding._asdict() for finding in findings],
            "cannot_judge": unjudged,
        }

    def _is_fatal(self, finding: Finding) -> bool:
        return finding.kind in self._fatal_kinds and is_at_least(finding.severity, self._least_severity)

    def blank(self) -> Result:
        scores = dict.fromkeys(("score", "source_coverage", "target_coverage"), 0.0)
        return {"keep": False, **scores, "reason": "the pair is bad", "findings": [], "cannot_judge": None}


@dataclass
class FilterTask(Verdicts):
    """
    Keep the pairs that translate each other.

    They are printed as they were read.
    """

    dropped: Annotated[Path | None, "Write the dropped pairs here, bad ones included."] = None
    scores: Annotated[Path | None, "Write each pair's score and reason here, as JSON lines."] = None

    formats = ()  # it is that of the input
    counted = ("kept",)

    def read(self, pairs: Corpus) -> Iterable[_Copyable]:
        return map(_Copyable, pairs, repeat("") if pairs.bilingual else verbatim_pairs(pairs))

    def pairs_in(self, pairs: Corpus) -> Corpus:
        return pairs

    def options(self) -> dict[str, object]:
        return super().options() | {"dropped": bool(self.dropped), "scores": bool(self.scores)}

    def results(self, items: Sequence[_Copyable], progress: Progress | None) -> list[Result | BadPairError]:
        return super().results([item.pair for item in items], progress)

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        outputs = [self._copy(path, is_rest=False)]
        if self.dropped:
            outputs.append(self._copy(self.dropped, is_rest=True))
        if self.scores:
            refuse_misleading_name(self.scores, "jsonl")
            outputs.append(Output(self.scores, lambda item, result: self.text(item.pair, result)))
        return outputs

    def _copy(self, path: StrPath | None, is_rest: bool) -> Output:
        """Return the output for the kept pairs or, if `is_rest`, for the others."""
        format = copied_format(self.pairs, path)
        refuse_misleading_name(path, format)
        if is_document(format):
            return Output(path, _verdict_line, partial(self._write_document, is_rest))
        return Output(path, lambda item, result: item.line if _is_kept(result) != is_rest else "", header=self.header)

    def _write_document(self, is_rest: bool, keeps: Iterator[bool], stream: BinaryIO) -> None:
        write_document(self.pairs, keeps, stream, is_rest)

    def header(self) -> str:
        return header_of(self.pairs)

    def warnings(self, item: _Copyable, result: Result) -> Sequence[str]:
        """Say what a user who has not asked for the verdicts would otherwise miss."""
        if not self.scores and result["keep"] and result["cannot_judge"]:
            return [f"{item.pair.origin}: kept, but not judged, as {result['cannot_judge']}."]
        if not self.scores and not result["keep"] and result["findings"]:
            return [f"{item.pair.origin}: dropped for {result['reason']}"]
        return []

    def counts(self, result: Result) -> Mapping[str, int]:
        return {"kept": int(result["keep"])}

    def fate_of_bad_pairs(self) -> str:
        return "were dropped"

    def report(self, totals: Mapping[str, int]) -> None:
        hides_some = totals["kept"] < totals["pairs"] and not self.dropped
        advice = " To see the others, add --dropped FILE." if hides_some else ""
        logger.info("Kept %d of %d pairs.%s", totals["kept"], totals["pairs"], advice)


def _require_share(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise AlignmentError(f"`{name}` must be from 0 to 1, got {value!r}.")


def _is_kept(result: Result | None) -> bool:
    return result is not None and result["keep"]


def _verdict_line(item: _Copyable, result: Result | None) -> str:
    return json_line(_is_kept(result)) + "\n"


def filter_pairs(
    pairs: Any,
    *,
    align: Align = None,
    min_score: float | None = None,
    min_coverage: float = 0.0,
    drop: str | Collection[str] | None = None,
    strict: bool = True,
) -> Any:
    """
    Judge whether the two sides of each pair translate each other, by how well their words link.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes. Or a `Corpus`.
        align: An `Aligner` or a pipeline. Without one, each pair's own `links` and `scores` are used.
        min_score: Keep a pair only if, on each side, the words' best link scores average at least this. The default
            is 0.5, or 0.3 for the methods whose scores are lower, such as `attention`.
        min_coverage: Keep a pair only if, on each side, at least this share of the words is linked.
        drop: The kinds of finding that drop a pair, however slight, or `all` or `none`. With an aligner the default is
            any major or critical finding. Without one it is `none`.
        strict: Raise a bad pair, such as one with an empty side. If False, warn, give it a score of 0 and an `error`.

    Returns:
        For each pair a dict of `keep`, `score`, `source_coverage`, `target_coverage`, the `reason` for which it is
        dropped, any `findings`, and why the model `cannot_judge` it. As from the pipeline, one pair gives one dict, a
        list a list, a dataset a dataset with those columns, and anything else an iterator.

    Example:
        >>> filter_pairs({"source": "Hello . Call us .", "target": "Hallo .", "links": "0-0 1-1"})["reason"]
        'the score 0.40 is below 0.5'
    """
    kinds = None if drop is None else kinds_as_text(drop)
    return run_on_pairs(Verdicts(min_score, min_coverage, kinds), pairs, align, strict)


def filter_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Align = None,
    min_score: float | None = None,
    min_coverage: float = 0.0,
    drop: str | Collection[str] | None = None,
    dropped: StrPath | None = None,
    scores: StrPath | None = None,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Copy the pairs of a file that `filter_pairs` would keep, as `nmt-align filter` does. A stopped run can be resumed.

    Args:
        pairs: A `Corpus`, or the path of one that needs no options.
        output: The file for the kept pairs, or None for standard output. They are written as they were read.
        align: An `Aligner` or a pipeline, or a function that loads one. Without it, the corpus's own links are used.
        min_score: As for `filter_pairs`.
        min_coverage: As for `filter_pairs`.
        drop: As for `filter_pairs`.
        dropped: A file for the other pairs.
        scores: A file for each pair's verdict and its reason, as JSON lines.
        strict: Raise a bad pair. If False, warn and drop it.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, and how many were `kept`.

    Example:
        >>> filter_file(Corpus("examples/en-fr.txt", links="examples/en-fr.links"), "kept.txt")
        {'pairs': 6, 'bad': 0, 'kept': 6}
    """
    kinds = None if drop is None else kinds_as_text(drop)
    others = [None if path is None else Path(path) for path in (dropped, scores)]
    task = FilterTask(min_score, min_coverage, kinds, *others)
    return run_on_file(task, pairs, output, align, strict=strict, restart=restart)
