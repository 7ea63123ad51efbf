"""AER as an `evaluate` metric: `evaluate.load(hf_nmt_align.AER_METRIC)`."""

from typing import Any

import datasets
import evaluate

from hf_nmt_align.core.aer import alignment_error_rate

# Absolute imports, because `evaluate.load` copies this file into its own cache.
from hf_nmt_align.core.pharaoh import format_pharaoh, parse_links

_INPUTS = """
Args:
    predictions: for each sentence, a zero-based Pharaoh line or a list of [source, target] indices.
    references: the same for the gold links. A line marks a possible link as `ipj` or `i?j`.
Returns:
    aer, precision, recall and f1 in percent, with an interval, counts and a signature.
"""


def _as_line(value: Any) -> str:
    # `evaluate` would silently coerce a wrong value (0.7 to 0, a list to its repr), so check before it stores one.
    links = parse_links(value)
    return value if isinstance(value, str) else format_pharaoh(links.sure)


class AER(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        line = datasets.Value("string")
        return evaluate.MetricInfo(
            description="Alignment error rate of word links against sure and possible gold links.",
            citation="Och and Ney (2003), A Systematic Comparison of Various Statistical Alignment Models.",
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": line, "references": line}),
        )

    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one sentence. `evaluate.combine` passes it under the plural names."""
        prediction, reference = inputs.get("predictions", prediction), inputs.get("references", reference)
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add several sentences."""
        super().add_batch(predictions=list(map(_as_line, predictions)), references=list(map(_as_line, references)))

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, Any]:
        return alignment_error_rate(predictions, references).to_dict()
