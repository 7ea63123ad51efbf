"""Check every pair of a file."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.alignment import Alignment
from ...core.bad_pairs import BadPairs
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.findings import KINDS, Finding, parse_kinds
from ...core.progress import Progress
from ...io.corpus import Corpus, as_corpus
from ...io.json_lines import json_line
from ...io.output import open_output
from ...io.output_names import refuse_misleading_name, refuse_to_overwrite
from ...io.processes import Processes
from ...io.table import format_named_by
from ...io.text_file import StrPath
from ..linking import alignments_of, with_aligner
from ..page.reader import reader_html
from ..running import Job, Written, run_job
from .checker import Checker, judging

logger = logging.getLogger(__name__)

FORMATS = ("text", "jsonl", "html")
MAX_PAGE_PAIRS = 5000

NO_LANGUAGES = "The languages are not checked, because they were not named. Give --src-lang and --tgt-lang."


def check_file(
    pairs: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    align: Any,
    format: str | None = None,
    kinds: str | Collection[str] = "all",
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Check every translation in a file, as `nmt-align check` does. A stopped run can be resumed.

    Args:
        pairs: A `Corpus`, or the path of one that needs no options. It is always read as raw text.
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
    corpus, wanted = as_corpus(pairs), parse_kinds(kinds)
    corpus = corpus if corpus.raw else replace(corpus, raw=True)
    is_page = Path(output or "").suffix.lower() in (".html", ".htm")
    format = format or ("html" if is_page else "jsonl" if format_named_by(output) else "text")
    require_choice("format", format, FORMATS)
    refuse_misleading_name(output, "jsonl" if format == "jsonl" else "sources")

    def prepare() -> Job:
        checked, checker = _with_checker(corpus, align, wanted, strict)

        def work(items: list[Any], progress: Progress) -> list[Written]:
            return [_written(result, checker, format) for result in checker.linker.align_window(items, progress)]

        return Job(checked, checked, checker.linker, work, {"format": format, "kinds": sorted(wanted)})

    if format == "html":
        refuse_to_overwrite(output, *corpus.paths)
        counts = _write_page(corpus, align, wanted, output, strict) if Processes.launched().is_main else {}
    else:
        counts = run_job(prepare, corpus.paths, [output], strict=strict, restart=restart, outcome="were not checked")
    return {name: counts.get(name, 0) for name in ("pairs", "bad", "flagged", "unjudged", *KINDS)}


def _with_checker(corpus: Corpus, align: Any, kinds: Collection[str], strict: bool) -> tuple[Corpus, Checker]:
    checked, aligner = with_aligner(corpus, align, strict)
    if "language" in kinds and not (corpus.tgt_lang or aligner.tgt_lang or corpus.bilingual):
        logger.warning(NO_LANGUAGES)
    return checked, Checker(judging(aligner), kinds, (corpus.src_lang, corpus.tgt_lang))


def _counts(report: dict[str, Any]) -> Counter[str]:
    totals = {"flagged": int(bool(report["findings"])), "unjudged": int(bool(report["cannot_judge"]))}
    return Counter(one["kind"] for one in report["findings"]) + Counter(totals)


def _written(result: Alignment | BadPairError, checker: Checker, format: str) -> Written:
    if isinstance(result, BadPairError):
        return Written(["\n" * (format == "jsonl")], result)
    report, pair = checker.report(result), result.pair
    warnings = [f"{pair.origin}: cannot judge the words, as {why}." for why in [report["cannot_judge"]] if why]
    if format == "jsonl":
        text = json_line({**pair.unit, **result.to_dict(), **report}) + "\n"
    else:
        text = "".join(_described(result, report)) if report["findings"] else ""
    return Written([text], None, warnings, _counts(report))


def _described(result: Alignment, report: dict[str, Any]) -> Iterator[str]:
    pair = result.pair
    yield pair.origin + (f" (unit {pair.unit['id']!r:.60})" if pair.unit.get("id") else "") + "\n"
    for side, sentence in (("source", pair.source), ("target", pair.translation)):
        printable = "".join(
            letter if letter.isprintable() or letter > "\xff" else " " for letter in sentence.text[:500]
        )
        yield f"  {side}: {printable}{'…' * (len(sentence.text) > 500)}\n"
    yield from (f"  - {Finding(**one)} ({one['score']:.2f})\n" for one in report["findings"])
    yield "\n"


def _write_page(
    corpus: Corpus, align: Any, kinds: Collection[str], output: StrPath | None, strict: bool
) -> Counter[str]:
    """Draw every pair or, of a corpus too long for one page, those with findings."""
    with open_output(output) as stream:
        corpus, checker = _with_checker(corpus, align, kinds, strict)
        counts, drawn, bad_pairs = Counter(pairs=corpus.total), list[dict[str, Any]](), BadPairs(strict)
        results = bad_pairs.reported(alignments_of(corpus, checker.linker), "were left out")
        for number, result in enumerate(results, 1):
            if isinstance(result, Alignment):
                counts += _counts(report := checker.report(result))
                if corpus.total <= MAX_PAGE_PAIRS or (report["findings"] and len(drawn) < MAX_PAGE_PAIRS):
                    drawn.append(result.to_dict() | report | {"number": number})
        counts["bad"] = bad_pairs.count
        if counts["bad"] == corpus.total:
            raise AlignmentError("There is no valid pair to draw.")
        shown = f" Showing the first {len(drawn):,} of those." * (corpus.total > MAX_PAGE_PAIRS)
        print(reader_html(drawn, summary(counts) + shown, whole_page=True), file=stream)
    return counts


def summary(counts: Any) -> str:
    found = ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind])
    unjudged = f" The words of {counts['unjudged']:,} could not be judged." * bool(counts["unjudged"])
    checked = counts["pairs"] - counts["bad"]
    return f"{counts['flagged']:,} of {checked:,} pairs have findings{': ' * bool(found)}{found}.{unjudged}"
