"""Run a measurement on an earlier commit of this package, so that it can be set beside this checkout's."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hf_nmt_align

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "dd6463f"


@contextmanager
def checkout_of(commit: str) -> Iterator[Path]:
    """Yield a folder that holds the package as it was at `commit`."""
    archive = subprocess.run(["git", "archive", commit, "hf_nmt_align"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def measure_in(checkout: Path, script: str, *arguments: object, **environment: str) -> Any:
    """Run `script` in a process that imports the package from `checkout`, and return what it gives to `report`."""
    command = [sys.executable, script, *map(str, arguments)]
    environment = os.environ | environment | {"PYTHONPATH": str(checkout)}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    package, result = json.loads(done.stdout)
    if checkout not in Path(package).parents:
        raise SystemExit(f"Expected the package of {checkout}, but {package} was imported.")
    return result


def report(result: object) -> None:
    print(json.dumps([hf_nmt_align.__file__, result]))
