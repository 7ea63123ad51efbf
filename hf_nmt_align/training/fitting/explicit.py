"""Train the explicit model's matrix W on a stream of linked pairs. The translation model stays frozen."""

import math
import random
from collections.abc import Iterator

import torch
from torch import Tensor
from tqdm import tqdm

from ...aligner import Aligner
from ...core.batching import length_batches, windows
from ...core.errors import AlignmentError
from ...core.links import NO_LINKS
from ...models.heads.bilinear import PieceVectors
from ...models.heads.head import Head
from ...models.hooks import inference
from ...models.model import NEEDS_TRANSLATOR
from ...models.translator import Translator
from ..priors.links import links_from_statistics
from .examples import Examples, FitPlan, Items

BATCH_TOKENS = 1024
LEARNING_RATE = 0.03
PAIRS_TO_SEE = 20_000  # a smaller corpus is repeated, up to MAX_EPOCHS times
MAX_EPOCHS = 8

_CACHE_BYTES = 1 << 31


def fit(aligner: Aligner, items: Items, plan: FitPlan) -> tuple[Head, Examples]:
    """
    Train W to give every link between pieces a high probability. Pairs without any links get fast_align's.

    Memory does not grow with the corpus: the model's states are kept between passes only if they fit in 2 GB.
    """
    if (translator := aligner.model.translator(aligner.settings)) is None:
        raise AlignmentError(f"The explicit alignment model {NEEDS_TRANSLATOR}")
    examples = Examples(items, translator.encode, links_from_statistics, plan)
    total = examples.count
    epochs = plan.epochs or min(MAX_EPOCHS, math.ceil(PAIRS_TO_SEE / total))
    head = Head("explicit", {"width": translator.model.config.get_text_config().hidden_size})
    optimizer = torch.optim.Adam(head.network.to(aligner.model.device).parameters(), LEARNING_RATE)
    scales: tuple[Tensor, ...] = ()
    seen = 0
    with tqdm(total=epochs * total, desc="Fitting", unit=" pairs", disable=None) as bar, torch.enable_grad():
        for features, links in _batches(translator, examples, epochs, random.Random(plan.seed)):
            scales = scales or (_unit_scale(features.source), _unit_scale(features.target))
            scaled = features._replace(source=features.source * scales[0], target=features.target * scales[1])
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * max(0, 1 - seen / (epochs * total))
            optimizer.zero_grad()
            (-head.network(scaled)[links].sum() / BATCH_TOKENS).backward()
            optimizer.step()
            seen += len(links)
            bar.update(len(links))
    head.network.weight.data *= torch.outer(*scales)  # so that W applies to the model's own vectors
    return head, examples


def _unit_scale(vectors: Tensor) -> Tensor:
    """Return factors that scale each half of the vectors to about length 1, as T5's embeddings are 100x its states."""
    halves = vectors.flatten(0, 1).chunk(2, -1)
    return torch.cat([(1 / half.norm(dim=-1).mean().clamp(min=1e-6)).expand(half.shape[1]) for half in halves])


def _batches(
    translator: Translator, examples: Examples, epochs: int, generator: random.Random
) -> Iterator[tuple[PieceVectors, Tensor]]:
    """Yield every epoch's shuffled batches of (features, links), reusing the first epoch's if they fit in memory."""
    kept: list[tuple[PieceVectors, Tensor]] = []
    size = 0
    for epoch in range(epochs):
        if epoch and size <= _CACHE_BYTES:
            yield from generator.sample(kept, len(kept))
            continue
        for window in windows(examples):
            encoded = translator.encode(window)
            batches = list(length_batches(encoded.lengths.tolist(), BATCH_TOKENS))
            for rows in generator.sample(batches, len(batches)):
                batch = translator.batch(encoded.take(rows))
                links = [(pair.reference or NO_LINKS).sure for pair in batch.encoded.pairs]
                with inference(translator.model):
                    item = PieceVectors.of(translator, batch), batch.piece_links(links)
                size += sum(tensor.nbytes for tensor in item[0])
                if epochs > 1 and size <= _CACHE_BYTES:
                    kept.append(item)
                else:
                    kept.clear()
                yield item
