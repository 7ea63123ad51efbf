"""Record the results for each evaluated pair, and compute the trainer's metrics from those records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sacrebleu import BLEU

from ..core.aer import AlignmentScore, LinkCounts
from ..core.decode import decode
from ..core.links import LinkSet
from ..core.settings import AlignmentSettings
from ..models.batch import Batch
from .guidance import GuidedOutput


class PairRecord(NamedTuple):
    tokens: int
    translation_loss: float
    alignment_loss: float
    against_gold: LinkCounts | None
    against_silver: LinkCounts | None
    reference: str
    hypothesis: str | None
    raw: bool


def record_pairs(
    batch: Batch, output: GuidedOutput, hypotheses: Sequence[str] | None, settings: AlignmentSettings
) -> list[PairRecord]:
    """Decode each pair's links from the guided heads' mean attention, and record their counts with its losses."""
    if output.scores is None:
        raise ValueError("Evaluation needs the guided heads' scores.")
    records = []
    matrices = batch.split(batch.to_words(output.scores.softmax(-1).mean(1)))
    for row, (pair, matrix) in enumerate(zip(batch.encoded.pairs, matrices, strict=True)):
        links = decode(matrix, *settings.decoding)
        record = PairRecord(
            tokens=int(batch.encoded.target.lengths[row]),
            translation_loss=float(output.translation_loss[row]),
            alignment_loss=float(output.alignment_loss[row]),
            against_gold=LinkCounts.of(links, pair.gold_links) if pair.gold or pair.links else None,
            against_silver=None if pair.silver is None else LinkCounts.of(links, LinkSet.of(pair.silver)),
            reference=pair.translation.text,
            hypothesis=None if hypotheses is None else hypotheses[row],
            raw=pair.translation.raw,
        )
        records.append(record)
    return records


def bleu_metric(raw: bool = False, **options: Any) -> BLEU:
    """Return lowercased BLEU, as the papers that we follow use. Text that is split into words is not split again."""
    return BLEU(lowercase=True, tokenize="intl" if raw else "none", force=True, **options)


def summarize(records: Sequence[PairRecord], alignment_weight: float) -> dict[str, float]:
    tokens = sum(record.tokens for record in records)
    translation = sum(record.translation_loss for record in records) / tokens
    alignment = sum(record.alignment_loss for record in records) / tokens
    metrics = {"loss": translation + alignment_weight * alignment, "translation_loss": translation}
    if silver := [record.against_silver for record in records if record.against_silver]:
        metrics |= {"alignment_loss": alignment, "silver_aer": AlignmentScore.from_counts(silver).aer}
    if gold := [record.against_gold for record in records if record.against_gold]:
        metrics["aer"] = AlignmentScore.from_counts(gold).aer
    if hypotheses := [record.hypothesis for record in records if record.hypothesis is not None]:
        references = [record.reference for record in records]
        metrics["bleu"] = bleu_metric(records[0].raw).corpus_score(hypotheses, [references]).score
    return metrics
