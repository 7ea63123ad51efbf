"""Put results into the reader, the script in `templates/reader/` that shows, compares and corrects links."""

import hashlib
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...aligner import Aligner
from ...core.contribution import CFS, CFT, UNDECIDED
from ...core.findings import KINDS, SIDES, Finding
from ...core.links import Link, LinkSet
from .html import render

MAX_HEAT_MAP_CELLS = 10_000

_PLAIN_PAIRS = 20
_MODULES = "dom links sentence lines heatmap corrections captions card toolbar legend reader"  # each after its imports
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
    UNDECIDED: {"name": "too close to call", "meaning": "the evidence is within the margin."},
    **{
        kind: {"name": _FINDING_NAMES.get(kind, kind), "meaning": meaning, "is_finding": True}
        for kind, meaning in KINDS.items()
    },
}
_EVIDENCE = {
    "source_relevance": "The most relevant source word scores {:.2f}.",
    "history_relevance": "The most relevant earlier word scores {:.2f}.",
    "source_gain": "Its source gain is {:.1f}.",
}

#: A result of a pipeline. It may add its pair's `number`, `link_sets` by name, and `errors` by comparison.
_Result = Mapping[str, Any]


def reader_html(
    results: Sequence[_Result], about: str, comparisons: Sequence[Mapping[str, Any]] = (), whole_page: bool = False
) -> str:
    """Return a whole page, or a fragment for a notebook. `about` is a sentence or two to stand above the pairs."""
    pairs = [_pair(result, number) for number, result in enumerate(results, 1)]
    # Corrections are stored in the browser under a pair's id. It follows the words, so that it outlasts the page.
    seen: Counter[str] = Counter()
    for pair in pairs:
        words = json.dumps([side["words"] for side in pair["sides"]])
        seen[words] += 1
        pair["id"] = f"{hashlib.sha256(words.encode()).hexdigest()[:16]}-{seen[words]}"
    used = {mark["kind"] for pair in pairs for mark in pair["marks"]}
    data = {"pairs": pairs, "comparisons": comparisons, "kinds": {k: v for k, v in _KINDS.items() if k in used}}
    values = {"data": data, "about": about, "plain": results[:_PLAIN_PAIRS], "whole_page": whole_page}
    return render("view.html" if whole_page else "reader.html", script=_script(), **values)


def write_page(
    stream: BinaryIO, results: Sequence[_Result], about: str, comparisons: Sequence[Mapping[str, Any]] = ()
) -> None:
    stream.write(f"{reader_html(results, about, comparisons, whole_page=True)}\n".encode())


@cache
def _script() -> str:
    """Join the modules into one script, since modules cannot import each other inside a single file."""
    folder = files(__package__) / "templates/reader"
    return _MODULE_SYNTAX.sub("", "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _MODULES.split()))


def _pair(result: _Result, position: int) -> dict[str, Any]:
    number, own = result.get("number", position), [(i, j) for i, j in result["links"]]
    scores = dict(zip(own, result.get("scores") or (), strict=False))
    sets = result.get("link_sets") or {"own": LinkSet.of(own)}
    sides = [_side(result[side], result[f"{side}_offsets"]) for side in ("source", "target")]
    links = {name: _links(links, scores if name == "own" else {}) for name, links in sets.items()}
    labels = [_mark(result, index, label) for index, label in enumerate(result.get("labels") or ())]
    return {
        "number": number,
        "sides": sides,
        "links": links,
        "score": result.get("score"),
        "errors": result.get("errors", {}),
        "marks": labels + [_finding(result, Finding.of(finding)) for finding in result.get("findings") or ()],
        "unjudged": result.get("cannot_judge"),
        "matrix": _matrix(result.get("matrix")),
    }


def _side(text: str, offsets: Sequence[Sequence[int]]) -> dict[str, Any]:
    """Cut a text into its words and the gaps around them. Most of its words, not the first, set its direction."""
    edges = [0, *(edge for span in offsets for edge in span), len(text)]
    parts = list(map(text.__getitem__, map(slice, edges, edges[1:])))
    leanings = list(map(_leaning, parts[1::2]))
    is_right_to_left = leanings.count("rtl") >= max(leanings.count("ltr"), 1)
    return {"words": parts[1::2], "gaps": parts[::2], "direction": "rtl" if is_right_to_left else "ltr"}


def _leaning(word: str) -> str | None:
    kinds = set(map(unicodedata.bidirectional, word))
    return "rtl" if kinds & {"R", "AL"} else "ltr" if "L" in kinds else None


def _links(links: LinkSet, scores: Mapping[Link, float]) -> list[dict[str, Any]]:
    return [
        {"ends": link, "sure": link in links.sure} | ({"score": round(scores[link], 3)} if link in scores else {})
        for link in sorted(links.possible)
    ]


def _mark(result: _Result, index: int, label: str) -> dict[str, Any]:
    note = " ".join(text.format(result[key][index]) for key, text in _EVIDENCE.items() if result.get(key))
    return {"kind": label, "side": 1, "words": [index], "note": note}


def _finding(result: _Result, finding: Finding) -> dict[str, Any]:
    offsets = result[f"{finding.side}_offsets"]
    words = [k for k, (first, last) in enumerate(offsets) if first < finding.end and finding.start < last]
    note = f"It is {finding.severity}" + f": {finding.detail}" * bool(finding.detail) + "."
    note += f" Its score is {finding.score:.2f}." * (finding.score < 1)
    return {"kind": finding.kind, "side": SIDES.index(finding.side), "words": words, "note": note, "text": finding.text}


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
