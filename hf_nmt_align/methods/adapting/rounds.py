"""Count a corpus, in rounds in which its links and its counts improve each other."""

from collections.abc import Callable, Sequence

from torch import Tensor

from ...core.progress import Progress
from ...models.corpus.counts import CorpusCounts
from ...models.corpus.draft import Draft
from ...models.corpus.evidence import Evidence, evidence_for
from ...models.heads.corrector import Corrector

MAX_ROUNDS = 4
_SETTLED = 0.15  # once a round moves less than this share of the links, the next would gain nothing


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
        """Revise every batch, until the links hardly change."""
        directions = corrector, corrector.backwards  # to run both for every batch would take half as long again
        for round_number in range(MAX_ROUNDS):
            moved = total = self.links[0].new_zeros(()).float()
            for index, before in enumerate(self.links):
                self.revise(index, directions[(round_number + index) % 2])
                after = self.links[index].float()
                moved, total = moved + (after - before).abs().sum(), total + after.sum()
                progress(len(after))
            if moved < _SETTLED * total:
                return
