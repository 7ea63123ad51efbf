"""Decoder-only models, which translate by continuing a prompt."""

from operator import attrgetter

from ..chat_prompts import chat_prompt
from .family import DECODER_ONLY, Family

LLAMA = Family(
    "Llama",
    DECODER_ONLY,
    "AutoModelForCausalLM",
    needs_eager_attention=True,
    # Both sides share the positions, and attention's memory grows with the square.
    max_pieces=lambda config: min(config.get_text_config().max_position_embeddings // 2, 2048),
    prompt=chat_prompt,
)
QWEN = LLAMA._replace(name="Qwen")
GEMMA = LLAMA._replace(name="Gemma")
MISTRAL = LLAMA._replace(name="Mistral")
MISTRAL_3 = MISTRAL._replace(auto_class="AutoModelForImageTextToText")
HUNYUAN = LLAMA._replace(name="Hunyuan-MT")
AYA = LLAMA._replace(name="Aya and Command")
GRANITE = LLAMA._replace(name="Granite")
PHI = LLAMA._replace(name="Phi")
SMOLLM = LLAMA._replace(name="SmolLM")
GPT2 = LLAMA._replace(
    name="GPT-2", layers=attrgetter("h"), attention_modules=lambda stack: [layer.attn for layer in stack.h]
)
