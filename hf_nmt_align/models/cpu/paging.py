"""
Keep weights that have been read from counting as this process's memory.

transformers maps a checkpoint into memory, so a layer that never runs is never read. But every page that is read stays
with the process, and over a long corpus that is most of a 1.5 GB table of embeddings.
"""

import ctypes
import mmap
import re
import sys
from pathlib import Path
from typing import Any

import psutil

_ALLOWANCE = 48 << 20  # bytes. Finding the mapping takes a few milliseconds, so it is not done for less
_MAPPING = re.compile(rb"\n([0-9a-f]+)-([0-9a-f]+) [^/\n]*/")  # of a file
_NONE_WRITTEN = re.compile(rb"(?>.*?\nAnonymous: +)0 (?>.*?\nSwap: +)0 ", re.DOTALL)

_mapped_before = 0


def release_read_pages(weights: Any) -> None:
    """Hand the pages of the file that holds `weights` back to the system's cache, if many have been read of late."""
    global _mapped_before
    if sys.platform != "linux" or not weights.is_cpu:
        return
    process = psutil.Process()
    if process.memory_info().shared - _mapped_before < _ALLOWANCE:
        return
    # psutil would parse every mapping, which takes a twentieth of the time of aligning.
    for mapping in _MAPPING.finditer(details := Path("/proc/self/smaps").read_bytes()):
        start, end = int(mapping[1], 16), int(mapping[2], 16)
        # A page that was written to exists nowhere else, so a mapping that has any is left alone.
        if start <= weights.data_ptr() < end and _NONE_WRITTEN.match(details, mapping.end()):
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
    _mapped_before = process.memory_info().shared
