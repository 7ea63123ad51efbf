"""Alignment error rate (Och and Ney, 2003), with counts summed over the corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .. import __version__
from .errors import AlignmentError, BadPairError
from .links import Link, LinkSet
from .pharaoh import parse_links
from .sentences import count_spaced_words

BOOTSTRAP_SAMPLES = 1000
BOOTSTRAP_SEED = 12345
SIGNIFICANCE = 0.05


class LinkCounts(NamedTuple):
    """The counts |A|, |S|, |A ∩ S| and |A ∩ P|, for predicted links A, sure links S and possible links P."""

    predicted: int
    sure: int
    sure_found: int
    possible_found: int

    @classmethod
    def of(cls, predicted: Set[Link], gold: LinkSet) -> "LinkCounts":
        return cls(len(predicted), len(gold.sure), len(predicted & gold.sure), len(predicted & gold.possible))


def aer_of_counts(counts: np.ndarray) -> np.ndarray:
    """Compute AER in percent from counts of shape (..., 4). It is 0 if there are no predicted or sure links."""
    total = counts[..., 0] + counts[..., 1]
    return 100 * (total - counts[..., 2] - counts[..., 3]) / np.maximum(total, 1)


def _resampled_totals(counts: np.ndarray) -> np.ndarray:
    """Draw bootstrap samples of the sentences, and sum each one's counts. (sentences, ...) -> (samples, ...)"""
    # Drawing how often each distinct row recurs is the same as drawing sentences, and far cheaper on a big corpus.
    rows, frequencies = np.unique(counts.reshape(len(counts), -1), axis=0, return_counts=True)
    random = np.random.default_rng(BOOTSTRAP_SEED)
    totals = [random.multinomial(len(counts), frequencies / len(counts)) @ rows for _ in range(BOOTSTRAP_SAMPLES)]
    return np.reshape(totals, (-1, *counts.shape[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class AlignmentScore:
    """AER, precision (against possible links), recall (of sure links) and F1, all in percent."""

    sentence_counts: np.ndarray  # (sentences, 4), as in `LinkCounts`

    @classmethod
    def from_counts(cls, counts: Iterable[LinkCounts]) -> "AlignmentScore":
        table = np.array(list(counts), dtype=np.int64)
        if not len(table):
            raise AlignmentError("There are no sentences to score.")
        return cls(table)

    @classmethod
    def of(cls, predicted: Iterable[Iterable[Link]], gold: Iterable[LinkSet]) -> "AlignmentScore":
        return cls.from_counts(LinkCounts.of(set(links), other) for links, other in zip(predicted, gold, strict=True))

    @cached_property
    def counts(self) -> LinkCounts:
        return LinkCounts(*self.sentence_counts.sum(0).tolist())

    @property
    def aer(self) -> float:
        return float(aer_of_counts(np.array(self.counts)))

    @property
    def precision(self) -> float:
        return 100 * self.counts.possible_found / max(self.counts.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.counts.sure_found / max(self.counts.sure, 1)

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of AER, from a percentile bootstrap over the sentences."""
        low, high = np.percentile(aer_of_counts(_resampled_totals(self.sentence_counts)), [2.5, 97.5])
        return float(low), float(high)

    @property
    def per_pair(self) -> list[float]:
        return aer_of_counts(self.sentence_counts).tolist()

    def compare(self, other: "AlignmentScore") -> "Comparison":
        """Compare with another system's score on the same gold links."""
        if not np.array_equal(self.sentence_counts[:, 1], other.sentence_counts[:, 1]):
            raise AlignmentError("Only scores on the same gold links, in the same order, can be compared.")
        return Comparison(self, other)

    @property
    def signature(self) -> str:
        return f"n:{len(self.sentence_counts)}|bs:{BOOTSTRAP_SAMPLES}|seed:{BOOTSTRAP_SEED}|version:{__version__}"

    def to_dict(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("aer", "precision", "recall", "f1")},
            "interval": list(self.interval),
            "counts": {"sentences": len(self.sentence_counts), **self.counts._asdict()},
            "signature": self.signature,
        }

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"AER = {self.aer:.2f} (95% interval {low:.2f} to {high:.2f})  "
            f"precision = {self.precision:.2f}  recall = {self.recall:.2f}  F1 = {self.f1:.2f}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two systems' scores on the same gold links, and a paired bootstrap test of their difference (Koehn, 2004)."""

    a: AlignmentScore
    b: AlignmentScore

    @property
    def difference(self) -> float:
        """B's AER less A's, so it is negative if B is better."""
        return self.b.aer - self.a.aer

    @cached_property
    def _resampled(self) -> np.ndarray:
        both = np.stack([self.a.sentence_counts, self.b.sentence_counts], 1)  # so both get the same pairs
        return np.diff(aer_of_counts(_resampled_totals(both)))[:, 0]

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.percentile(self._resampled, [2.5, 97.5])
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """The chance of a difference this large, in either direction, between two systems that are equally good."""
        as_large = np.count_nonzero(abs(self._resampled - self.difference) >= abs(self.difference) - 1e-9)
        # The bootstrap is too sure of a few pairs. Even if all n favour one system, that has a chance of 2 / 2^n.
        differing = np.count_nonzero((self.a.sentence_counts != self.b.sentence_counts).any(1))
        return float(max((as_large + 1) / (BOOTSTRAP_SAMPLES + 1), min(1, 0.5 ** (differing - 1))))

    def to_dict(self) -> dict[str, Any]:
        test = {"difference": self.difference, "interval": list(self.interval), "p_value": self.p_value}
        return {"a": self.a.to_dict(), "b": self.b.to_dict(), **test, "signature": self.a.signature}

    def __repr__(self) -> str:
        low, high = self.interval
        better = "A" if self.difference > 0 else "B"
        verdict = f"{better} is better" if self.p_value < SIGNIFICANCE else "it may be chance"
        return (
            f"A: {self.a}\nB: {self.b}\n"
            f"B - A = {self.difference:+.2f} AER (95% interval {low:+.2f} to {high:+.2f})  "
            f"p = {self.p_value:.3f}, so {verdict}"
        )


def alignment_error_rate(
    predictions: Sequence[Any], references: Sequence[Any], possible: Sequence[Any] | None = None
) -> AlignmentScore:
    """
    Score predicted links against gold links by the alignment error rate (AER) of Och and Ney (2003).

    The counts are summed over all the sentences, so the result is not a mean of each sentence's AER.

    Args:
        predictions: The links of each sentence, as a zero-based Pharaoh line or as `[[i, j], ...]`. Or the results of
            the pipeline or an `Aligner`.
        references: The gold links of each sentence, in either form. A line marks a possible link as `ipj` or `i?j`. Or
            the rows of `load_corpus`, whose `gold_links` and `possible_links` are taken.
        possible: The possible links of each sentence, for references that are lists and so cannot mark them.

    Returns:
        A score whose `aer`, `precision` (against possible links), `recall` (of sure links) and `f1` are in percent. It
        also has `interval`, the 95% bootstrap interval of AER, the link `counts`, and a `signature` to quote with the
        result. Its `to_dict()` gives all of these as JSON values. `per_pair` lists each sentence's own AER, and
        `compare(other)` tests the difference from another system's score, as `score_files` does for two files.

    Example:
        >>> score = alignment_error_rate(["0-0 1-1 2-2", "0-1"], ["0-0 1-1 2p2", "0-0 1-1"])
        >>> score.aer, score.precision, score.recall
        (37.5, 75.0, 50.0)
    """
    predictions, references = (list(one) if isinstance(one, Iterator) else one for one in (predictions, references))
    for name, column in (("predictions", predictions), ("references", references), ("possible", possible)):
        if isinstance(column, str):
            raise AlignmentError(f"`{name}` must be a list with an item for each sentence, not a single string.")
        if column is not None and len(column) != len(predictions):
            raise AlignmentError(f"There are {len(predictions)} predictions, but `{name}` has {len(column)} items.")
    counts = []
    sides: list[tuple[str, list[str], set[int]]] = []
    extras = [()] * len(predictions) if possible is None else possible
    for index, (predicted, reference, extra) in enumerate(zip(predictions, references, extras, strict=True)):
        try:
            gold = _links_of(reference, "gold_links", "links")
            gold = LinkSet.of(gold.sure, gold.possible | parse_links(extra).possible)
            counts.append(LinkCounts.of(_links_of(predicted, "links", "silver_links").possible, gold))
        except BadPairError as error:
            raise BadPairError(error.cause, f"item {index}") from None
        sides += _sides_of(predicted, reference, gold)
    if count_spaced_words(sides):
        raise AlignmentError(
            "The gold links seem to count the words between spaces, but the aligner split the text further. "
            "Give it each side as a list of words, as `load_corpus` does."
        )
    return AlignmentScore.from_counts(counts)


def _sides_of(predicted: Any, reference: Any, gold: LinkSet) -> Iterator[tuple[str, list[str], set[int]]]:
    """For gold that came beside unsplit text, yield that text, the predicted words, and the gold's indices."""
    if not isinstance(reference, Mapping) or "source_words" in reference:
        return
    for k, side in enumerate(("source", "target")):
        name = f"{side}_words"
        words = predicted.get(name) if isinstance(predicted, Mapping) else getattr(predicted, name, None)
        if words and isinstance(reference.get(side), str):
            yield reference[side], words, {link[k] for link in gold.possible}


def _links_of(item: Any, *keys: str) -> LinkSet:
    """Return the links that an item is, or that it holds under the first of the `keys` that it has."""
    if isinstance(item, BadPairError):
        raise BadPairError(item.cause)
    if not isinstance(item, Mapping):
        return parse_links(getattr(item, "links", item))
    if not (key := next((key for key in keys if key in item), None)):
        raise BadPairError(f"no {keys[0]!r} among the columns {list(item)!r:.200}")
    links, possible = parse_links(item[key]), item.get("possible_links") if key == "gold_links" else None
    return links if possible is None else LinkSet.of(links.sure, links.possible | parse_links(possible).possible)
