"""Run a model for inference, and watch or alter its modules' outputs, without leaving any change in the model."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

Name = TypeVar("Name")

_locks: WeakKeyDictionary[nn.Module, Any] = WeakKeyDictionary()


class _Finished(Exception):
    """Ends a forward pass early, once everything that is needed has been seen."""


@contextmanager
def inference(model: nn.Module) -> Iterator[None]:
    """
    Run the block without dropout or gradients, and leave every module in the mode it had.

    Threads take turns. Hooks and modes belong to the whole model, and two int8 products at once spoil each other.
    """
    with _locks.setdefault(model, threading.RLock()), torch.no_grad():
        training = [module for module in model.modules() if module.training]
        for module in training:
            module.training = False
        try:
            yield
        finally:
            for module in training:
                module.training = True


def is_untouched(module: nn.Module) -> bool:
    """Return True if the module has no forward hooks and its `forward` has not been replaced."""
    return not (module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


@contextmanager
def _hooked(
    modules: Mapping[Name, nn.Module], hook: Callable[[Name, Any], Any], before: bool = False
) -> Iterator[None]:
    """Call `hook` with each module's name and its output or, with `before`, its arguments."""
    thread = threading.get_ident()

    def call(name: Name, _module: nn.Module, *arguments_and_output: Any) -> Any:
        # The owner may be using the model in another thread. `torch.compile` cannot trace the check for that.
        if torch.compiler.is_compiling() or threading.get_ident() == thread:
            return hook(name, arguments_and_output[-1])
        return None

    with ExitStack() as hooks:
        for name, module in modules.items():
            register = module.register_forward_pre_hook if before else module.register_forward_hook
            hooks.enter_context(register(partial(call, name)))
        yield


@contextmanager
def watching(
    modules: Mapping[Name, nn.Module], see: Callable[[Name, Any], None], stop_early: bool = False, before: bool = False
) -> Iterator[None]:
    """Show `see` each module's output or, with `before`, its arguments. `stop_early` ends the block after the last."""
    waiting = set(modules)

    def hook(name: Name, value: Any) -> None:
        see(name, value)
        if stop_early:
            waiting.discard(name)
            if not waiting:
                raise _Finished

    with _hooked(modules, hook, before), suppress(_Finished):
        yield


@contextmanager
def zeroing(embeddings: Sequence[nn.Module], hidden: Tensor | None) -> Iterator[None]:
    """Make the `embeddings` give zeros for the `hidden` pieces, (rows, pieces). None hides nothing."""

    def hook(_: int, vectors: Tensor) -> Tensor | None:
        return None if hidden is None else vectors.masked_fill(hidden[..., None].to(vectors.device), 0)

    with _hooked(dict(enumerate(embeddings)), hook):
        yield
