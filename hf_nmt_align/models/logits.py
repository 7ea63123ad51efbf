"""Turn a decoder's last states into the probabilities of given pieces."""

from typing import Any

import torch
from torch import Tensor

_LOGITS_AT_ONCE = 1 << 23  # 32 MB, unless the vocabulary is so large that this is under `_LEAST_ROWS`
_LEAST_ROWS = 128  # with fewer, the time goes on reading the vocabulary's weights again and again


def log_probabilities(model: Any, states: Tensor, ids: Tensor) -> Tensor:
    """Return log P(id) under each decoder state, in bounded memory. (n, width), (n,) -> (n,)"""
    head = model.get_output_embeddings()
    if getattr(model.config, "scale_decoder_outputs", False):
        states = states * states.shape[-1] ** -0.5
    rows = max(_LEAST_ROWS, _LOGITS_AT_ONCE // head.out_features)
    parts = []
    for some_states, some_ids in zip(states.split(rows), ids.split(rows), strict=True):
        logits = head(some_states).float()
        if hasattr(model, "final_logits_bias"):
            logits += model.final_logits_bias
        if cap := getattr(model.config, "final_logit_softcapping", None):
            logits = cap * (logits / cap).tanh()
        parts.append(logits.log_softmax(-1).gather(-1, some_ids[:, None])[:, 0])
    return torch.cat(parts)
