"""Train a link head. The frozen models run only once, and every epoch reuses the small matrices that they gave."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from ..core.batching import length_batches
from ..core.links import NO_LINKS
from ..core.sentences import Item
from ..engine.aligner import DEFAULT_MODEL, Aligner
from ..engine.backbones import SHIPPED_HEADS, shipped_folder_for, shipped_head_for
from ..jobs.silver.links import links_from_model
from ..methods.learned import LinkHead
from ..methods.link_features import LinkFeatures
from ..methods.stored_head import AlignmentHead, AlignmentHeadConfig
from ..models.bundle import Models
from ..models.interfaces import all_units
from ..models.pieces import EncodedPair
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


def new_head(models: Models, start: AlignmentHead | None) -> AlignmentHead:
    """Make a head for these models. It takes over the weights of `start`, a head for the same encoder, if given."""
    encoder, translator = models.encoder, models.translator
    layers = sorted({round(encoder.depth * twelfths / 12) for twelfths in (0, 3, 5, 6, 7, 8)}) if encoder else []
    shape = dict(start.config.shape) if start else {"layers": layers, "width": encoder.width if encoder else 0}
    shape["heads"] = len(all_units(translator)) if translator else 0
    # All that version 2 adds concerns the encoder, and older releases can read version 1.
    head = AlignmentHead(AlignmentHeadConfig("learned", shape, head_format_version=2 if encoder else 1))
    if start:
        if head.network.attention:
            head.network.attention.weight.data.zero_()
        head.load_state_dict(start.state_dict(), strict=False)
    return head.to(models.device)


def link_labels(pairs: Sequence[EncodedPair], features: LinkFeatures) -> Tensor:
    """Return the probability that each cell is trained towards, (batch, target words, source words)."""
    labels = np.zeros(features.linkable.shape, np.float32)
    for grid, encoded in zip(labels, pairs, strict=True):
        links = encoded.pair.reference or NO_LINKS
        for i, j in links.possible:
            grid[j, i] = 1 if (i, j) in links.sure else POSSIBLE_LABEL
    return torch.from_numpy(labels).to(features.linkable.device)


def word_batches(pairs: Sequence[EncodedPair], words: int = BATCH_WORDS) -> list[list[int]]:
    return list(length_batches([(pair.target.word_count, pair.source.word_count) for pair in pairs], words))


def examples_of(network: LinkHead, models: Models, pairs: Sequence[EncodedPair]) -> list[Example]:
    examples = []
    with models.inference(), tqdm(total=len(pairs), desc="Reading", unit=" pairs", disable=None) as bar:
        for indices in word_batches(pairs):
            features = network.features(models, batch := [pairs[k] for k in indices])
            examples.append(Example(features.to(torch.half), link_labels(batch, features)))
            bar.update(len(batch))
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


def fit(aligner: Aligner, items: Items, plan: FitPlan) -> tuple[AlignmentHead, Examples]:
    """
    Fit a link head. Over the encoder of a shipped head, training starts from that head, and keeps its adapters.

    If no pair has links, the head learns from those of the default aligner.
    """
    models, encoder = aligner.models, aligner.checkpoint.backbones.get("encoder")
    start = shipped_head_for(encoder.model) if encoder else None

    def teacher(pairs: Iterable[Item]) -> Any:
        if encoder and shipped_folder_for(encoder.model) == SHIPPED_HEADS[0]:  # the default's is loaded already
            return links_from_model(pairs, Aligner.load(encoder.model, tokenizer=encoder.tokenizer))
        return links_from_model(pairs, Aligner.load(DEFAULT_MODEL, device=models.device))

    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        head = new_head(models, start)
        if encoder:
            models = replace(models, encoder=head.network.encoder_for(encoder, aligner.checkpoint.precision))
        usual_pairs = min(MAX_PAIRS, MAX_PAIRS_TIMES_UNITS // max(head.network.heads, 1))
        with torch.random.fork_rng():
            examples = Examples(items, models, teacher, replace(plan, max_pairs=plan.max_pairs or usual_pairs))
        rate = WARM_LEARNING_RATE if start else LEARNING_RATE
        train(head.network, examples_of(head.network, models, list(examples)), plan.epochs, rate, plan.seed)
    if examples.held_out:
        calibrate(head.network, examples_of(head.network, models, examples.held_out))
    return head.eval(), examples
