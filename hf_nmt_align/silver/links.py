"""Silver links for a stream of pairs, from a statistical aligner or from one of our pipelines."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from .. import __version__
from ..alignment import Alignment
from ..cache import cached_json, digest
from ..errors import AlignmentError, BadPairError, OutOfMemoryPairError
from ..linker import stream
from ..links.types import Link
from ..sentences import Item, SentencePair
from ..text_file import StrPath
from .forms import read_lemmas, word_normalizer
from .statistical import THOT_MAX_WORDS, statistical_links


@dataclass(frozen=True)
class Side:
    """What is known of one side's words."""

    language: str | None = None
    lemma_file: StrPath | None = None


def links_from_statistics(
    items: Iterable[Item],
    aligner: str,
    heuristic: str | None,
    sides: tuple[Side, Side],
    *,
    lowercase: bool,
    lemmatize: bool,
    encoding: str = "utf-8",
) -> list[list[Link] | BadPairError]:
    if lemmatize and not all(side.language or side.lemma_file for side in sides):
        raise AlignmentError("Lemmas need --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python).")
    checked = [_within_limit(item) for item in items]
    forms = []
    for name, side in zip(("source", "target"), sides, strict=True):
        sentences = [None if isinstance(item, BadPairError) else getattr(item, name) for item in checked]
        words: Iterable[list[str]] = (sentence.words for sentence in sentences if sentence)
        if side.lemma_file:
            words = read_lemmas(side.lemma_file, encoding, [sentence and len(sentence) for sentence in sentences])
        normalize = word_normalizer(lowercase, side.language if lemmatize and not side.lemma_file else None)
        forms.append([list(map(normalize, sentence)) for sentence in words])
    links = iter(statistical_links(forms[0], forms[1], aligner, heuristic or "grow-diag") if forms[0] else ())
    return [item if isinstance(item, BadPairError) else next(links) for item in checked]


def fast_align(items: Iterable[Item]) -> list[list[Link] | BadPairError]:
    """With the default settings: lowercased words, and grow-diag."""
    return links_from_statistics(items, "fast_align", None, (Side(), Side()), lowercase=True, lemmatize=False)


def _within_limit(item: Item) -> Item:
    if isinstance(item, SentencePair) and (words := max(len(item.source), len(item.translation))) > THOT_MAX_WORDS:
        return BadPairError(
            f"a side has {words} words; the limit for a statistical aligner is {THOT_MAX_WORDS}", item.origin
        )
    return item


def _to_cache(result: Alignment | BadPairError) -> list[Link] | str:
    if isinstance(result, OutOfMemoryPairError):  # no fault of the pair, so it must not be remembered as one
        raise result
    return result.cause if isinstance(result, BadPairError) else result.links


def links_from_model(items: Iterable[Item], aligner: Any) -> list[list[Link] | BadPairError]:
    items = list(items)
    pairs = [item.settled() for item in items if isinstance(item, SentencePair)]
    text = digest((pair.source, pair.target) for pair in pairs)

    def compute() -> list[Any]:
        with tqdm(total=len(pairs), desc="Aligning", unit=" pairs", disable=None) as bar:
            return list(map(_to_cache, stream(aligner, pairs, bar.update)))

    results = iter(cached_json("silver", (__version__, aligner.identity(), text), compute))

    def restore(pair: SentencePair) -> list[Link] | BadPairError:
        result = next(results)
        return BadPairError(result, pair.origin) if isinstance(result, str) else [(i, j) for i, j in result]

    return [item if isinstance(item, BadPairError) else restore(item) for item in items]
