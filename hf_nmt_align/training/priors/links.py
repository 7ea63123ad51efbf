"""Silver links for a stream of pairs, from a statistical aligner."""

from collections.abc import Iterable, Sequence

from ...core.bad_pairs import caught
from ...core.errors import AlignmentError, BadPairError, require_choice
from ...core.extras import require_extra
from ...core.links import Link
from ...core.sentences import Item, SentencePair
from ...io.cache import digest
from ...io.text_file import StrPath
from .forms import read_lemmas, word_normalizer
from .statistical import STATISTICAL_ALIGNERS, THOT_MAX_WORDS, statistical_links

_Links = list[list[Link] | BadPairError]


def links_from_statistics(
    items: Iterable[Item],
    aligner: str = "fast_align",
    heuristic: str | None = None,
    *,
    lowercase: bool = True,
    lemmatize: bool = False,
    languages: Sequence[str | None] = (None, None),
    lemma_files: Sequence[StrPath | None] = (None, None),
    encoding: str = "utf-8",
) -> _Links:
    """Train fast_align or eflomal on the pairs, and return each one's links. Each sequence is source, then target."""
    require_choice("aligner", aligner, STATISTICAL_ALIGNERS)
    require_extra("statistical", needed_by=f"The aligner {aligner}")
    if lemmatize and not all(language or file for language, file in zip(languages, lemma_files, strict=True)):
        raise AlignmentError("Lemmas need --src-lang and --tgt-lang (`src_lang=` and `tgt_lang=` in Python).")
    checked = [caught(_within_limit, item) for item in items]
    forms = []
    for side, language, file in zip(("source", "target"), languages, lemma_files, strict=True):
        sentences = [None if isinstance(item, BadPairError) else getattr(item, side) for item in checked]
        words: Iterable[list[str]] = (sentence.words for sentence in sentences if sentence)
        if file:
            words = read_lemmas(file, encoding, [sentence and len(sentence) for sentence in sentences])
        normalize = word_normalizer(lowercase, language, lemmas=lemmatize and not file)
        forms.append([list(map(normalize, sentence)) for sentence in words])
    links = iter(statistical_links(forms[0], forms[1], aligner, heuristic or "grow-diag") if forms[0] else ())
    return [item if isinstance(item, BadPairError) else next(links) for item in checked]


def _within_limit(pair: SentencePair) -> SentencePair:
    if (words := max(len(pair.source), len(pair.translation))) > THOT_MAX_WORDS:
        raise BadPairError(f"a side has {words} words; a statistical aligner's limit is {THOT_MAX_WORDS}", pair.origin)
    return pair


def text_digest(pairs: Iterable[SentencePair]) -> str:
    return digest((pair.source, pair.target) for pair in pairs)
