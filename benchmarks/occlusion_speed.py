"""Part of speed.py: prediction difference beside Inseq and a plain loop, and the cost of explaining."""

from functools import partial
from statistics import median
from typing import Any

import torch
from common import T5_SMALL, print_table, t5_french, timed
from peers import InseqOcclusion
from transformers import pipeline

PREFIX = "translate English to French:"
ROUNDS = 3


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
    ours, inseq = t5_french(method="prediction-difference", return_matrix=True), InseqOcclusion(T5_SMALL, PREFIX)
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
    systems = {"Source only": t5_french(method="prediction-difference"), "explain": explain}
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
