"""The time and memory that commands take on large files when no model runs."""

import subprocess
import sys
import tempfile
import time
from html import escape
from itertools import cycle, islice
from pathlib import Path

import psutil
from common import parser, print_table


def measured(*arguments: object) -> list[str]:
    """Run a command, and return its seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = psutil.Popen([sys.executable, "-m", "hf_nmt_align", *map(str, arguments)], stderr=subprocess.DEVNULL)
    peak = 0  # sampled, because the peak that the system reports for a child is at least its parent's size
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return [f"{time.perf_counter() - start:.1f}", f"{peak / 2**20:.0f}"]


def rows(data: Path, folder: Path, size: int) -> list[list[object]]:
    sides = ((data / f"bitext/hansards.{side}").read_text("utf-8").splitlines() for side in ("en", "fr"))
    text, links, memory = (folder / name for name in ("pairs.txt", "pairs.links", "memory.tmx"))
    with text.open("w") as lines, links.open("w") as diagonals, memory.open("w") as units:
        units.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        for pair in islice(cycle(zip(*sides, strict=True)), size):
            print(*pair, sep=" ||| ", file=lines)
            print(*(f"{k}-{k}" for k in range(min(len(side.split()) for side in pair))), file=diagonals)
            source, target = (f"<seg>{escape(side, quote=False)}</seg>" for side in pair)
            units.write(f'<tu><tuv xml:lang="en">{source}</tuv><tuv xml:lang="fr">{target}</tuv></tu>\n')
        units.write("</body></tmx>\n")
    return [
        ["`filter --links`", size, *measured("filter", text, "--links", links, "-o", folder / "kept.txt")],
        ["`project` on a TMX with nothing lost", size, *measured("project", memory, "-o", folder / "new.tmx")],
    ]


if __name__ == "__main__":
    given = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as temporary:
        found = [row for size in (10_000, 100_000) for row in rows(given, Path(temporary), size)]
    print_table(["Command", "Pairs", "Seconds", "Peak MB"], found)
