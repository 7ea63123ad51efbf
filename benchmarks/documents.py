"""Pairing the sentences of documents and linking their words: accuracy, time and memory."""

import json
import resource
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from common import gold_set, parser, print_table, timed
from document_files import WRITERS, gold_spans, letters, written
from document_sets import Document, Groups, gold_documents, spoilt_articles, strict_f1

from hf_nmt_align import Aligner, alignment_error_rate, pair_files, pair_sentences
from hf_nmt_align.documents.likeness import sentence_vectors

PARTS = ("gold", "formats", "spoilt", "joined", "size")


def found_in(document: Document, aligner: Aligner) -> Groups:
    groups = pair_sentences(document.source, document.target, align=aligner)
    return [(tuple(one["source_sentences"]), tuple(one["target_sentences"])) for one in groups]


def groups_from_files(document: Document, ending: str, aligner: Aligner) -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        output = Path(folder) / "groups.jsonl"
        pair_files(*written(document, ending, Path(folder)), output, align=aligner)
        return list(map(json.loads, output.read_bytes().splitlines()))


def right_groups(document: Document, groups: list[dict[str, Any]]) -> tuple[list[bool], int]:
    """
    Say of each gold group whether it was found, and count our groups that hold anything but the document's text.

    A line of NTREX may hold several sentences, so a gold group is found if ours cover exactly its two spans.
    """
    texts, done = [letters("".join(side)) for side in document[:2]], [0, 0]
    ours, polluted = [], 0
    for group in groups:
        own = [letters(group[side]) for side in ("source", "target")]
        starts = [text.find(part, start) for text, part, start in zip(texts, own, done, strict=True)]
        if min(starts) < 0:
            polluted += 1
            continue
        done = [start + len(part) for start, part in zip(starts, own, strict=True)]
        ours.append(list(zip(starts, done, strict=True)))

    def is_found(gold: list[tuple[int, int]]) -> bool:
        touching = [one for one in ours if any(max(a, c) < min(b, d) for (a, b), (c, d) in zip(one, gold, strict=True))]
        covered = [sum(one[side][1] - one[side][0] for one in touching) for side in range(2)]
        is_inside = all(a == b or c <= a < b <= d for one in touching for (a, b), (c, d) in zip(one, gold, strict=True))
        is_paired = any(all(start < end for start, end in one) for one in touching)
        is_whole = covered == [end - start for start, end in gold]
        return is_inside and is_whole and is_paired == all(start < end for start, end in gold)

    return list(map(is_found, gold_spans(document))), polluted


def by_format(data: Path, code: str, aligner: Aligner, spoils: bool) -> Iterator[str]:
    aligner = aligner.with_options(src_lang="en", tgt_lang=code)
    for ending in WRITERS:
        articles = [*spoilt_articles(data, code, spoils=spoils)][::4]  # `tune_pairing.py` takes others
        results = [right_groups(article, groups_from_files(article, ending, aligner)) for article in articles]
        right = [one for found, _ in results for one in found]
        yield f"{100 * sum(right) / len(right):.1f}% ({sum(polluted for _, polluted in results)})"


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
    for part in ("formats", "spoilt"):
        if part in options.only:
            codes, spoils = ("deu", "zho-CN", "tha", "arb"), part == "spoilt"
            rows = ([code, *by_format(options.data, code, default, spoils)] for code in codes)
            print_table([f"Groups found (polluted), {part}", *WRITERS], rows)
    if "joined" in options.only:
        sets = {name: gold_set(options.data, name).to_list()[:200] for name in ("en-fr", "ro-en", "zh-en", "ja-en")}
        rows = ([name, *(joined_aer(default, pairs, size) for size in (1, 50))] for name, pairs in sets.items())
        print_table(["AER of the first 200 pairs", "One by one", "50 at a time"], rows)
    if "size" in options.only:
        print_table(["English and German", "Measured"], whole_and_tenth(options.data, default))
