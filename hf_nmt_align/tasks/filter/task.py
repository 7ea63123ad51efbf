"""Tell true translations from misaligned or truncated ones."""

import copy
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import compress, repeat
from numbers import Real
from typing import Any

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import BadPairs
from ...core.decode import best_link_scores
from ...core.errors import AlignmentError, BadPairError
from ...core.findings import KINDS, Finding, parse_kinds
from ...core.progress import Progress
from ...io.corpus import Corpus, as_corpus
from ...io.json_lines import json_line
from ...io.output_names import refuse_misleading_name
from ...io.results import Columnar, in_kind
from ...io.text_file import StrPath
from ...linker import Linker
from ..check.checker import EXAMPLES, Checker, judging
from ..check.words import FEW_WORDS
from ..linking import alignments_of, with_linker
from ..running import Job, Written, run_job
from .verbatim import copied_format, document_writer, header_of, verbatim_pairs

# Each keeps about 98% of true development pairs: the default aligner's for EVWA, and t5-small's attention for Hansards.
_MIN_SCORE = 0.5
_MIN_SHARE = 0.3
_BY_RULE = frozenset({"number", "placeholder", "copy", "language"})


@dataclass(frozen=True)
class Filter:
    min_score: float | None
    min_coverage: float
    drop: str | Collection[str] | None = None
    languages: tuple[str | None, str | None] = (None, None)

    def __post_init__(self) -> None:
        parse_kinds(self.drop or ())
        for name, value in (("min_score", self.min_score), ("min_coverage", self.min_coverage)):
            if not (isinstance(value, Real) and 0 <= float(value) <= 1) and (name, value) != ("min_score", None):
                raise AlignmentError(f"`{name}` must be from 0 to 1, got {value!r}.")

    def least_score(self, linker: Linker) -> float:
        usual = _MIN_SCORE if linker.gives_scores else _MIN_SHARE
        return usual if self.min_score is None else self.min_score

    def kinds(self, linker: Linker) -> frozenset[str]:
        """Return the kinds of finding that drop a pair. Ready-made links are filtered by their scores alone."""
        usual = _BY_RULE if isinstance(linker, Aligner) else frozenset()
        return usual if self.drop is None else parse_kinds(self.drop)

    def _findings(self, alignment: Alignment, linker: Linker) -> tuple[list[Finding], list[Finding], str | None]:
        """Return all findings, those that drop the pair, and why its words cannot be judged."""
        if not (kinds := self.kinds(linker)):
            return [], [], None
        found, unjudged = Checker(linker, KINDS, self.languages).findings(alignment)
        # A term or a heading has too few words for its score to show a wrong one.
        is_short = self.drop is None and max(len(alignment.pair.source), len(alignment.pair.translation)) <= FEW_WORDS
        return found, [one for one in found if one.kind in kinds or (is_short and alignment.doubts)], unjudged

    def judge(self, alignment: Alignment, linker: Linker) -> dict[str, Any]:
        """The weaker side sets the score: in a truncated pair the short side is linked well, and would lift a mean."""
        sizes = len(alignment.pair.source) - alignment.prefix_words, len(alignment.pair.translation)
        sides = best_link_scores(alignment.links, alignment.scores)
        scores = [math.fsum(best.values()) / max(size, 1) for best, size in zip(sides, sizes, strict=True)]
        coverages = [len(best) / max(size, 1) for best, size in zip(sides, sizes, strict=True)]
        findings, fatal, unjudged = self._findings(alignment, linker)
        reasons = list(map(str, fatal))
        if min(scores) < self.least_score(linker):
            reasons.append(f"the score {min(scores):.2f} is below {self.least_score(linker)}")
        if min(coverages) < self.min_coverage:
            reasons.append(f"the coverage {min(coverages):.2f} is below {self.min_coverage}")
        return {
            "keep": not reasons,
            "score": min(scores),
            "source_coverage": coverages[0],
            "target_coverage": coverages[1],
            "reason": "; ".join(reasons) or None,
            "findings": [one._asdict() for one in findings],
            "cannot_judge": unjudged,
        }


