"""`check` and `project` on real localisation files: untouched, with planted faults, and with their codes removed."""

import json
import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import count, zip_longest
from pathlib import Path
from statistics import median
from typing import Any

import planted_faults as plant
from common import parser, print_table, timed

from hf_nmt_align import Aligner, Corpus, align_file, check_file, project_file
from hf_nmt_align.io.l10n.bilingual import Repair

PARTS = ("untouched", "planted", "repairs", "time")
#: Model-labelled: the lines of the units whose translations really have a major fault.
FAULTY = {
    "ngx-i18nsupport.de-en.xliff20.xlf": {21, 31},  # a clause is left out
    "okapi-bpt-ph.xliff11.xlf": {13, 18},  # a remark is added; a copy
    "okapi-g-x.xliff12.xlf": {21, 25, 29, 33},  # copies
    "okapi-paragraphs.en-de.tmx": {21},  # a code is lost
    "tiny-translator.en-de.xliff12.xlf": {345},  # a copy
    "wtforms.ru.po": {65, 70},  # "at least" and "at most" have become "more than" and "less than"
}
FAULTS = {
    "A number changed": plant.number_changed,
    "A number lost": plant.number_lost,
    "Two numbers swapped": plant.numbers_swapped,
    "A placeholder lost or changed": plant.placeholder_broken,
    "Two placeholders swapped": plant.placeholders_swapped,
    "A term replaced": plant.term_replaced,
    "A negation lost": plant.negation_lost,
    "A negation added": plant.negation_added,
    "An opposite": plant.opposite,
}
_MOST_A_UNIT = 4


class Sample:
    """A file, which is written out again with other targets."""

    def __init__(self, path: Path, aligner: Aligner, folder: Path) -> None:
        self.name, self._aligner, self._folder = path.name, aligner, folder
        self._file = Corpus(path).bilingual
        self.units = list(self._file.translated())
        self.language = self._file.languages[1][:2]

    def _written(self, targets: Sequence[str | None]) -> Path:
        path = self._folder / self.name
        with path.open("wb") as stream:
            self._file.write_targets([target and Repair(target, False) for target in targets], stream)
        return path

    def _results(self, run: Callable[..., object], path: Path, **options: Any) -> list[dict[str, Any]]:
        output = self._folder / "results.jsonl"
        run(path, output=output, align=self._aligner, restart=True, **options)
        return list(map(json.loads, output.read_text("utf-8").splitlines()))

    def findings(self, targets: Sequence[str | None] = (), **options: Any) -> list[list[dict[str, Any]]]:
        path = self._written(targets or [None] * len(self.units))
        return [result["findings"] for result in self._results(check_file, path, **options)]

    def repairs(self, targets: Sequence[str | None]) -> list[dict[str, Any]]:
        return self._results(project_file, self._written(targets))

    def with_numbers_for_variables(self) -> "Sample":
        """The files have few numbers, so each variable becomes one, as it would on the screen."""
        numbers: dict[str, int] = {}
        values = count(12, 7)

        def number(variable: re.Match[str]) -> str:
            name = re.search(r"INTERPOLATION\w*|%.*", variable[0])[0]
            return str(numbers.get(name) or numbers.setdefault(name, next(values)))

        path = self._folder / f"numbers-{self.name}"
        path.write_text(plant.VARIABLE.sub(number, self._written([None] * len(self.units)).read_text("utf-8")), "utf-8")
        return Sample(path, self._aligner, self._folder / "numbers")


def serious(findings: list[dict[str, Any]]) -> set[tuple[str, str]]:
    return {(one["kind"], one["text"]) for one in findings if one["severity"] != "minor"}


def untouched(samples: Sequence[Sample]) -> Iterator[list[object]]:
    for sample in samples:
        found = sample.findings()
        failed = [unit.line for unit, findings in zip(sample.units, found, strict=True) if serious(findings)]
        false = [line for line in failed if line not in FAULTY.get(sample.name, ())]
        yield [sample.name, len(found), sum(map(bool, found)), len(failed), len(false), " ".join(map(str, false))]


