"""Check every pair, and list, return or draw what was found."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, BinaryIO

from ...core.alignment import Alignment
from ...core.bad_pairs import Warnings
from ...core.errors import AlignmentError
from ...core.findings import KINDS, Finding, kinds_as_text, parse_kinds
from ...core.sentences import SentencePair
from ...io.corpus import Corpus
from ...io.processes import ALONE, Processes
from ...io.text_file import StrPath
from ..align import AlignTask
from ..linking import Align, with_aligner
from ..page.reader import write_page
from ..running import run_on_file
from ..task import Result, Task
from .checker import EXAMPLES, Checker, empty_report

logger = logging.getLogger(__name__)

MAX_PAGE_PAIRS = 5000
NO_LANGUAGES = "The languages are not checked, because they were not named. Give --src-lang and --tgt-lang."

_SHOWN_CHARACTERS = 500


@dataclass
class CheckTask(Task):
    """
    Find what translations left out, made up or got wrong.

    INPUT is raw text from any system, and no reference is needed. The exit status is 0 if nothing was found, 1 if
    something was or a pair was bad, and 2 if the check could not be run.
    """

    kinds: Annotated[str, f"Report only these, with commas between: {', '.join(KINDS)}."] = "all"

    formats = ("text", "jsonl", "html")
    documents = ("html",)
    examples = AlignTask.examples | EXAMPLES
    counted = ("flagged", "unjudged", *KINDS)
    failures = ("flagged", "bad")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.kinds = kinds_as_text(self.kinds)
        self.links = AlignTask()  # a result starts with the keys of this task's
        self.unjudged: Warnings | None = None  # takes the warnings of a run in memory

    def start(self, align: Align, strict: bool) -> None:
        self.pairs, aligner = with_aligner(self.pairs, align, strict)
        # To learn a language would not let it judge the words, so it does that only on request.
        self.linker = self.links.linker = aligner.judging.learning_if_asked
        kinds = parse_kinds(self.kinds)
        languages: tuple[str | None, str | None] = None, None
        if isinstance(self.pairs, Corpus):
            languages = self.pairs.src_lang, self.pairs.tgt_lang
            if "language" in kinds and not (self.pairs.tgt_lang or aligner.tgt_lang or self.pairs.bilingual):
                if kinds == {"language"}:  # nothing would be checked, and a build would pass
                    raise AlignmentError(NO_LANGUAGES)
                logger.warning(NO_LANGUAGES)
        self._checker = Checker(self.linker, kinds, languages)

    def adapt(self, parts: Sequence[Any], processes: Processes = ALONE) -> None:
        super().adapt(parts, processes)
        self._checker = replace(self._checker, linker=self.linker)

    def result(self, alignment: Alignment) -> Result:
        report = self._checker.report(alignment)
        if report["cannot_judge"] and self.unjudged:
            self.unjudged.add(f"Cannot judge a pair, as {report['cannot_judge']}.")
        return self.links.result(alignment) | report

    def blank(self) -> Result:
        return self.links.blank() | empty_report()

    def text(self, item: SentencePair, result: Result | None) -> str:
        if self.format != "text":
            return super().text(item, result)
        return _described(item, result) if result and result["findings"] else ""

    def assemble(self, results: Iterator[Result | None], stream: BinaryIO) -> None:
        """Draw every pair or, of a corpus too long for one page, those with findings."""
        is_long = self.total() > MAX_PAGE_PAIRS
        totals, drawn = Counter(pairs=self.total()), list[Result]()
        for number, result in enumerate(results, 1):
            totals.update(self.counts(result) if result else {"bad": 1})
            if result and len(drawn) < MAX_PAGE_PAIRS and (result["findings"] or not is_long):
                drawn.append(result | {"number": number})
        shown = f" Showing the first {len(drawn):,} of those." if is_long else ""
        write_page(stream, drawn, _summary(totals) + shown)

    def warnings(self, item: SentencePair, result: Result) -> Sequence[str]:
        why = result["cannot_judge"]
        return [f"{item.origin}: cannot judge the words, as {why}."] if why else []

    def counts(self, result: Result) -> Mapping[str, int]:
        kinds = Counter(finding["kind"] for finding in result["findings"])
        return {**kinds, "flagged": int(bool(kinds)), "unjudged": int(bool(result["cannot_judge"]))}

    def fate_of_bad_pairs(self) -> str:
        return "were not checked"

    def report(self, totals: Mapping[str, int]) -> None:
        logger.info("%s", _summary(totals))


def _described(pair: SentencePair, result: Result) -> str:
    unit = f" (unit {pair.unit['id']!r:.60})" if pair.unit.get("id") else ""
    lines = [pair.origin + unit]
    lines += [f"  {side}: {_printable(result[side])}" for side in ("source", "target")]
    lines += [f"  - {Finding(**finding)} ({finding['score']:.2f})" for finding in result["findings"]]
    return "\n".join(lines) + "\n\n"


def _printable(text: str) -> str:
    """Shorten a text, and blank out the control characters that a terminal would obey."""
    start = "".join(letter if letter.isprintable() or letter > "\xff" else " " for letter in text[:_SHOWN_CHARACTERS])
    return f"{start}…" if len(text) > _SHOWN_CHARACTERS else start


def _summary(totals: Mapping[str, int]) -> str:
    text = f"{totals['flagged']:,} of {totals['pairs'] - totals['bad']:,} pairs have findings"
    found = ", ".join(f"{totals[kind]:,} {kind}" for kind in KINDS if totals[kind])
    text += f": {found}." if found else "."
    if totals["unjudged"]:
        text += f" The words of {totals['unjudged']:,} could not be judged."
    return text


def check_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Align,
    format: str | None = None,
    kinds: str | Collection[str] = "all",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Check every translation in a file, as `nmt-align check` does. A stopped run can be resumed.

    Args:
        pairs: A `Corpus`, or the path of one that needs no options. It is read as raw text.
        output: The file to write, or None for standard output.
        align: An `Aligner` or a pipeline. Or a function that loads one, which is called once the input is checked.
        format: `text` lists the findings, `jsonl` has every pair's result, and `html` is the page of `view`. By default
            the name of `output` decides, and otherwise it is `text`.
        kinds: The kinds of finding to report.
        strict: Raise a bad pair. If False, warn and go on.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, `flagged` or `unjudged`, and the number of findings of each kind.

    Example:
        >>> _ = Path("pairs.txt").write_text("It costs 90 euros. ||| Es kostet 900 Euro.")
        >>> check_file("pairs.txt", "findings.jsonl", align=Aligner.load())["flagged"]
        1
    """
    task = CheckTask(kinds_as_text(kinds))
    return run_on_file(task, pairs, output, align, format=format, strict=strict, restart=restart)
