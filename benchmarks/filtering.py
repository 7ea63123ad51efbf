"""How well the filter's score tells true EVWA test pairs from spoilt ones, beside the same score on awesome-align."""

import random

import numpy as np
from common import parser, print_table
from peers import AwesomeAlign
from scipy.stats import mannwhitneyu
from transformers import pipeline

from hf_nmt_align import filter_pairs, load_corpus


def area_under_roc(true: list[float], spoilt: list[float]) -> float:
    return mannwhitneyu(true, spoilt).statistic / (len(true) * len(spoilt))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--every", type=int, default=3, help="take every n-th pair")
    chosen = arguments.parse_args()
    test = load_corpus(chosen.data / "evwa/test.en", chosen.data / "evwa/test.vi").to_dict()
    sources, targets = test["source"], test["target"]
    kinds = {
        "true": targets,
        "shifted by one line": targets[1:] + targets[:1],
        "shuffled": random.Random(0).sample(targets, len(targets)),
        "half-truncated": [target[: max(1, len(target) // 2)] for target in targets],
    }
    align, baseline = pipeline("word-alignment"), AwesomeAlign()
    scores, kept = {}, {}
    for kind, side in kinds.items():
        pairs = [{"source": source, "target": target} for source, target in zip(sources, side, strict=True)]
        pairs = pairs[:: chosen.every]
        ours = filter_pairs(pairs, align=align)
        theirs = filter_pairs([pair | {"links": links} for pair, links in zip(pairs, baseline(pairs), strict=True)])
        scores[kind] = [[verdict["score"] for verdict in verdicts] for verdicts in (ours, theirs)]
        kept[kind] = np.mean([verdict["keep"] for verdict in ours])
    print_table(
        [f"{len(pairs)} pairs of each kind", "Kept, %", "Area under ROC", "With awesome-align"],
        (
            [kind, f"{100 * kept[kind]:.1f}"]
            + [f"{area_under_roc(*both):.3f}" for both in zip(scores["true"], scores[kind], strict=True)]
            for kind in list(kinds)[1:]
        ),
    )
    print(f"True pairs kept: {100 * kept['true']:.1f}%")
