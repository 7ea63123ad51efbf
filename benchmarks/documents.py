"""Pairing the sentences of documents and linking their words: accuracy, time and memory."""

import resource
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from common import gold_set, parser, print_table, timed
from document_sets import Document, gold_documents, spoilt_articles, strict_f1

from hf_nmt_align import Aligner, alignment_error_rate, pair_sentences
from hf_nmt_align.documents.likeness import sentence_vectors
from hf_nmt_align.documents.splitting import Passage

PARTS = ("gold", "running", "joined", "size")


def found_in(document: Document, aligner: Aligner) -> Any:
    groups = pair_sentences(document.source, document.target, align=aligner)
    return {(tuple(one["source_sentences"]), tuple(one["target_sentences"])) for one in groups}


def right_groups(document: Document, aligner: Aligner, space: str) -> Iterator[bool]:
    """
    Pair the document as running text, and say of each gold group whether it was found.

    A line of NTREX may hold several sentences, so a gold group is found if ours cover exactly its two spans.
    """
    # A headline has no full stop, so a line break follows it.
    sides = [
        [one + (gap if Passage(0, 0, one).is_finished else "\n") for one in side]
        for side, gap in zip(document[:2], (" ", space), strict=True)
    ]
    texts, starts = list(map("".join, sides)), [[0, *accumulate(map(len, side))] for side in sides]
    ours = [(one["source_span"], one["target_span"]) for one in pair_sentences(*texts, align=aligner)]
    for group in document.gold:
        spans = [(own[side[0]], own[side[-1] + 1]) if side else (0, 0) for side, own in zip(group, starts, strict=True)]

        def is_inside(side: int, span: list[int], spans: Any = spans) -> bool:
            return span[0] == span[1] or spans[side][0] - 1 <= span[0] < span[1] <= spans[side][1] + 1

        touching = [
            one for one in ours if any(max(a, c) + 1 < min(b, d) for (a, b), (c, d) in zip(one, spans, strict=True))
        ]
        is_paired = any(source[0] < source[1] and target[0] < target[1] for source, target in touching)
        yield all(is_inside(0, one[0]) and is_inside(1, one[1]) for one in touching) and is_paired == all(group)


def joined_aer(aligner: Aligner, rows: list[dict[str, Any]], size: int) -> str:
    pairs, gold = [], {"gold_links": [], "possible_links": []}
    for first in range(0, len(rows), size):
        source, target = [], []
        for links in gold.values():
            links.append([])
        for row in rows[first : first + size]:
            for name, links in gold.items():
                links[-1] += [(i + len(source), j + len(target)) for i, j in row[name]]
            source, target = source + row["source"], target + row["target"]
        pairs.append((source, target))
    return f"{alignment_error_rate([one.links for one in aligner.align(pairs)], *gold.values()).aer:.1f}"


def whole_and_tenth(data: Path, aligner: Aligner) -> Iterator[list[str]]:
    lines = [(data / f"ntrex/{code}.txt").read_text("utf-8").splitlines() for code in ("eng", "deu")]
    whole, tenth = (tuple(" ".join(side[:count]) for side in lines) for count in (None, len(lines[0]) // 10))
    pair_sentences("Warm up.", "Aufwärmen.", align=aligner)
    with torch.no_grad():
        encoder, texts = aligner.model.encoder(fastest=True), lines[0][:200] + lines[1][:200]
        once = timed(partial(sentence_vectors, encoder, texts, aligner.budget.tokens))[1]
    yield ["Pairing, against encoding once", f"{timed(partial(pair_sentences, *tenth, align=aligner))[1] / once:.1f}x"]
    seconds = [timed(lambda pair=pair: list(aligner.align([pair])))[1] for pair in (tenth, whole)]
    yield ["Aligning all of NTREX, against a tenth", f"{seconds[1]:.0f} s, {seconds[1] / seconds[0]:.1f}x"]
    yield ["Peak memory of this run", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options, default = arguments.parse_args(), Aligner.load()
    if "gold" in options.only:
        for name in ("text-berg/test", "mac/dev"):
            results = [(found_in(one, default), one.gold) for one in gold_documents(options.data, name)]
            print(f"Strict F1 on {name}: {strict_f1(results, recall_of_empty=name == 'mac/dev'):.3f}", flush=True)
    if "running" in options.only:
        for code in ("deu", "zho-CN", "arb"):
            own, articles = (
                default.with_options(src_lang="en", tgt_lang=code),
                [*spoilt_articles(options.data, code)][::4],
            )
            right = [one for article in articles for one in right_groups(article, own, " " * (code != "zho-CN"))]
            print(
                f"Groups found in English and {code}: {100 * sum(right) / len(right):.1f}% of {len(right)}", flush=True
            )
    if "joined" in options.only:
        sets = {name: gold_set(options.data, name).to_list()[:200] for name in ("en-fr", "ro-en", "zh-en", "ja-en")}
        rows = ([name, *(joined_aer(default, pairs, size) for size in (1, 50))] for name, pairs in sets.items())
        print_table(["AER of the first 200 pairs", "One by one", "50 at a time"], rows)
    if "size" in options.only:
        print_table(["English and German", "Measured"], whole_and_tenth(options.data, default))
