"""`pipeline("word-contribution")`"""

from ..settings import AlignmentSettings
from .base import PairPipeline


class WordContributionPipeline(PairPipeline):
    """
    Says of each target word whether the source (CFS) or the earlier target words (CFT) drove it more.

    A result is that of `word-alignment` by prediction difference, plus `labels`, each word's best source and history
    word with their relevances, and the sentence's `shares`. CFT does not mean hallucinated: see docs/explain.md.
    """

    _default_model = "google-t5/t5-small"
    _explains = True

    def _stored_settings(self) -> AlignmentSettings:
        return super()._stored_settings().override(method="prediction-difference")
