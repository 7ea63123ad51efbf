"""An aligner that loads no model, for `nmt-align align --method pmi`."""

from dataclasses import replace
from typing import Any

from ..aligner import Aligner
from ..corpus.columns import Columns
from ..corpus.inputs import ReferenceCorpus
from ..models.bundle import Models
from ..settings import AlignmentSettings


def model_free_aligner(corpus: Any, **options: Any) -> Aligner:
    settings, pairs = AlignmentSettings().override(**options), ReferenceCorpus(corpus, Columns())
    reverse = (
        Aligner(Models(), replace(settings, symmetrize=None), corpus=pairs.swapped()) if settings.symmetrize else None
    )
    return Aligner(Models(), settings, corpus=pairs, reverse=reverse)
