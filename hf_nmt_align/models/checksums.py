"""Quick hashes of a model's weights, each from a sample of every tensor."""

import hashlib
from typing import Any

from .paging import release_read_pages


def fingerprint(model: Any) -> str:
    """Return a hash that any training changes. It keys caches and resumed runs, and is never stored for long."""
    digest = hashlib.sha256(model.config.model_type.encode())
    for weights in model.parameters():
        digest.update(repr(tuple(weights.shape)).encode() + _sample(weights))
    return digest.hexdigest()


def checksum(model: Any, rounded_to: str = "float32") -> str:
    """Return a hash of the weight matrices, whatever their names or order. Heads store it, so it must never change."""
    digests = {
        hashlib.sha256(_sample(weights, rounded_to)).digest()
        for name, weights in model.base_model.named_parameters()
        # A pooler may be missing from the checkpoint, and so random. Sinusoidal positions are computed, not loaded.
        if weights.ndim == 2 and "pooler" not in name and "embed_positions" not in name
    }
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]


def rounded_checksums(model: Any) -> list[str]:
    """Return the checksums that the model would have if it were loaded in either kind of half precision."""
    return [checksum(model, dtype) for dtype in ("bfloat16", "float16")]


def _sample(weights: Any, rounded_to: str = "float32") -> bytes:
    import torch

    sample = weights.detach().flatten()[:: weights.numel() // 256 + 1].cpu().clone()
    release_read_pages(weights)
    return sample.to(getattr(torch, rounded_to)).float().numpy().astype("<f4").tobytes()
