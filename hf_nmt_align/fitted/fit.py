"""Fit either kind of head."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..corpus.bad_pairs import BadPairs
from ..errors import require_choice
from ..models.bundle import Models
from ..sentences import Item
from ..settings import FITTED_METHODS, require_count
from ..silver.links import fast_align, links_from_model
from .default import default_aligner, shipped_head_for
from .examples import Examples
from .fit_explicit import fit_explicit
from .fit_learned import MAX_PAIRS, fit_learned
from .head import AlignmentHead


@dataclass(frozen=True)
class FitPlan:
    method: str
    epochs: int | None
    max_pairs: int | None
    seed: int

    def __post_init__(self) -> None:
        require_choice("method", self.method, FITTED_METHODS)
        require_count("seed", self.seed, least=0)
        for name in ("epochs", "max_pairs"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))


def fit_head(
    models: Models, items: Callable[[], Iterable[Item]], plan: FitPlan, bad_pairs: BadPairs
) -> tuple[AlignmentHead, Examples]:
    if plan.method == "explicit":
        translator = models.need_translator("The explicit alignment model")
        examples = Examples(items, models, fast_align, plan.max_pairs, bad_pairs)
        return fit_explicit(translator, examples, plan.epochs, plan.seed), examples

    examples = Examples(
        items,
        models,
        lambda pairs: links_from_model(pairs, default_aligner(models)),
        plan.max_pairs or MAX_PAIRS,
        bad_pairs,
    )
    start = shipped_head_for(models.encoder.model) if models.encoder else None
    return fit_learned(models, list(examples), examples.held_out, start, plan.epochs, plan.seed), examples
