"""Word alignment with Hugging Face models. Importing this package registers its `transformers.pipeline` tasks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import wrapt

from .errors import AlignmentError, BadPairError

if TYPE_CHECKING:
    from .corpus.dataset import load_corpus
    from .filtering import filter_pairs
    from .lexicon import build_lexicon
    from .metrics.aer import alignment_error_rate
    from .pipelines.word_alignment import WordAlignmentPipeline
    from .pipelines.word_contribution import WordContributionPipeline
    from .projection.calls import project_bio, project_markup, project_spans
    from .silver.dataset import add_silver_links
    from .training.arguments import AlignmentTrainingArguments
    from .training.collator import DataCollatorForAlignment
    from .training.loss import alignment_loss
    from .training.trainer import AlignmentTrainer

__version__ = "0.1.0"
__all__ = [
    "AER_METRIC",
    "AlignmentError",
    "AlignmentTrainer",
    "AlignmentTrainingArguments",
    "BadPairError",
    "DataCollatorForAlignment",
    "WordAlignmentPipeline",
    "WordContributionPipeline",
    "add_silver_links",
    "alignment_error_rate",
    "alignment_loss",
    "build_lexicon",
    "filter_pairs",
    "load_corpus",
    "project_bio",
    "project_markup",
    "project_spans",
]

#: The argument for `evaluate.load`.
AER_METRIC = f"{__path__[0]}/metrics/aer_metric.py"

# Imported on first use: torch takes seconds to load, and `nmt-align score` never needs it.
_LAZY_MODULES = {
    "AlignmentTrainer": ".training.trainer",
    "AlignmentTrainingArguments": ".training.arguments",
    "DataCollatorForAlignment": ".training.collator",
    "WordAlignmentPipeline": ".pipelines.word_alignment",
    "WordContributionPipeline": ".pipelines.word_contribution",
    "add_silver_links": ".silver.dataset",
    "alignment_error_rate": ".metrics.aer",
    "alignment_loss": ".training.loss",
    "build_lexicon": ".lexicon",
    "filter_pairs": ".filtering",
    "load_corpus": ".corpus.dataset",
    "project_bio": ".projection.calls",
    "project_markup": ".projection.calls",
    "project_spans": ".projection.calls",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name], __name__), name)


@wrapt.when_imported("transformers.pipelines")
def _register_tasks(_: object) -> None:
    # Importing the sub-package registers the tasks. If it is the importer of `transformers.pipelines`, this returns
    # at once and the registration follows when its own import ends.
    import_module(".pipelines", __name__)
