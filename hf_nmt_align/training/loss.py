"""The prior-alignment loss. It needs no trainer: give it any cross-attention scores."""

import math

import torch
from torch import Tensor


def prior_distribution(links: Tensor, source_mask: Tensor, smoothing: float = 0.0) -> Tensor:
    """
    For each target piece, `1 - smoothing` spread over its linked source pieces and `smoothing` over the others.

    A row sums to 1, or to 0 if it has no link. (batch, target, source) bool, (batch, source) bool -> like `links`
    """
    others = source_mask[:, None, :] & ~links
    linked_count, other_count = links.sum(-1, keepdim=True), others.sum(-1, keepdim=True)
    spare = smoothing * ((linked_count > 0) & (other_count > 0))
    return links * (1 - spare) / linked_count.clamp(min=1) + others * spare / other_count.clamp(min=1)


def alignment_loss(scores: Tensor, links: Tensor, source_mask: Tensor | None = None, smoothing: float = 0.0) -> Tensor:
    """
    Each sentence's cross-entropy between its prior links and the mean attention of the guided heads.

    Args:
        scores: (batch, heads, target pieces, source pieces), the attention before its softmax, or its logarithm.
        links: (batch, target pieces, source pieces), true where the prior links the two.
        source_mask: (batch, source pieces), false on padding.
        smoothing: The share of each linked row that goes to its unlinked source pieces.

    Returns:
        (batch,), summed over the target. The paper divides the batch's total by its number of target tokens.
    """
    mask = torch.ones_like(links[:, 0], dtype=torch.bool) if source_mask is None else source_mask.bool()
    # Stay in log space with a finite floor: an attention weight that rounds to 0 must not make the loss infinite.
    floor = torch.finfo(torch.float32).min / 2
    log_attention = scores.float().clamp(min=floor).masked_fill(~mask[:, None, None, :], floor).log_softmax(-1)
    log_mean = log_attention.logsumexp(1) - math.log(scores.shape[1])
    return -(prior_distribution(links.bool() & mask[:, None, :], mask, smoothing) * log_mean).sum((1, 2))
