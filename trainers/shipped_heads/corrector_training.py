"""Train a corrector as it will be used: in rounds over a corpus, where it reads the counts of its own links."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch
from corpora import Example, Text, own_links
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import trange

from hf_nmt_align.core.batching import length_batches
from hf_nmt_align.methods.adapting.rounds import CountedCorpus
from hf_nmt_align.methods.scorer import padded
from hf_nmt_align.models.corpus.counts import CorpusCounts
from hf_nmt_align.models.corpus.draft import Draft
from hf_nmt_align.models.corpus.evidence import evidence_for
from hf_nmt_align.models.corpus.remembering import unpacked
from hf_nmt_align.models.heads.corrector import Corrector

WHOLE = 2000
BATCH_WORDS = 600
PAIRS_A_STEP = 10
RATE = 4e-3
BITS = 22  # so small a corpus fills these tables as a large one fills the real ones

#: The loss of each batch in turn, with the number of its pairs.
Losses = Iterator[tuple[Tensor, int]]


def _batches(examples: Sequence[Example]) -> list[list[Example]]:
    """Those with nothing to teach go apart, since they need no gradients."""
    lengths = {one: (len(one.pair.source), len(one.pair.translation)) for one in examples}
    words = min(BATCH_WORDS, sum(map(sum, lengths.values())) // 24)
    batches = []
    for teaches in (True, False):
        group = [one for one in examples if bool(one.weight) == teaches]
        batches += [[group[k] for k in rows] for rows in length_batches([lengths[one] for one in group], words)]
    return batches


def _draft(batch: Sequence[Example]) -> Draft:
    pairs = [one.pair for one in batch]
    return Draft.of(pairs, unpacked([one.draft for one in batch], pairs))


def _loss(logits: Tensor, draft: Draft, batch: Sequence[Example]) -> Tensor:
    links = torch.from_numpy(padded([one.links for one in batch])).float().nan_to_num()
    weights = draft.linkable * torch.tensor([float(one.weight) for one in batch])[:, None, None]
    return binary_cross_entropy_with_logits(logits, links, weights, reduction="sum") / BATCH_WORDS


def _rounds(corrector: Corrector, examples: Sequence[Example], rounds: int) -> Losses:
    """Learn from a corpus. A batch is either revised or, as in the end, read with its own links in the counts."""
    batches = _batches(examples)
    corpus = CountedCorpus(list(map(_draft, batches)), CorpusCounts(bits=BITS))
    for round_number in range(rounds + 1):
        if round_number == rounds:
            corpus.counts.forget_chance_meetings()
        for index in random.sample(range(len(batches)), len(batches)):
            batch, draft = batches[index], corpus.drafts[index]
            teaches, correct = bool(batch[0].weight), random.choice([corrector, corrector.backwards])
            if round_number < rounds:
                with torch.set_grad_enabled(teaches):
                    logits = corpus.revise(index, correct)
            elif teaches:
                logits = correct(evidence_for(draft, corpus.counts))
            if teaches:
                yield _loss(logits, draft, batch), len(batch)


def _lessons(corrector: Corrector, draw: Callable[[], Sequence[Example]], rounds: Sequence[int]) -> Losses:
    while True:
        yield from _rounds(corrector, draw(), random.choice(rounds))


def _part(texts: Sequence[Text], sizes: Sequence[int]) -> list[Example]:
    """Return some pairs of one text: neighbours, which share their topics, or pairs from all over."""
    examples = random.choice(texts).examples
    size = min(random.choice(sizes), len(examples))
    start = random.randint(0, len(examples) - size)
    return random.choice([examples[start : start + size], random.sample(examples, size)])


def _unchanged(examples: Sequence[Example]) -> list[Example]:
    return [replace(one, links=own_links(one.pair, one.draft), weight=1) for one in examples]


def train_corrector(corrector: Corrector, texts: Sequence[Text], steps: int) -> None:
    """Several corpora are being learnt at once, and each step takes its batches from some of them."""
    disguised = [text for text in texts if text.is_disguised]
    plain = [text for text in texts if not text.is_disguised]
    sizes = [[WHOLE]] * 5 + [[300, 600], [10, 40, 120]]
    unknown = [_lessons(corrector, lambda own=own: _part(disguised, own), (2, 3, 4)) for own in sizes]
    known = [_lessons(corrector, lambda: _part(plain, [WHOLE]), (0, 1, 1)) for _ in range(4)]
    # A little text in a known language says nothing that the head does not know better.
    thin = _lessons(corrector, lambda: _unchanged(_part(plain, [1, 2, 10, 40, 120, 300])), (0, 0, 1))

    optimizer = torch.optim.AdamW(corrector.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 50, 1 - step / steps))
    for _ in trange(steps, mininterval=1 if sys.stderr.isatty() else 30):
        optimizer.zero_grad()
        pairs = 0
        while pairs < PAIRS_A_STEP:
            loss, count = next(random.choice(unknown))
            loss.backward()
            pairs += count
        for lessons, chance in ((random.choice(known), 0.3), (thin, 0.5)):
            if random.random() < chance:
                next(lessons)[0].backward()
        nn.utils.clip_grad_norm_(corrector.parameters(), 1.0)
        optimizer.step()
        schedule.step()
