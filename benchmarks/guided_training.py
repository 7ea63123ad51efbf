"""The guided-training paper's comparison on EVWA (L1, H1, HA), plus no guidance. Writes a report and two figures."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

from common import parser, print_table
from evwa import train, write_held_out
from matplotlib.figure import Figure
from sacrebleu.significance import PairedTest
from transformers import pipeline

from hf_nmt_align import alignment_error_rate, load_corpus
from hf_nmt_align.training.curves import loss_figure
from hf_nmt_align.training.evaluation import bleu_metric

ARMS = {"unguided": "None", "l1": "L1", "h1": "H1", "ha": "HA"}
LENGTHS = {"1-10": range(1, 11), "11-20": range(11, 21), "21-30": range(21, 31), "31+": range(31, 10_000)}


def p_values(baseline: str, translations: dict[str, list[str]], references: list[str]) -> dict[str, str]:
    """Paired bootstrap resampling (Koehn, 2004), 1,000 samples."""
    names = [baseline, *(name for name in translations if name != baseline)]
    test = PairedTest(
        [(name, translations[name]) for name in names], {"BLEU": bleu_metric()}, [references], test_type="bs"
    )
    results = test()[1]["BLEU"]
    return {
        name: "" if result.p_value is None else f"{result.p_value:.3f}"
        for name, result in zip(names, results, strict=True)
    }


def report(output: Path) -> None:
    test = load_corpus(output / "test.jsonl")
    sources, references = ([" ".join(words) for words in test[side]] for side in ("source", "target"))
    lengths = [len(words) for words in test["source"]]
    translations, scores, histories = {}, {}, {}
    for arm, name in ARMS.items():
        translations[name] = (output / arm / "test_translations.txt").read_text(encoding="utf-8").split("\n")[:-1]
        scores[name] = json.loads((output / arm / "results.json").read_text())
        histories[name] = json.loads((output / arm / "trainer_state.json").read_text())["log_history"]

        # The same reading for every arm: all heads of the penultimate layer, each target word to its best source word.
        align = pipeline("word-alignment", model=str(output / arm), decoder="map")
        config = align.model.config
        for column, count in (("first", 1), ("all", config.decoder_attention_heads)):
            results = align(test, heads=[(config.decoder_layers - 2, head, 0) for head in range(count)])
            scores[name][column] = alignment_error_rate([result["links"] for result in results], test["gold_links"]).aer

    against_none, against_l1 = p_values("None", translations, references), p_values("L1", translations, references)
    print_table(
        [
            f"{len(test)} test pairs",
            "BLEU",
            "Brevity penalty",
            "p against none",
            "p against L1",
            "AER, first head",
            "AER, all heads",
        ],
        (
            [
                name,
                f"{s['test_bleu']:.2f}",
                f"{s['test_brevity_penalty']:.3f}",
                against_none[name],
                against_l1[name],
                f"{s['first']:.1f}",
                f"{s['all']:.1f}",
            ]
            for name, s in scores.items()
        ),
    )

    groups = {label: [k for k, length in enumerate(lengths) if length in span] for label, span in LENGTHS.items()}
    by_length = {
        name: [
            bleu_metric().corpus_score([lines[k] for k in group], [[references[k] for k in group]]).score
            for group in groups.values()
        ]
        for name, lines in translations.items()
    }
    print_table(
        ["BLEU by source words", *(f"{label} ({len(group)} pairs)" for label, group in groups.items())],
        ([name, *(f"{bleu:.1f}" for bleu in row)] for name, row in by_length.items()),
    )
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Source words", "ylabel": "BLEU"})
    for name, row in by_length.items():
        axes.plot(list(groups), row, marker="o", label=name)
    axes.legend(frameon=False)
    figure.savefig(output / "bleu_by_length.png", dpi=120)
    loss_figure(histories).savefig(output / "losses.png", dpi=80)

    for length in (8, 10, 12, 14, 16):  # the paper's lengths; the first sentence of each
        k = lengths.index(length)
        lines = {"Source": sources, "Reference": references} | translations
        print("".join(f"    {name:<10} {texts[k]}\n" for name, texts in lines.items()))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.epilog = "Other options go to every run, such as --bf16 true or --seed 1."
    arguments.add_argument("--size", choices=["cpu", "paper"], default="cpu", help="paper needs a GPU")
    arguments.add_argument("--output", type=Path, default=Path("runs/guided"))
    arguments.add_argument("--jobs", type=int, default=1, help="arms to train at once")
    options, overrides = arguments.parse_known_args()
    data, output = options.data.resolve(), options.output.resolve()
    write_held_out(data, output)
    size, threads = ["cpu"] if options.size == "cpu" else [], max(1, (os.cpu_count() or 1) // options.jobs)
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda arm: train(data, output, arm, [arm, *size], overrides, threads), ARMS))
    with (output / "report.md").open("w", encoding="utf-8") as file, redirect_stdout(file):
        report(output)
    print((output / "report.md").read_text(encoding="utf-8"))
