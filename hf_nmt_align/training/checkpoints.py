"""Find where a killed run can resume."""

import json
from pathlib import Path

from ..io.text_file import StrPath


def last_complete_checkpoint(output_dir: StrPath) -> str | None:
    """Return the newest checkpoint that was fully written, since a killed run can leave a later one unfinished."""
    steps = {}
    for folder in Path(output_dir).glob("checkpoint-*"):
        try:  # the state is the last file that the main process writes
            step = json.loads((folder / "trainer_state.json").read_bytes())["global_step"]
        except (OSError, ValueError):
            continue
        steps[step] = str(folder)
    return steps[max(steps)] if steps else None
