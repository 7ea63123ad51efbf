"""Run fast_align and eflomal, as built into sil-thot."""

import logging
from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np
from tqdm import tqdm

from ...core.errors import require_choice
from ...core.links import Link, swap
from ...core.pharaoh import format_pharaoh, parse_pharaoh
from ...core.symmetrize import HEURISTICS, symmetrize
from ...io.cache import cached_json, digest

logger = logging.getLogger(__name__)

STATISTICAL_ALIGNERS = ("fast_align", "eflomal")
THOT_MAX_WORDS = 1023  # thot silently treats a longer sentence as empty
FEW_PAIRS = 10_000

_FAST_ALIGN_ITERATIONS = 4  # `start_training` runs one more, which makes fast_align's usual five

Sentences = Sequence[Sequence[str]]


def statistical_links(sources: Sentences, targets: Sentences, aligner: str, heuristic: str) -> list[list[Link]]:
    """Train on these pairs in both directions, and symmetrise. Each direction is cached, whatever the heuristic."""
    require_choice("heuristic", heuristic, HEURISTICS)
    if len(sources) < FEW_PAIRS:
        logger.warning(
            "%s learns only from the text that it is given, and %d pairs are too few for good links: it needs %s or "
            "more. The default aligner needs none.",
            aligner,
            len(sources),
            f"{FEW_PAIRS:,}",
        )
    sources, targets = _numbered(sources), _numbered(targets)
    forward = _cached_direction(sources, targets, aligner, "forward")
    reverse = _cached_direction(targets, sources, aligner, "reverse")
    return [sorted(symmetrize(one, swap(other), heuristic)) for one, other in zip(forward, reverse, strict=True)]


def _numbered(sentences: Sentences) -> Sentences:
    """Replace each word with a number, because thot gives some strings, such as NULL, a special meaning."""
    numbers: dict[str, str] = {}
    return [[numbers.setdefault(word, str(len(numbers))) for word in words] for words in sentences]


def _cached_direction(sources: Sentences, targets: Sentences, aligner: str, label: str) -> Iterator[frozenset[Link]]:
    key = aligner, version("sil-thot"), digest(zip(sources, targets, strict=True))
    lines = cached_json("silver", key, lambda: _align(sources, targets, aligner, label))
    return (parse_pharaoh(line).sure for line in lines)


def _align(sources: Sentences, targets: Sentences, aligner: str, label: str) -> list[str]:
    from thot import alignment as thot

    model: thot.AlignmentModel
    if aligner == "eflomal":
        model = thot.EflomalAlignmentModel()
        model.deterministic = True
    else:
        model = thot.FastAlignModel()
        model.variational_bayes = True
    model.emit_training_alignments = True
    for source, target in zip(sources, targets, strict=True):
        model.add_sentence_pair(source, target)
    model.start_training()
    iterations = getattr(model, "scheduled_iterations", _FAST_ALIGN_ITERATIONS)
    for _ in tqdm(range(iterations), desc=f"{aligner}, {label}", unit=" passes", disable=None):
        model.train()
    model.end_training()
    matrices = (model.get_training_alignment(index)[1].to_numpy() for index in range(len(sources)))
    return [format_pharaoh((i, j) for i, j in np.argwhere(matrix).tolist()) for matrix in matrices]
