"""A made-up language with known links, and a tiny aligner that can learn from a corpus."""

import random

import torch

from hf_nmt_align import Aligner, alignment_error_rate
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.core.settings import AlignmentSettings
from hf_nmt_align.models.heads.head import Head

ENGLISH = """
    house river mother bread window garden horse winter letter doctor market silver forest island kitchen teacher
    yellow heavy quiet broken narrow ancient hungry gentle sleeps builds carries watches follows paints opens sells
    slowly never behind under tomorrow mountain village morning
""".split()  # noqa: SIM905


def made_up(size, seed=0):
    """Return word-for-word translations in which neighbours swap places at random, with their `links`."""
    generator = random.Random(seed)
    letters = "qxzvkwjg", "yuoa"
    words = {word: "".join(generator.choice(letters[k % 3 == 1]) for k in range(7)) for word in ENGLISH}
    rows = []
    for _ in range(size):
        source = generator.sample(ENGLISH, generator.randint(5, 8))
        order = sorted(range(len(source)), key=lambda place: place + generator.uniform(-2, 2))
        links = sorted([i, j] for j, i in enumerate(order))
        rows.append({"source": source, "target": [words[source[i]] for i in order], "truth": links})
    return rows


def lines(rows):
    return "".join(f"{' '.join(row['source'])} ||| {' '.join(row['target'])}\n" for row in rows)


def error_rate(links, rows):
    return alignment_error_rate(list(links), [row["truth"] for row in rows]).aer


def pair(source, target):
    return SentencePair(Sentence.from_words(source.split()), Sentence.from_words(target.split()))


def tiny_learner(encoder):
    """Return an aligner with a random head and a random corrector."""
    model = Aligner.load(encoder).model
    shape = {"layers": [0, 2], "width": 16, "heads": 0, "channels": 4, "blocks": 1, "adapted": True}
    torch.manual_seed(0)
    head = Head("learned", shape | {"corrector": {"channels": 4, "blocks": 1}})
    return Aligner(model.with_head(head), AlignmentSettings(method="learned"))
