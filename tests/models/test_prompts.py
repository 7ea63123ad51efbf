"""The prompts and language codes of particular published models."""

import pytest
import transformers as hf
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from hf_nmt_align import Aligner, AlignmentError
from hf_nmt_align.core.languages import find_language

from .. import tiny
from . import more_tiny
from .plain import SHORT, as_lists, pair

# Like TranslateGemma's, it takes a list with both languages' codes, and writes the request itself.
TEMPLATE_WITH_CODES = (
    "{% set part = messages[0].content[0] %}"
    "{% if part.target_lang_code is not defined %}{{ raise_exception('Expected language codes') }}{% endif %}"
    "<|user|>\n{{ part.source_lang_code }} to {{ part.target_lang_code }}:\n{{ part.text }}<|end|>"
    "<|assistant|>\n{{ messages[1].content }}<|end|>"
)


def load_decoder(folder, chat_template=None):
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = chat_template
    return hf.AutoModelForCausalLM.from_pretrained(folder), tokenizer


def encoded_by(model, tokenizer=None, src_lang="en", tgt_lang="de"):
    aligner = Aligner.load(model, tokenizer=tokenizer, src_lang=src_lang, tgt_lang=tgt_lang, method="pooled-attention")
    return as_lists(aligner.scorer.encode([pair(*SHORT)]))


def whole_ids(*arguments):
    own = encoded_by(*arguments)
    return own.source.ids + own.target.ids


@pytest.mark.parametrize("known_by", ["name", "tags"])
def test_seed_x_ends_its_prompt_with_the_targets_tag(tiny_folder, known_by):
    model, tokenizer = load_decoder(tiny_folder("mistral"))
    if known_by == "name":
        model.config.name_or_path = "ByteDance-Seed/Seed-X-PPO-7B"
    else:
        tokenizer.add_tokens(["<de>", "<zh>"])
    request = "Translate the following English sentence into German:\ngreen door <de>"
    own = encoded_by(model, tokenizer)
    assert own.source.ids == tokenizer(request)["input_ids"]
    assert tokenizer.decode(own.target.ids) == "grüne Tür</s>"
    with pytest.raises(AlignmentError, match="needs both languages"):
        encoded_by(model, tokenizer, "en", None)


def test_small100_starts_its_source_with_the_targets_code(tiny_folder):
    model, tokenizer = tiny.load(tiny_folder("m2m100"))
    model.config.name_or_path = "alirezamsh/small100"
    source, target = tokenizer(list(SHORT), add_special_tokens=False)["input_ids"]
    own = encoded_by(model, tokenizer, None, "de")
    assert own.source.ids == [tokenizer.get_lang_id("de"), *source, tokenizer.eos_token_id]
    assert own.target.ids == [*target, tokenizer.eos_token_id]


@pytest.mark.parametrize(("given", "code"), [("de", "de"), ("deu_Latn", "de"), ("pt_BR", "pt-BR")])
def test_translategemma_is_given_both_codes(tiny_folder, given, code):
    model, tokenizer = load_decoder(tiny_folder("gemma3_text"), TEMPLATE_WITH_CODES)
    expected = f"<|user|>\nen to {code}:\ngreen door<|end|><|assistant|>\ngrüne Tür<|end|>"
    assert whole_ids(model, tokenizer, "en", given) == tokenizer(expected)["input_ids"]


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("zh-CN", "zh-TW", "Chinese (Simplified, China) text into Chinese (Traditional, Taiwan)."),
        ("sr-Latn", "pt-BR", "Serbian (Latin) text into Portuguese (Brazil)."),
        ("eng_Latn", "zh", "English text into Chinese."),
    ],
)
def test_a_prompt_names_a_locales_script_and_region(tiny_folder, source, target, words):
    folder = tiny_folder("llama")
    assert words in hf.AutoTokenizer.from_pretrained(folder).decode(whole_ids(folder, None, source, target))


def test_a_template_gets_a_fixed_date_and_no_thinking(tiny_folder):
    header = "{{ strftime_now('%Y-%m-%d') }}{{ '' if enable_thinking is false else ', think' }}\n"
    model, tokenizer = load_decoder(tiny_folder("llama"), header + "{{ messages | join('\n', 'content') }}")
    assert tokenizer.decode(whole_ids(model, tokenizer)).startswith("2024-07-26\nTranslate")


def test_a_base_models_first_word_keeps_its_word_start(tiny_folder):
    model, tokenizer = load_decoder(tiny_folder("mistral"))
    expected = tokenizer("English: green door\nGerman: grüne Tür\n")["input_ids"]
    assert whole_ids(model, tokenizer) == expected
    assert tokenizer.convert_ids_to_tokens(expected[:2]) == ["<s>", "▁"]


def test_fula_finds_nllbs_code():
    assert find_language("ff", FAIRSEQ_LANGUAGE_CODES) == "fuv_Latn"


def test_seamless_is_framed_as_its_tokenizer_does(tmp_path):
    model, tokenizer = tiny.load(more_tiny.save("seamless_m4t_v2", tmp_path))
    expected = tokenizer(SHORT[0], text_target=SHORT[1], src_lang="eng", tgt_lang="deu")
    own = encoded_by(model, tokenizer)
    assert own.source.ids == expected["input_ids"]
    assert [model.config.decoder_start_token_id, *own.target.ids] == expected["labels"]


@pytest.mark.parametrize(
    ("template", "request_"),
    [
        (None, "<bos>English: green door\nGerman:"),
        (
            "<bos>{% for m in messages %}{{ m.role }}\n{{ m.content }}<eos>\n{% endfor %}",
            "<bos>user\nTranslate this English text into German. Reply with the translation only.\n\ngreen door<eos>\n"
            "assistant\n",
        ),
    ],
    ids=["base", "chat"],
)
def test_t5gemmas_encoder_reads_the_whole_request(tmp_path, template, request_):
    model, tokenizer = tiny.load(more_tiny.save("t5gemma", tmp_path))
    tokenizer.chat_template = template
    own = encoded_by(model, tokenizer)
    expected = tokenizer([request_, f"{SHORT[1]}<eos>"], add_special_tokens=False)["input_ids"]
    assert [own.source.ids, own.target.ids] == expected
