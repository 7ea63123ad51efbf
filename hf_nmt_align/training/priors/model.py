"""`ModelPriors`, with which the trainer gives links to the rows that have none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import torch

from ...aligner import Aligner
from ...core.errors import BadPairError
from ...core.sentences import SentencePair
from ...io.inputs import Read
from ...io.processes import Processes
from ...models.corpus.learnt import Learnt
from ...models.pair_tokenizer import Direction
from .cached import CachedAligner


class ModelPriors:
    """Gives priors to the pairs that lack them. Its aligner is loaded only if there is such a pair."""

    def __init__(self, load: Callable[[], Aligner]) -> None:
        self._load = load
        self._learnt: Learnt | None = None
        self._by_languages: dict[tuple[str | None, ...], CachedAligner] = {}

    @cached_property
    def _aligner(self) -> Aligner:
        with torch.random.fork_rng(devices=[]):  # loading may draw random numbers, which are training's
            aligner = self._load()
        return aligner.knowing(self._learnt) if self._learnt else aligner

    @property
    def can_learn(self) -> bool:
        return bool(self._aligner.learning_if_able.adapt)

    def learn_from(self, read: Read, processes: Processes) -> None:
        """Let the aligner learn from the training set. All the processes must call this together."""
        self._aligner = self._aligner.learning_if_able.for_corpus(read, "the training set", processes)
        self._learnt = self._aligner.model.learnt
        self._by_languages.clear()

    def release(self) -> None:
        """Free the aligner's memory. What it has learnt stays, for any set that is evaluated later."""
        self._learnt = self._learnt and replace(self._learnt, remembered={}).to("cpu")
        vars(self).pop("_aligner", None)
        self._by_languages.clear()

    def added_to(self, pairs: Sequence[SentencePair], directions: Sequence[Direction]) -> list[SentencePair]:
        pairs, lacking = list(pairs), defaultdict(list)
        for row, pair in enumerate(pairs):
            if pair.silver is None and not (len(pair.source) and len(pair.translation)):
                pairs[row] = replace(pair, silver=frozenset())
            elif pair.silver is None:
                lacking[self._aligner_for(directions[row])].append(row)
        for aligner, rows in lacking.items():
            for row, links in zip(rows, aligner.links([pairs[row] for row in rows]), strict=True):
                # A pair that the aligner cannot take may still be trained on.
                pairs[row] = replace(pairs[row], silver=frozenset(() if isinstance(links, BadPairError) else links))
        return pairs

    def _aligner_for(self, direction: Direction) -> CachedAligner:
        """Only a translation model needs to be told the languages."""
        languages = direction[:2] if "translator" in self._aligner.model.backbones else (None, None)
        if languages not in self._by_languages:
            aligner = self._aligner.with_options(src_lang=languages[0], tgt_lang=languages[1])
            self._by_languages[languages] = CachedAligner(aligner)
        return self._by_languages[languages]
