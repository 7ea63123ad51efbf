"""A run's output folder: what it records of the run, and when another run may go on in it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import AlignmentError
from ..io.lock import locked
from .checkpoints import finished_checkpoints
from .recipe import FORMAT_VERSION, stored_options

# A resumed run may change the options whose names start like these.
_LENGTH = ("max_steps", "num_train_epochs")
_REPORTING = ("output_dir", "logging_", "report_to", "disable_tqdm")
_FREE_ON_RESUME = (*_LENGTH, *_REPORTING, "test", "generation_", "hub_", "push_", "resume_")

_MODEL_FILES = ("config.json", "adapter_config.json", "*.safetensors", "pytorch_model*.bin")
_NEW_RUN = "To start a new run, choose another --output_dir."


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """Keep other runs out of the folder. If it had to be made, and the run fails before it writes, it goes again."""
    is_new = not output.exists()
    output.mkdir(parents=True, exist_ok=True)
    try:
        with locked(output, output / ".train.lock"):
            yield
    finally:
        if is_new:
            with suppress(OSError):  # it is not empty
                output.rmdir()


def holds_work(output: Path) -> bool:
    return bool(finished_checkpoints(output)) or any(any(output.glob(name)) for name in _MODEL_FILES)


def require_same_recipe(output: Path, options: Mapping[str, object]) -> None:
    """Raise unless the work in `output` is that of a run with these options."""
    record = output / "recipe.json"
    if not record.is_file():
        raise AlignmentError(f"{output} holds a model that this run would overwrite. Choose another --output_dir.")
    before = stored_options(record)
    for name in sorted(before.keys() | options.keys()):
        old, new = before.get(name), options.get(name)
        if old == new or name.startswith(_FREE_ON_RESUME):
            continue
        if name == "architecture" and _same_text(Path(str(old)), Path(str(new))):
            continue  # a shipped architecture is the same wherever it is installed
        raise AlignmentError(
            f"{output} holds a run with `{name}` = {old}, not {new}. {_NEW_RUN} "
            f"To go on with that run, give {record} as the recipe."
        )


def require_same_inputs(output: Path, digests: Mapping[str, str]) -> None:
    """Raise if a file has changed since the run in `output` read it. `digests` has a hash of each, by its name."""
    record = output / "inputs.json"
    before = json.loads(record.read_bytes())["digests"] if record.is_file() else {}
    for name, digest in digests.items():
        if before.get(name, digest) != digest:
            raise AlignmentError(f"{name} has changed since the run in {output} read it. {_NEW_RUN}")


def record_start(output: Path, options: Mapping[str, object], digests: Mapping[str, str]) -> None:
    public = {name: value for name, value in options.items() if name != "hub_token"}
    write_json(output / "recipe.json", {"options": public})
    write_json(output / "inputs.json", {"digests": digests})


def write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2))


def _same_text(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and first.read_bytes() == second.read_bytes()
