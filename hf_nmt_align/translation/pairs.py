"""Give a target to each pair that has none, and keep the words that its source came with."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.alignment import Alignment
from ..core.errors import BadPairError, TooLongPairError
from ..core.progress import Progress
from ..core.sentences import MAX_WORDS, SentencePair
from .drafting import Drafter
from .steps import translate_texts
from .stitching import with_source_words
from .text import Text


def translate_pairs(
    pairs: Sequence[SentencePair], drafter: Drafter, labels_words: bool, progress: Progress | None = None
) -> list[Alignment | BadPairError]:
    texts = [_text_of(pair, labels_words) for pair in pairs]
    translations = translate_texts(texts, drafter, progress)
    return [
        result if isinstance(result, BadPairError) else _as_given(result, pair, drafter)
        for pair, result in zip(pairs, translations, strict=True)
    ]


def _text_of(pair: SentencePair, labels_words: bool) -> Text | BadPairError:
    if labels_words and len(pair.source) > MAX_WORDS:  # its relevances grow with the square of that
        return TooLongPairError(f"the source has {len(pair.source)} words; the limit is {MAX_WORDS}", pair.origin)
    return Text(pair.source.text, origin=pair.origin)


def _as_given(result: Alignment, pair: SentencePair, drafter: Drafter) -> Alignment:
    if pair.has_links or not pair.source.provisional:  # someone counts on the words' indices
        result = with_source_words(result, pair.source)
        pattern = drafter.translator.prompt.typed_prefix
        if pattern and (prefix := pattern.match(pair.source.text)):
            result.prefix_words = sum(end <= prefix.end() for _, end in pair.source.offsets)
    return replace(result, pair=replace(pair, source=result.pair.source, target=result.pair.target))
