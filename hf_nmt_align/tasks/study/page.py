"""Show the study's results as one HTML page with plots."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..page.html import render
from .findings import findings

_Study = Mapping[str, Any]


def study_page(study: _Study) -> str:
    def rows(entries: Any, *names: str) -> list[list[Any]]:
        return [[entry[name] for name in names] for entry in entries]

    def classes(entries: Any) -> list[list[Any]]:
        names = "share", "linked", "aer", "fast_align_aer", "recall"
        return [[entry["words"], f"{entry['margin']:g}", *map(entry.get, names)] for entry in entries]

    aer_columns = "pooled_attention_aer", "explicit_aer", "prediction_difference_aer"
    tables = {
        "methods": [
            [name, score["aer"], "{:.2f} to {:.2f}".format(*score["interval"]), score["precision"], score["recall"]]
            for name, score in study["methods"].items()
        ],
        "sampling": rows(study["sampling"]["sizes"] if study["sampling"] else (), "samples", "mean_aer", "variance"),
        "classes": classes(study["classes"]),
        "source_gain_classes": classes(study.get("source_gain_classes", ())),  # an older study has none
        "checkpoints": rows(study["checkpoints"], "model", "layers", "bleu", *aer_columns),
    }
    figures = {"heads": _heads, "sampling": _sampling, "classes": _classes, "correlation": _correlation}
    plots = {name: list(map(_picture, draw(study))) for name, draw in figures.items() if study[name]}
    return render("study.html", study=study, tables=tables, plots=plots, found=findings(study))


def _panels(count: int, width: float = 3.5, height: float = 3.2) -> list[Any]:
    """Make the axes of several plots. Each has a figure of its own, so that a phone can show one below another."""
    from matplotlib.figure import Figure  # an extra, which importing `run_study` must not need

    return [Figure(figsize=(width, height), layout="constrained").subplots() for _ in range(count)]


def _picture(axes: Any) -> dict[str, Any]:
    image = io.BytesIO()
    axes.figure.savefig(image, format="png", dpi=180)
    return {
        "uri": f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}",
        "title": axes.get_title(),
        "width": round(92 * axes.figure.get_figwidth()),
    }


def _heads(study: _Study) -> list[Any]:
    by_head, by_layer = np.array(study["heads"]["by_head"]), np.array(study["heads"]["by_layer"])
    _, layers, heads = by_head.shape
    panels = _panels(2, width=5, height=1.2 + 0.35 * layers)
    titles = "At the step that predicts a word (shift 0)", "At the step that takes it as input (shift 1)"
    for axes, grid, title in zip(panels, np.dstack([by_head, by_layer]), titles, strict=True):
        axes.imshow(grid, cmap="Blues_r", vmin=0, vmax=100, aspect="auto")
        for (layer, head), aer in np.ndenumerate(grid):
            colour = "white" if aer < 40 else "black"
            axes.text(head, layer, f"{aer:.0f}", ha="center", va="center", size=8, color=colour)
        axes.set_xticks(range(heads + 1), [*map(str, range(heads)), "all"])
        axes.set(title=title, xlabel="Head", ylabel="Decoder layer", yticks=range(layers))
    return panels


def _sampling(study: _Study) -> list[Any]:
    (axes,) = panels = _panels(1, width=4.5)
    points = [[entry["samples"], entry["mean_aer"], entry["variance"] or 0] for entry in study["sampling"]["sizes"]]
    sizes, means, variances = np.array(points).T
    axes.errorbar(sizes, means, np.sqrt(variances), marker="o", capsize=3, label="Sampled, ± 1 standard deviation")
    axes.axhline(study["sampling"]["deterministic_aer"], color="C1", linestyle="--", label="Zeroed")
    axes.set(title="AER by the number of samples", xlabel="Samples", ylabel="AER", xticks=sizes)
    axes.legend(frameon=False)
    return panels


def _classes(study: _Study) -> list[Any]:
    panels = _panels(3)
    for colour, label in enumerate(("CFS", "CFT")):
        entries = [entry for entry in study["classes"] if entry["words"] == label]
        margins = [f"{entry['margin']:g}" for entry in entries]
        curves = [
            (0, "aer", label, "-"),
            (0, "fast_align_aer", f"{label}, fast_align", ":"),
            (1, "recall", label, "-"),
            (2, "share", label, "-"),
        ]
        for panel, name, legend, style in curves:
            values = np.array([entry[name] for entry in entries], dtype=float)
            panels[panel].plot(margins, values, style, marker="os"[colour], color=f"C{colour}", label=legend)
    for axes, title in zip(panels, ("AER", "Translation recall", "Share of words"), strict=True):
        axes.set(title=title, xlabel="Margin", ylabel="%")
        axes.legend(frameon=False, fontsize=8)
    return panels


def _correlation(study: _Study) -> list[Any]:
    correlation = study["correlation"]
    panels = _panels(3)
    for axes, (words, r) in zip(panels, correlation["pearson"].items(), strict=True):
        for number, (aer, bleu) in enumerate(zip(correlation["aer"][words], correlation["bleu"], strict=True), 1):
            axes.scatter(aer, bleu, s=3, alpha=0.4, label=f"Checkpoint {number}")
        axes.set(title=f"{words} words" + ("" if r is None else f", r = {r:.2f}"), xlabel="AER", ylabel="BLEU")
    panels[0].legend(frameon=False, fontsize=8, markerscale=3)
    return panels
