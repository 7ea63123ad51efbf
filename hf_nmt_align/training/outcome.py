"""`Outcome`: the aligner that a model in training amounts to, and the settings that are saved with it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..aligner import Aligner
from ..core.settings import AlignmentSettings
from ..core.units import Unit
from ..methods.probe import convincing_heads
from ..models.checksums import fingerprint
from ..models.hooks import inference
from ..models.loading import Backbone
from ..models.model import Model
from ..models.saving import store_settings
from ..models.seq2seq import Seq2SeqTranslator
from .guidance import Guidance
from .reading import best_attention, with_fitted_threshold, with_link_head
from .trainer_data import TrainerData

_READING = ("heads", "full_context", "decoder", "threshold")


def aligning_heads(translator: Seq2SeqTranslator, stored: AlignmentSettings) -> Sequence[Unit]:
    """Return the heads that align already: those that are stored with the model, or else the copy probe's, if any."""
    with inference(translator.model):
        return stored["heads"] or convincing_heads(translator)


class Outcome:
    """Choosing takes many passes of the model, so it is done only when asked for, and once for the same weights."""

    def __init__(
        self, guidance: Guidance, data: TrainerData, stored: AlignmentSettings, aligning: Sequence[Unit]
    ) -> None:
        self.guidance, self._data, self._options = guidance, data, guidance.options
        self._earlier = {name: stored[name] for name in _READING} | {"heads": aligning} if aligning else None
        self._chosen: tuple[object, Aligner] | None = None

    def provisional_settings(self) -> AlignmentSettings:
        """Return settings for a checkpoint, without running the model."""
        if not self._options.alignment_weight:
            return self.to_save(self._in_main_direction())
        if self._earlier and not self._options.names_heads:
            return self.to_save(self._in_main_direction(**self._earlier))
        return self.to_save(self._guided_settings().changed(decoder="map"))

    def aligner(self, step: int) -> Aligner:
        """Return the aligner for the weights as they are at this `step`, and put its settings into the model."""
        translator = self.guidance.translator
        weights = step, fingerprint(translator.model)
        if not self._chosen or self._chosen[0] != weights:
            self._chosen = (
                weights,
                self._choose(Model({"translator": Backbone(translator.model, translator.tokenizer)})),
            )
            store_settings(translator.model, self.to_save(self._chosen[1].settings))
        return self._chosen[1]

    def _choose(self, model: Model) -> Aligner:
        if not self._options.alignment_weight:  # nothing was guided, so the choice is left to the copy probe
            return Aligner(model, self._in_main_direction())
        training = self._data.training_cases()
        guided = with_fitted_threshold(Aligner(model, self._guided_settings()), training)
        if self._options.names_heads:
            return guided
        earlier = self._in_main_direction(**self._earlier) if self._earlier else None
        return best_attention(guided, earlier, self._data.held_out_cases(), training)

    def add_link_head(self, step: int, seed: int) -> None:
        direction = self._data.main_direction()
        training = [case for case in self._data.training_cases() if case.direction == direction]
        aligner = with_link_head(self.aligner(step), self._data.held_out_cases(), training, seed)
        self._chosen = (step, fingerprint(self.guidance.translator.model)), aligner

    def to_save(self, settings: AlignmentSettings) -> AlignmentSettings:
        """Leave out a language or a prefix in which the rows differ, so that the model's users have to name theirs."""
        return settings.changed(**dict.fromkeys(self._data.mixed_fields()))

    @contextmanager
    def tokenizer_to_save(self) -> Iterator[None]:
        """For the same reason, hide the languages that the tokenizer was last set to, which it would save."""
        tokenizer = self.guidance.translator.tokenizer
        last = getattr(tokenizer, "tgt_lang", None) if self._data.mixed_fields() else None
        if last:
            tokenizer.tgt_lang = None
        try:
            yield
        finally:
            if last:
                tokenizer.tgt_lang = last

    def _guided_settings(self) -> AlignmentSettings:
        return self._in_main_direction(heads=self.guidance.units, full_context=self._options.alignment_full_context)

    def _in_main_direction(self, **reading: object) -> AlignmentSettings:
        direction = self._data.main_direction()
        prompt = self._data.tokenizer.prompt(direction)  # which has the languages that the model itself knows of
        return AlignmentSettings(prompt.src_lang, prompt.tgt_lang, direction.prefix).changed(**reading)
