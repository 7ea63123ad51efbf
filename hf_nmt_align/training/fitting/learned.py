"""Train a link head. The frozen models run only once, and every epoch reuses the small matrices that they gave."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from ...aligner import Aligner
from ...core.batching import length_batches
from ...core.errors import BadPairError
from ...core.links import NO_LINKS, Link
from ...core.method_table import LINK_HEAD_METHOD
from ...core.sentences import Item, SentencePair
from ...methods.learned import Learned
from ...models.encoded import Encoded
from ...models.heads.features import LinkFeatures
from ...models.heads.head import Head
from ...models.heads.link_head import LinkHead
from ...models.heads.shipped import DEFAULT_MODEL, SHIPPED_HEADS
from ...models.opening import shipped_head_for
from ..priors.cached import links_from_model
from .examples import Examples, FitPlan, Items

MAX_PAIRS = 2000
MAX_PAIRS_TIMES_UNITS = 1_000_000  # every unit's matrix is kept for every pair, and a chat model has thousands
POSSIBLE_LABEL = 0.5  # the probability that a possible link is trained towards
BATCH_WORDS = 400
PAIRS_TO_SEE = 12_000
MAX_EPOCHS = 30
LEARNING_RATE = 4e-3
WARM_LEARNING_RATE = 1.5e-3


class Example(NamedTuple):
    """A batch of pairs. Its features are kept in half precision."""

    features: LinkFeatures
    labels: Tensor  # (batch, target words, source words)


def new_head(aligner: Aligner, start: Head | None) -> Head:
    """Make a head for the aligner's models. It takes over the weights of `start`, a head for the same encoder."""
    shape: dict[str, Any] = {"layers": [], "width": 0}
    if start:
        shape = dict(start.shape)
    elif "encoder" in aligner.model.backbones:
        encoder = aligner.model.encoder()
        layers = sorted({round(encoder.depth * twelfths / 12) for twelfths in (0, 3, 5, 6, 7, 8)})
        shape = {"layers": layers, "width": encoder.width, "adapted": True}
    translator = aligner.model.translator(aligner.settings)
    if translator:  # the corrector knows only heads that read an encoder alone
        shape.pop("corrector", None)
    head = Head(LINK_HEAD_METHOD, shape | {"heads": len(translator.units()) if translator else 0})
    if start:
        if head.network.attention:
            head.network.attention.weight.data.zero_()
        head.network.load_state_dict(start.network.state_dict(), strict=False)
    return head


def link_labels(pairs: Sequence[SentencePair], features: LinkFeatures) -> Tensor:
    """Return the probability that each cell is trained towards, (batch, target words, source words)."""
    labels = np.zeros(features.linkable.shape, np.float32)
    for grid, pair in zip(labels, pairs, strict=True):
        links = pair.reference or NO_LINKS
        for i, j in links.possible:
            grid[j, i] = 1 if (i, j) in links.sure else POSSIBLE_LABEL
    return torch.from_numpy(labels).to(features.linkable.device)


def word_batches(encoded: Encoded, words: int = BATCH_WORDS) -> list[list[int]]:
    return list(length_batches(encoded.word_counts[:, ::-1].tolist(), words))


def examples_of(scorer: Learned, pairs: Sequence[SentencePair]) -> list[Example]:
    examples = []
    with scorer.model.inference(), tqdm(total=len(pairs), desc="Reading", unit=" pairs", disable=None) as bar:
        encoded = scorer.encode(pairs)
        for rows in word_batches(encoded):
            batch = scorer.batch(encoded.take(rows))
            features = scorer.features(batch)
            examples.append(Example(features.to(torch.half), link_labels(batch.encoded.pairs, features)))
            bar.update(len(rows))
    return examples


def train(network: LinkHead, batches: Sequence[Example], epochs: int | None, learning_rate: float, seed: int) -> None:
    generator = random.Random(seed)
    epochs = epochs or min(MAX_EPOCHS, math.ceil(PAIRS_TO_SEE / sum(len(labels) for _, labels in batches)))
    steps = epochs * len(batches)
    optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 30, 1 - step / steps))
    shuffled = [batch for _ in range(epochs) for batch in generator.sample(batches, len(batches))]
    network.train()
    with torch.enable_grad():
        for stored, labels in tqdm(shuffled, desc="Fitting", disable=None):
            features = stored.to(torch.float)
            flip = network.symmetric and generator.random() < 0.5
            logits = network(features.transposed()).mT if flip else network(features)
            loss = binary_cross_entropy_with_logits(logits, labels, features.linkable.float(), reduction="sum")
            optimizer.zero_grad()
            (loss / BATCH_WORDS).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    network.eval()


def calibrate(network: LinkHead, batches: Sequence[Example]) -> None:
    """Calibrate the probabilities by Platt scaling on held-out pairs, and fold the result into the last layer."""
    with torch.no_grad():
        logits = torch.cat([network.logits(one.to(torch.float))[one.linkable] for one, _ in batches])
    labels = torch.cat([labels[features.linkable] for features, labels in batches])
    change = logits.new_zeros(2, requires_grad=True)  # the log of the slope, and the shift
    optimizer = torch.optim.LBFGS([change], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scaled = logits * change[0].exp() + change[1]
        # The penalty keeps a handful of pairs, which the head may get all right, from sending the slope to infinity.
        value = binary_cross_entropy_with_logits(scaled, labels, reduction="sum") + 10 * change.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    slope, shift = change[0].exp().item(), change[1].item()
    network.output.weight.data *= slope
    network.output.bias.data = network.output.bias.data * slope + shift


def fit(aligner: Aligner, items: Items, plan: FitPlan) -> tuple[Head, Examples]:
    """
    Fit a link head. Over the encoder of a shipped head, training starts from that head, and keeps its adapters.

    If no pair has links, the head learns from those of the default aligner.
    """
    model, encoder = aligner.model, aligner.model.backbones.get("encoder")
    start = shipped_head_for(encoder.model) if encoder else None

    def teacher(pairs: Iterable[Item]) -> list[list[Link] | BadPairError]:
        if encoder and start and Path(start.origin) == SHIPPED_HEADS[DEFAULT_MODEL]:  # it is loaded already
            return links_from_model(pairs, Aligner.load(encoder.model, tokenizer=encoder.tokenizer))
        hub = model.options.hub
        default = Aligner.load(
            DEFAULT_MODEL,
            device=model.device,
            token=hub["token"],
            local_files_only=hub["local_files_only"],
            model_kwargs={"cache_dir": hub["cache_dir"]},
        )
        return links_from_model(pairs, default)

    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        head = new_head(aligner, start)
        settings = aligner.settings.changed(method=LINK_HEAD_METHOD)
        with torch.random.fork_rng():
            scorer = Learned(replace(model, head=head), settings, aligner.budget)
            usual_pairs = min(MAX_PAIRS, MAX_PAIRS_TIMES_UNITS // max(head.network.heads, 1))
            examples = Examples(items, scorer.encode, teacher, replace(plan, max_pairs=plan.max_pairs or usual_pairs))
        rate = WARM_LEARNING_RATE if start else LEARNING_RATE
        train(head.network, examples_of(scorer, list(examples)), plan.epochs, rate, plan.seed)
    if examples.held_out:
        calibrate(head.network, examples_of(scorer, examples.held_out))
    return head, examples
