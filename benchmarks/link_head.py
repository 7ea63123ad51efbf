"""Whether the default's scores are probabilities, and what a fit on 100 gold pairs gains."""

import numpy as np
from common import aer, gold_set, parser, print_table, timed
from transformers import pipeline

from hf_nmt_align import load_corpus

EDGES = [0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1.0]

if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    default = pipeline("word-alignment")
    scores, linked = [], []
    for language in ("es", "nl", "bg"):  # XL-WA has no possible links, which would blur what a hit is
        test = gold_set(data, f"xl-wa/{language}/test")
        for row, result in zip(test, default(test, return_matrix=True), strict=True):
            gold = np.zeros_like(result["matrix"])
            gold[tuple(np.array(row["gold_links"]).T[::-1])] = 1
            scores += np.ravel(result["matrix"]).tolist()
            linked += gold.ravel().tolist()
    bins = np.digitize(scores, EDGES[:-1])
    print_table(
        ["Score up to", "Cells", "Mean score", "Share that are gold links"],
        (
            [edge, (bins == k).sum(), *(f"{np.mean(values, where=bins == k):.3f}" for values in (scores, linked))]
            for k, edge in enumerate(EDGES)
        ),
    )

    def evwa(split: str):
        return load_corpus(
            *(data / f"evwa/{split}.{side}" for side in ("en", "vi")), gold_links=data / f"evwa/{split}.align"
        )

    rows = []
    for name, (train, test) in {
        "XL-WA es": (gold_set(data, "xl-wa/es/dev"), gold_set(data, "xl-wa/es/test")),
        "EVWA, every fourth test pair": (evwa("dev").shuffle(seed=0), evwa("test").shard(4, 0, contiguous=False)),
    }.items():
        english = {tuple(words) for words in test["source"]}
        pairs = [row for row in train if tuple(row["source"]) not in english][:100]
        fitted = pipeline("word-alignment")
        _, seconds = timed(lambda fitted=fitted, pairs=pairs: fitted.fit(pairs))
        rows.append(
            [name, len(pairs), f"{aer(default, test).aer:.1f}", f"{aer(fitted, test).aer:.1f}", f"{seconds:.0f}"]
        )
    print_table(["AER", "Gold pairs", "The default", "Fitted", "Seconds to fit"], rows)
