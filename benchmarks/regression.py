"""Whether this checkout gives the links of an earlier commit on every gold set, in float32."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import T5_SMALL, gold_set, hardware, parser, print_table
from earlier import RELEASE, ROOT, checkout_of, measure_in, report

from hf_nmt_align import Aligner, load_corpus

# t5-small reads every set as English to French. Its links need not be good, only the same.
SYSTEMS: dict[str, dict[str, Any]] = {
    "The default": {},
    "fast": {"model": "fast"},
    "t5-small": {"model": T5_SMALL, "src_lang": "en", "tgt_lang": "fr"},
}
ROUNDING = 1e-4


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


def scored_links(data: Path) -> dict[str, Any]:
    """For each system and set, each pair's scores by link."""
    measured: dict[str, Any] = {}
    for system, options in SYSTEMS.items():
        aligner = Aligner.load(**options, device="cpu", precision="float32")
        measured[system] = {"threshold": aligner.settings.decoding[1], "sets": {}}
        for name, pairs in gold_sets(data):
            results = aligner.align(pairs)
            measured[system]["sets"][name] = [
                {f"{i}-{j}": score for (i, j), score in zip(result.links, result.scores, strict=True)}
                for result in results
            ]
    return measured


def count_changes(before: list[dict[str, float]], now: list[dict[str, float]], threshold: float) -> tuple[int, int]:
    """Count the links that only one side has: those within rounding of the threshold, and the others."""
    at_threshold = others = 0
    for old, new in zip(before, now, strict=True):
        for link in old.keys() ^ new.keys():
            if abs((old | new)[link] - threshold) < ROUNDING:
                at_threshold += 1
            else:
                others += 1
    return at_threshold, others


def compare(before: dict[str, Any], now: dict[str, Any]) -> bool:
    rows, changed = [], 0
    for name, pairs in before["t5-small"]["sets"].items():
        row = [name, len(pairs)]
        for system in SYSTEMS:
            sides = before[system]["sets"][name], now[system]["sets"][name]
            at_threshold, others = count_changes(*sides, now[system]["threshold"])
            row.append(f"{others} ({at_threshold})")
            changed += others
        rows.append(row)
    print("Links that changed. Those within rounding of the threshold are in brackets.\n")
    print_table(["Gold set", "Pairs", *SYSTEMS], rows)
    return not changed


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--commit", default=RELEASE, help="the commit to compare with")
    arguments.add_argument("--output", type=Path, default=Path("runs/regression"), help="keeps that commit's links")
    arguments.add_argument("--measure", action="store_true", help="measure the imported package alone, as JSON")
    chosen = arguments.parse_args()
    if chosen.measure:
        report(scored_links(chosen.data))
        raise SystemExit
    print(hardware(), "\n")
    chosen.output.mkdir(parents=True, exist_ok=True)
    kept = chosen.output / f"{chosen.commit}.json"
    if not kept.exists():
        with checkout_of(chosen.commit) as earlier:
            kept.write_text(json.dumps(measure_in(earlier, __file__, chosen.data, "--measure")))
    same = compare(json.loads(kept.read_text()), measure_in(ROOT, __file__, chosen.data, "--measure"))
    raise SystemExit(not same)
