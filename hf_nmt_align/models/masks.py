"""Attention masks that transformers takes as they are."""

import torch
from torch import Tensor
from transformers import PreTrainedModel


def additive_mask(is_visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Return 0 where a piece may be attended to, and a very low number elsewhere."""
    return torch.zeros_like(is_visible, dtype=dtype).masked_fill(~is_visible, torch.finfo(dtype).min)


def padding_mask(is_piece: Tensor, stack: PreTrainedModel) -> Tensor:
    """
    Return the mask with which `stack` ignores padding. (sentences, pieces) -> (sentences, 1, 1, pieces), if it can

    Given a plain mask, transformers asks the device whether it has any padding, so the host waits for all that it has
    started. Only models that add nothing of their own to the mask, such as a window, can be given a finished one.
    """
    config = stack.config
    is_plain = config.model_type in ("bert", "xlm-roberta", "marian", "bart", "mbart", "m2m_100", "t5", "mt5")
    if is_plain and config._attn_implementation in ("sdpa", "eager"):
        return additive_mask(is_piece[:, None, None, :], stack.dtype)
    return is_piece
