"""Rebuild both shipped link heads from NTREX, `links.tsv` and Chromium's strings. README.md says more."""

import argparse
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from chromium import Chromium
from corpora import texts
from corrector_training import train_corrector
from joint_training import train
from judge_training import judge_lessons, shown, train_judge
from lessons import Lesson, Teacher
from ntrex import LANGUAGES, Linked, Ntrex

from hf_nmt_align import Aligner
from hf_nmt_align.core.settings import AlignmentSettings
from hf_nmt_align.models.heads.corrector import Corrector
from hf_nmt_align.models.heads.head import Head
from hf_nmt_align.models.heads.shipped import DEFAULT_MODEL, FAST_MODEL, SHIPPED_HEADS, pinned_revision
from hf_nmt_align.models.loading import Backbone, LoadOptions, load_backbone
from hf_nmt_align.models.model import Model
from hf_nmt_align.models.saving import write_head_config

TAUGHT_PAIRS = 12_000
ADAPTER_SHARE = 0.8
CORRECTOR = {"channels": 32, "blocks": 4}
CORRECTOR_STEPS = 4000
CONTRAST = 256
# From the encoders' model cards.
LABSE_LANGUAGES = """
    af am ar as az be bg bn bo bs ca ceb co cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha haw he hi hmn
    hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn mr ms mt my ne nl no ny or pa
    pl pt ro ru rw si sk sl sm sn so sq sr st su sv sw ta te tg th tk tl tr tt ug uk ur uz vi wo xh yi yo zh zu
"""
MINILM_LANGUAGES = """
    ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl pl pt
    ro ru sk sl sq sr sv th tr uk ur vi zh
"""


def load_encoder(name: str) -> Backbone:
    return load_backbone(name, LoadOptions(), pinned_revision(name), "encoder")


def new_head(backbone: Backbone, languages: str, **sizes: object) -> Head:
    config = backbone.model.config
    shape = {"width": config.hidden_size, "inner_width": config.intermediate_size, "heads": 0, **sizes}
    return Head("learned", shape | {"adapted": True, "languages": languages.split()})


def aligner_of(backbone: Backbone, head: Head) -> Aligner:
    """Make a new one after any training, since an aligner merges the adapters into its encoder only once."""
    return Aligner(Model({"encoder": backbone}).with_head(head), AlignmentSettings(method="learned"))


def taught_by(aligner: Aligner, ntrex: Ntrex) -> list[Linked]:
    """Have an aligner link random pairs of languages. Those that are least like English are drawn more often."""
    generator, chosen = random.Random(0), set()
    weights = [{"eng": 12, "jpn": 3, "zho-CN": 3, "ron": 1.5}.get(language, 1) for language in LANGUAGES]
    while len(chosen) < TAUGHT_PAIRS:
        line, languages = generator.choice(ntrex.usable_lines), sorted(set(generator.choices(LANGUAGES, weights, k=2)))
        if len(languages) == 2 and all(0 < len(ntrex.words(language, line)) <= 45 for language in languages):
            chosen.add((line, *languages))
    rows = sorted(chosen)
    results = aligner.align([(ntrex.words(first, line), ntrex.words(second, line)) for line, first, second in rows])
    return [
        Linked((first, second), (one.source_words, one.target_words), np.nan_to_num(one.matrix.T), line)
        for (line, first, second), one in zip(rows, results, strict=True)
        if one.score > 0.6  # a few lines of NTREX do not translate each other
    ]


def lessons_of(teacher: Teacher, pairs: Sequence[Linked], epochs: int = 1) -> list[Lesson]:
    return [lesson for _ in range(epochs) for lesson in teacher.lessons(random.sample(pairs, len(pairs)))]


