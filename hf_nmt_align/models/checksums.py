"""Quick hashes of a model's weights, each from a sample of every tensor."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING

from .cpu.paging import release_read_pages
from .export_format import is_exported

if TYPE_CHECKING:
    from torch import Tensor, nn
    from transformers import PreTrainedModel


def fingerprint(model: PreTrainedModel) -> str:
    """Return a hash that any training changes. It keys caches and resumed runs, and is never stored for long."""
    digest = hashlib.sha256(model.config.model_type.encode())
    if is_exported(model.config):  # it has no parameters, but knows those that it was made from
        digest.update(repr(model.export).encode())
    for _, weights in _parameters(model):
        digest.update(repr(tuple(weights.shape)).encode() + _as_bytes(_sample(weights)))
    return digest.hexdigest()


def checksums(model: PreTrainedModel) -> list[str]:
    """
    Return a hash of the weight matrices, whatever their names or order. Heads store it, so it must never change.

    The hashes that it would have in bfloat16 and in float16 follow.
    """
    samples = [
        _sample(weights)
        for name, weights in _parameters(model.base_model)
        # A pooler may be missing from the checkpoint, and so random. Sinusoidal positions are computed, not loaded.
        if weights.ndim == 2 and "pooler" not in name and "embed_positions" not in name
    ]
    hashes = []
    for dtype in ("float32", "bfloat16", "float16"):
        digests = {hashlib.sha256(_as_bytes(sample, dtype)).digest() for sample in samples}
        hashes.append(hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16])
    return hashes


def _parameters(model: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """Yield each parameter by name. One that accelerate has offloaded is fetched for the moment."""
    from accelerate.utils import align_module_device

    for name, weights in list(model.named_parameters()):
        path, _, attribute = name.rpartition(".")
        owner = model.get_submodule(path)
        with align_module_device(owner, "cpu") if weights.is_meta else nullcontext():
            yield name, getattr(owner, attribute)


def _sample(weights: Tensor) -> Tensor:
    sample = weights.detach().flatten()[:: weights.numel() // 256 + 1].cpu().clone()
    release_read_pages(weights)
    return sample


def _as_bytes(sample: Tensor, rounded_to: str = "float32") -> bytes:
    import torch

    return sample.to(getattr(torch, rounded_to)).float().numpy().astype("<f4").tobytes()
