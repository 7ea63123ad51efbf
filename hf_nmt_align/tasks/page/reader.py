"""Put results into the reader, the script in `templates/reader/` that shows, compares and corrects links."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...aligner import Aligner
from ...core.contribution import CFS, CFT, UNDECIDED
from ...core.findings import KINDS, SIDES, Finding, rank
from ...core.links import Link, LinkSet
from ...io.corpus import Corpus
from ...linker import Linker
from .html import render
from .reasons import criterion_of, label_marks
from .sides import side_of

MAX_HEAT_MAP_CELLS = 10_000

_PLAIN_PAIRS = 20
# Each comes after those that it imports.
_MODULES = "dom links sentence lines heatmap storage files corrections progress captions card toolbar legend reader"
_MODULE_SYNTAX = re.compile(r"^(?:import [^;]*;\n|export )", re.MULTILINE)
_FINDING_NAMES = {
    "number": "a wrong number",
    "placeholder": "a broken placeholder",
    "term": "not the glossary's term",
    "punctuation": "another final mark",
    "encoding": "garbled",
    "copy": "untranslated",
    "language": "in the wrong language",
}
_KINDS = {
    CFS: {"name": "led by the source (CFS)", "meaning": "the model relied on the source to predict them."},
    CFT: {
        "name": "led by earlier words (CFT)",
        "meaning": "the model relied on the translation so far. That is no error, and is usual for articles.",
    },
    UNDECIDED: {
        "name": "too close to call",
        "meaning": "the evidence is a tie, is only noise, or is within the margin.",
    },
    **{
        kind: {"name": _FINDING_NAMES.get(kind, kind), "meaning": meaning, "is_finding": True}
        for kind, meaning in KINDS.items()
    },
}

#: A result of a pipeline. It may add its pair's `number`, its `file`, `line` and languages, `link_sets` by name,
#: `errors` by comparison, the comparisons that it is `worst_in`, and the `error` of a bad pair.
_Result = Mapping[str, Any]


@dataclass
class Page:
    """
    What a reader shows.

    Attributes:
        about: A sentence or two to stand above the pairs.
        languages: Those of the source and the target, for results that do not name their own.
        first: The first result of the whole corpus, if it may not be among those drawn. The corpus is known by it.
        corrections: The rows of a download, from which the work is to go on.
    """

    results: Sequence[_Result]
    about: str = ""
    languages: Sequence[str | None] = (None, None)
    comparisons: Sequence[Mapping[str, Any]] = ()
    warnings: Sequence[str] = ()
    first: _Result | None = None
    corrections: Sequence[Mapping[str, Any]] = ()

    def html(self, is_whole: bool = True) -> str:
        """Return a whole page, or else a fragment for a notebook."""
        plain = self.results[:_PLAIN_PAIRS]
        values = {"about": self.about, "warnings": self.warnings, "plain": plain, "whole_page": is_whole}
        return render("view.html" if is_whole else "reader.html", script=_script(), data=self._data(), **values)

    def write(self, stream: BinaryIO) -> None:
        stream.write(f"{self.html()}\n".encode(errors="replace"))  # a bad pair's message may hold a lone surrogate

    def _data(self) -> dict[str, Any]:
        criterion = criterion_of(self.results)
        pairs = [_pair(result, number, self.languages, criterion) for number, result in enumerate(self.results, 1)]
        for pair, result in zip(pairs, with_ids(self.results), strict=True):
            pair["id"] = result["work_id"]
        first = self.first or next(iter(self.results), {})
        corpus = _short_hash(json.dumps(["".join(first.get(side, "").split()) for side in SIDES]))
        used = {mark["kind"] for pair in pairs for mark in pair["marks"]}
        kinds = {kind: about for kind, about in _KINDS.items() if kind in used}
        return {
            "pairs": pairs,
            "comparisons": self.comparisons,
            "kinds": kinds,
            "criterion": criterion,
            "corpus": corpus,
            "downloaded": self.corrections,
        }


def with_ids(results: Iterable[_Result]) -> Iterator[dict[str, Any]]:
    """
    Give each result the `work_id` under which a browser stores its corrections, unless it has one.

    That follows the words, so that it outlasts the page. Repeats are counted, so call this before choosing some pairs.
    """
    seen: Counter[str] = Counter()
    for result in results:
        words = [[result[side][start:end] for start, end in result[f"{side}_offsets"]] for side in SIDES]
        name = _short_hash(json.dumps(words))
        seen[name] += 1
        yield {"work_id": f"{name}-{seen[name]}", **result}


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _script() -> str:
    """Join the modules into one script, since modules cannot import each other inside a single file."""
    folder = files(__package__) / "templates/reader"
    return _MODULE_SYNTAX.sub("", "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _MODULES.split()))


def _pair(result: _Result, position: int, languages: Sequence[str | None], criterion: str) -> dict[str, Any]:
    own = [(i, j) for i, j in result["links"]]
    scores = dict(zip(own, result.get("scores") or (), strict=False))
    sets = result.get("link_sets") or {"own": LinkSet.of(own)}
    languages = result.get("src_lang") or languages[0], result.get("tgt_lang") or languages[1]
    sides = zip(SIDES, languages, strict=True)
    findings = list(map(Finding.of, result.get("findings") or ()))
    return {
        "number": result.get("number", position),
        "place": _place(result),
        "sides": [side_of(result[side], result[f"{side}_offsets"], language) for side, language in sides],
        "links": {name: _links(links, scores if name == "own" else {}) for name, links in sets.items()},
        "score": result.get("score"),
        "rank": result.get("rank", rank(findings, 0) if findings else None),
        "errors": result.get("errors", {}),
        "worst_in": result.get("worst_in"),
        "marks": label_marks(result, criterion) + [_finding(result, finding) for finding in findings],
        "unjudged": result.get("cannot_judge"),
        "unknown_words": result.get("unknown_words", 0),
        "error": result.get("error"),
        "matrix": _matrix(result.get("matrix")),
    }


def _place(result: _Result) -> str:
    """Say where a checked pair is, so that it can be mended there."""
    if "line" not in result:
        return ""
    unit = f", unit {result['id']:.60}" if isinstance(result.get("id"), str) else ""
    return f"{result['file']}, line {result['line']}{unit}"


def _links(links: LinkSet, scores: Mapping[Link, float]) -> list[dict[str, Any]]:
    return [
        {"ends": link, "sure": link in links.sure} | ({"score": round(scores[link], 3)} if link in scores else {})
        for link in sorted(links.possible)
    ]


def _finding(result: _Result, finding: Finding) -> dict[str, Any]:
    offsets = result[f"{finding.side}_offsets"]
    words = [k for k, (first, last) in enumerate(offsets) if first < finding.end and finding.start < last]
    about = {"severity": finding.severity, "detail": finding.detail, "score": finding.score, "text": finding.text}
    return {"kind": finding.kind, "side": SIDES.index(finding.side), "words": words, **about}


def _matrix(matrix: Any) -> list[list[float | None]] | None:
    rows = heat_map(matrix)
    return [[None if math.isnan(value) else value for value in row] for row in rows] if rows else None


def heat_map(matrix: Any) -> list[list[float]] | None:
    """Return as much of a matrix as a page shows: three decimals, and nothing of a huge one."""
    if matrix is None or not 0 < np.size(matrix) <= MAX_HEAT_MAP_CELLS:
        return None
    return np.asarray(matrix, float).round(3).tolist()


def describe_aligner(aligner: Aligner) -> tuple[str, str]:
    """Return a short name for an aligner's links, and where they came from."""
    models = [Path(backbone.model.name_or_path).name for backbone in aligner.model.backbones.values()]
    name = " and ".join(filter(None, models)) or "the aligner"
    return name, f"from {name}, by the method “{aligner.settings.method}”"


def languages_of(pairs: object, linker: Linker) -> tuple[str | None, str | None]:
    """Return the languages that a corpus names, or else those of its aligner."""
    named = pairs.languages if isinstance(pairs, Corpus) else (None, None)
    return named[0] or linker.columns.src_lang, named[1] or linker.columns.tgt_lang
