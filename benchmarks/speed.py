"""Pairs per second on the CPU, beside awesome-align and Inseq. Everything is warmed up on other pairs first."""

from functools import partial
from statistics import median
from typing import Any

import torch
from common import T5_SMALL, gold_set, hardware, parser, print_table, timed
from peers import AwesomeAlign, InseqOcclusion
from transformers import pipeline

from hf_nmt_align import alignment_error_rate

PREFIX = "translate English to French:"
ROUNDS = 3


def t5_small(**options: Any) -> Any:
    return pipeline("word-alignment", model=T5_SMALL, src_lang="en", tgt_lang="fr", device="cpu", **options)


def links_of(align: Any) -> Any:
    return lambda pairs: [result["links"] for result in align(pairs)]


def compare_aligners(warm_up: list[dict[str, Any]], test: list[dict[str, Any]]) -> None:
    # A new pipeline each round, so that it never meets words that it has already split.
    systems = {
        "awesome-align": AwesomeAlign,
        "t5-small, attention": lambda: links_of(t5_small()),
        "The default": lambda: links_of(pipeline("word-alignment", device="cpu")),
    }
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    errors = {}
    for _ in range(ROUNDS):
        for name, load in systems.items():
            align = load()
            align(warm_up)
            links, elapsed = timed(lambda align=align: align(test))
            seconds[name].append(elapsed)
            errors[name] = alignment_error_rate(
                links, *([row[c] for row in test] for c in ("gold_links", "possible_links"))
            ).aer
    rates = {name: len(test) / median(times) for name, times in seconds.items()}
    print_table(
        ["en-fr test", "Pairs/s", "Times awesome-align", "AER"],
        (
            [name, f"{rate:.1f}", f"{rate / rates['awesome-align']:.1f}", f"{errors[name]:.1f}"]
            for name, rate in rates.items()
        ),
    )


@torch.no_grad()
def plain_prediction_difference(model: Any, tokenizer: Any, pair: dict[str, Any]) -> torch.Tensor:
    """One forward pass for each source piece, with nothing but transformers. -> (target words, source words)"""
    source = tokenizer([PREFIX, *pair["source"]], is_split_into_words=True, return_tensors="pt")
    target = tokenizer(pair["target"], is_split_into_words=True, return_tensors="pt")

    def probabilities(zeroed: int | None) -> torch.Tensor:
        embeddings = model.get_input_embeddings()(source.input_ids)
        if zeroed is not None:
            embeddings[0, zeroed] = 0
        logits = model(inputs_embeds=embeddings, labels=target.input_ids).logits
        return logits.softmax(-1).gather(-1, target.input_ids[..., None]).flatten()

    whole, matrix = probabilities(None), torch.zeros(len(pair["target"]), len(pair["source"]))
    for position, word in enumerate(source.word_ids()):
        if word:  # neither the prefix nor the end token
            drop = whole - probabilities(position)
            for j in range(len(matrix)):
                matrix[j, word - 1] += drop[[other == j for other in target.word_ids()]].mean()
    return matrix


def compare_occlusion(test: list[dict[str, Any]]) -> None:
    pairs = [pair for pair in test if len(pair["source"]) == 10][:4]
    warm_up = [{"source": ["Good", "day"], "target": ["Bonjour"]}]
    ours, inseq = t5_small(method="prediction-difference", return_matrix=True), InseqOcclusion(T5_SMALL, PREFIX)
    ours(warm_up)
    inseq(warm_up)
    our_seconds = median(timed(lambda: ours(pairs))[1] for _ in range(ROUNDS))
    _, inseq_seconds = timed(lambda: inseq(pairs))
    plain, plain_seconds = timed(
        lambda: [plain_prediction_difference(ours.model, ours.tokenizer, pair) for pair in pairs]
    )
    print_table(
        [f"{len(pairs)} pairs of 10 source words", "Seconds a pair", "Times Inseq"],
        (
            [name, f"{seconds / len(pairs):.2f}", f"{inseq_seconds / seconds:.0f}"]
            for name, seconds in (
                ("Inseq", inseq_seconds),
                ("Plain loop", plain_seconds),
                ("Prediction difference", our_seconds),
            )
        ),
    )
    gap = max(
        (torch.tensor(result["matrix"]) - matrix).abs().max() for result, matrix in zip(ours(pairs), plain, strict=True)
    )
    print(f"Largest difference from the plain loop: {gap:.1e}\n")
    if gap > 1e-5:
        raise SystemExit("Prediction difference disagrees with the plain loop.")


def compare_explain(test: list[dict[str, Any]]) -> None:
    pairs = test[::25]
    explain = pipeline("word-contribution", model=T5_SMALL, src_lang="en", tgt_lang="fr", device="cpu")
    systems = {"Source only": t5_small(method="prediction-difference"), "explain": explain}
    explain(pairs[:1])
    # Pair by pair and in turn, so that both meet the same machine.
    seconds = [
        sum(times)
        for times in zip(*([timed(partial(run, pair))[1] for run in systems.values()] for pair in pairs), strict=True)
    ]
    print_table(
        [f"{len(pairs)} pairs of en-fr", "Seconds a pair", "Ratio"],
        (
            [name, f"{total / len(pairs):.2f}", f"{total / seconds[0]:.2f}"]
            for name, total in zip(systems, seconds, strict=True)
        ),
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["aligners", "occlusion", "explain"])
    options = arguments.parse_args()
    print(hardware(), "\n")
    test_pairs = gold_set(options.data, "en-fr").to_list()
    if options.only in (None, "aligners"):
        compare_aligners(gold_set(options.data, "en-fr-dev").to_list(), test_pairs)
    if options.only in (None, "occlusion"):
        compare_occlusion(test_pairs)
    if options.only in (None, "explain"):
        compare_explain(test_pairs)
