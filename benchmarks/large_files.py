"""The time and memory that commands take on large files when no model runs."""

import os
import subprocess
import sys
import tempfile
import time
from html import escape
from itertools import cycle, islice
from pathlib import Path

from common import parser, print_table


def measured(*arguments: object) -> list[str]:
    """Run a command, and return its seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "hf_nmt_align", *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return [f"{time.perf_counter() - start:.1f}", f"{usage.ru_maxrss / 1024:.0f}"]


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
