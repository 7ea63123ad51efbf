"""A tiny random model of each further type of translator, with whatever sets that type apart switched on."""

import torch
import transformers as hf
from tokenizers import ByteLevelBPETokenizer, SentencePieceBPETokenizer

from .. import tiny

_SHAPE = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_TEXT = _SHAPE | {"num_key_value_heads": 2, "head_dim": 4, "max_position_embeddings": 512, "initializer_range": 0.3}
_WINDOW = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
_EXPERTS = {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
_SHARED_EXPERT = _EXPERTS | {"shared_expert_intermediate_size": 8}
_SHARED_KEYS = {
    "num_hidden_layers": 4,
    "num_kv_shared_layers": 2,
    "sliding_window": 12,
    "layer_types": _WINDOW["layer_types"] * 2,
    "hidden_size_per_layer_input": 4,
    "vocab_size_per_layer_input": 400,
    "final_logit_softcapping": 2.0,
}
_RECURRENT = {
    "num_hidden_layers": 3,
    "layer_types": ["full_attention", "linear_attention", "full_attention"],
    "head_dim": 24,
    "rope_parameters": {"rope_type": "default", "partial_rotary_factor": 0.25, "mrope_section": [1, 1, 1]},
    **{f"linear_{part}_head_dim": 4 for part in ("key", "value")},
    **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
}
_VISION = _SHAPE | {"num_hidden_layers": 1, "image_size": 8, "patch_size": 4}
_QWEN_VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 8, "num_heads": 2, "out_hidden_size": 16}

_TEXT_ONLY = {
    "hunyuan_v1_dense": {},
    "cohere": {"logit_scale": 0.5},
    "cohere2": _WINDOW | {"logit_scale": 0.5},
    "granite": {"logits_scaling": 2.0, "embedding_multiplier": 3.0, "attention_multiplier": 0.7},
    "phi3": {"sliding_window": 12},
    "smollm3": {"no_rope_layers": [1, 0]},
    "ministral": _WINDOW,
    "ministral3": {},
    "qwen2_moe": _SHARED_EXPERT,
    "qwen3_moe": _EXPERTS,
    "qwen3_5_text": _RECURRENT,
    "qwen3_5_moe_text": _RECURRENT | _SHARED_EXPERT,
    "gemma3n_text": _SHARED_KEYS | {"laurel_rank": 4, "activation_sparsity_pattern": [0.5, 0.0, 0.0, 0.0]},
    "gemma4_text": _SHARED_KEYS | {"global_head_dim": 8},
}
# The type and the shape of the text model, and the shape of the one for images.
_MULTIMODAL = {
    "gemma3": ("gemma3_text", _WINDOW, _VISION),
    "gemma3n": ("gemma3n_text", _TEXT_ONLY["gemma3n_text"], {"hidden_size": 8}),
    "gemma4": ("gemma4_text", _TEXT_ONLY["gemma4_text"], None),
    "mistral3": ("mistral", {}, _VISION | {"model_type": "pixtral", "head_dim": 4}),
    "qwen3_5": ("qwen3_5_text", _RECURRENT, _QWEN_VISION),
    "qwen3_5_moe": ("qwen3_5_moe_text", _TEXT_ONLY["qwen3_5_moe_text"], _QWEN_VISION),
}
DECODERS = [*_TEXT_ONLY, *_MULTIMODAL]
SEQ2SEQ = ["umt5", "nllb-moe", "seamless_m4t", "seamless_m4t_v2", "t5gemma", "t5gemma2"]


def _tokenizer(kind, folder):
    if kind in ("umt5", "nllb-moe"):
        return tiny._tokenizer("t5" if kind == "umt5" else "nllb", folder)
    if kind.startswith("seamless"):
        pieces = tiny._bpe(SentencePieceBPETokenizer(), ["<pad>", "<unk>", "<s>", "</s>"])
        return hf.SeamlessM4TTokenizer(**pieces, additional_special_tokens=["__eng__", "__fra__", "__deu__"])
    if kind in SEQ2SEQ:
        pieces = tiny._bpe(SentencePieceBPETokenizer(), ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "\n", ":"])
        return hf.GemmaTokenizer(**pieces, add_bos_token=True)
    tokenizer = hf.GPT2Tokenizer(**tiny._bpe(ByteLevelBPETokenizer(), ["<|endoftext|>"]))
    tokenizer.add_special_tokens({"extra_special_tokens": ["<|user|>", "<|assistant|>", "<|end|>"]})
    tokenizer.chat_template = "{% for m in messages %}<|{{ m.role }}|>\n{{ m.content }}<|end|>{% endfor %}"
    return tokenizer


def _config(kind, tokenizer):
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") or 0 for name in ("pad", "bos", "eos")}
    ids["vocab_size"] = max(tokenizer.get_vocab().values()) + 1
    if kind in _TEXT_ONLY:
        return hf.AutoConfig.for_model(kind, **_TEXT | ids | _TEXT_ONLY[kind])
    if kind in _MULTIMODAL:
        text_kind, shape, vision = _MULTIMODAL[kind]
        text = hf.AutoConfig.for_model(text_kind, **_TEXT | ids | shape)
        return hf.AutoConfig.for_model(kind, text_config=text, vision_config=vision, initializer_range=0.3)
    if kind == "umt5":
        return hf.UMT5Config(**ids, d_model=16, d_kv=4, d_ff=32, num_layers=2, num_heads=4)
    if kind.startswith("t5gemma"):
        text = _TEXT | _WINDOW | ids | {"query_pre_attn_scalar": 2, "final_logit_softcapping": 2.0}
        if kind == "t5gemma":
            text |= {"attn_logit_softcapping": 1.0}
        encoder = dict(text) if kind == "t5gemma" else {"text_config": dict(text), "vision_config": _VISION}
        return hf.AutoConfig.for_model(kind, encoder=encoder, decoder=text, initializer_range=0.3, **ids)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 32}
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    if kind == "nllb-moe":
        shape |= {"d_model": 16, "init_std": 0.3, "num_experts": 3, "encoder_sparse_step": 2, "decoder_sparse_step": 1}
    else:
        shape |= {"hidden_size": 16, "initializer_range": 0.3}
    return hf.AutoConfig.for_model(kind, **ids, **shape, decoder_start_token_id=tokenizer.eos_token_id)


def auto_class(kind):
    """The class that a published checkpoint of this type was saved from."""
    if kind in SEQ2SEQ:
        return hf.AutoModelForSeq2SeqLM
    return hf.AutoModelForImageTextToText if kind in _MULTIMODAL else hf.AutoModelForCausalLM


def save(kind, folder):
    tokenizer = _tokenizer(kind, folder)
    torch.manual_seed(0)
    model = auto_class(kind).from_config(_config(kind, tokenizer))
    for name, weights in model.named_parameters():
        weights.data += 0.3 * torch.randn_like(weights) * ("norm" in name)
    model.save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return str(folder / "model")
