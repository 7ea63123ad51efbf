"""
Convert a model for CTranslate2.

Its `return_attention` gives the mean of the first few heads of one layer. The order of a layer's heads changes nothing
else, so we move the heads that align to the front.
"""

import copy
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from ctranslate2.converters import transformers as converters
from ctranslate2.specs import TransformerSpec
from transformers import PreTrainedModel

from ...core.errors import AlignmentError
from ...core.settings import AlignmentSettings
from ...core.units import Unit
from .. import saving
from ..checksums import fingerprint
from ..export_format import EXPORT_KEY, Export, is_exported
from ..loading import Backbone, is_dispatched
from ..pair_tokenizer import PairTokenizer
from ..pieces import WordTokenizer

#: By `model_type`: CTranslate2's loader, and what it expects the config to say of the layers.
#: Marian gets BART's loader. Its own assumes that `<pad>` is the last token and has a zero embedding.
_LOADERS: Mapping[str, tuple[str, Mapping[str, bool]]] = {
    "marian": ("BartLoader", {"normalize_before": False, "normalize_embedding": False}),
    "bart": ("BartLoader", {"normalize_before": False, "normalize_embedding": True}),
    "mbart": ("MBartLoader", {"normalize_before": True, "normalize_embedding": True}),
    "m2m_100": ("M2M100Loader", {}),
    "t5": ("T5Loader", {}),
    "mt5": ("MT5Loader", {}),
}
_NEVER = -1e4  # as a logit. It fits float16


def require_exportable(model: PreTrainedModel, folder: Path) -> None:
    saving.refuse_other_kind(folder, saving.EXPORT)
    if is_exported(model.config):
        raise AlignmentError(f"{model.name_or_path} is an export already.")
    if model.config.model_type not in _LOADERS:
        raise AlignmentError(
            f"A model of the type {model.config.model_type} cannot be exported with its attention. "
            "Marian, BART, mBART, M2M100, NLLB, T5 and mT5 can."
        )
    if getattr(model.config, "decoder_attention_heads", None) not in (None, model.config.num_attention_heads):
        raise AlignmentError("CTranslate2 needs as many attention heads in the decoder as in the encoder.")
    if saving.adapters_of(model):
        raise AlignmentError("An adapter cannot be exported. Merge it into its model first.")
    if is_dispatched(model):
        raise AlignmentError("A model that is spread by `device_map` cannot be exported. Load it on the CPU.")


def write_export(backbone: Backbone, settings: AlignmentSettings, folder: Path, precision: str) -> None:
    """The `heads` of the settings must share their layer and their shift."""
    model, tokenizer = backbone
    export = Export(tuple(settings["heads"]), precision, fingerprint(model))
    with torch.no_grad():
        spec = _spec_of(model)
        _put_first(spec, export.heads, model.config.num_attention_heads)
        _add_tokens(spec, backbone)
        spec.validate()
        spec.optimize(quantization=precision)

    with saving.staged(folder) as stage:
        spec.save(str(stage))
        of_ctranslate2 = {key: value for key, value in _config_in(stage).items() if key != "layer_norm_epsilon"}
        tokenizer.save_pretrained(stage)
        model.generation_config.save_pretrained(stage)
        saving.write_settings(stage, model, settings, shim=False)
        config = _config_in(stage) | of_ctranslate2 | {EXPORT_KEY: export.to_config()}
        (stage / "config.json").write_text(json.dumps(config, indent=2, sort_keys=True) + "\n")


def _config_in(folder: Path) -> dict[str, object]:
    return json.loads((folder / "config.json").read_bytes())


def _spec_of(model: PreTrainedModel) -> TransformerSpec:
    loader, layout = _LOADERS[model.config.model_type]
    # A loader writes to the config, and the model may be the caller's.
    model = copy.copy(model) if model.device.type == "cpu" else copy.deepcopy(model).cpu()
    model.config = copy.deepcopy(model.config)
    model.config.update(layout)
    spec = getattr(converters, loader)().get_model_spec(model)

    # OPUS-MT forbids `<pad>` in its generation config, which those who serve the folder will not read.
    if forbidden := [ids[0] for ids in model.generation_config.bad_words_ids or () if len(ids) == 1]:
        output = spec.decoder.projection
        output.bias = output.bias.clone() if output.has_bias() else output.weight.new_zeros(len(output.weight))
        output.bias[forbidden] = _NEVER
    return spec


def _put_first(spec: TransformerSpec, units: Sequence[Unit], heads: int) -> None:
    """Reorder the heads of the units' layer, and have the model return the mean attention of these."""
    layer, chosen = units[0].layer, [unit.head for unit in units]
    query, key_and_value, output = spec.decoder.layer[layer].attention.linear
    order = chosen + [head for head in range(heads) if head not in chosen]
    rows = torch.arange(len(query.weight)).view(heads, -1)[order].flatten()
    for projection, own_rows in ((query, rows), (key_and_value, torch.cat([rows, rows + len(rows)]))):
        projection.weight = projection.weight[own_rows]
        if projection.has_bias():
            projection.bias = projection.bias[own_rows]
    output.weight = output.weight[:, rows]
    spec.decoder.alignment_layer = np.int16(layer)
    spec.decoder.alignment_heads = np.int16(len(chosen))


def _add_tokens(spec: TransformerSpec, backbone: Backbone) -> None:
    model, tokenizer = backbone
    text = PairTokenizer(model.config, tokenizer)
    (source_size,) = spec.get_source_vocabulary_size()
    target_tokens = vocabulary(text.target, spec.get_target_vocabulary_size())
    spec.register_source_vocabulary(vocabulary(text.source, source_size))
    spec.register_target_vocabulary(target_tokens)
    spec.config.unk_token = tokenizer.unk_token
    spec.config.eos_token = tokenizer.eos_token
    spec.config.bos_token = tokenizer.bos_token or tokenizer.eos_token
    # mBART-25 starts from the code of the target language, so there the caller gives it as the target's prefix.
    last_label = tokenizer(text_target="a")["input_ids"][-1] if model.config.model_type == "mbart" else None
    starts_with_code = last_label not in (None, tokenizer.eos_token_id)
    start = target_tokens[text.decoder_start(tokenizer.eos_token_id)]
    spec.config.decoder_start_token = None if starts_with_code else start


def vocabulary(words: WordTokenizer, size: int) -> list[str]:
    """Return a token for each id. A model may have more ids than its tokenizer, and no two may be spelt alike."""
    tokens: dict[str, None] = {}
    for piece in range(size):
        try:
            token = words.token_of(piece)
        except KeyError:
            token = ""
        tokens[token if token and token not in tokens else f"<unused_{piece}>"] = None
    return list(tokens)