def default_aligner(ntrex: Ntrex) -> Aligner:
    teacher, labelled = Teacher(ntrex, 0), ntrex.for_heads()
    labse = load_encoder(DEFAULT_MODEL)
    head = new_head(labse, LABSE_LANGUAGES, layers=[0, 3, 5, 7], channels=48, rank=8)
    train(aligner_of(labse, head), lessons_of(teacher, labelled), 3e-3, 0)
    train(aligner_of(labse, head), lessons_of(teacher, labelled, epochs=3), 2e-3, 1e-3)
    taught = taught_by(aligner_of(labse, head), ntrex)
    train(aligner_of(labse, head), lessons_of(teacher, 3 * labelled + taught), 1.5e-3, 1e-3)
    return aligner_of(labse, head)


def fast_aligner(ntrex: Ntrex, default: Aligner) -> Aligner:
    small = load_encoder(FAST_MODEL)
    head = new_head(small, MINILM_LANGUAGES, layers=[0, 2, 4], channels=32, blocks=3, rank=32)
    pairs = 2 * ntrex.for_heads() + taught_by(default, ntrex)
    train(aligner_of(small, head), lessons_of(Teacher(ntrex, 0), pairs, epochs=2), 3e-3, 1.5e-3)
    return aligner_of(small, head)


def corrected(aligner: Aligner, corrector: Corrector) -> Aligner:
    """Return an aligner whose head has this corrector too."""
    own = aligner.model.head
    head = Head(own.method, {**own.shape, "corrector": CORRECTOR})
    head.network.load_state_dict(own.network.state_dict() | corrector.state_dict(prefix="corrector."))
    return aligner_of(aligner.model.main, head)


def new_corrector(ntrex: Ntrex, aligner: Aligner) -> Corrector:
    corrector = Corrector(**CORRECTOR)
    train_corrector(corrector, list(texts(aligner, ntrex)), CORRECTOR_STEPS)
    return corrector.eval()


def tempered(aligner: Aligner) -> Aligner:
    """Keep only a share of what the adapters have learnt. In full, they cost accuracy in the languages not taught."""
    for adapter in aligner.model.head.network.adapters:
        adapter.up.data *= ADAPTER_SHARE
    return aligner_of(aligner.model.main, aligner.model.head)


def with_second_judge(aligner: Aligner, lessons: Sequence[Lesson]) -> Aligner:
    """Return an aligner with the same links, and a copy of its judge that has been taught further."""
    own = aligner.model.head
    head = Head(own.method, {**own.shape, "contrast": CONTRAST})
    head.network.load_state_dict(own.network.state_dict(), strict=False)
    head.network.second_judge.load_state_dict(own.network.judge.state_dict(), strict=False)
    train_judge(head.network.second_judge, list(shown(aligner, lessons)))
    return aligner_of(aligner.model.main, head)


def kept_in(folder: Path, build: Callable[[], Aligner]) -> Aligner:
    """Build an aligner, unless an earlier run has left it in `folder`."""
    if not (folder / "config.json").exists():
        random.seed(0)
        torch.manual_seed(0)
        build().save(folder)
    return Aligner.load(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntrex", type=Path, help="a folder with eng.txt, spa.txt, zho-CN.txt and so on")
    parser.add_argument("chromium", type=Path, help="a folder with en-US.pak, de.pak and so on")
    parser.add_argument("--work", type=Path, default=Path("runs/shipped_heads"), help="where finished steps are kept")
    options = parser.parse_args()
    ntrex = Ntrex(options.ntrex)
    default = kept_in(options.work / "default", lambda: default_aligner(ntrex))
    fast = kept_in(options.work / "fast", lambda: fast_aligner(ntrex, default))
    whole = kept_in(options.work / "corrected", lambda: corrected(default, new_corrector(ntrex, default)))
    # The corrector reads only probabilities and counts, so one serves both heads.
    linkers = list(map(tempered, [whole, corrected(fast, whole.model.head.network.corrector)]))
    lessons = judge_lessons(linkers[0], ntrex, Chromium(options.chromium))
    for folder, linker in zip(SHIPPED_HEADS.values(), linkers, strict=True):
        aligner = with_second_judge(linker, lessons)
        # `Aligner.save` would also write a model card into the folder's credits.
        write_head_config(folder, aligner.settings, aligner.model.head.save(folder))
