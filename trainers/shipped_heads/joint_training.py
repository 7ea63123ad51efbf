"""Train a link head, its judge and its adapters on lessons."""

import random
import sys
from collections.abc import Sequence
from typing import Any

import torch
from lessons import Lesson
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from hf_nmt_align import Aligner
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.cpu.int8 import Int8Product, sound_levels
from hf_nmt_align.models.encoder import Encoder
from hf_nmt_align.models.families.bert import linear_layers
from hf_nmt_align.models.heads.features import link_features
from hf_nmt_align.models.heads.link_head import LinkHead
from hf_nmt_align.models.loading import Backbone
from hf_nmt_align.models.precision import Adapter, copy_with
from hf_nmt_align.training.fitting.learned import word_batches

BATCH_WORDS = 450
JUDGE_WEIGHT = 0.7
WINDOW = 2000  # lessons are batched within this many, so that the copies of one pair seldom meet in a batch


class _FrozenProduct(torch.autograd.Function):
    """A frozen layer that runs in int8 both ways, which nearly halves the time of training on a CPU."""

    @staticmethod
    def forward(context: Any, states: Tensor, forward: Int8Product, backward: Int8Product) -> Tensor:
        context.product = backward
        return forward(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.product(gradient), None, None


class _BesideAdapter(nn.Module):
    def __init__(self, layer: nn.Linear, adapter: Adapter) -> None:
        super().__init__()
        self.weight, self._factors, levels = layer.weight, (adapter.down, adapter.up), sound_levels()
        self._frozen = layer.forward
        if levels and layer.weight.is_cpu:
            products = (
                Int8Product(layer.weight, layer.bias, levels),
                Int8Product(layer.weight.T.contiguous(), None, levels),
            )
            self._frozen = lambda states: _FrozenProduct.apply(states, *products)

    def forward(self, states: Tensor) -> Tensor:
        return torch.addmm(self._frozen(states), states @ self._factors[0].T, self._factors[1].T)


def trainable_encoder(backbone: Backbone, network: LinkHead) -> Encoder:
    model = backbone.model.requires_grad_(False)
    layers = zip(linear_layers(model, max(network.layers)), network.adapters, strict=True)
    model = copy_with(model, {layer: _BesideAdapter(layer, adapter) for layer, adapter in layers}).eval()
    return Encoder(model, backbone.tokenizer, standard_spelling=True)


def _padded(arrays: Sequence[Any], shape: torch.Size) -> Tensor:
    batch = torch.full(shape, torch.nan)
    for row, array in zip(batch, arrays, strict=True):
        row[: array.shape[0], : array.shape[1]] = torch.from_numpy(array)
    return batch


def summed_loss(logits: Tensor, labels: Sequence[Any]) -> Tensor:
    wanted = _padded(labels, logits.shape).to(logits.device)
    return binary_cross_entropy_with_logits(logits, wanted.nan_to_num(), ~wanted.isnan(), reduction="sum")


def train(aligner: Aligner, lessons: Sequence[Lesson], rate: float, adapter_rate: float) -> None:
    """Train the aligner's head for one pass, in which the rates fall to 0. An `adapter_rate` of 0 halves the time."""
    model, network = aligner.model, aligner.model.head.network
    encoder = trainable_encoder(model.main, network) if adapter_rate else model.encoder(for_head=True)
    encoded = encoder.encode([SentencePair(*map(Sentence.from_words, lesson.sides)) for lesson in lessons])
    batches = []
    for start in range(0, len(lessons), WINDOW):
        window = encoded.take(range(start, min(start + WINDOW, len(lessons))))
        some = [[start + k for k in batch] for batch in word_batches(window, BATCH_WORDS)]
        batches += random.sample(some, len(some))
    own = [weights for name, weights in network.named_parameters() if not name.startswith("adapters")]
    groups = [{"params": own, "lr": rate}, {"params": list(network.adapters.parameters()), "lr": adapter_rate}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 40, 1 - step / len(batches)))
    network.train()
    for indices in tqdm(batches, mininterval=1 if sys.stderr.isatty() else 30):
        batch = [lessons[k] for k in indices]
        with torch.set_grad_enabled(bool(adapter_rate)):
            features = link_features(Batch.of(encoded.take(indices), model.device), encoder, network.layers, None)
        logits = network(features)
        verdicts = network.judge(features, logits.detach().sigmoid())
        loss = summed_loss(logits, [lesson.links.T for lesson in batch])
        for side in (0, 1):  # this judge is not yet asked what reverses the meaning
            loss += JUDGE_WEIGHT * summed_loss(verdicts[side][..., :2], [one.faults[side][:, :2] for one in batch])
        optimizer.zero_grad()
        (loss / BATCH_WORDS).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    network.eval()
