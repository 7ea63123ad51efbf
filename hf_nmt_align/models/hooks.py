"""Run a model for inference and record its modules' outputs, without leaving any change in the model."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

K = TypeVar("K")


class _Finished(Exception):
    """Ends a forward pass early, once everything that is needed has been recorded."""


@contextmanager
def inference(model: Any) -> Iterator[None]:
    """Run the block without dropout or gradients, and leave every module in the mode it had."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        with torch.no_grad():
            yield
    finally:
        for module in training:
            module.training = True


def is_untouched(module: nn.Module) -> bool:
    """Return True if the module has no forward hooks and its `forward` has not been replaced."""
    return not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


@contextmanager
def recording(
    modules: Mapping[K, nn.Module],
    seen: dict[K, Tensor],
    stop_early: bool = False,
    inputs_of: Collection[K] = (),
    part: int = 0,
) -> Iterator[None]:
    """
    Record each module's output in `seen`, or its input if its key is in `inputs_of`. Of a tuple, one `part` is kept.

    With `stop_early`, the block is cut short as soon as all of them are recorded.
    """
    thread = threading.get_ident()

    def keep(name: K, _module: nn.Module, *inputs_and_output: Any) -> None:
        # Another thread may be using the same model. `torch.compile` cannot trace the check for that.
        if not torch.compiler.is_compiling() and threading.get_ident() != thread:
            return
        value = inputs_and_output[-1]
        seen[name] = value[part] if isinstance(value, tuple) else value  # under checkpointing, a hook must do no math
        if stop_early and len(seen) == len(modules):
            raise _Finished

    with ExitStack() as hooks, suppress(_Finished):
        for name, module in modules.items():
            register = module.register_forward_pre_hook if name in inputs_of else module.register_forward_hook
            hooks.enter_context(register(partial(keep, name)))
        yield
