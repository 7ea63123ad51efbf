"""Decoder-only models, which translate by continuing a prompt."""

from operator import attrgetter

from ..chat_prompts import chat_prompt
from .family import Family

LLAMA = Family(
    "Llama",
    layers=attrgetter("layers"),
    causal_attention=attrgetter("self_attn"),
    translator="models.decoder_only:DecoderOnlyTranslator",
    # Both sides share the positions, and attention's memory grows with the square.
    max_pieces=lambda config: min(config.get_text_config().max_position_embeddings // 2, 2048),
    prompt=chat_prompt,
)
QWEN, GEMMA, MISTRAL = (LLAMA._replace(name=name) for name in ("Qwen", "Gemma", "Mistral"))
GPT2 = LLAMA._replace(name="GPT-2", layers=attrgetter("h"), causal_attention=attrgetter("attn"))
