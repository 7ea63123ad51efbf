"""Teach a finished head's second judge, while the links stay as they are."""

import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from chromium import Chromium
from joint_training import summed_loss
from lessons import Lesson, Teacher
from ntrex import Linked, Ntrex, ParallelText
from opposites import OPPOSITES
from reversals import ReversalTeacher, with_converses_allowed
from torch import Tensor, nn
from tqdm import tqdm
from vocabulary import ENGLISH_NEGATION, Vocabulary

from hf_nmt_align import Aligner
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.models.batch import Batch
from hf_nmt_align.models.heads.features import LinkFeatures, link_features
from hf_nmt_align.models.heads.judge import WordJudge
from hf_nmt_align.training.fitting.learned import word_batches

STRINGS = 44_000
SENTENCES = 10_000
BATCH_WORDS = 900
WINDOW = 4000
EPOCHS = 2
RATE = 2e-3

_MORE_OFTEN = {"deu", "spa", "fra", "rus", "zho-CN", "jpn", "arb", "ita", "pt-BR"}


class Shown(NamedTuple):
    """A batch of lessons, with all that the judge reads. The encoder is frozen, so it runs only once."""

    features: LinkFeatures
    links: Tensor
    lessons: list[Lesson]


def from_english(aligner: Aligner, text: ParallelText, count: int) -> list[Linked]:
    """Link some lines with their translations. Those with a negation or a rare opposite are drawn more often."""
    generator = random.Random(0)
    english = {line: [word.lower() for word in text.words("eng", line)] for line in text.usable_lines}
    counts = Counter(word for words in english.values() for word in words)

    def worth(words: list[str]) -> float:
        rarity = max((30 / (counts[word] + 5) for word in words if word in OPPOSITES), default=0)
        return (1 + rarity + any(map(ENGLISH_NEGATION.fullmatch, words))) / (len(words) + 8)

    languages = [language for language in text.lines if language != "eng"]
    lines = generator.choices(list(english), list(map(worth, english.values())), k=count)
    drawn = generator.choices(languages, [1 + 2 * (language in _MORE_OFTEN) for language in languages], k=count)
    sides = {(line, other): (text.words("eng", line), text.words(other, line)) for line, other in zip(lines, drawn)}  # noqa: B905
    sides = {key: own for key, own in sides.items() if own[0] != own[1] and all(0 < len(one) <= 45 for one in own)}
    return [
        Linked(("eng", other), own, np.nan_to_num(result.matrix.T), line)
        for ((line, other), own), result in zip(sides.items(), aligner.align(list(sides.values())), strict=True)
    ]


def judge_lessons(aligner: Aligner, ntrex: Ntrex, chromium: Chromium) -> list[Lesson]:
    strings = from_english(aligner, chromium, STRINGS)
    # A few lines of NTREX do not translate each other.
    sentences = [pair for pair in from_english(aligner, ntrex, SENTENCES) if pair.links.max(1).mean() > 0.6]
    labelled = list(ntrex.labelled())
    vocabulary = Vocabulary(
        [*strings, *sentences, *(one for one in labelled if one.languages[0] == "eng")], [ntrex, chromium]
    )
    lessons = [
        *Teacher(ntrex, 1).lessons(2 * labelled),
        *ReversalTeacher(ntrex, vocabulary, 2).reversals(sentences),
        *ReversalTeacher(chromium, vocabulary, 3).reversals(strings),
        *ReversalTeacher(chromium, vocabulary, 4).harder(strings),
    ]
    random.Random(0).shuffle(lessons)
    return list(map(with_converses_allowed, lessons))


@torch.no_grad()
def shown(aligner: Aligner, lessons: Sequence[Lesson]) -> Iterator[Shown]:
    network, encoder = aligner.model.head.network, aligner.model.encoder(for_head=True)
    for start in tqdm(range(0, len(lessons), WINDOW), mininterval=1 if sys.stderr.isatty() else 30):
        window = lessons[start : start + WINDOW]
        encoded = encoder.encode([SentencePair(*map(Sentence.from_words, lesson.sides)) for lesson in window])
        for indices in word_batches(encoded, BATCH_WORDS):
            batch = Batch.of(encoded.take(indices), aligner.model.device)
            features = link_features(batch, encoder, network.layers, None)
            links = network.logits(features).sigmoid()
            yield Shown(features.to(torch.float16), links, [window[k] for k in indices])


def train_judge(judge: WordJudge, batches: Sequence[Shown]) -> None:
    order = [batch for _ in range(EPOCHS) for batch in random.sample(batches, len(batches))]
    optimizer = torch.optim.AdamW(judge.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 100, 1 - step / len(order)))
    judge.train()
    for features, links, lessons in tqdm(order, mininterval=1 if sys.stderr.isatty() else 30):
        verdicts = judge(features.to(torch.float32), links)
        loss = sum(summed_loss(verdicts[side], [lesson.faults[side] for lesson in lessons]) for side in (0, 1))
        optimizer.zero_grad()
        (loss / BATCH_WORDS).backward()
        nn.utils.clip_grad_norm_(judge.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    judge.eval()
