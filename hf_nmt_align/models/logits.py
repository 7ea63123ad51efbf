"""Turn a decoder's last states into the probabilities of given pieces."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

# The logits that are held at once. On a CPU, they should stay in its cache.
_LOGITS_ON_CPU, _LOGITS_ON_ACCELERATOR = 1 << 22, 1 << 28
_LEAST_ROWS = 128  # with fewer, the time goes on reading the vocabulary's weights again and again


def log_probabilities(model: PreTrainedModel, states: Tensor, ids: Tensor) -> Tensor:
    """Return log P(id) under each decoder state, in bounded memory. (n, width), (n,) -> (n,)"""
    most = _LOGITS_ON_CPU if states.is_cpu else _LOGITS_ON_ACCELERATOR
    rows = max(_LEAST_ROWS, most // model.get_output_embeddings().out_features)
    parts = []
    for some_states, some_ids in zip(states.split(rows), ids.split(rows), strict=True):
        log_probs = _logits(model, some_states).to(ids.device).log_softmax(-1)
        parts.append(log_probs.gather(-1, some_ids[:, None])[:, 0])
    return torch.cat(parts)


def _logits(model: PreTrainedModel, states: Tensor) -> Tensor:
    """Do what each family's own `forward` does after its last layer."""
    config = model.get_decoder().config if hasattr(model.get_decoder(), "config") else model.config
    if getattr(model.config, "scale_decoder_outputs", False):
        states = states * states.shape[-1] ** -0.5
    logits = model.get_output_embeddings()(states).float()
    if hasattr(model, "final_logits_bias"):
        logits += model.final_logits_bias.to(logits.device)
    scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
    if scale != 1:
        logits *= scale
    if cap := getattr(config, "final_logit_softcapping", None):
        logits = cap * (logits / cap).tanh()
    return logits
