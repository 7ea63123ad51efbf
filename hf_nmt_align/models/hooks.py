"""Run a model for inference, and keep what some of its modules give, leaving the model as it was."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

K = TypeVar("K")


class _Finished(Exception):
    """Ends a forward pass that has given all that is needed."""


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
    """Whether a call would run its class's `forward` and nothing else."""
    return not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


@contextmanager
def recording(
    modules: Mapping[K, nn.Module], seen: dict[K, Tensor], stop_early: bool = False, inputs_of: Collection[K] = ()
) -> Iterator[None]:
    """Put each module's output (or input) into `seen`. With `stop_early`, leave the block once all are there."""
    thread = threading.get_ident()

    def keep(name: K, _module: nn.Module, *inputs_and_output: Any) -> None:
        if threading.get_ident() != thread:  # another thread is using the same model
            return
        value = inputs_and_output[-1]
        seen[name] = value[0] if isinstance(value, tuple) else value  # under checkpointing, a hook must do no math
        if stop_early and len(seen) == len(modules):
            raise _Finished

    with ExitStack() as hooks, suppress(_Finished):
        for name, module in modules.items():
            register = module.register_forward_pre_hook if name in inputs_of else module.register_forward_hook
            hooks.enter_context(register(partial(keep, name)))
        yield
