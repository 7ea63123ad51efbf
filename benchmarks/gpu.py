"""Each method's pairs a second on a GPU from file to file, beside an earlier commit, and its AER beside the CPU's."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import torch
from command_speed import cycled
from common import gold_set, hardware, parser, print_table, timed
from earlier import RELEASE, ROOT, checkout_of, measure_in, report
from release_speed import T5_FRENCH

from hf_nmt_align import Aligner, Corpus, align_file, alignment_error_rate

#: How to load each system, and how many of EVWA's training pairs it aligns. They repeat after 42,401.
SYSTEMS: dict[str, tuple[dict[str, Any], int]] = {
    "The default": ({}, 200_000),
    "fast": ({"model": "fast"}, 200_000),
    "t5-small, attention": (T5_FRENCH, 100_000),
    "t5-small, prediction-difference": (T5_FRENCH | {"method": "prediction-difference"}, 1000),
}
MOST_AER_GAP = 0.2


def rates(data: Path, device: str, share: float) -> dict[str, float]:
    measured = {}
    for name, (options, pairs) in SYSTEMS.items():
        aligner, pairs = Aligner.load(**options, device=device), max(1, round(share * pairs))
        list(aligner.align([("The green door.", "La porte verte.")]))
        aligner.identity()  # hashing the weights is a part of starting
        with tempfile.TemporaryDirectory() as folder:
            corpus = Corpus(*(cycled(data / f"evwa/train.{side}", pairs, folder) for side in ("en", "vi")))
            _, seconds = timed(partial(align_file, corpus, Path(folder, "links"), align=aligner, strict=False))
        measured[name] = pairs / seconds
    return measured


def compare_speed(data: Path, device: str, share: float) -> None:
    arguments = __file__, data, "--device", device, "--share", share, "--measure"
    with checkout_of(RELEASE) as earlier:
        before, now = (measure_in(checkout, *arguments) for checkout in (earlier, ROOT))
    rows = ([name, f"{before[name]:,.1f}", f"{now[name]:,.1f}", f"{now[name] / before[name]:.1f}"] for name in SYSTEMS)
    print_table(["System", f"Pairs/s, {RELEASE}", "Now", "Times"], rows)


def compare_accuracy(data: Path, device: str, share: float) -> bool:
    """Return True if the device is as accurate as the CPU in float32."""
    test = gold_set(data, "en-fr").to_list()
    test = test[: max(1, round(share * len(test)))]
    gold = [[row[column] for row in test] for column in ("gold_links", "possible_links")]

    def aer(**options: Any) -> float:
        return alignment_error_rate([result.links for result in Aligner.load(**options).align(test)], *gold).aer

    errors = {}
    for name, (options, _) in list(SYSTEMS.items())[:3]:  # prediction difference would take long on the CPU
        errors[name] = aer(**options, device="cpu", precision="float32"), aer(**options, device=device)
    rows = ([name, f"{exact:.2f}", f"{own:.2f}"] for name, (exact, own) in errors.items())
    print_table(["AER on en-fr", "CPU, float32", device], rows)
    return all(abs(exact - own) <= MOST_AER_GAP for exact, own in errors.values())


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--device", default="cuda")
    arguments.add_argument("--share", type=float, default=1, help="use only this share of the pairs")
    arguments.add_argument("--measure", action="store_true", help="measure the imported package alone, as JSON")
    chosen = arguments.parse_args()
    if chosen.measure:
        report(rates(chosen.data, chosen.device, chosen.share))
        raise SystemExit
    is_cuda = chosen.device.startswith("cuda")
    if is_cuda and not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU. Name another device with --device.")
    print(hardware(), torch.cuda.get_device_name(chosen.device) if is_cuda else chosen.device, "\n")
    compare_speed(chosen.data, chosen.device, chosen.share)
    if not compare_accuracy(chosen.data, chosen.device, chosen.share):
        raise SystemExit(f"An AER differs from the CPU's by more than {MOST_AER_GAP}.")
