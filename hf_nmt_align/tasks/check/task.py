"""Check every pair, and list, return or draw what was found."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from ...core.alignment import Alignment
from ...core.bad_pairs import Warnings
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.findings import KINDS, SEVERITIES, SIDES, Finding, is_at_least, kinds_as_text, parse_kinds
from ...core.sentences import Item, SentencePair
from ...io.corpora import corpus_of, parts_of
from ...io.corpus import Corpus
from ...io.json_lines import json_line
from ...io.text_file import StrPath
from ...translation.glossary import Entries
from ..align import AlignTask
from ..linking import Align, with_aligner
from ..page.reader import Page, languages_of
from ..running import run_on_file
from ..task import Output, Result, Task
from .baseline import Baseline, Entry
from .checker import EXAMPLES, Checker, empty_report
from .consistency import Consistency
from .locations import Locations
from .page import pairs_to_draw
from .reports import described, write_junit, write_sarif
from .terms import Glossaries

logger = logging.getLogger(__name__)

NO_LANGUAGES = "The languages are not checked, because they were not named. Give --src-lang and --tgt-lang."

_REPORTS = {"sarif": write_sarif, "junit": write_junit}


@dataclass
class CheckTask(Task):
    """
    Find what translations left out, made up or got wrong.

    The input is raw text from any system, and no reference is needed. The exit status is 1 for a major or critical
    finding or a bad pair, 2 if the check could not be run, and otherwise 0.
    """

    kinds: Annotated[str, f"Report only these, with commas between: {', '.join(KINDS)}."] = "all"
    terms: Annotated[str | None, "A glossary: TSV or CSV with two columns, TBX, or what `lexicon` wrote."] = None
    fail_on: Annotated[str, f"The lowest severity that gives exit status 1: {', '.join(SEVERITIES)}."] = "major"
    baseline: Annotated[Path | None, "A file of accepted findings, which are not reported."] = None
    update_baseline: Annotated[bool, "Accept all that is found now, and write it to --baseline."] = False

    formats = ("text", "jsonl", "html", "sarif", "junit")
    documents = ("html", *_REPORTS)
    examples = AlignTask.examples | EXAMPLES
    counted = ("flagged", "failed", "accepted", "unjudged", *SEVERITIES, *KINDS)
    failures = ("failed", "bad")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.kinds = kinds_as_text(self.kinds)
        require_choice("severity", self.fail_on, SEVERITIES)
        if self.update_baseline and not self.baseline:
            raise AlignmentError("--update-baseline needs the file to write. Name it with --baseline.")
        self.links = AlignTask()  # a result starts with the keys of this task's
        self.unjudged: Warnings | None = None  # takes the warnings of a run in memory
        self.glossaries = Glossaries(self.terms) if self.terms else None
        self._baseline = Baseline(self.baseline, may_be_new=self.update_baseline) if self.baseline else None

    def inputs(self) -> list[str]:
        others = [self.glossaries and self.glossaries.path, not self.update_baseline and self.baseline]
        return [*self.pairs.paths, *(os.fspath(path) for path in others if isinstance(path, str | Path))]

    def options(self) -> dict[str, object]:
        terms, accepted = self.glossaries and self.glossaries.identity(), self._baseline and self._baseline.entries
        return super().options() | {"terms": terms, "baseline": accepted}

    def start(self, align: Align, strict: bool) -> None:
        self.pairs, aligner = with_aligner(self.pairs, align, strict)
        # To learn a language would not let it judge the words, so it does that only on request.
        self.linker = self.links.linker = aligner.judging.learning_if_asked
        kinds = parse_kinds(self.kinds)
        if kinds == {"term"} and not self.glossaries:  # nothing would be checked, and a build would pass
            raise AlignmentError("To check terms, give a glossary with --terms.")
        if not isinstance(self.pairs, Corpus):
            return
        parts = parts_of(self.pairs)
        if "language" in kinds and not (self.pairs.tgt_lang or aligner.tgt_lang or any(one.bilingual for one in parts)):
            if kinds == {"language"}:
                raise AlignmentError(NO_LANGUAGES)
            logger.warning(NO_LANGUAGES)
        if self.glossaries:
            own = [part.bilingual.languages if part.bilingual else part.languages for part in parts]
            self.glossaries.require_fit(
                [(source or aligner.src_lang, target or aligner.tgt_lang) for source, target in own]
            )

    @cached_property
    def _checker(self) -> Checker:
        """It is made at the first result, when the aligner has learnt all that it will."""
        kinds = parse_kinds(self.kinds)
        if not isinstance(self.pairs, Corpus):  # a result must not depend on the batch that its pair came in
            return Checker(self.linker, kinds, glossaries=self.glossaries)
        consistency = Consistency(self.pairs) if "inconsistent" in kinds else None
        return Checker(self.linker, kinds, (self.pairs.src_lang, self.pairs.tgt_lang), self.glossaries, consistency)

    @cached_property
    def _locations(self) -> Locations:
        return Locations(self.pairs)

    def result(self, alignment: Alignment) -> Result:
        findings, unjudged = self._checker.findings(alignment)
        if unjudged and self.unjudged:
            self.unjudged.add(f"Cannot judge a pair, as {unjudged}.")
        accepted = {}
        if baseline := self._baseline:
            entries = {one: self._entry(baseline, alignment.pair, one) for one in findings}
            accepted = {one: entry for one, entry in entries.items() if self.update_baseline or baseline.accepts(entry)}
        report = self._checker.report(alignment, [one for one in findings if one not in accepted], unjudged)
        return self.links.result(alignment) | report | ({"accepted": list(accepted.values())} if self._baseline else {})

    def _entry(self, baseline: Baseline, pair: SentencePair, finding: Finding) -> Entry:
        sides = [pair.source.text, pair.translation.text]
        if self.pairs.whole_files:  # an edit to one paragraph must not bring back the findings of all
            text = sides[SIDES.index(finding.side)]
            line = text[text.rfind("\n", 0, finding.start) + 1 :].partition("\n")[0]
            sides = [line * (side == finding.side) for side in SIDES]
        return Entry(*self._scope(baseline, pair), sides[0], sides[1], finding.kind, finding.text)

    def _scope(self, baseline: Baseline, pair: SentencePair) -> tuple[str, str]:
        return baseline.name_of(self._locations.of_pair(pair)["file"]), self._checker.languages_of(pair)[1] or ""

    def blank(self) -> Result:
        return self.links.blank() | empty_report()

    def outputs(self, path: StrPath | None, format: str | None) -> list[Output]:
        outputs = super().outputs(path, format)
        if self.update_baseline:
            outputs.append(Output(self.baseline, self._accepted_line, self._write_baseline))
        return outputs

    def _accepted_line(self, item: Item, result: Result | None) -> str:
        """Say in which file and language a pair was checked, and what it had."""
        if not (result and self._baseline and isinstance(item, SentencePair)):
            return "\n"
        return json_line([*self._scope(self._baseline, item), result["accepted"]]) + "\n"

    def _write_baseline(self, lines: Iterator[Any], stream: BinaryIO) -> None:
        scopes, found = set(), []
        for file, language, entries in filter(None, lines):
            scopes.add((file, language))
            found += [Entry(*fields) for fields in entries]
        kinds = parse_kinds(self.kinds) - (set() if self.glossaries else {"term"})
        if self._baseline:
            self._baseline.write(found, lambda old: (old.file, old.language) in scopes and old.kind in kinds, stream)

    def text(self, item: Item, result: Result | None) -> str:
        place = self._locations.of_pair(item)
        if result is None:
            cause = item.cause if isinstance(item, BadPairError) else "the model could not take the pair"
            return (
                json_line(place | {"error": cause}) + "\n"
                if self.format in self.documents
                else "\n" * (self.format == "jsonl")
            )
        findings = [one | self._locations.of_finding(item, one) for one in result["findings"]]
        row = {**getattr(item, "unit", {}), **place, **result, "findings": findings}
        row.pop("accepted", None)
        if self.format != "text":
            return json_line(row) + "\n"
        heading = item.origin + (f" (unit {row['id']!r:.60})" if row.get("id") else "")
        return "\n  ".join([heading, *described(row)]) + "\n\n" if findings else ""

    def assemble(self, results: Iterator[Any], stream: BinaryIO) -> None:
        if self.format in _REPORTS:
            _REPORTS[self.format](results, self.fail_on, stream)
        else:
            self._write_page(results, stream)

    def _write_page(self, results: Iterator[Result], stream: BinaryIO) -> None:
        totals = Counter(pairs=self.total())

        def counted(result: Result) -> Result:
            totals.update({"bad": 1} if "error" in result else self.counts(result))
            return result

        drawn = pairs_to_draw(map(counted, results), self.pairs)
        about = _summary(totals) + f" {totals['bad']:,} more could not be checked." * bool(totals["bad"])
        about += f" Showing the worst {len(drawn):,}." * (len(drawn) < self.total())
        Page(drawn, about, languages_of(self.pairs, self.linker), warnings=self.warned).write(stream)

    def warnings(self, item: SentencePair, result: Result) -> Sequence[str]:
        why = result["cannot_judge"]
        return [f"{item.origin}: cannot judge the words, as {why}."] if why else []

    def counts(self, result: Result) -> Mapping[str, int]:
        findings = result["findings"]
        return {
            **Counter(finding[key] for finding in findings for key in ("kind", "severity")),
            "flagged": int(bool(findings)),
            "failed": int(any(is_at_least(finding["severity"], self.fail_on) for finding in findings)),
            "accepted": len(result.get("accepted", ())),
            "unjudged": int(bool(result["cannot_judge"])),
        }

    def fate_of_bad_pairs(self) -> str:
        return "were not checked"

    def report(self, totals: Mapping[str, int]) -> None:
        verdict = f" {totals['failed']:,} of them fail the check." if totals["failed"] else " None fails the check."
        accepted = f" The baseline accepts {totals['accepted']:,} finding(s)." * bool(self._baseline)
        logger.info("%s%s%s", _summary(totals), verdict * bool(totals["flagged"]), accepted)


def _summary(totals: Mapping[str, int]) -> str:
    text = f"{totals['flagged']:,} of {totals['pairs'] - totals['bad']:,} pairs have findings"
    found = ", ".join(f"{totals[kind]:,} {kind}" for kind in KINDS if totals[kind])
    text += f": {found}." if found else "."
    if totals["unjudged"]:
        text += f" The words of {totals['unjudged']:,} could not be judged."
    return text


def _as_paths(given: Any) -> list[StrPath]:
    paths = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise AlignmentError(f"Expected paths or a `Corpus`, got {given!r:.60}. A dataset goes in `Corpus(dataset)`.")
    return paths


def check_file(
    pairs: Corpus | StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    *,
    align: Align,
    format: str | None = None,
    kinds: str | Collection[str] = "all",
    terms: StrPath | Entries | None = None,
    fail_on: str = "major",
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    strict: bool = True,
    restart: bool = False,
) -> dict[str, int]:
    """
    Check every translation in some files, as `nmt-align check` does. A stopped run can be resumed.

    Args:
        pairs: A `Corpus`, the path of one that needs no options, a folder of XLIFF, TMX and PO files, or a list of
            such paths. All is read as raw text.
        output: The file to write, or None for standard output.
        align: An `Aligner` or a pipeline. Or a function that loads one, which is called once the input is checked.
        format: `text` lists the findings, `jsonl` has every pair's result, `html` is the page of `view`, and `sarif`
            and `junit` are for a build server. By default the name of `output` decides, and otherwise it is `text`.
        kinds: The kinds of finding to report.
        terms: A glossary: a file, or a list of (source, target).
        fail_on: The lowest severity for which a pair counts as `failed`.
        baseline: A file of accepted findings, which are not reported.
        update_baseline: Accept all that is found now, and write it to `baseline`.
        strict: Raise a bad pair. If False, warn and go on.
        restart: Throw away the work of a stopped run.

    Returns:
        The number of `pairs`, how many were `bad`, `flagged`, `failed` or `unjudged`, and the number of findings of
        each kind and severity, and of those that were `accepted`.

    Example:
        >>> _ = Path("pairs.txt").write_text("It costs 90 euros. ||| Es kostet 900 Euro.")
        >>> check_file("pairs.txt", "findings.jsonl", align=Aligner.load())["flagged"]
        1
    """
    task = CheckTask(kinds_as_text(kinds), None, fail_on, Path(baseline) if baseline else None, update_baseline)
    task.glossaries = None if terms is None else Glossaries(terms)
    corpus = pairs if isinstance(pairs, Corpus) else corpus_of(_as_paths(pairs))
    return run_on_file(task, corpus, output, align, format=format, strict=strict, restart=restart)
