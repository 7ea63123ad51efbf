"""Keep what some modules give during a forward pass."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from torch import Tensor, nn

K = TypeVar("K")


class _Finished(Exception):
    """Ends a forward pass that has given all that is needed."""


@contextmanager
def recording(
    modules: Mapping[K, nn.Module], seen: dict[K, Tensor], stop_early: bool = False, inputs_of: Collection[K] = ()
) -> Iterator[None]:
    """Put each module's output (or input) into `seen`. With `stop_early`, leave the block once all are there."""
    thread = threading.get_ident()

    def keep(name: K, _module: nn.Module, inputs: Any, output: Any) -> None:
        if threading.get_ident() != thread:  # another thread is using the same model
            return
        value = inputs if name in inputs_of else output
        seen[name] = value[0] if isinstance(value, tuple) else value  # under checkpointing, a hook must do no math
        if stop_early and len(seen) == len(modules):
            raise _Finished

    with ExitStack() as hooks, suppress(_Finished):
        for name, module in modules.items():
            hooks.enter_context(module.register_forward_hook(partial(keep, name)))
        yield
