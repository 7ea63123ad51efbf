"""
Find the heads that align in a decoder-only model, from a dozen sentence pairs with model-labelled links.

The copy probe would choose such a model's induction heads, which follow only words that are spelt alike. The heads that
follow meaning are shared between languages, so these pairs serve for others too.
"""

from collections.abc import Sequence
from importlib.resources import files

import numpy as np

from ..core.links import LinkSet
from ..core.pharaoh import parse_pharaoh
from ..core.sentences import Sentence, SentencePair

HEADS = 6
_CANDIDATES = 64
_SHARPNESS = 4


def probe_sentences() -> list[SentencePair]:
    lines = (files(__package__) / "probe_sentences.txt").read_text("utf-8").splitlines()
    rows = (line.split(" ||| ") for line in lines)
    split = Sentence.from_tokenized
    return [SentencePair(split(source), split(target), gold=parse_pharaoh(links)) for source, target, links in rows]


def complementary_heads(matrices: Sequence[np.ndarray], links: Sequence[LinkSet]) -> tuple[list[int], float]:
    """
    Choose heads one by one, each so that their mean makes the links stand out most in both row and column.

    The best single heads make the same mistakes, so their mean would be far worse. Each matrix is (heads, target words,
    source words). Return the heads' indices, and the share of links that are the best of their row.
    """
    cells = [tuple(np.array(sorted(one.sure), dtype=int).reshape(-1, 2).T[::-1]) for one in links]
    pairs = list(zip(map(np.nan_to_num, matrices), cells, strict=True))
    mass = sum(matrix[:, rows, columns].sum(1) for matrix, (rows, columns) in pairs)
    candidates, chosen = np.argsort(-mass, kind="stable")[:_CANDIDATES].tolist(), list[int]()

    def clarity(head: int) -> float:
        sharp = ((matrix[[*chosen, head]].mean(0).astype(float) + 1e-9) ** _SHARPNESS for matrix, _ in pairs)
        return sum((y * y / y.sum(0) / y.sum(1)[:, None])[at].sum() for y, at in zip(sharp, cells, strict=True))

    while candidates and len(chosen) < HEADS:
        chosen.append(max(candidates, key=clarity))
        candidates.remove(chosen[-1])
    hits = np.hstack([matrix[chosen].mean(0).argmax(1)[rows] == columns for matrix, (rows, columns) in pairs])
    return chosen, float(hits.mean())
