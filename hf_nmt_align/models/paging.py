"""
Keep weights that have been read from counting as this process's memory.

transformers maps a checkpoint into memory, so a layer that never runs is never read. But every page that is read stays
with the process, and over a long corpus that is most of a 1.5 GB table of embeddings.
"""

import ctypes
import mmap
import sys
from typing import Any

import psutil

_ALLOWANCE = 48 << 20  # bytes. Finding the mapping takes a few milliseconds, so it is not done for less

_mapped_before = 0


def release_read_pages(weights: Any) -> None:
    """Hand the pages of the file that holds `weights` back to the system's cache, if many have been read of late."""
    global _mapped_before
    if sys.platform != "linux" or not weights.is_cpu:
        return
    process = psutil.Process()
    if process.memory_info().shared - _mapped_before < _ALLOWANCE:
        return
    for mapping in process.memory_maps(grouped=False):
        start, end = (int(address, 16) for address in mapping.addr.split("-"))
        # A page that was written to exists nowhere else, so a mapping that has any is left alone.
        is_unchanged_file = mapping.path.startswith("/") and not (mapping.anonymous or mapping.swap)
        if start <= weights.data_ptr() < end and is_unchanged_file:
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
    _mapped_before = process.memory_info().shared
