"""Count a corpus, in rounds in which its links and its counts improve each other."""

import math
from collections.abc import Callable, Sequence

from torch import Tensor

from ...core.batching import windows
from ...core.progress import Progress
from ...models.corpus.counts import CorpusCounts
from ...models.corpus.draft import Draft
from ...models.corpus.evidence import Evidence, evidence_for
from ...models.heads.corrector import Corrector

MAX_ROUNDS = 4
_CHECKS_A_ROUND = 8
_SETTLED = 0.1  # once less than this share of the links moves, to go on gains nothing


class CountedCorpus:
    """A corpus's batches, whose current links are kept in the `counts`. They start as the head's own."""

    def __init__(self, drafts: Sequence[Draft], counts: CorpusCounts) -> None:
        self.drafts, self.counts = drafts, counts
        self.links = [draft.links.half() for draft in drafts]
        for draft, links in zip(drafts, self.links, strict=True):
            counts.add(draft, links.float())

    def revise(self, index: int, correct: Callable[[Evidence], Tensor]) -> Tensor:
        """Link a batch anew, and return its logits. It sees only the other batches' counts, or errors would stick."""
        draft = self.drafts[index]
        self.counts.add(draft, self.links[index].float(), sign=-1)
        logits = correct(evidence_for(draft, self.counts))
        self.links[index] = (logits.detach().sigmoid() * draft.linkable).half()
        self.counts.add(draft, self.links[index].float())
        return logits

    def settle(self, corrector: Corrector, progress: Progress) -> None:
        """Revise the batches in turn, until that hardly changes them. In a known language, that is almost at once."""
        directions = corrector, corrector.backwards  # to run both for every batch would take half as long again
        count = len(self.drafts)
        for stretch in windows(range(MAX_ROUNDS * count), math.ceil(count / _CHECKS_A_ROUND)):
            moved = total = self.links[0].new_zeros(()).float()
            for step in stretch:
                round_number, index = divmod(step, count)
                before = self.links[index]
                self.revise(index, directions[(round_number + index) % 2])
                after = self.links[index].float()
                moved, total = moved + (after - before).abs().sum(), total + after.sum()
                progress(len(after))
            if moved < _SETTLED * total:
                return
