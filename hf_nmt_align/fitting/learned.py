"""Train a link head. The frozen models run only once, and every epoch reuses the small matrices that they gave."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from tqdm import tqdm

from ..core.batching import CPU_TOKENS, length_batches
from ..core.links import NO_LINKS
from ..core.sentences import Item
from ..engine.aligner import Aligner
from ..engine.backbones import SHIPPED_HEAD, shipped_head_for
from ..jobs.silver.links import links_from_model
from ..methods.learned import LinkHead
from ..methods.link_features import LinkFeatures
from ..methods.stored_head import AlignmentHead, AlignmentHeadConfig
from ..models.budget import TokenBudget
from ..models.bundle import Models
from ..models.interfaces import all_units
from ..models.pieces import EncodedPair
from .examples import Examples, FitPlan, Items

MAX_PAIRS = 2000
POSSIBLE_LABEL = 0.5  # the probability that a possible link is trained towards
BATCH_WORDS = 400
PAIRS_TO_SEE = 12_000
MAX_EPOCHS = 30
LEARNING_RATE = 4e-3
WARM_LEARNING_RATE = 1.5e-3


class Example(NamedTuple):
    features: LinkFeatures
    labels: Tensor  # (target words, source words)


def new_head(models: Models, start: AlignmentHead | None) -> AlignmentHead:
    """Make a head for these models. It takes over the weights of `start`, a head for the same encoder, if given."""
    encoder, translator = models.encoder, models.translator
    layers = sorted({round(encoder.depth * twelfths / 12) for twelfths in (0, 3, 5, 6, 7, 8)}) if encoder else []
    shape = dict(start.config.shape) if start else {"layers": layers, "width": encoder.width if encoder else 0}
    shape["heads"] = len(all_units(translator)) if translator else 0
    head = AlignmentHead(AlignmentHeadConfig("learned", shape))
    if start:
        if head.network.attention:
            head.network.attention.weight.data.zero_()
        head.load_state_dict(start.state_dict(), strict=False)
    return head.to(models.device)


def examples_of(
    network: LinkHead, models: Models, pairs: Sequence[EncodedPair], possible_label: float = POSSIBLE_LABEL
) -> list[Example]:
    def featurize(batch: list[EncodedPair]) -> list[Example]:
        examples = []
        for encoded, features in zip(batch, network.features(models, batch), strict=True):
            links, labels = encoded.pair.reference or NO_LINKS, torch.zeros(features.linkable.shape)
            for i, j in links.possible:
                labels[j, i] = 1 if (i, j) in links.sure else possible_label
            halved = (tensor.half() if tensor.is_floating_point() else tensor for tensor in features)
            examples.append(Example(LinkFeatures(*halved), labels.to(models.device)))
        return examples

    with models.inference(), tqdm(total=len(pairs), desc="Reading", unit=" pairs", disable=None) as bar:
        return TokenBudget(CPU_TOKENS).map_all(featurize, pairs, bar.update)


def _batches(examples: Sequence[Example]) -> list[Example]:
    batches = []
    for indices in length_batches([(len(example.labels), len(example.labels.T)) for example in examples], BATCH_WORDS):
        features = LinkFeatures.stack([examples[k].features for k in indices])
        _, rows, columns = features.linkable.shape
        labels = [examples[k].labels for k in indices]
        padded = [pad(grid, (0, columns - grid.shape[1], 0, rows - grid.shape[0])) for grid in labels]
        batches.append(Example(features, torch.stack(padded)))
    return batches


def train(network: LinkHead, examples: Sequence[Example], epochs: int | None, learning_rate: float, seed: int) -> None:
    batches, generator = _batches(examples), random.Random(seed)
    epochs = epochs or min(MAX_EPOCHS, math.ceil(PAIRS_TO_SEE / len(examples)))
    steps = epochs * len(batches)
    optimizer = torch.optim.AdamW(network.parameters(), learning_rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 30, 1 - step / steps))
    shuffled = [batch for _ in range(epochs) for batch in generator.sample(batches, len(batches))]
    network.train()
    with torch.enable_grad():
        for features, labels in tqdm(shuffled, desc="Fitting", disable=None):
            flip = network.symmetric and generator.random() < 0.5
            logits = network(features.transposed()).mT if flip else network(features)
            loss = binary_cross_entropy_with_logits(logits, labels, features.linkable.float(), reduction="sum")
            optimizer.zero_grad()
            (loss / BATCH_WORDS).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    network.eval()


def calibrate(network: LinkHead, held_out: Sequence[Example]) -> None:
    """Calibrate the probabilities by Platt scaling on held-out pairs, and fold the result into the last layer."""
    batches = _batches(held_out)
    with torch.no_grad():
        logits = torch.cat([network.logits(features)[features.linkable] for features, _ in batches])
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
    Fit a link head. Over LaBSE, training starts from the shipped head.

    If no pair has links, the head learns from those of the default aligner.
    """
    models, encoder = aligner.models, aligner.checkpoint.backbones.get("encoder")
    start = shipped_head_for(encoder.model) if encoder else None

    def teacher(pairs: Iterable[Item]) -> Any:
        if encoder and start:  # the default's encoder is loaded already
            return links_from_model(pairs, Aligner.load(encoder.model, tokenizer=encoder.tokenizer))
        return links_from_model(pairs, Aligner.load(SHIPPED_HEAD, device=models.device))

    examples = Examples(items, models, teacher, replace(plan, max_pairs=plan.max_pairs or MAX_PAIRS))
    return fit_link_head(models, list(examples), examples.held_out, start, plan), examples


def fit_link_head(
    models: Models,
    pairs: Sequence[EncodedPair],
    held_out: Sequence[EncodedPair],
    start: AlignmentHead | None,
    plan: FitPlan,
) -> AlignmentHead:
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        head, rate = new_head(models, start), WARM_LEARNING_RATE if start else LEARNING_RATE
        train(head.network, examples_of(head.network, models, pairs), plan.epochs, rate, plan.seed)
    if held_out:
        calibrate(head.network, examples_of(head.network, models, held_out))
    return head.eval()
