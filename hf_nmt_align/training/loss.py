"""The loss that pulls cross-attention towards prior links."""

import math

import torch
from torch import Tensor

_LOG_OF_ZERO = math.log(1e-9)


def prior_distribution(links: Tensor, source_mask: Tensor, smoothing: float = 0.0) -> Tensor:
    """
    Return the attention that the links ask for. Each target piece's row sums to 1, or to 0 if it has no link.

    A row spreads `1 - smoothing` evenly over its linked source pieces, and `smoothing` over the others.

    (batch, target, source) bool, (batch, source) bool -> (batch, target, source)
    """
    others = source_mask[:, None, :] & ~links
    linked_count, other_count = links.sum(-1, keepdim=True), others.sum(-1, keepdim=True)
    spare = smoothing * ((linked_count > 0) & (other_count > 0))
    return links * (1 - spare) / linked_count.clamp(min=1) + others * spare / other_count.clamp(min=1)


def alignment_loss(scores: Tensor, links: Tensor, source_mask: Tensor | None = None, smoothing: float = 0.0) -> Tensor:
    """
    Compute each sentence's cross-entropy between its prior links and the mean attention of the guided heads.

    It needs no trainer, and works on the cross-attention scores of any model. A target piece with no link adds nothing.

    Args:
        scores: The attention before its softmax, or its logarithm, as (batch, heads, target pieces, source pieces).
            Dropout leaves zeros in attention weights, and the logarithm of 0 has no gradient, so take it as
            `weights.clamp(min=1e-9).log()`.
        links: True where a target piece is linked to a source piece, as (batch, target pieces, source pieces).
        source_mask: False on padding, as (batch, source pieces). By default nothing is padding.
        smoothing: The share of a linked target piece's attention that should go to the other source pieces.

    Returns:
        A tensor of shape (batch,), summed over the target pieces. `AlignmentTrainer` divides the batch's total by its
        number of target pieces, as the paper does.

    Example:
        >>> import torch
        >>> links = torch.tensor([[[True, False], [False, True]]])
        >>> alignment_loss(torch.zeros(1, 8, 2, 2), links)  # even attention costs log 2 for each target piece
        tensor([1.3863])
    """
    mask = torch.ones_like(links[:, 0], dtype=torch.bool) if source_mask is None else source_mask.bool()
    # Stay in log space with a finite floor: an attention weight that rounds to 0 must not make the loss infinite.
    floor = torch.finfo(torch.float32).min / 2
    log_attention = scores.float().clamp(min=floor).masked_fill(~mask[:, None, None, :], floor).log_softmax(-1)
    log_mean = log_attention.logsumexp(1) - math.log(scores.shape[1])
    log_mean = log_mean.where(log_mean > floor / 2, _LOG_OF_ZERO)  # or a few linked zeros would add up to infinity
    return -(prior_distribution(links.bool() & mask[:, None, :], mask, smoothing) * log_mean).sum((1, 2))
