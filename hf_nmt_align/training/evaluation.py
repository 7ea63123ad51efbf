"""Record the results for each evaluated pair, and compute the trainer's metrics from those records."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from sacrebleu import BLEU
from torch import Tensor

from ..core.aer import AlignmentScore
from ..core.decode import decode
from ..core.links import LinkSet
from ..core.sentences import SentencePair
from ..models.batch import Batch
from ..models.pair_tokenizer import PairTokenizer
from .collator import IGNORED_LABEL
from .fitting.head_search import best_threshold
from .guidance import GuidedOutput
from .rows.examples import Examples


class PairRecord(NamedTuple):
    index_in_set: int
    tokens: int
    translation_loss: float
    alignment_loss: float
    matrix: np.ndarray | None  # (target words, source words), if the pair has links to compare with
    hypothesis: str | None


def record_pairs(
    examples: Examples,
    batch: Mapping[str, Any],
    output: GuidedOutput,
    hypotheses: Sequence[str] | None,
    label_smoothing: float,
) -> list[PairRecord]:
    """Record each pair of a batch. The `examples` are the batch's own."""
    labels, logits = batch["labels"], output.model_output["logits"].float()
    losses = torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), labels.flatten(), reduction="none", label_smoothing=label_smoothing
    )
    columns = (
        batch["places"][:, 0].tolist(),
        (labels != IGNORED_LABEL).sum(1).tolist(),
        losses.view_as(labels).sum(1).tolist(),
        output.alignment_loss.tolist(),
        _matrices(examples, output.attention().cpu(), batch["places"][:, 1:].tolist()),
        [None] * len(labels) if hypotheses is None else hypotheses,
    )
    return [PairRecord(*values) for values in zip(*columns, strict=True)]


def _matrices(examples: Examples, attention: Tensor, starts: Sequence[Sequence[int]]) -> list[np.ndarray | None]:
    """Merge the attention, (batch, target pieces, source pieces), into words. `starts` say where each row's ids are."""
    has_links = [pair.has_links and len(pair.source) and len(pair.translation) for pair in examples.pairs]
    if not any(has_links):
        return [None] * len(examples)
    batch = Batch.of(examples.encoded, attention.device)
    from_the_left = torch.stack([rows.roll((-t, -s), (0, 1)) for rows, (s, t) in zip(attention, starts, strict=True)])
    unpadded = from_the_left[:, : batch.target.ids.shape[1], : batch.source.ids.shape[1]]
    matrices = batch.split(batch.to_words(unpadded))
    return [matrix if is_wanted else None for matrix, is_wanted in zip(matrices, has_links, strict=True)]


def generation_options(examples: Examples, tokenizer: PairTokenizer, device: torch.device) -> dict[str, Any]:
    """Return what makes the model translate each pair into its own language, with room for the whole translation."""
    prompts = list(map(tokenizer.prompt, examples.directions))
    starts = list(map(tokenizer.forced_start, prompts))
    return {
        "decoder_input_ids": torch.tensor(starts, device=device),
        "decoder_start_token_id": starts[0][0],
        "max_length": tokenizer.usual_length(int(examples.encoded.source.lengths.max()), prompts[0]),
    }


def hypotheses_of(generated: Tensor, examples: Examples, tokenizer: PairTokenizer) -> list[str]:
    hypotheses = []
    for ids, direction in zip(generated.tolist(), examples.directions, strict=True):
        prompt = tokenizer.prompt(direction)
        hypotheses.append(tokenizer.decode(ids[len(tokenizer.forced_start(prompt)) :], prompt))
    return hypotheses


def bleu_metric(raw: bool = False, **options: Any) -> BLEU:
    """Return lowercased BLEU, as the papers that we follow use. Text that is split into words is not split again."""
    return BLEU(lowercase=True, tokenize="intl" if raw else "none", force=True, **options)


def summarize(records: Sequence[PairRecord], pairs: Sequence[SentencePair], weight: float) -> dict[str, float]:
    """Return the metrics. `pairs` are those of the whole set, and `weight` is that of the alignment loss."""
    pairs = [pairs[record.index_in_set] for record in records]
    tokens = sum(record.tokens for record in records)
    translation = sum(record.translation_loss for record in records) / tokens
    alignment = sum(record.alignment_loss for record in records) / tokens
    metrics = {"loss": translation + weight * alignment, "translation_loss": translation}
    if any(pair.silver is not None for pair in pairs):
        metrics["alignment_loss"] = alignment
    metrics |= _error_rates(records, pairs)
    if hypotheses := [record.hypothesis for record in records if record.hypothesis is not None]:
        references = [pair.translation.text for pair in pairs]
        bleu = bleu_metric(pairs[0].translation.raw).corpus_score(hypotheses, [references])
        metrics |= {"bleu": bleu.score, "brevity_penalty": bleu.bp}
    return metrics


def _error_rates(records: Sequence[PairRecord], pairs: Sequence[SentencePair]) -> dict[str, float]:
    """Score the guided heads at the threshold that best suits the set's priors or, if it has none, its gold links."""
    scored = [(record.matrix, pair) for record, pair in zip(records, pairs, strict=True) if record.matrix is not None]
    silver = [(matrix, LinkSet.of(pair.silver)) for matrix, pair in scored if pair.silver is not None]
    gold = [(matrix, pair.gold_links) for matrix, pair in scored if pair.gold or pair.links]
    if not scored:
        return {}
    threshold = best_threshold(*zip(*(silver or gold), strict=True))
    rates = {}
    for name, linked in (("silver_aer", silver), ("aer", gold)):
        if linked:
            found = (decode(matrix, "two-way", threshold) for matrix, _ in linked)
            rates[name] = AlignmentScore.of(found, (links for _, links in linked)).aer
    return rates
