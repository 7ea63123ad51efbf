"""Every speed figure on the CPU, beside awesome-align, SimAlign, Inseq and the machine's fastest matrix product."""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch
from command_speed import compare_sizes, time_commands
from common import gold_set, hardware, parser, print_table, t5_french, timed
from occlusion_speed import compare_explain, compare_occlusion
from peers import AwesomeAlign, SimAlign
from transformers import pipeline

from hf_nmt_align import alignment_error_rate
from hf_nmt_align.models.fast_linear import fast_linear

ROUNDS = 3
PARTS = ("aligners", "peak", "occlusion", "explain", "commands", "sizes")

Pairs = list[dict[str, Any]]


def default(**options: Any) -> Any:
    return pipeline("word-alignment", device="cpu", **options)


def links_of(align: Any) -> Any:
    return lambda pairs: [result["links"] for result in align(pairs)]


def compare_aligners(warm_up: Pairs, test: Pairs) -> None:
    # A new pipeline each round, so that it never meets words that it has already split.
    systems = {
        "awesome-align": AwesomeAlign,
        "SimAlign": SimAlign,
        "t5-small, attention": lambda: links_of(t5_french()),
        "The default": lambda: links_of(default()),
    }
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    errors = {}
    for _ in range(ROUNDS):
        for name, load in systems.items():
            align = load()
            align(warm_up)
            links, elapsed = timed(partial(align, test))
            seconds[name].append(elapsed)
            errors[name] = alignment_error_rate(
                links, *([row[c] for row in test] for c in ("gold_links", "possible_links"))
            ).aer
    rates = {name: len(test) / median(times) for name, times in seconds.items()}
    print_table(
        ["en-fr test", "Pairs/s", "Times awesome-align", "AER"],
        (
            [name, f"{rate:.1f}", f"{rate / rates['awesome-align']:.1f}", f"{errors[name]:.1f}"]
            for name, rate in rates.items()
        ),
    )


@torch.no_grad()
def product_peak() -> float:
    """GFLOP/s of the fastest of a few large float32 products, each the median of its runs."""
    rates = []
    for size in (1024, 2048, 3072):
        layer, states = torch.nn.Linear(size, size, bias=False), torch.randn(size, size)
        rates.append(2 * size**3 / median(timed(partial(layer, states))[1] for _ in range(7)) / 1e9)
    return max(rates)


def needed_gflop(align: Any, pairs: Pairs) -> float:
    """Of the linear layers alone, when each pair is run by itself and so has no padding."""
    products = []
    align(pairs[0])  # the copy probe is no part of it

    def count(module: torch.nn.Module, inputs: Any, _output: Any) -> None:
        products.append(inputs[0].numel() * module.out_features)

    for model in align.aligner.models.modules():
        for module in filter(lambda module: isinstance(module, torch.nn.Linear), model.modules()):
            module.register_forward_hook(count)
    for pair in pairs:
        align(pair)
    return 2 * sum(products) / 1e9


def compare_with_peak(warm_up: Pairs, test: Pairs) -> None:
    systems: dict[str, tuple[Callable[[], Any], Pairs]] = {
        "t5-small, attention": (t5_french, test),
        "The default": (default, test),
        "t5-small, prediction-difference": (partial(t5_french, method="prediction-difference"), test[::25]),
    }
    rows = []
    for name, (load, pairs) in systems.items():
        rates, peaks, fast_peaks, gflop = [], [], [], needed_gflop(load(), pairs)
        for _ in range(ROUNDS):  # in turn, so that all three meet the same machine
            align = load()
            align(warm_up[: len(pairs) // 6])
            rates.append(gflop / timed(partial(align, pairs))[1])
            peaks.append(product_peak())
            with fast_linear(torch.device("cpu")):
                fast_peaks.append(product_peak())
        rate = median(rates)
        shares = [f"{100 * rate / median(peak):.0f}% of {median(peak):.0f}" for peak in (peaks, fast_peaks)]
        rows.append([name, f"{gflop / len(pairs):.2f}", f"{rate:.0f}", *shares])
    print_table(["System", "GFLOP a pair", "GFLOP/s", "Of torch's own peak", "Of the fastest kernel's"], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    print(hardware(), "\n")
    dev_pairs, test_pairs = (gold_set(options.data, name).to_list() for name in ("en-fr-dev", "en-fr"))
    parts = {
        "aligners": partial(compare_aligners, dev_pairs, test_pairs),
        "peak": partial(compare_with_peak, dev_pairs, test_pairs),
        "occlusion": partial(compare_occlusion, test_pairs),
        "explain": partial(compare_explain, test_pairs),
        "commands": partial(time_commands, options.data),
        "sizes": partial(compare_sizes, options.data),
    }
    for part in options.only:
        parts[part]()