def filter_pairs(
    pairs: Any,
    *,
    align: Any = None,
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
        drop: The kinds of finding that drop a pair, as docs/check.md lists them, or `all` or `none`. With an aligner
            the default is `number`, `placeholder`, `copy` and `language`. Without one it is `none`.
        strict: Raise a bad pair, such as one with an empty side. If False, warn, give it a score of 0 and an `error`.

    Returns:
        For each pair a dict of `keep`, `score`, `source_coverage`, `target_coverage`, the `reason` for which it is
        dropped, any `findings`, and why the model `cannot_judge` it. As from the pipeline, one pair gives one dict, a
        list a list, a dataset a dataset with those columns, and anything else an iterator.

    Example:
        >>> filter_pairs({"source": "Hello . Call us .", "target": "Hallo .", "links": "0-0 1-1"})["reason"]
        'the score 0.40 is below 0.5'
    """
    languages = (pairs.src_lang, pairs.tgt_lang) if isinstance(pairs, Corpus) else (None, None)
    rule, (pairs, linker) = Filter(min_score, min_coverage, drop, languages), with_linker(pairs, align, strict)
    linker = judging(linker)
    bad: dict[str, Any] = {"keep": False, "score": 0.0, "source_coverage": 0.0, "target_coverage": 0.0}
    bad |= {"reason": "the pair is bad", "findings": [], "cannot_judge": None}

    def run(pairs: Any, features: Any) -> Iterator[dict[str, Any]]:
        found = alignments_of(pairs, linker)
        return BadPairs(strict).marked(
            (rule.judge(one, linker) if isinstance(one, Alignment) else one for one in found), bad
        )

    return in_kind(
        pairs,
        run,
        lambda features: Columnar({"error": "", "reason": "", "findings": EXAMPLES["findings"], "cannot_judge": ""}),
        BadPairs(strict).blank(bad),
    )


def filter_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Any = None,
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
    corpus = copy.copy(as_corpus(pairs))
    rule = Filter(min_score, min_coverage, drop, (corpus.src_lang, corpus.tgt_lang))
    wanted = [True, dropped is not None, scores is not None]

    def per_output(*values: Any) -> list[Any]:
        return list(compress(values, wanted))

    writers = [document_writer(corpus, output, is_rest=False), document_writer(corpus, dropped, is_rest=True)]

    def copies(line: str, keep: bool) -> list[str]:
        """What a pair adds to the kept and to the dropped. A whole document is written later, from the verdicts."""
        lines = line * keep, line * (not keep)
        return [json_line(keep) + "\n" if writer else own for writer, own in zip(writers, lines, strict=True)]

    def work(linker: Linker, items: list[Any], progress: Progress) -> list[Written]:
        written = []
        for result, (pair, line) in zip(linker.align_window([one for one, _ in items], progress), items, strict=True):
            if isinstance(result, BadPairError):
                written.append(Written(per_output(*copies(line, False), "\n"), result))
            else:
                keep = (verdict := rule.judge(result, linker))["keep"]
                score = json_line({**pair.unit, **verdict}) + "\n" if scores else ""
                notes = [] if scores else _notes(verdict, pair.origin)
                written.append(Written(per_output(*copies(line, keep), score), None, notes, {"kept": keep}))
        return written

    def prepare() -> Job:
        for path in (output, dropped):
            refuse_misleading_name(path, copied_format(corpus, path))
        refuse_misleading_name(scores, "jsonl")
        checked, linker = with_linker(corpus, align, strict)
        vars(corpus).update(vars(checked))  # the writers too need any languages that the model supplied
        header, linker = header_of(corpus), judging(linker)
        options: dict[str, Any] = {
            "min_score": rule.least_score(linker),
            "min_coverage": min_coverage,
            "output files": wanted,
        }
        options["kinds"] = sorted(rule.kinds(linker))
        items = zip(corpus, repeat("") if corpus.bilingual else verbatim_pairs(corpus), strict=False)
        return Job(corpus, items, linker, partial(work, linker), options, per_output(header, header, ""))

    outputs, options = per_output(output, dropped, scores), {"strict": strict, "restart": restart}
    counts = run_job(
        prepare, corpus.paths, outputs, **options, outcome="were dropped", assemblers=per_output(*writers, None)
    )
    return counts | {"kept": counts.get("kept", 0)}


def _notes(verdict: dict[str, Any], origin: str) -> list[str]:
    """Say what a user who has not asked for the verdicts would otherwise miss."""
    if verdict["keep"]:
        return [f"{origin}: kept, but not judged, as {why}." for why in [verdict["cannot_judge"]] if why]
    return [f"{origin}: dropped for {verdict['reason']}"] * bool(verdict["findings"])
