"""Score two words by how alike their vectors are in a multilingual encoder."""

from torch import Tensor

from ..core.errors import AlignmentError
from ..models.batch import Batch
from ..models.encoder import Encoder, mutual_match
from .scorer import Scorer


class Similarity(Scorer):
    encoder: Encoder

    def set_up(self) -> None:
        has_own = "encoder" in self.model.backbones
        self.encoder = self.model.encoder() if has_own else self.need_translator().as_encoder()
        self.layer = self.encoder.best_layer if self.settings["layer"] is None else self.settings["layer"]
        if self.layer > self.encoder.depth:
            choice = f"choose from 0 (the embeddings) to {self.encoder.depth}"
            raise AlignmentError(f"There is no layer {self.layer}: {choice}.")

    def __call__(self, batch: Batch) -> Tensor:
        batch = batch.for_encoder
        source, target = self.encoder.states(batch, [self.layer])
        return batch.blanked(mutual_match(batch, source, target, self.encoder.temperature)[:, 0])
