"""Plot a run's training loss, alignment loss and development loss."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

_CURVES = {"loss": "Training loss", "alignment_loss": "Alignment loss", "eval_loss": "Development loss"}


def loss_figure(histories: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """Draw a panel for each run. `histories` maps a panel's title to the run's `trainer.state.log_history`."""
    figure = Figure(figsize=(4 * len(histories) + 1, 3.6), layout="constrained")
    panels = figure.subplots(1, len(histories), sharey=True, squeeze=False)[0]
    for axes, (title, history) in zip(panels, histories.items(), strict=True):
        for colour, (key, label) in enumerate(_CURVES.items()):
            if points := [(entry["step"], entry[key]) for entry in history if key in entry]:
                axes.plot(*zip(*points, strict=True), marker=".", color=f"C{colour}", label=label)
        axes.set_title(title, parse_math=False)
        axes.set_xlabel("Update")
        if axes.lines:
            axes.legend(frameon=False)
    panels[0].set_ylabel("Loss per target token")
    return figure
