"""
Run many variants of a batch's pairs, each with some pieces hidden, and read the probabilities of their targets.

A variant is a row. The host plans which rows share a forward pass, and uploads that plan once.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from inspect import signature
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel

from ..core.batching import tight_batches
from .batch import Batch
from .logits import log_probabilities
from .pieces import NO_WORD
from .transfer import upload


class Occlusions(NamedTuple):
    """For each row, its pair and the range of pieces that it hides. An empty range hides nothing. Each is (rows,)."""

    pair: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def none(cls, pairs: int) -> "Occlusions":
        return cls(np.arange(pairs), np.zeros(pairs, np.int64), np.zeros(pairs, np.int64))

    def shifted(self, offsets: np.ndarray | int) -> "Occlusions":
        return Occlusions(self.pair, self.start + offsets, self.stop + offsets)


class Pass(NamedTuple):
    """The rows of one forward pass."""

    pair: Tensor  # (rows,)
    start: Tensor  # (rows,)
    stop: Tensor  # (rows,)
    steps: slice  # those of the decoder to run. The earlier ones are as in the plain pair
    source_length: int

    def hidden(self, positions: slice) -> Tensor:
        """(rows, positions), true where a row hides the piece."""
        numbers = torch.arange(positions.start, positions.stop, device=self.pair.device)
        return (numbers >= self.start[:, None]) & (numbers < self.stop[:, None])


def occluded_log_probs(
    model: PreTrainedModel,
    batch: Batch,
    rows: Occlusions,
    run: Callable[[Pass], Tensor],
    max_tokens: int,
    first_step: np.ndarray | None = None,
    target_step: np.ndarray | None = None,
) -> Tensor:
    """
    Return log P of each piece of a target word, (rows, target pieces). Other pieces get 0.

    Args:
        model: The model, for its output layer.
        batch: The plain pairs.
        rows: The variants.
        run: Gives the decoder's last states for a pass, (its rows, its steps, width).
        max_tokens: The most tokens in a pass.
        first_step: Each row's first step that must be run, (rows,). Earlier pieces get 0. By default all are run.
        target_step: The step that predicts each pair's first target piece, (pairs,). The default is 0.
    """
    encoded, length = batch.encoded, batch.target.ids.shape[1]
    first_step = np.zeros_like(rows.pair) if first_step is None else first_step
    target_step = np.zeros(len(batch), np.int64) if target_step is None else target_step
    steps = (target_step[:, None] + np.arange(length))[rows.pair]  # (rows, target pieces)
    is_wanted = (encoded.target.words.padded(NO_WORD) != NO_WORD)[rows.pair] & (steps >= first_step[:, None])
    end_step = np.where(is_wanted, steps + 1, 0).max(1, initial=0)
    source_lengths = encoded.source.lengths[rows.pair]

    plan: dict[tuple[int, str], np.ndarray] = {}
    extents = []
    passes = _passes(source_lengths, first_step, end_step, max_tokens, is_one_sequence=bool(target_step.any()))
    for number, members in enumerate(passes):
        run_steps = slice(int(first_step[members].min()), int(end_step[members].max()))
        extents.append((run_steps, int(source_lengths[members].max())))
        member, piece = np.nonzero(is_wanted[members])
        plan |= {(number, name): values[members] for name, values in rows._asdict().items()}
        plan[number, "states"] = (
            member * (run_steps.stop - run_steps.start) + steps[members[member], piece] - run_steps.start
        )
        plan[number, "ids"] = rows.pair[members[member]] * length + piece
        plan[number, "cells"] = members[member] * length + piece

    log_probs = torch.zeros(len(rows.pair) * length, device=batch.device)
    tensors = upload(plan, batch.device) if plan else {}
    for number, extent in enumerate(extents):
        states = run(Pass(tensors[number, "pair"], tensors[number, "start"], tensors[number, "stop"], *extent))
        wanted = states.flatten(0, 1).to(batch.device)[tensors[number, "states"]]
        ids = batch.target.ids.flatten()[tensors[number, "ids"]]
        log_probs[tensors[number, "cells"]] = log_probabilities(model, wanted, ids)
    return log_probs.view(len(rows.pair), length)


def _passes(
    source_lengths: np.ndarray, first_step: np.ndarray, end_step: np.ndarray, max_tokens: int, is_one_sequence: bool
) -> Iterator[np.ndarray]:
    """Yield the rows of each pass. Rows that share one have sources of like length, or else start at like steps."""
    needed = np.flatnonzero(end_step)
    other = first_step.max(initial=0) - first_step if first_step.any() or is_one_sequence else source_lengths
    for members in tight_batches(np.stack([other, end_step], 1)[needed], max_tokens):
        yield needed[members]


def cache_for(cache: DynamicCache, pairs: Tensor, length: int) -> DynamicCache:
    """Return the keys and values of the first `length` steps of a batch's `pairs`, as a cache with a row for each."""
    own = DynamicCache()
    for index, layer in enumerate(cache.layers if length else ()):
        rows = pairs.to(layer.keys.device)
        own.update(layer.keys[:, :, :length][rows], layer.values[:, :, :length][rows], index)
    return own


@lru_cache
def cache_argument(decoder: type[torch.nn.Module]) -> str:
    """Return the name by which a decoder class takes its cache. transformers renamed it, and ignores a wrong one."""
    return "cache" if "cache" in signature(decoder.forward).parameters else "past_key_values"
