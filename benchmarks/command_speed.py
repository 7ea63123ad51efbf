"""Part of speed.py: whole commands in their own processes, with their time and peak memory."""

import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from common import T5_SMALL, print_table

# A child's peak memory starts at its parent's, so a small process in between starts the command and measures it.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "hf_nmt_align", *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak megabytes as Linux counts them."""
    done = subprocess.run([sys.executable, "-c", MEASURE, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def cycled(path: Path, lines: int, folder: str) -> Path:
    copy = Path(folder, f"{lines}-{path.name}")
    with path.open("rb") as stream:
        copy.write_bytes(b"".join(islice(cycle(stream), lines)))
    return copy


def time_commands(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for lines in (10, 100_000):
            links = [cycled(data / "symmetrize" / name, lines, folder) for name in ("forward", "reverse")]
            for name in ("score", "symmetrize"):
                rows.append([name, f"{lines:,}", f"{median(run(name, *links)[0] for _ in range(3)):.2f}"])
    print_table(["Command without a model", "Lines", "Seconds"], rows)


def compare_sizes(data: Path) -> None:
    """The same pairs ten times over would hide a cache that grows, so the larger input goes on to new ones."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model = "--model", T5_SMALL, "--src-lang", "en", "--tgt-lang", "ro", "--device", "cpu"
        for name, lines in (("align", 700), ("filter", 300), ("explain", 8)):
            measured = []
            for size in (lines, 10 * lines):
                text = [cycled(data / f"bitext/mlqe.{side}", size, folder) for side in ("en", "ro")]
                measured.append(run(name, *text, *model, "-o", Path(folder, "output")))
            rows.append(sizes_row(f"{name}, t5-small", lines, *measured))
    print_table(["Command", "Pairs", "Seconds", "MB", "Time, at ten times the pairs", "Memory"], rows)


def sizes_row(name: str, lines: int, small: tuple[float, float], large: tuple[float, float]) -> list[str]:
    ratios = [f"{after / before:.2f}x" for before, after in zip(small, large, strict=True)]
    return [name, f"{lines:,}", f"{small[0]:.0f}", f"{small[1]:.0f}", *ratios]
