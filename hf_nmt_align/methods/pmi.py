"""Score word pairs by their pointwise mutual information (PMI) in a corpus, with no model."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from scipy import sparse

from ..core.contribution import Relevance
from ..core.errors import AlignmentError
from ..core.sentences import Sentence, SentencePair
from ..models.batch import Batch
from .scorer import Scorer, padded

_CHUNK = 2000  # pairs whose word pairs are held at once, before they are summed into the sparse counts


def _forms(sentence: Sentence) -> list[str]:
    return [unicodedata.normalize("NFC", word).lower() for word in sentence.words]


class PMI:
    """
    Counts a corpus to give log(Z * C(y, x) / (C(y) * C(x))), for a target word y and a context word x, both lowercased.

    The statistic says what C counts: y and a source word in one pair (`cooccurrence`), y linked to a source word
    (`links`), or y after a word of its own sentence (`history`). C(y), C(x) and Z are sums of C.
    """

    def __init__(self, pairs: Iterable[SentencePair], statistic: str) -> None:
        self.statistic = statistic
        self._numbers: dict[str, int] = {}
        self._counts = sparse.csr_array((1, 1), dtype=np.int64)
        events = self._events(pairs)
        while chunk := list(islice(events, _CHUNK)):
            rows, columns = np.hstack(chunk)
            shape = (len(self._numbers) + 1,) * 2  # number 0 stands for every unseen word
            self._counts.resize(shape)
            self._counts += sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)
        self._row_totals, self._column_totals = self._counts.sum(1), self._counts.sum(0)
        self._total = float(self._row_totals.sum())
        if not self._total and statistic != "history":
            raise AlignmentError(f"The corpus has no {'links' if statistic == 'links' else 'pairs'} to count PMI on.")

    def _context(self, pair: SentencePair) -> Sentence:
        return pair.translation if self.statistic == "history" else pair.source

    def _events(self, pairs: Iterable[SentencePair]) -> Iterator[np.ndarray]:
        """Yield the word pairs to count in each sentence pair, as vocabulary numbers of shape (2, events)."""
        for pair in pairs:
            targets, contexts = (
                np.array([self._numbers.setdefault(word, len(self._numbers) + 1) for word in _forms(sentence)])
                for sentence in (pair.translation, self._context(pair))
            )
            if self.statistic == "links":
                pair.check_links(links := pair.reference.sure if pair.reference else ())
                columns, rows = np.array(sorted(links), dtype=int).reshape(-1, 2).T
            elif self.statistic == "history":
                rows, columns = np.tril_indices(len(targets), -1)
            else:
                rows, columns = np.indices((len(targets), len(contexts))).reshape(2, -1)
            yield np.stack([targets[rows], contexts[columns]])

    def matrix(self, pair: SentencePair) -> np.ndarray:
        """Return the PMI as (target words, context words), with NaN where the corpus never has the two together."""
        rows, columns = (
            np.array([self._numbers.get(word, 0) for word in _forms(sentence)], dtype=int)
            for sentence in (pair.translation, self._context(pair))
        )
        counts = self._counts[rows][:, columns].toarray().astype(float)
        if self.statistic == "history":
            counts = np.tril(counts, -1)
        expected = np.outer(self._row_totals[rows].astype(float), self._column_totals[columns])
        return np.log(np.divide(self._total * counts, expected, out=np.full_like(counts, np.nan), where=counts > 0))


class PMIScorer(Scorer):
    @cached_property
    def counts(self) -> PMI:
        return PMI(self.corpus, "links" if self.settings["over_links"] else "cooccurrence")

    def __call__(self, batch: Batch) -> np.ndarray:
        return padded([self.counts.matrix(pair) for pair in batch.encoded.pairs])


def model_free_relevances(corpus: Iterable[SentencePair], pairs: Sequence[SentencePair]) -> list[Relevance]:
    """Measure contributions by PMI instead of by a model, so that several models can share one CFS/CFT labelling."""
    source, history = PMI(corpus, "cooccurrence"), PMI(corpus, "history")
    return [Relevance(source.matrix(pair), history.matrix(pair)) for pair in pairs]
