"""Learn from a corpus: the encoder reads a sample of it once, and the corrector then goes over it in rounds."""

import copy
import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from ...core.batching import collecting_seldom, tight_batches, windows
from ...core.progress import Progress, progress_bar
from ...core.sentences import SentencePair
from ...io.inputs import Read
from ...io.pair_cache import PairCache
from ...io.processes import Processes
from ...models.corpus.counts import CorpusCounts
from ...models.corpus.draft import Draft
from ...models.corpus.learnt import Learnt, Remembered
from ...models.corpus.remembering import key_of, packed, unpacked
from ...models.encoded import Encoded
from ...models.transfer import Download
from ..learned import Learned
from .rounds import MAX_ROUNDS, CountedCorpus
from .sample import Sample

_LEAST_WINDOWS = 16  # so that even a small corpus is shared among the processes, and is saved as it goes
_PAIRS_SORTED_TOGETHER = 4096
_BATCH_WORDS = 2000
_LEAST_BATCHES = 32  # a batch learns only from the others, so it must be a small part of the corpus


def learn(scorer: Learned, read: Read, processes: Processes, is_unread: bool) -> Learnt | None:
    """
    Return what the scorer's head knew, and what this corpus adds. If no pair can be learnt from, there is no result.

    The processes share the encoder's work. Each then does the rounds, which are quick, and all get the same result.
    """
    sample, earlier = Sample(read), scorer.need_head().learnt
    if earlier and sample.digest() in earlier.samples:  # counted twice, each pair would confirm its own errors
        return earlier
    drafts, remembered = list[Draft](), dict[bytes, bytes]()
    with collecting_seldom():
        for pairs in windows(_drafted(scorer, sample, processes, remembered), _PAIRS_SORTED_TOGETHER):
            drafts += in_batches(pairs, remembered, len(sample), scorer.model.device)
    if not drafts:
        return None
    random.Random(0).shuffle(drafts)

    counts = copy.deepcopy(earlier.counts) if earlier else CorpusCounts(scorer.model.device)
    bar = progress_bar(MAX_ROUNDS * len(remembered), "Learning", hidden=not processes.is_main)
    with scorer.model.inference(), bar:
        CountedCorpus(drafts, counts).settle(scorer.corrector, bar.update)
        bar.total = bar.n
    counts.forget_chance_meetings()
    if earlier:
        return Learnt(counts, (*earlier.samples, sample.digest()), is_unread or earlier.is_unread, remembered)
    return Learnt(counts, (sample.digest(),), is_unread, remembered)


def in_batches(
    pairs: Sequence[SentencePair], remembered: Remembered, corpus_size: int, device: torch.device | None
) -> Iterator[Draft]:
    """Batch some of a corpus's pairs by their lengths alone, so that no device or setting changes what is learnt."""
    lengths = np.array([(len(pair.source), len(pair.translation)) for pair in pairs])
    corpus_words = corpus_size * lengths.sum(1).mean()
    for rows in tight_batches(lengths, min(_BATCH_WORDS, int(corpus_words / _LEAST_BATCHES))):
        own = [pairs[row] for row in rows]
        yield Draft.of(own, unpacked([remembered[key_of(pair)] for pair in own], own).to(device))


def _drafted(
    scorer: Learned, sample: Sample, processes: Processes, remembered: dict[bytes, bytes]
) -> Iterator[SentencePair]:
    """Yield each pair that the encoder can take, once its draft is in `remembered`. Each process takes a window."""
    cache = PairCache("drafts", scorer.identity_of_drafts())
    budget, pairs = scorer.budget, iter(sample)
    own_size = min(max(budget.least_window, math.ceil(len(sample) / _LEAST_WINDOWS)), budget.window)
    size = processes.share(own_size)[0]  # their devices may differ
    with progress_bar(len(sample), "Reading", hidden=not processes.is_main) as bar:
        while turn := list(islice(pairs, size * processes.count)):
            window = turn[size * processes.index :][:size]
            for share in processes.share(_cached_drafts(scorer, window, cache, bar.update)):
                remembered |= share
            bar.update(len(turn) - len(window))
            yield from (pair for pair in turn if key_of(pair) in remembered)


def _cached_drafts(scorer: Learned, pairs: Sequence[SentencePair], cache: PairCache, progress: Progress) -> Remembered:
    stored = cache.get(map(key_of, pairs))
    progress(len(stored))
    made = make_drafts(scorer, [pair for pair in pairs if key_of(pair) not in stored], progress)
    cache.put(made)
    return {**stored, **made}


def make_drafts(scorer: Learned, pairs: Sequence[SentencePair], progress: Progress | None = None) -> Remembered:
    """Run the head on these pairs. One that it cannot take is left out, and is reported when it is aligned."""

    def start(encoded: Encoded) -> Iterator[bytes]:
        return results(encoded, Download({"levels": scorer.levels(scorer.batch(encoded))}))

    def results(encoded: Encoded, download: Download) -> Iterator[bytes]:
        yield from map(packed, download.result()["levels"], encoded.pairs)

    with scorer.model.inference():
        values = scorer.budget.map(scorer.encode, start, pairs, progress)
    return {key_of(pair): value for pair, value in zip(pairs, values, strict=True) if isinstance(value, bytes)}
