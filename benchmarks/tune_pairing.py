"""Choose the weights of `hf_nmt_align/documents/weights.py` on development sets, and print them."""

import random
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from common import parser
from document_files import gold_spans, letters, written
from document_sets import Document, gold_documents, spoilt_articles

from hf_nmt_align import Aligner
from hf_nmt_align.core.layout import on_one_line
from hf_nmt_align.documents import weights as shipped
from hf_nmt_align.documents.anchors import anchors
from hf_nmt_align.documents.comparison import Comparison
from hf_nmt_align.documents.cutting import compare_fragments
from hf_nmt_align.documents.fragments import split_document
from hf_nmt_align.documents.likeness import spelling_vectors
from hf_nmt_align.documents.pairing import best_groups, best_path, completeness, course_of, matches_near, vectors_of
from hf_nmt_align.documents.splitting import Passage
from hf_nmt_align.io.documents.reading import read_document
from hf_nmt_align.io.text_file import TextFile
from hf_nmt_align.models.model import Model

NTREX_LANGUAGES = "fra", "jpn", "tur", "rus", "hin", "spa"  # none of those that documents.py reports on
EPOCHS = 12
NOT_FOR_SENTENCES = {
    "paragraphs inside",
    "blocks inside",
    "kinds differ",
    "sure cuts inside",
    "bonds inside",
    "bond alone",
}
NOT_FOR_FRAGMENTS = {"paragraphs inside", "blocks inside", "kinds differ", "alone though complete"}


def stretches(comparison: Comparison, document: Document) -> Iterator[tuple[Any, ...]]:
    """Cut a document at gold groups. Yield each stretch's features, its size, and a bonus for each gold group."""
    starts = sorted((source[0], target[0]) for source, target in document.gold if source and target)
    cuts = [(0, 0), *starts[20::20], tuple(map(len, document[:2]))]
    for (row, column), (end_row, end_column) in pairwise(cuts):
        if end_row > row and end_column > column:
            features = dict(comparison.features(slice(row, end_row), slice(column, end_column)))
            gold = {
                shape: np.zeros(own["length" if all(shape) else "length alone"].shape)
                for shape, own in features.items()
            }
            for source, target in document.gold:
                at = tuple(side[0] - first for side, first in ((source, row), (target, column)) if side)
                marks = gold.get((len(source), len(target)))
                if marks is not None and all(0 <= k < size for k, size in zip(at, marks.shape, strict=True)):
                    marks[at] = 1
            yield features, (end_row - row, end_column - column), gold


def tuned(examples: list[tuple[Any, ...]], ignored: Set[str]) -> dict[str, float]:
    """An averaged structured perceptron, with a margin."""
    names = sorted({name for features, *_ in examples for own in features.values() for name in own} - ignored)
    weights, squares, history = np.zeros(len(names)), np.full(len(names), 1e-6), []

    def totals(features: Any, size: Any, gold: Any, bonus: float) -> np.ndarray:
        named = dict(zip(names, weights, strict=True))
        scores = {
            shape: sum(named.get(k, 0) * v for k, v in own.items()) + bonus * gold[shape]
            for shape, own in features.items()
        }
        found = np.zeros(len(names))
        for i, j, a, b in best_path(scores, *size):
            for k, name in enumerate(names):
                values = features[a, b].get(name, 0)
                found[k] += values if np.isscalar(values) else values[(i,) * (a > 0) + (j,) * (b > 0)]
        return found

    for example in (one for epoch in range(EPOCHS) for one in random.Random(epoch).sample(examples, len(examples))):
        step = totals(*example, bonus=8) - totals(*example, bonus=-1)
        squares += step**2
        weights = weights + 0.7 * step / np.sqrt(squares)
        history.append(weights)
    return {
        name: round(float(value), 2)
        for name, value in zip(names, np.mean(history[len(history) // 3 :], 0), strict=True)
    }


def sentence_examples(data: Path, model: Model) -> Iterator[tuple[str, Comparison, Document]]:
    documents = [*gold_documents(data, "text-berg/dev")] * 2 + [*gold_documents(data, "mac/dev")]
    documents += [one for k, code in enumerate(NTREX_LANGUAGES) for one in [*spoilt_articles(data, code, k + 1)][k::16]]
    for document in documents:
        texts = [list(map(on_one_line, side)) for side in document[:2]]
        sides = [[Passage(0, 0, text) for text in side] for side in texts]
        spellings, vectors = spelling_vectors(texts), vectors_of(sides, model)
        yield "BY_SPELLING", Comparison.of(sides, spellings, anchors(*spellings)), document
        course = anchors(*vectors)
        plain = Comparison.of(sides, vectors, course)
        yield "BY_VECTORS", plain, document
        groups = best_groups(plain, shipped.BY_VECTORS, course)
        matches = matches_near(groups, sides, model)
        yield "WITH_WORDS", replace(plain, matches=matches, completeness=completeness(plain, groups)), document


def fragment_examples(data: Path, model: Model) -> Iterator[tuple[str, Comparison, Document]]:
    """NTREX has only one language without full stops, so Thai is tuned on articles that are not reported on."""
    thai = [*spoilt_articles(data, "tha", 1)]
    articles = [("tha", one, ("html", "txt", "srt")[k % 3]) for k, one in enumerate(thai[1::4] + thai[2::4])]
    for k, code in enumerate(NTREX_LANGUAGES):
        articles += [(code, one, "srt") for one in [*spoilt_articles(data, code, k + 1)][4 * k + 1 :: 24]]
    for code, article, ending in articles:
        with TemporaryDirectory() as folder:
            files = [read_document(TextFile(path)) for path in written(article, ending, Path(folder))]
        sides = list(map(split_document, files, ("en", code)))
        document = in_fragments(article, sides)
        spellings = spelling_vectors(document[:2])
        yield "CUTS_BY_SPELLING", compare_fragments(sides, spellings)[0], document
        plain, course = compare_fragments(sides, vectors_of(sides, model))
        yield "CUTS_BY_VECTORS", plain, document
        groups = best_groups(plain, shipped.CUTS_BY_VECTORS, course)
        matches = matches_near(groups, sides, model)
        yield "CUTS_WITH_WORDS", replace(plain.in_step(course_of(groups)), matches=matches), document


def in_fragments(article: Document, sides: list[list[Passage]]) -> Document:
    """Return the same gold, with fragments in the place of lines."""
    starts = [[0, *accumulate(len(letters(one.text)) for one in side)][:-1] for side in sides]
    gold = []
    for spans in gold_spans(article):
        source, target = (
            tuple(k for k, start in enumerate(own) if first <= start < last)
            for (first, last), own in zip(spans, starts, strict=True)
        )
        alone = [((k,), ()) for k in source] + [((), (k,)) for k in target]
        gold += [(source, target)] if source and target else alone
    return Document(*([one.text for one in side] for side in sides), gold)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--fragments", action="store_true", help="Choose the weights of cuts, and not of groups.")
    options = arguments.parse_args()
    make = fragment_examples if options.fragments else sentence_examples
    examples: dict[str, list[Any]] = {}
    for name, comparison, document in make(options.data, Aligner.load().model):
        examples.setdefault(name, []).extend(stretches(comparison, document))
    for name, own in examples.items():
        print(name, "=", tuned(own, NOT_FOR_FRAGMENTS if options.fragments else NOT_FOR_SENTENCES), flush=True)