def planted(sample: Sample, spoil: Callable[[str, str], Iterator[str]]) -> Iterator[tuple[bool, bool]]:
    """Yield for each fault whether it brought a new finding, and a new one that fails a build."""
    terms = [tuple(entry.split("/")[:2]) for entry in plant.TERMS.get(sample.language, "").split()]
    terms = terms if spoil is plant.term_replaced else []
    choices = [list(dict.fromkeys(spoil(unit.target, sample.language)))[:_MOST_A_UNIT] for unit in sample.units]
    if terms:  # it is a fault only where the source has the term
        pairs = list(zip(choices, sample.units, strict=True))
        choices = [[one for one in own if _loses_a_term(unit.source, unit.target, one, terms)] for own, unit in pairs]
    options = {"terms": terms or None, "kinds": "term" if terms else "all"}
    before = sample.findings(**options) if any(choices) else []
    for targets in zip_longest(*choices):
        for target, old, new in zip(targets, before, sample.findings(targets, **options), strict=True):
            if target:
                known = [(one["kind"], one["text"], one["severity"]) for one in old]
                added = [one for one in new if (one["kind"], one["text"], one["severity"]) not in known]
                yield any(one["kind"] != "inconsistent" for one in added), bool(serious(added))


def _loses_a_term(source: str, target: str, spoilt: str, terms: Sequence[tuple[str, str]]) -> bool:
    def times(word: str, text: str) -> int:
        return len(re.findall(rf"(?i)\b{word}", plant.CODE.sub(" ", text)))

    return any(
        times(theirs, spoilt) < min(times(theirs, target), times(rf"{ours}s?\b", source)) for ours, theirs in terms
    )


def repairs(sample: Sample, closes_gaps: bool) -> list[int]:
    """Return how many units had codes, came back exact, were marked, and were wrong without a mark."""

    def stripped(target: str) -> str | None:
        text = plant.CODE.sub("\0", target)
        text = re.sub(r"^\0+ | \0+(?=[ .,]|$)", "", text) if closes_gaps else text
        return text.replace("\0", "") if text != target and text.strip("\0 \n") else None

    def bare(markup: str) -> str:
        """A code comes back with the source's attributes."""
        return re.sub(r' equiv-text="[^"]*"', "", markup)

    targets = [stripped(unit.target) for unit in sample.units]
    rows = [row for row in zip(sample.units, targets, sample.repairs(targets), strict=True) if row[1]]
    outcomes = [(bare(result["target"]) == bare(unit.target), result["needs_review"]) for unit, _, result in rows]
    exact, marked = (sum(outcome[k] for outcome in outcomes) for k in (0, 1))
    return [len(outcomes), exact, marked, sum(not any(outcome) for outcome in outcomes)]


def main(data: Path, parts: Sequence[str], aligner: Aligner, folder: Path) -> None:
    paths = [path for path in sorted((data / "l10n").iterdir()) if path.suffix in (".xlf", ".tmx", ".po")]
    samples = [Sample(path, aligner, folder) for path in paths]
    (folder / "numbers").mkdir()
    if "untouched" in parts:
        print_table(["File", "Units", "Any finding", "Major", "False major", "Their lines"], untouched(samples))
    if "planted" in parts:
        rows = []
        with_numbers = [sample.with_numbers_for_variables() for sample in samples]
        for name, spoil in FAULTS.items():
            found = [one for own in (with_numbers if "number" in name else samples) for one in planted(own, spoil)]
            rows.append([name, len(found), *(f"{100 * sum(one) / len(found):.1f}" for one in zip(*found, strict=True))])
        print_table(["Fault", "Planted", "Found, %", "As major or critical, %"], rows)
    for closes_gaps in (False, True) if "repairs" in parts else ():
        rows = [[sample.name, *repairs(sample, closes_gaps)] for sample in samples if ".tmx" not in sample.name]
        title = "Codes removed" + " with their spaces" * closes_gaps
        print_table([title, "Units", "Exact", "Marked", "Wrong, unmarked"], [row for row in rows if row[1]])
    if "time" in parts:
        path, output = max(paths, key=lambda path: path.stat().st_size), folder / "timed.jsonl"
        runs = [lambda run=run: run(path, output, align=aligner, restart=True) for run in (align_file, check_file)]
        seconds = [[timed(run)[1] for run in runs] for _ in range(6)][1:]
        print(f"On {path.name}, check takes {median(b / a for a, b in seconds):.2f} times as long as align.")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--model", help="such as `fast`")
    options = arguments.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        main(options.data, options.only, Aligner.load(options.model), Path(scratch))
