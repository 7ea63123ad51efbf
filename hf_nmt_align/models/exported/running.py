"""The `Translator` for an exported folder, which CTranslate2 runs."""

import copy
import json
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import ctranslate2
import numpy as np
import torch
from huggingface_hub import snapshot_download
from torch import Tensor, nn
from transformers import GenerationConfig, PretrainedConfig, PreTrainedTokenizerBase

from ...core.errors import AlignmentError
from ...core.sentences import SentencePair
from ...core.units import Unit
from ..batch import Batch
from ..encoded import Encoded, Generated
from ..export_format import Export
from ..pair_tokenizer import Direction, PairTokenizer
from ..piece_text import PieceTexts
from ..pieces import NO_WORD
from ..translator import SeeAttention, Translator

#: The options of `generate` that CTranslate2 has too, and its names for them.
_OPTIONS = {
    "num_beams": "beam_size",
    "length_penalty": "length_penalty",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "repetition_penalty": "repetition_penalty",
}
_OTHER_OPTIONS = ("max_new_tokens", "max_length", "suppress_tokens")
_REMEMBERED = 20_000  # the most translations whose attention waits to be asked for

Ids = tuple[int, ...]


class _Decoded(NamedTuple):
    target: Ids
    attention: np.ndarray  # (T, S), of the step that gave each piece


