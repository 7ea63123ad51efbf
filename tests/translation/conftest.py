"""A stand-in for a model, whose translation of a word is that word in capitals. Its links are exact."""

import re
from types import SimpleNamespace

import pytest

from hf_nmt_align import Aligner
from hf_nmt_align.core.alignment import Alignment
from hf_nmt_align.models.encoded import Generated
from hf_nmt_align.models.seq2seq import Seq2SeqTranslator
from hf_nmt_align.translation.glossary import Glossary
from hf_nmt_align.translation.steps import translate_texts
from hf_nmt_align.translation.text import Text

from .. import tiny


@pytest.fixture
def model(tiny_folder, monkeypatch):
    """
    `model.says` maps a sentence to another translation, or to a function of the options of `generate`.

    `model.means` maps a target word to the source word that it is linked to, and `model.seen` lists all that it read.
    """
    network, tokenizer = tiny.load(tiny_folder("bart"))
    network.config.max_position_embeddings = 400  # its weights are never run
    fake = SimpleNamespace(says={}, means={}, seen=[], log_prob=lambda text: 0.0)

    def translate(_, encoded, **options):
        fake.seen += (texts := [pair.source.text for pair in encoded.pairs])
        said = (fake.says.get(text, text.upper()) for text in texts)
        said = (one(options) if callable(one) else one for one in said)
        return [one if isinstance(one, Generated) else Generated(one, is_cut=False) for one in said]

    def linked(pair):
        free, links = dict(enumerate(word.upper() for word in pair.source.words)), {}
        for j, word in enumerate(pair.target.words):
            meaning = fake.means.get(word, word).upper()
            if (i := next((i for i, own in free.items() if own == meaning), None)) is not None:
                links[i, j] = 0.9
                del free[i]
        return Alignment(pair, links)

    monkeypatch.setattr(Seq2SeqTranslator, "translate", translate)
    monkeypatch.setattr(Aligner, "_align_short", lambda _, pairs, progress=None: list(map(linked, pairs)))
    monkeypatch.setattr(
        "hf_nmt_align.translation.drafting.Drafter.log_probs", lambda _, own: [fake.log_prob(text) for _, text in own]
    )
    fake.aligner = Aligner.load(network, tokenizer=tokenizer, heads=[(0, 0, 0)], src_lang="en", tgt_lang="de")
    return fake


@pytest.fixture
def translate(model):
    def run(text, kind="text", terms=None):
        glossary = terms and Glossary(terms, "en", "de")
        (result,) = translate_texts([Text(text, kind, glossary=glossary)], model.aligner.drafter())
        if isinstance(result, Exception):
            raise result
        assert result.pair.source.text == text
        return result

    return run


def target(result):
    return result.pair.target.text


def causes(result):
    return [re.sub(":.*", "", warning) for warning in result.warnings]
