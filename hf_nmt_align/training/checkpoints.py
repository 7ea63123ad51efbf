"""Find where a stopped run can resume, and say plainly when a checkpoint cannot be written."""

import json
import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..core.errors import AlignmentError
from ..io.text_file import StrPath

logger = logging.getLogger(__name__)

_STATE = "trainer_state.json"  # the last file that the main process writes


def finished_checkpoints(output_dir: StrPath) -> dict[int, Path]:
    """Return the checkpoints by step, newest first, without any that a killed run left unfinished."""
    by_step = {}
    for folder in Path(output_dir).glob("checkpoint-*"):
        try:
            by_step[json.loads((folder / _STATE).read_bytes())["global_step"]] = folder
        except (OSError, ValueError):
            continue
    return dict(sorted(by_step.items(), reverse=True))


def last_whole_checkpoint(output_dir: StrPath, before: float = float("inf")) -> str | None:
    """Return the newest checkpoint that can be loaded, from a step `before` the given one."""
    for step, folder in finished_checkpoints(output_dir).items():
        if step < before:
            if not (damaged := _damaged_file(folder)):
                return str(folder)
            logger.warning("Passed over %s, because its %s is damaged.", folder, damaged)
    return None


def checkpoint_to_resume(wanted: StrPath | bool, output_dir: StrPath) -> str:
    """Return the `wanted` checkpoint or, if it is damaged, the one before it. True wants the newest."""
    if isinstance(wanted, bool):
        if found := last_whole_checkpoint(output_dir):
            return found
        raise AlignmentError(f"There is no complete checkpoint to resume from in {output_dir}.")
    folder = Path(wanted)
    if not folder.is_dir():
        raise AlignmentError(f"There is no checkpoint {folder}.")
    if not (damaged := _damaged_file(folder)):
        return str(folder)
    step = folder.name.removeprefix("checkpoint-")
    if step.isdecimal() and (earlier := last_whole_checkpoint(folder.parent, before=int(step))):
        logger.warning("Resuming from %s, because the %s of %s is damaged.", earlier, damaged, folder.name)
        return earlier
    raise AlignmentError(f"Cannot resume from {folder}: its {damaged} is damaged, and there is no earlier checkpoint.")


def _damaged_file(folder: Path) -> str | None:
    """Return the name of a file that is missing or cut short, if there is one."""
    for path in (folder / _STATE, *sorted(folder.iterdir())):
        try:
            if path.suffix == ".json":
                json.loads(path.read_bytes())
            elif path.suffix in (".pt", ".pth"):
                zipfile.ZipFile(path).close()  # torch writes zip files, whose index comes last
            elif path.suffix == ".safetensors":
                safe_open(path, "pt")
        except (OSError, ValueError, zipfile.BadZipFile, SafetensorError):
            return path.name
    return None


@contextmanager
def writing_checkpoint(folder: Path) -> Iterator[None]:
    """If the block cannot write the checkpoint, give its space back and raise one message."""
    try:
        yield
    except (OSError, RuntimeError, AlignmentError) as error:
        cause = _cause_of(error)
        if cause is None:
            raise
        if not (folder / _STATE).is_file() or _damaged_file(folder):
            shutil.rmtree(folder, ignore_errors=True)
        earlier = last_whole_checkpoint(folder.parent)
        way_on = f"can resume from {earlier}" if earlier else "must start again"
        raise AlignmentError(f"Cannot write {folder}: {cause}. Once there is room, the run {way_on}.") from error


def _cause_of(error: BaseException | None) -> str | None:
    """Return why a write failed, or None if the error is about something else."""
    causes = []
    while error is not None:
        if isinstance(error, OSError | SafetensorError):
            causes.append(getattr(error, "strerror", None) or str(error))
        elif "inline_container" in str(error) or "PytorchStreamWriter" in str(error):  # torch hides the system's error
            causes.append("the disk may be full")
        error = error.__cause__ or error.__context__
    return causes[-1] if causes else None
