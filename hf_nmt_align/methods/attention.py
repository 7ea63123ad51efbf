"""Scores from the attention that a translation model pays to the source: that of chosen heads, or of all."""

from torch import Tensor

from ..models.batch import Batch
from .probe import with_probed_heads
from .scorer import Scorer


class Attention(Scorer):
    def set_up(self) -> None:
        with self.model.inference():
            self.settings = with_probed_heads(self.need_translator(), self.settings)

    def __call__(self, batch: Batch) -> Tensor:
        heads = self.settings["heads"]
        total = self.need_translator().summed_attention(batch, heads, self.settings["full_context"])
        return batch.blanked(total / len(heads))


class PooledAttention(Scorer):
    """Sums every head of every layer, each at the step that predicts a word."""

    def __call__(self, batch: Batch) -> Tensor:
        translator = self.need_translator()
        return batch.blanked(translator.summed_attention(batch, translator.units(shifts=[0])))
