"""Compute the study's tables from links, labels and translations. Nothing here runs a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu import BLEU

from ...core.aer import BOOTSTRAP_SEED, LinkCounts, aer_of_counts
from ...core.contribution import CFS, CFT, label_words
from ...core.links import Link, LinkSet
from ...core.sentences import Sentence, SentencePair

ALL = "All"
CORRELATION_SAMPLES = 1200

Links = Sequence[Sequence[Link]]


def members(leads: Sequence[Sequence[float]], margin: float, words: str) -> list[set[int]]:
    """Return the indices of each pair's target words that are in the class `words`, which is CFS, CFT or ALL."""
    return [{j for j, label in enumerate(label_words(lead, margin)) if words in (label, ALL)} for lead in leads]


def class_counts(links: Links, pairs: Sequence[SentencePair], classes: Sequence[set[int]]) -> np.ndarray:
    """Return `LinkCounts` as (pairs, 4), over only the predicted and gold links whose target word is in the class."""
    counts = []
    for predicted, pair, targets in zip(links, pairs, classes, strict=True):
        kinds = predicted, *pair.gold_links
        found, sure, possible = (frozenset((i, j) for i, j in kind if j in targets) for kind in kinds)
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
    """Compute the share, AER and translation recall of CFS and CFT words at each margin: the paper's tables 5 and 6."""
    recalled = [_recalled(pair.translation, translation) for pair, translation in zip(pairs, translations, strict=True)]
    linked = [{j for _, j in pair.gold_links.sure} for pair in pairs]
    total, rows = sum(map(len, leads)), []
    for words, margin in [(ALL, 0.0), *((words, margin) for margin in margins for words in (CFS, CFT))]:
        classes = members(leads, margin, words)
        size = sum(map(len, classes))
        found = sum(len(targets & held) for targets, held in zip(classes, recalled, strict=True))
        row: dict[str, Any] = {"words": words, "margin": margin, "share": 100 * size / total}
        for column, predicted in (("aer", links), ("fast_align_aer", statistical)):
            row[column] = float(aer_of_counts(class_counts(predicted, pairs, classes).sum(0))) if size else None
        row["linked"] = 100 * sum(map(len, map(set.intersection, classes, linked))) / size if size else None
        row["recall"] = 100 * found / size if size else None
        rows.append(row)
    return rows


def _recalled(reference: Sentence, translation: str) -> set[int]:
    """Return the indices of the reference words that occur in the translation, split at spaces or as raw text."""
    held = {*Sentence.from_raw(translation.lower()).words, *translation.lower().split()}
    return {j for j, word in enumerate(reference.words) if word.lower() in held}


def bleu_statistics(translations: Sequence[str], pairs: Sequence[SentencePair]) -> np.ndarray:
    """Count each pair's matched and total n-grams, and both its lengths, for lowercased BLEU. -> (pairs, 10)"""
    metric = BLEU(lowercase=True, tokenize="13a", effective_order=True)
    # An unknown word is one wrong word, but the tokeniser would make three of `<unk>`.
    texts = (translation.replace("<unk>", "unk") for translation in translations)
    scores = (metric.sentence_score(text, [pair.translation.text]) for text, pair in zip(texts, pairs, strict=True))
    return np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores])


def bleu_of(statistics: np.ndarray) -> float:
    """Compute BLEU from the sum of some rows of `bleu_statistics`."""
    values = statistics.tolist()
    return BLEU.compute_bleu(values[:4], values[4:8], values[8], values[9], smooth_method="exp").score


def correlation(
    pairs: Sequence[SentencePair], systems: Sequence[tuple[np.ndarray, Links]], pmi_leads: Sequence[Sequence[float]]
) -> dict[str, Any]:
    """Correlate BLEU with AER over bootstrap samples of all the systems. A system is its (BLEU statistics, links)."""
    generator = np.random.default_rng(BOOTSTRAP_SEED)
    draws = generator.multinomial(len(pairs), np.full(len(pairs), 1 / len(pairs)), CORRELATION_SAMPLES)
    bleu = np.array([list(map(bleu_of, draws @ statistics)) for statistics, _ in systems])
    aer, pearson = {}, {}
    for words in (ALL, CFS, CFT):
        classes = members(pmi_leads, 0.0, words)
        errors = np.array([aer_of_counts(draws @ class_counts(links, pairs, classes)) for _, links in systems])
        both_vary = np.ptp(bleu) and np.ptp(errors)
        pearson[words] = float(np.corrcoef(bleu.ravel(), errors.ravel())[0, 1]) if both_vary else None
        aer[words] = errors.round(2).tolist()
    return {"samples": CORRELATION_SAMPLES, "pearson": pearson, "bleu": bleu.round(2).tolist(), "aer": aer}
