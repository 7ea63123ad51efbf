"""
The copy probe: find the heads that align, with no data and no knowledge of the languages.

The target of each made-up pair is a shuffle of its source's names and numbers, so the right links are known.
"""

import logging
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.sentences import Sentence, SentencePair
from ..core.settings import AlignmentSettings
from ..core.units import Unit
from ..io.cache import cached_json
from ..models.checksums import fingerprint
from ..models.encoded import Encoded, encode_items
from ..models.translator import Translator
from .sentence_probe import complementary_heads, probe_sentences

logger = logging.getLogger(__name__)

PROBE_VERSION = 1  # part of the cache key: raise it when the probe would choose differently
PAIRS = 16
WORDS = 10
MAX_HEADS = 8
MIN_SHARE_OF_BEST = 0.2
MIN_ACCURACY = 0.6  # chance is 0.1
FALLBACK_THRESHOLD = 0.2  # the mean of many heads is flatter than that of a few good ones

_NAMES = (
    "Anna Peter Maria David Laura Martin Sara Daniel Emma Thomas Julia Robert Nina Victor Linda Oscar "
    "Berlin Paris Madrid Tokyo Boston Dublin Oslo Toronto Chicago Canada Google Toyota Nokia Sony"
)


class ProbeResult(NamedTuple):
    heads: list[Unit]
    accuracy: float  # the share of words for which these heads, together, find the copy


def probe_pairs() -> list[tuple[SentencePair, list[int]]]:
    """Make up the probe's pairs. Each comes with the source index of each of its target words."""
    generator = random.Random(0)
    pairs = []
    for _ in range(PAIRS):
        words = generator.sample(_NAMES.split(), WORDS // 2)
        words += map(str, generator.sample(range(10, 100), WORDS // 2))
        generator.shuffle(words)
        order = generator.sample(range(WORDS), WORDS)
        pairs.append((SentencePair(Sentence.from_words(words), Sentence.from_words([words[k] for k in order])), order))
    return pairs


def matrices_by_unit(
    translator: Translator, encoded: Encoded, units: Sequence[Unit], full_context: bool = False
) -> list[np.ndarray]:
    """Return each pair's attention between words, (units, target words, source words)."""
    batch = translator.batch(encoded)
    return batch.split(translator.attention_by_unit(batch, units, full_context))


def on_the_copy(matrices: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """
    Return the share of each head's attention that goes to the right word.

    (pairs, heads, target words, source words), (pairs, target words) -> (heads,)
    """
    return np.take_along_axis(matrices, answers[:, None, :, None], axis=3).mean((0, 2, 3))


def run_probe(translator: Translator) -> ProbeResult:
    heads = translator.units()
    if translator.is_prompted:
        pairs, orders = probe_sentences(), []
    else:
        pairs, orders = map(list, zip(*probe_pairs(), strict=True))
    encoded, fitting, _ = encode_items(translator.encode, pairs)
    if encoded is None:
        return ProbeResult([], 0.0)
    if translator.is_prompted:  # a pair at a time, as such a model may have thousands of units
        by_unit = [matrices_by_unit(translator, encoded.take([row]), heads)[0] for row in range(len(encoded))]
        chosen, share = complementary_heads(by_unit, [pair.gold_links for pair in encoded.pairs])
        return ProbeResult(sorted(heads[k] for k in chosen), share)
    matrices = np.nan_to_num(matrices_by_unit(translator, encoded, heads))  # (pairs, heads, target words, source words)
    answers = np.array(orders)[fitting]  # (pairs, target words)
    shares = on_the_copy(matrices, answers)
    ranked = np.argsort(-shares, kind="stable")[:MAX_HEADS]
    best = [k for k in ranked if shares[k] >= MIN_SHARE_OF_BEST * shares.max()]
    accuracy = (matrices[:, best].sum(1).argmax(-1) == answers).mean()
    return ProbeResult(sorted(heads[k] for k in best), float(accuracy))


def fallback_heads(translator: Translator) -> list[Unit]:
    """
    Return every head, with the shift in the early layers only.

    Early layers align the piece that they take as input, and late layers the piece that they predict.
    """
    middle = translator.depth // 2
    return [head for head in translator.units() if head.shift == (head.layer < middle)]


def convincing_heads(translator: Translator) -> list[Unit]:
    """Return the probe's heads, or none if they miss too many words. The result is cached by the weights and prompt."""
    example = translator.encode([probe_pairs()[0][0]])
    key = PROBE_VERSION, fingerprint(translator.model), translator.prompt, example.source.ids[0], example.target.ids[0]
    heads, accuracy = cached_json("probe", key, lambda: run_probe(translator))
    return [Unit(*head) for head in heads] if accuracy >= MIN_ACCURACY else []


def with_probed_heads(translator: Translator, settings: AlignmentSettings) -> AlignmentSettings:
    """Fill in the probe's heads if the settings name none."""
    if translator.is_prompted and settings.decoder is None and settings.threshold is None:
        settings = settings.changed(decoder="mutual-best")  # its attention is too flat for a threshold
    if settings["heads"]:
        return settings
    if heads := convincing_heads(translator):
        return settings.changed(heads=heads)
    logger.warning(
        "The copy probe found no convincing alignment head, so all heads are used instead. "
        "`nmt-align calibrate` can choose better ones from your own pairs."
    )
    if settings.threshold is None and settings.decoding[0] == "two-way":
        settings = settings.changed(threshold=FALLBACK_THRESHOLD)
    return settings.changed(heads=fallback_heads(translator))
