"""
Move a batch to a device and its results back, each in one copy that the host does not wait for.

With no device, as for a method that needs no model, arrays stay as they are and torch is never imported.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    import torch

Name = TypeVar("Name")


def upload(arrays: Mapping[Name, np.ndarray], device: torch.device | None) -> dict[Name, Any]:
    """Return each array of whole numbers as a tensor on the device."""
    if device is None:
        return dict(arrays)
    import torch

    if device.type == "cpu":
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
    sizes = [array.size for array in arrays.values()]
    joined = torch.empty(sum(sizes), dtype=torch.long, device="cpu", pin_memory=device.type == "cuda")
    np.concatenate([array.ravel() for array in arrays.values()], out=joined.numpy())
    parts = joined.to(device, non_blocking=device.type == "cuda").split(sizes)
    return {name: part.view(array.shape) for (name, array), part in zip(arrays.items(), parts, strict=True)}


class Download:
    """Starts to copy scores to the host. The host is free until it asks for the `result`."""

    def __init__(self, scores: Mapping[str, torch.Tensor | np.ndarray]) -> None:
        self._arrays: dict[str, np.ndarray] = {}
        self._shapes: dict[str, torch.Size] = {}
        remote = []
        for name, values in scores.items():
            if isinstance(values, np.ndarray):
                self._arrays[name] = values
            elif values.is_cpu:
                self._arrays[name] = values.detach().numpy()
            else:
                self._shapes[name] = values.shape
                remote.append(values.detach().flatten().float())
        if remote:
            self._start(remote)

    def _start(self, parts: list[torch.Tensor]) -> None:
        import torch

        joined, self._arrival = torch.cat(parts), None
        self._joined = joined.to("cpu", non_blocking=joined.is_cuda)
        if joined.is_cuda:
            self._arrival = torch.cuda.current_stream(joined.device).record_event()

    def result(self) -> dict[str, np.ndarray]:
        if not self._shapes:
            return self._arrays
        if self._arrival:
            self._arrival.synchronize()
        parts = self._joined.split([shape.numel() for shape in self._shapes.values()])
        # Copies, because results may be kept for long, and the buffer is in scarce, pinned memory.
        arrived = {
            name: part.view(shape).numpy().copy()
            for (name, shape), part in zip(self._shapes.items(), parts, strict=True)
        }
        return self._arrays | arrived
