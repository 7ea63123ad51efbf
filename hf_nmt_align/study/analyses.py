"""The study's arithmetic: from links, labels and translations to its tables. It needs no model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu import BLEU

from ..core.contribution import CFS, CFT, label_words
from ..core.links import Link, LinkSet
from ..core.sentences import Sentence, SentencePair
from ..metrics.aer import BOOTSTRAP_SEED, LinkCounts, aer_of_counts

ALL = "All"
CORRELATION_SAMPLES = 1200

Links = Sequence[Sequence[Link]]


def members(leads: Sequence[Sequence[float]], margin: float, words: str) -> list[set[int]]:
    """For each pair, the target words of the class `words`."""
    return [{j for j, label in enumerate(label_words(lead, margin)) if words in (label, ALL)} for lead in leads]


def class_counts(links: Links, pairs: Sequence[SentencePair], classes: Sequence[set[int]]) -> np.ndarray:
    """`LinkCounts` of the links, predicted and gold alike, whose target word is in the class. -> (pairs, 4)"""
    counts = []
    for predicted, pair, targets in zip(links, pairs, classes, strict=True):
        found, sure, possible = (
            frozenset(link for link in part if link[1] in targets) for part in (predicted, *pair.gold_links)
        )
        counts.append(LinkCounts.of(found, LinkSet(sure, possible)))
    return np.array(counts)


def class_table(
    pairs: Sequence[SentencePair],
    leads: Sequence[Sequence[float]],
    links: Links,
    statistical: Links,
    translations: Sequence[str],
    margins: Sequence[float],
) -> list[dict[str, Any]]:
    """The paper's tables 5 and 6."""
    recalled = [_recalled(pair.translation, translation) for pair, translation in zip(pairs, translations, strict=True)]
    total, rows = sum(map(len, leads)), []
    for words, margin in [(ALL, 0.0), *((words, margin) for margin in margins for words in (CFS, CFT))]:
        classes = members(leads, margin, words)
        size = sum(map(len, classes))
        found = sum(len(targets & held) for targets, held in zip(classes, recalled, strict=True))
        ours, theirs = (
            float(aer_of_counts(class_counts(x, pairs, classes).sum(0))) if size else None for x in (links, statistical)
        )
        recall = 100 * found / size if size else None
        rows.append(
            {
                "words": words,
                "margin": margin,
                "share": 100 * size / total,
                "aer": ours,
                "fast_align_aer": theirs,
                "recall": recall,
            }
        )
    return rows


def _recalled(reference: Sentence, translation: str) -> set[int]:
    """The reference words that the translation holds, whichever way it is split."""
    held = {*Sentence.from_raw(translation.lower()).words, *translation.lower().split()}
    return {j for j, word in enumerate(reference.words) if word.lower() in held}


def bleu_statistics(translations: Sequence[str], pairs: Sequence[SentencePair]) -> np.ndarray:
    """(pairs, 10): matched and total n-grams, and both lengths, for lowercased BLEU."""
    metric = BLEU(lowercase=True, tokenize="13a", effective_order=True)
    # An unknown word is one wrong word, but the tokeniser would make three of `<unk>`.
    texts = (translation.replace("<unk>", "unk") for translation in translations)
    scores = (metric.sentence_score(text, [pair.translation.text]) for text, pair in zip(texts, pairs, strict=True))
    return np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores])


def bleu_of(statistics: np.ndarray) -> float:
    """From summed `bleu_statistics`."""
    values = statistics.tolist()
    return BLEU.compute_bleu(values[:4], values[4:8], values[8], values[9], smooth_method="exp").score


def correlation(
    pairs: Sequence[SentencePair], systems: Sequence[tuple[np.ndarray, Links]], pmi_leads: Sequence[Sequence[float]]
) -> dict[str, Any]:
    """Pearson's r of BLEU with AER, over every system's (BLEU statistics, links) and every bootstrap sample."""
    generator = np.random.default_rng(BOOTSTRAP_SEED)
    draws = generator.multinomial(len(pairs), np.full(len(pairs), 1 / len(pairs)), CORRELATION_SAMPLES)
    bleu = np.array([list(map(bleu_of, draws @ statistics)) for statistics, _ in systems])
    aer = {}
    for words in (ALL, CFS, CFT):
        classes = members(pmi_leads, 0.0, words)
        aer[words] = np.array([aer_of_counts(draws @ class_counts(links, pairs, classes)) for _, links in systems])
    return {
        "samples": CORRELATION_SAMPLES,
        "pearson": {
            words: float(np.corrcoef(bleu.ravel(), errors.ravel())[0, 1]) if np.ptp(bleu) and np.ptp(errors) else None
            for words, errors in aer.items()
        },
        "bleu": bleu.round(2).tolist(),
        "aer": {words: errors.round(2).tolist() for words, errors in aer.items()},
    }
