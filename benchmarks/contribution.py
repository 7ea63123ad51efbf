"""How often each criterion calls a word CFS, among target words with a sure gold link and among those without."""

from typing import Any

import numpy as np
from common import T5_SMALL, gold_set, parser, print_table, timed
from scipy.stats import mannwhitneyu
from transformers import pipeline

LONG = 5  # letters; most shorter words are function words


def evidence(result: dict[str, Any], criterion: str) -> Any:
    if criterion == "relevance":
        return np.subtract(result["source_relevance"], result["history_relevance"])
    return result["source_gain"]


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=["en-fr", "en-ro"])
    arguments.add_argument("--every", type=int, default=4, help="take every nth pair, as relevance is slow")
    options = arguments.parse_args()
    table = []
    for name in options.sets:
        test = gold_set(options.data, name).to_list()[:: options.every]
        linked = np.array([j in {j for _, j in row["gold_links"]} for row in test for j in range(len(row["target"]))])
        long = np.array([len(word) >= LONG for row in test for word in row["target"]])
        for criterion in ("source-gain", "relevance"):
            languages = {"src_lang": "en", "tgt_lang": name.split("-")[1]}
            explain = pipeline("word-contribution", model=T5_SMALL, criterion=criterion, **languages)
            explain(test[0])
            results, seconds = timed(lambda explain=explain, test=test: explain(test))
            is_cfs = np.concatenate([result["labels"] for result in results]) == "CFS"
            lead = np.concatenate([evidence(result, criterion) for result in results])
            auc = mannwhitneyu(lead[linked], lead[~linked]).statistic / (linked.sum() * (~linked).sum())
            shares = (f"{100 * is_cfs[words].mean():.0f}%" for words in (linked & long, ~linked))
            table.append([f"{name}, {len(test)} pairs", criterion, *shares, f"{auc:.2f}", f"{len(test) / seconds:.1f}"])
    print_table(["Set", "Criterion", "CFS, long linked words", "CFS, unlinked words", "AUC", "Pairs a second"], table)
