"""Coordinate the processes that `accelerate launch` or `torchrun` started for one command."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from ..core.errors import AlignmentError

T = TypeVar("T")

_PATIENCE = timedelta(hours=12)  # one process may still be downloading the model, or reading a huge corpus
_CONNECTIONS = itertools.count()


@dataclass(frozen=True)
class Processes:
    """This process's place among the others. They exchange only text, over Gloo, so their devices do not matter."""

    index: int = 0
    count: int = 1
    group: Any = None  # of torch.distributed, if not its default one

    @classmethod
    def launched(cls) -> "Processes":
        """Read the rank and the count from the launcher's environment variables. Without a launcher, run alone."""
        # A cluster may set the first two for a whole machine. Only a launcher sets the third.
        values = [os.environ.get(name, "") for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")]
        return cls(*map(int, values[:2])) if all(map(str.isdecimal, values)) and not _rank_is_inherited() else cls()

    @classmethod
    def of_training(cls) -> "Processes":
        """Join the processes that a trainer has connected. Its own group would give up on a slow one after minutes."""
        from torch import distributed

        if not (distributed.is_available() and distributed.is_initialized()):
            return cls()
        group = distributed.new_group(backend="gloo", timeout=_PATIENCE)
        return cls(distributed.get_rank(), distributed.get_world_size(), group)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Join the other processes for the length of the block, unless the caller's script has joined them already."""
        distributed = import_module("torch.distributed") if self.count > 1 else None
        if distributed is None or distributed.is_initialized():
            yield
            return
        try:
            # The store outlasts a group, so without new keys a process could read another's address from the last one.
            store = distributed.PrefixStore(f"hf-nmt-align-{next(_CONNECTIONS)}", _store())
            distributed.init_process_group(
                "gloo", store=store, rank=self.index, world_size=self.count, timeout=_PATIENCE
            )
        except (ValueError, RuntimeError) as error:
            raise AlignmentError(f"Process {self.index} of {self.count} cannot join the others: {error}") from error
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def share(self, value: T) -> list[T]:
        """Gather every process's `value`, in order of rank. All of them must call this together."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        try:
            distributed.all_gather_object(values, value, self.group)
        except RuntimeError as error:
            raise AlignmentError(f"Process {self.index} stops, because another process has stopped.") from error
        return values

    def main_alone(self, work: Callable[[], T]) -> T:
        """Let the main process do the `work`, and give its result to all. If it fails on bad input, all raise."""
        result: T | AlignmentError | None
        try:
            result = work() if self.is_main else None
        except AlignmentError as error:
            result = error
        shared = self.share(result)[0]
        if isinstance(shared, AlignmentError):
            raise shared
        return cast(T, shared)


ALONE = Processes()


@cache
def _store() -> Any:
    """Return the launcher's key-value store, through which the processes find each other."""
    from torch.distributed import rendezvous

    return next(rendezvous("env://", timeout=_PATIENCE))[0]


def _rank_is_inherited() -> bool:
    """
    Return True if the launcher started another Python program, and that started this process.

    A launched training script may run the command as a subprocess, which no other process would ever join. But a
    shell only passes the launch on, and so does the python.exe of a virtual environment on Windows.
    """
    import psutil

    with suppress(psutil.Error):
        own = psutil.Process()
        for ancestor in own.parents():
            if "LOCAL_RANK" not in ancestor.environ():
                break
            is_python = Path(ancestor.exe()).name.lower().startswith("python")
            if is_python and ancestor.cmdline()[1:] != own.cmdline()[1:]:
                return True
    return False
