"""Every speed figure on the CPU, beside awesome-align, Inseq and the machine's fastest matrix product."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch
from command_speed import compare_sizes, time_commands
from common import gold_set, hardware, parser, print_table, t5_french, timed
from occlusion_speed import compare_explain, compare_occlusion
from peers import AwesomeAlign
from release_speed import compare_with_release
from transformers import pipeline

from hf_nmt_align import alignment_error_rate
from hf_nmt_align.models.cpu.int8 import Int8Product, in_int8, sound_levels
from hf_nmt_align.models.cpu.kernels import fastest_float32
from hf_nmt_align.models.heads.shipped import FAST_MODEL

ROUNDS = 3
PARTS = ("aligners", "release", "peak", "occlusion", "explain", "commands", "sizes")

Pairs = list[dict[str, Any]]


def default(**options: Any) -> Any:
    return pipeline("word-alignment", device="cpu", **options)


def links_of(align: Any) -> Any:
    return lambda pairs: [result["links"] for result in align(pairs)]


def compare_aligners(warm_up: Pairs, test: Pairs) -> None:
    # A new pipeline each round, so that it never meets words that it has already split.
    systems = {
        "awesome-align": AwesomeAlign,
        "t5-small, attention": lambda: links_of(t5_french()),
        "t5-small, attention, int8": lambda: links_of(t5_french(precision="int8")),
        "The default, float32": lambda: links_of(default(precision="float32")),
        "The default": lambda: links_of(default()),
        "fast": lambda: links_of(default(model=FAST_MODEL)),
    }
    seconds, latencies, errors = defaultdict(list), defaultdict(list), {}
    for _ in range(ROUNDS):
        for name, load in systems.items():
            align = load()
            align(warm_up)
            latencies[name] += [timed(partial(align, [pair]))[1] for pair in warm_up[::4]]
            links, elapsed = timed(partial(align, test))
            seconds[name].append(elapsed)
            gold = ([row[column] for row in test] for column in ("gold_links", "possible_links"))
            errors[name] = alignment_error_rate(links, *gold).aer
    rates = {name: len(test) / median(times) for name, times in seconds.items()}
    print_table(
        ["en-fr test", "Pairs/s", "Times awesome-align", "One pair, ms", "AER"],
        (
            [
                name,
                f"{rate:.0f}",
                f"{rate / rates['awesome-align']:.1f}",
                f"{1000 * median(latencies[name]):.0f}",
                f"{errors[name]:.1f}",
            ]
            for name, rate in rates.items()
        ),
    )


@torch.no_grad()
def product_peak(precision: str) -> float:
    """Billions of operations a second in the fastest of a few large products, with the fastest kernel that we have."""
    rates = []
    for size in (1024, 2048):
        layer, states = torch.nn.Linear(size, size), torch.randn(size, size)
        product = partial(layer, states)
        if precision == "int8":
            product = partial(Int8Product(layer.weight, layer.bias, sound_levels()).of_rounded, in_int8(states))
        with fastest_float32(states.device):
            rates.append(2 * size**3 / median(timed(product)[1] for _ in range(7)) / 1e9)
    return max(rates)


def needed_operations(align: Any, pairs: Pairs) -> float:
    """In billions, of the linear layers alone, when each pair is run by itself and so has no padding."""
    products = []
    align(pairs[0])  # the copy probe is no part of it

    def count(module: torch.nn.Module, inputs: Any, _output: Any) -> None:
        products.append(inputs[0].numel() * module.out_features)

    scorer = align.aligner.scorer
    networks = [scorer.encoder.model, scorer.network] if scorer.encoder else [scorer.need_translator().model]
    for network in networks:
        for module in filter(lambda module: hasattr(module, "out_features"), network.modules()):
            module.register_forward_hook(count)
    for pair in pairs:
        align(pair)
    return 2 * sum(products) / 1e9


def compare_with_peak(warm_up: Pairs, test: Pairs) -> None:
    systems: dict[str, tuple[Callable[[], Any], str, Pairs]] = {
        "t5-small, attention": (t5_french, "float32", test[::2]),
        "The default": (partial(default, precision="int8"), "int8", test[::2]),
        "fast": (partial(default, model=FAST_MODEL, precision="int8"), "int8", test[::2]),
        "t5-small, prediction-difference": (partial(t5_french, method="prediction-difference"), "float32", test[::50]),
    }
    rows = []
    for name, (load, precision, pairs) in systems.items():
        work, align = needed_operations(load(), pairs), load()
        align(warm_up[: len(pairs) // 6])
        rounds = [(work / timed(partial(align, pairs))[1], product_peak(precision)) for _ in range(ROUNDS)]
        rate, peak = map(median, zip(*rounds, strict=True))
        rows.append(
            [name, precision, f"{work / len(pairs):.2f}", f"{rate:.0f}", f"{100 * rate / peak:.0f}% of {peak:.0f}"]
        )
    print_table(["System", "Arithmetic", "Billion operations a pair", "A second", "Of the peak"], rows)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    print(hardware(), "\n")
    dev_pairs, test_pairs = (gold_set(options.data, name).to_list() for name in ("en-fr-dev", "en-fr"))
    parts = {
        "aligners": partial(compare_aligners, dev_pairs, test_pairs),
        "release": partial(compare_with_release, options.data),
        "peak": partial(compare_with_peak, dev_pairs, test_pairs),
        "occlusion": partial(compare_occlusion, test_pairs),
        "explain": partial(compare_explain, test_pairs),
        "commands": partial(time_commands, options.data),
        "sizes": partial(compare_sizes, options.data),
    }
    for part in options.only:
        parts[part]()
