"""Choose the weights of `hf_nmt_align/documents/weights.py` on development sets, and print them."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from common import parser
from document_sets import Document, gold_documents, spoilt_articles

from hf_nmt_align import Aligner
from hf_nmt_align.documents.anchors import anchors
from hf_nmt_align.documents.comparison import Comparison
from hf_nmt_align.documents.likeness import sentence_vectors, spelling_vectors, word_matches
from hf_nmt_align.documents.pairing import best_groups, best_path, completeness, encoder_for_words, partners_in
from hf_nmt_align.documents.splitting import Passage, on_one_line
from hf_nmt_align.documents.weights import BY_VECTORS

NTREX_LANGUAGES = "fra", "jpn", "tur", "rus", "hin", "spa"  # none of those that documents.py reports on
EPOCHS = 12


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


def tuned(examples: list[tuple[Any, ...]]) -> dict[str, float]:
    """An averaged structured perceptron, with a margin."""
    names = sorted({name for features, *_ in examples for own in features.values() for name in own})
    weights, squares, history = np.zeros(len(names)), np.full(len(names), 1e-6), []

    def totals(features: Any, size: Any, gold: Any, bonus: float) -> np.ndarray:
        named = dict(zip(names, weights, strict=True))
        scores = {
            shape: sum(named[k] * v for k, v in own.items()) + bonus * gold[shape] for shape, own in features.items()
        }
        found = np.zeros(len(names))
        for i, j, a, b in best_path(scores, *size):
            for name, values in features[a, b].items():
                found[names.index(name)] += values if np.isscalar(values) else values[(i,) * (a > 0) + (j,) * (b > 0)]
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


if __name__ == "__main__":
    data, aligner = parser(__doc__).parse_args().data, Aligner.load()
    encoder = aligner.model.encoder(fastest=True)
    documents = [*gold_documents(data, "text-berg/dev")] * 2 + [*gold_documents(data, "mac/dev")]
    documents += [one for k, code in enumerate(NTREX_LANGUAGES) for one in [*spoilt_articles(data, code, k + 1)][k::16]]
    examples: dict[str, list[Any]] = {"BY_SPELLING": [], "BY_VECTORS": [], "WITH_WORDS": []}
    for document in documents:
        texts = [list(map(on_one_line, side)) for side in document[:2]]
        sides = [[Passage(0, 0, text) for text in side] for side in texts]
        with torch.no_grad():
            course = anchors(*(vectors := [sentence_vectors(encoder, side, aligner.budget.tokens) for side in texts]))
            groups = best_groups(plain := Comparison.of(sides, vectors, course), BY_VECTORS, course)
            matches = word_matches(*encoder_for_words(aligner.model), texts, partners_in(groups))
        spellings = spelling_vectors(texts)
        examples["BY_SPELLING"] += stretches(Comparison.of(sides, spellings, anchors(*spellings)), document)
        examples["BY_VECTORS"] += stretches(plain, document)
        examples["WITH_WORDS"] += stretches(
            replace(plain, matches=matches, completeness=completeness(plain, groups)), document
        )
    for name, own in examples.items():
        print(name, "=", tuned(own))
