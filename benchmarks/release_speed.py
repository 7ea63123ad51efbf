"""Part of speed.py: each method's pairs a second on the CPU, beside those of an earlier commit."""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from common import T5_SMALL, gold_set, print_table, timed
from earlier import RELEASE, ROOT, checkout_of, measure_in, report

from hf_nmt_align import Aligner

ROUNDS = 5
T5_FRENCH = {"model": T5_SMALL, "src_lang": "en", "tgt_lang": "fr"}

#: How to load each system, and that it aligns every n-th of the en-fr test pairs.
SYSTEMS: dict[str, tuple[dict[str, Any], int]] = {
    "The default": ({}, 2),
    "fast": ({"model": "fast"}, 1),
    "t5-small, attention": (T5_FRENCH, 2),
    "t5-small, prediction-difference": (T5_FRENCH | {"method": "prediction-difference"}, 45),
    "t5-small, explain": (T5_FRENCH | {"explain": True}, 90),
}


def rates(data: Path) -> dict[str, float]:
    warm_up, test = (gold_set(data, name).to_list() for name in ("en-fr-dev", "en-fr"))
    measured = {}
    for name, (options, step) in SYSTEMS.items():
        aligner, pairs = Aligner.load(**options, device="cpu"), test[::step]
        list(aligner.align(warm_up[: 1 + len(pairs) // 20]))
        measured[name] = len(pairs) / timed(partial(list, aligner.align(pairs)))[1]
    return measured


def compare_with_release(data: Path) -> None:
    measured = defaultdict(list)
    with checkout_of(RELEASE) as earlier:
        for checkout in [earlier, ROOT] * ROUNDS:
            for name, rate in measure_in(checkout, __file__, data).items():
                measured[name, checkout].append(rate)
    rows = []
    for name in SYSTEMS:
        before, now = median(measured[name, earlier]), median(measured[name, ROOT])
        rows.append([name, f"{before:.3g}", f"{now:.3g}", f"{now / before:.2f}"])
    print_table(["System", f"Pairs/s, {RELEASE}", "Now", "Times"], rows)


if __name__ == "__main__":
    report(rates(Path(sys.argv[1])))