class ExportedModel(nn.Module):
    """Stands where a model of transformers would. Its weights are CTranslate2's, so it has no parameters."""

    dtype = torch.float32

    def __init__(
        self, name: str, config: PretrainedConfig, device: torch.device, revision: str | None, hub: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.name_or_path, self.config, self.export = name, config, Export.of(config)
        self.folder = Path(name if Path(name).is_dir() else snapshot_download(name, revision=revision, **hub))
        self.generation_config = GenerationConfig.from_pretrained(self.folder)
        self.device = device if device.type == "cuda" else torch.device("cpu")
        self.precision = "default"

    def in_precision(self, precision: str | None) -> "ExportedModel":
        model = copy.copy(self)
        model.precision = precision or "default"
        return model

    @cached_property
    def engine(self) -> ctranslate2.Translator:
        # On a CPU, a batch for each core is much faster than all cores on one batch.
        workers = torch.get_num_threads() if self.device.type == "cpu" else 1
        try:
            return ctranslate2.Translator(
                str(self.folder),
                self.device.type,
                device_index=self.device.index or 0,
                compute_type=self.precision,
                inter_threads=workers,
                intra_threads=1,
            )
        except (RuntimeError, ValueError) as error:
            raise AlignmentError(f"Cannot load the model {self.name_or_path}: {error}") from error

    def tokens(self, side: str) -> list[str]:
        """Return the token of each id of the `source` or the `target`."""
        shared = self.folder / "shared_vocabulary.json"
        return json.loads((shared if shared.exists() else self.folder / f"{side}_vocabulary.json").read_bytes())


class ExportedTranslator(Translator):
    is_prompted = False

    def __init__(self, model: ExportedModel, tokenizer: PreTrainedTokenizerBase, *direction: str | None) -> None:
        super().__init__(model, tokenizer)
        self._text = PairTokenizer(model.config, tokenizer)
        self.prompt = self._text.prompt(Direction(*direction))
        self.source_words, self.target_words = self._text.source, self._text.target
        self._source_tokens, self._target_tokens = model.tokens("source"), model.tokens("target")
        self._target_ids = {token: piece for piece, token in enumerate(self._target_tokens)}
        # A folder that names no start token takes it from the target's prefix.
        self._start = [] if model.config.decoder_start_token else self._text.forced_start(self.prompt)[:1]
        self._end = self.prompt.target_end[0]
        self._piece_texts = PieceTexts.of(self.target_words)
        self._remembered: dict[tuple[Ids, str], _Decoded] = {}  # by the source, and the text of the target

    def encode(self, pairs: Sequence[SentencePair]) -> Encoded:
        return self._text.encode(pairs, self.prompt)

    def translate(self, encoded: Encoded, **options: Any) -> list[Generated]:
        """The attention comes at no cost, so it is kept for the call that will ask for these pairs' links."""
        sources = [tuple(encoded.source.ids[row]) for row in range(len(encoded))]
        forced = len(self.prompt.target_start)
        length = options.get("max_length") or self._text.usual_length(max(map(len, sources)), self.prompt)
        most_new = options.get("max_new_tokens") or self.model.generation_config.max_new_tokens
        most_steps = most_new + forced if most_new else length - 1
        prefixes = [self.prompt.target_start] * len(sources)
        decoded = self._decode(sources, prefixes, max_decoding_length=most_steps, **self._search_options(options))

        if len(self._remembered) > _REMEMBERED:
            self._remembered.clear()
        translations = []
        for source, one in zip(sources, decoded, strict=True):
            is_cut = self._end not in one.target
            if not is_cut:
                self._remembered[source, "".join(self._piece_texts.of_row(one.target))] = one
            translations.append(Generated(self._text.decode(one.target[forced:], self.prompt), is_cut))
        return translations

    def _search_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := {name for name, value in options.items() if value} - {*_OPTIONS, *_OTHER_OPTIONS}:
            known = ", ".join([*_OPTIONS, *_OTHER_OPTIONS])
            raise AlignmentError(f"An exported model has no option {min(unknown)!r} of `generate`. It has: {known}.")
        chosen = self.model.generation_config.to_dict() | dict(options)
        search = {"beam_size": 1} | {own: chosen[name] for name, own in _OPTIONS.items() if chosen[name] is not None}
        suppressed = [[self._target_tokens[piece]] for piece in chosen["suppress_tokens"] or ()]
        return search | {"suppress_sequences": suppressed}

    def _decode(self, sources: Sequence[Ids], prefixes: Sequence[Sequence[int]], **options: Any) -> list[_Decoded]:
        """Continue each prefix. A result starts with it."""
        sources_as_tokens, prefixes_as_tokens = self._as_tokens(sources, [[*self._start, *one] for one in prefixes])
        options |= {"max_input_length": 0, "min_decoding_length": 0, "return_attention": True, "return_end_token": True}
        # The rows come sorted by length, so dealing them out in turn gives each worker the same load.
        workers = min(self.model.engine.num_translators, len(sources))
        shares = [
            self.model.engine.translate_batch(
                sources_as_tokens[k::workers], prefixes_as_tokens[k::workers], asynchronous=True, **options
            )
            for k in range(workers)
        ]
        results = [shares[row % workers][row // workers].result() for row in range(len(sources))]
        targets = [tuple(self._target_ids[token] for token in result.hypotheses[0]) for result in results]
        weights = [np.array(result.attention[0], np.float32) for result in results]
        return list(map(_Decoded, targets, weights))

    def _as_tokens(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[list[list[str]]]:
        sides = (sources, self._source_tokens), (targets, self._target_tokens)
        return [[[tokens[piece] for piece in ids] for ids in rows] for rows, tokens in sides]

    def _attend(self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention) -> None:
        units = [unit for own in by_layer.values() for unit in own]
        self.require_units(units)
        if full_context:
            self._refuse()
        source, target = batch.encoded.source.ids, batch.encoded.target.ids
        after_end = len(self.prompt.target_end) - 1  # mBART-25 has its language code there
        sources = [tuple(source[row]) for row in range(len(batch))]
        targets = [target[row][: len(target[row]) - after_end] for row in range(len(batch))]
        texts = list(map(self._piece_texts.of_row, targets))
        decoded = [self._remembered.pop(key, None) for key in zip(sources, map("".join, texts), strict=True)]
        if missing := [row for row, one in enumerate(decoded) if one is None]:
            prefixes = [targets[row] for row in missing]
            longest = max(map(len, prefixes))
            forced = self._decode([sources[row] for row in missing], prefixes, beam_size=1, max_decoding_length=longest)
            for row, one in zip(missing, forced, strict=True):
                decoded[row] = one

        padded = np.zeros((len(batch), batch.target.ids.shape[1], batch.source.ids.shape[1]), np.float32)
        for row, one in enumerate(filter(None, decoded)):
            steps = _same_pieces(texts[row], self._piece_texts.of_row(one.target)) + units[0].shift
            rows = one.attention[steps.clip(max=len(one.attention) - 1), : len(sources[row])]
            padded[row, : len(rows), : rows.shape[1]] = rows
        mean = torch.from_numpy(padded).to(batch.device)
        see(units, mean[:, None].expand(-1, len(units), -1, -1))  # only their mean is known

    def target_log_probs(self, batch: Batch, max_tokens: int) -> Tensor:
        source, target = batch.encoded.source.ids, batch.encoded.target.ids
        sources = [source[row] for row in range(len(batch))]
        # CTranslate2 adds the end token itself.
        targets = [[*self._start, *target[row][: -len(self.prompt.target_end)]] for row in range(len(batch))]
        share = math.ceil(len(sources) / self.model.engine.num_translators)
        results = self.model.engine.score_batch(
            *self._as_tokens(sources, targets), max_batch_size=share, max_input_length=0
        )
        padded = np.zeros(batch.target.ids.shape, np.float32)
        for own, result in zip(padded, results, strict=True):
            own[: len(result.log_probs)] = result.log_probs
        return torch.from_numpy(padded).to(batch.device) * (batch.target.words != NO_WORD)

    def require_units(self, units: Sequence[Unit]) -> None:
        if set(units) != set(self.model.export.heads):
            self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise AlignmentError(
            f"{self.model.name_or_path} is an export, which only translates, and aligns by the heads that it was "
            "exported with. For anything else, use the model that it was made from."
        )

    units = vectors = hiding_source = hiding_target = as_encoder = _refuse


def _same_pieces(ours: Sequence[str], generated: Sequence[str]) -> np.ndarray:
    """A model may spell a word in other pieces than its tokenizer. Return the generated piece in which each starts."""
    if ours == generated[: len(ours)]:
        return np.arange(len(ours))
    starts = np.cumsum([0, *map(len, ours[:-1])])
    return np.searchsorted(np.cumsum(list(map(len, generated))), starts, side="right")
