"""Load a model and its tokenizer. A checkpoint's own code is never run."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from ..core.errors import AlignmentError
from .families import is_decoder_only


class Backbone(NamedTuple):
    model: Any
    tokenizer: Any


class Access(NamedTuple):
    """How the Hub may be reached."""

    token: str | bool | None = None
    local_files_only: bool = False


DEFAULT_ACCESS = Access()
PRECISIONS = ("float32", "bfloat16", "int8")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in the block into one `AlignmentError` that names the model."""
    try:
        yield
    except AlignmentError:
        raise
    except Exception as error:  # transformers, the Hub client and the tokenizers each have errors of their own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        advice = " If it is private, set HF_TOKEN or log in." if "private" in str(error) + str(error.__cause__) else ""
        raise AlignmentError(f"Cannot load the model {name}: {cause}{advice}") from error


class AutoDecoderOnly:
    """Loads as `AutoModelForCausalLM` does, but only our decoder-only families. That class would also take BERT."""

    @staticmethod
    def from_pretrained(name: str, **options: Any) -> Any:
        from transformers import AutoConfig, AutoModelForCausalLM

        if not is_decoder_only(options.get("config") or AutoConfig.from_pretrained(name, **options)):
            raise ValueError(f"{name} is not of a decoder-only family.")
        return AutoModelForCausalLM.from_pretrained(name, **options)


def load_model(
    name: str,
    device: Any,
    dtype: Any = "float32",
    revision: str | None = None,
    role: str = "",
    access: Access = DEFAULT_ACCESS,
) -> Any:
    """Load a translation model with its output layer. Load any other, or one in the role of encoder, without."""
    from transformers import AutoModel, AutoModelForSeq2SeqLM

    options = {"dtype": dtype, "revision": revision, "trust_remote_code": False, **access._asdict()}
    with loading(name):
        if role != "encoder":
            for kind in (AutoModelForSeq2SeqLM, AutoDecoderOnly):
                with suppress(ValueError):  # it is of another kind
                    return kind.from_pretrained(name, **options).to(device)
        return AutoModel.from_pretrained(name, **options).to(device)


def load_tokenizer(name: str, revision: str | None = None, access: Access = DEFAULT_ACCESS) -> Any:
    from transformers import AutoTokenizer

    if not name:
        raise AlignmentError("A model object needs its tokenizer too: pass `tokenizer=`.")
    with loading(name):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False, **access._asdict())


def load_backbone(
    name: str,
    role: str,
    device: Any,
    revision: str | None = None,
    dtype: Any = "auto",
    access: Access = DEFAULT_ACCESS,
) -> Backbone:
    """Load a model and its tokenizer. The weights are in float32, unless `dtype` names another precision."""
    model = load_model(name, device, "float32" if dtype == "auto" else dtype, revision, role, access)
    return Backbone(model, load_tokenizer(name, revision, access))


def choose_device(wanted: Any) -> Any:
    """Return the `wanted` device, once it is known to work. By default, this process's share of any accelerators."""
    import torch

    accelerator = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else None
    if accelerator and wanted in (None, accelerator.type):
        rank = os.environ.get("LOCAL_RANK", "")  # set by `accelerate launch` and `torchrun`
        wanted = f"{accelerator.type}:{int(rank) % torch.accelerator.device_count() if rank.isdecimal() else 0}"
    try:
        return torch.empty(0, device="cpu" if wanted is None else wanted).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise AlignmentError(f"Cannot use --device {wanted}: {str(error).splitlines()[0]}") from error


def in_fast_precision(model: Any) -> Any:
    """Return a float32 copy of a half-precision model on a CPU, where half precision is up to 250 times slower."""
    is_slow = model.device.type == "cpu" and model.dtype.itemsize == 2
    return copy.deepcopy(model).float() if is_slow else model  # a copy, since the model may be the caller's own
