"""The `Translator` for an exported folder, which CTranslate2 runs."""

import copy
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import ctranslate2
import numpy as np
import torch
from huggingface_hub import snapshot_download
from torch import nn
from transformers import GenerationConfig, PretrainedConfig, PreTrainedTokenizerBase

from ...core.errors import AlignmentError
from ...core.sentences import SentencePair
from ...core.units import Unit
from ..batch import Batch
from ..encoded import Encoded
from ..export_format import Export
from ..pair_tokenizer import Direction, PairTokenizer
from ..translator import Generated, SeeAttention, Translator

#: The options of `generate` that CTranslate2 has too, and its names for them.
_OPTIONS = {
    "num_beams": "beam_size",
    "length_penalty": "length_penalty",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "repetition_penalty": "repetition_penalty",
}
_OTHER_OPTIONS = ("max_new_tokens", "max_length", "suppress_tokens")
_CPU_BATCH, _GPU_BATCH = 2048, 16384  # in source tokens
_REMEMBERED = 20_000  # the most translations whose attention waits to be asked for

Ids = tuple[int, ...]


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
        self._attention: dict[tuple[Ids, Ids], np.ndarray] = {}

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

        if len(self._attention) > _REMEMBERED:
            self._attention.clear()
        translations = []
        for source, (target, attention) in zip(sources, decoded, strict=True):
            self._attention[source, target] = attention
            translations.append(Generated(self._text.decode(target[forced:], self.prompt), self._end not in target))
        return translations

    def _search_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := {name for name, value in options.items() if value} - {*_OPTIONS, *_OTHER_OPTIONS}:
            known = ", ".join([*_OPTIONS, *_OTHER_OPTIONS])
            raise AlignmentError(f"An exported model has no option {min(unknown)!r} of `generate`. It has: {known}.")
        chosen = self.model.generation_config.to_dict() | dict(options)
        search = {"beam_size": 1} | {own: chosen[name] for name, own in _OPTIONS.items() if chosen[name] is not None}
        suppressed = [[self._target_tokens[piece]] for piece in chosen["suppress_tokens"] or ()]
        return search | {"suppress_sequences": suppressed}

    def _decode(
        self, sources: Sequence[Ids], prefixes: Sequence[Sequence[int]], **options: Any
    ) -> list[tuple[Ids, np.ndarray]]:
        """Continue each prefix. Return the whole target's ids, and the attention of the step that gave each, (T, S)."""
        engine = self.model.engine
        share_of_a_worker = sum(map(len, sources)) // engine.num_translators + 1
        results = engine.translate_batch(
            [[self._source_tokens[piece] for piece in source] for source in sources],
            [[self._target_tokens[piece] for piece in (*self._start, *prefix)] for prefix in prefixes],
            batch_type="tokens",
            max_batch_size=min(share_of_a_worker, _CPU_BATCH if engine.device == "cpu" else _GPU_BATCH),
            max_input_length=0,
            min_decoding_length=0,
            return_attention=True,
            return_end_token=True,
            **options,
        )
        targets = [tuple(self._target_ids[token] for token in result.hypotheses[0]) for result in results]
        weights = [np.array(result.attention[0], np.float32) for result in results]
        return list(zip(targets, weights, strict=True))

    def _attend(self, batch: Batch, by_layer: Mapping[int, list[Unit]], full_context: bool, see: SeeAttention) -> None:
        units = [unit for own in by_layer.values() for unit in own]
        self.require_units(units)
        if full_context:
            self._refuse()
        source, target = batch.encoded.source.ids, batch.encoded.target.ids
        after_end = len(self.prompt.target_end) - 1  # mBART-25 has its language code there
        pairs = [(tuple(source[row]), tuple(target[row][: len(target[row]) - after_end])) for row in range(len(batch))]
        attention = {pair: self._attention.pop(pair) for pair in pairs if pair in self._attention}
        if missing := list(dict.fromkeys(pair for pair in pairs if pair not in attention)):
            sources, targets = zip(*missing, strict=True)
            decoded = self._decode(sources, targets, beam_size=1, max_decoding_length=max(map(len, targets)) + 1)
            attention |= {pair: weights for pair, (_, weights) in zip(missing, decoded, strict=True)}

        padded = np.zeros((len(batch), batch.target.ids.shape[1], batch.source.ids.shape[1]), np.float32)
        for own, pair in zip(padded, pairs, strict=True):
            rows = attention[pair][units[0].shift : len(pair[1]), : len(pair[0])]
            own[: len(rows), : rows.shape[1]] = rows
        mean = torch.from_numpy(padded).to(batch.device)
        see(units, mean[:, None].expand(-1, len(units), -1, -1))  # only their mean is known

    def require_units(self, units: Sequence[Unit]) -> None:
        if set(units) != set(self.model.export.heads):
            self._refuse()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise AlignmentError(
            f"{self.model.name_or_path} is an export, which only translates, and aligns by the heads that it was "
            "exported with. For anything else, use the model that it was made from."
        )

    units = vectors = hiding_source = hiding_target = as_encoder = _refuse
