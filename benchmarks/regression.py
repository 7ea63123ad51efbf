"""Whether this checkout gives the links of an earlier commit on every gold set, and is as fast."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from common import gold_set, hardware, parser, print_table, t5_french, timed
from transformers import pipeline

import hf_nmt_align
from hf_nmt_align import load_corpus

ROOT = Path(__file__).resolve().parent.parent
SYSTEMS = {
    "Its default": lambda: pipeline("word-alignment", model=os.environ["EARLIER_HEAD"], device="cpu"),
    "t5-small": t5_french,
}
ROUNDS = 5


def gold_sets(data: Path) -> Iterator[tuple[str, Any]]:
    for name in ("en-fr", "ro-en", "zh-en", "ja-en"):
        yield name, gold_set(data, name)
    for path in sorted([*data.glob("xl-wa/*/test.tsv"), *data.glob("gold-more/*.test.tsv")]):
        yield str(path.relative_to(data)), load_corpus(path)
    yield "evwa", load_corpus(data / "evwa/test.en", data / "evwa/test.vi")
    for story in sorted(path for path in data.glob("alibi/*") if path.is_dir()):
        files = (story / f"{title}_sents.txt" for title in story.name.split("_"))
        sides = ([line.split()[1:] for line in file.read_text(encoding="utf-8").splitlines()] for file in files)
        yield f"alibi/{story.name}", [{"source": one, "target": other} for one, other in zip(*sides, strict=True)]


def links(data: Path) -> dict[str, Any]:
    """t5-small reads every set as English to French. Its links need not be good, only the same."""
    found = {}
    for system, load in SYSTEMS.items():
        align = load()
        found[system] = {name: [result["links"] for result in align(pairs)] for name, pairs in gold_sets(data)}
    return found


def pairs_a_second(data: Path) -> dict[str, float]:
    warm_up, test = (gold_set(data, name).to_list() for name in ("en-fr-dev", "en-fr"))
    rates = {}
    for system, load in SYSTEMS.items():
        align = load()
        align(warm_up)
        rates[system] = len(test) / timed(lambda align=align: align(test))[1]
    return rates


def measure_in(checkout: Path, data: Path, part: str) -> Any:
    """Run one part in a process that imports the package from `checkout`."""
    command = [sys.executable, __file__, data, "--measure", part]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(checkout)}, stdout=subprocess.PIPE, check=True)
    package, result = json.loads(done.stdout)
    if checkout not in Path(package).parents:
        raise SystemExit(f"Expected the package of {checkout}, but {package} was imported.")
    return result


def compare_links(old: Path, data: Path, saved: Path) -> bool:
    if not saved.exists():
        saved.write_text(json.dumps(measure_in(old, data, "links")))
    before, after = json.loads(saved.read_text()), measure_in(ROOT, data, "links")

    def changed(system: str, name: str) -> int:
        return sum(one != other for one, other in zip(before[system][name], after[system][name], strict=True))

    rows = [
        [name, len(pairs), *(changed(system, name) for system in SYSTEMS)] for name, pairs in before["t5-small"].items()
    ]
    print_table(["Gold set", "Pairs", *(f"Changed, {system}" for system in SYSTEMS)], rows)
    return not any(count for row in rows for count in row[2:])


def compare_speed(old: Path, data: Path) -> None:
    """The two take turns, so that both meet the same machine."""
    rounds = [[measure_in(checkout, data, "speed") for checkout in (old, ROOT)] for _ in range(ROUNDS)]
    rates = {system: [median(run[system] for run in runs) for runs in zip(*rounds, strict=True)] for system in SYSTEMS}
    print_table(
        ["en-fr, pairs a second", "Before", "Now", "Ratio"],
        ([system, f"{before:.1f}", f"{now:.1f}", f"{now / before:.3f}"] for system, (before, now) in rates.items()),
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--commit", default="759922e", help="the commit to compare with")
    arguments.add_argument("--only", choices=["links", "speed"])
    arguments.add_argument("--output", type=Path, default=Path("runs/regression"), help="keeps that commit's links")
    arguments.add_argument("--measure", choices=["links", "speed"], help="measure the imported package alone, as JSON")
    chosen = arguments.parse_args()
    if chosen.measure:
        print(
            json.dumps([hf_nmt_align.__file__, (links if chosen.measure == "links" else pairs_a_second)(chosen.data)])
        )
        sys.exit()
    print(hardware(), "\n")
    chosen.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", chosen.commit, "hf_nmt_align"], cwd=ROOT, stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        os.environ["EARLIER_HEAD"] = str(next(Path(folder).rglob("default_head")))  # as if a user had saved it then
        same = chosen.only == "speed" or compare_links(
            Path(folder), chosen.data, chosen.output / f"{chosen.commit}.json"
        )
        if chosen.only != "links":
            compare_speed(Path(folder), chosen.data)
    sys.exit(not same)
