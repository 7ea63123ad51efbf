"""The corpora that teach the corrector: pairs of NTREX's languages, as they are and in disguise."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from ciphers import Cipher
from ntrex import CORPORA, Ntrex
from tqdm import tqdm

from hf_nmt_align import Aligner
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.methods.adapting.learning import make_drafts
from hf_nmt_align.models.corpus.draft import Draft
from hf_nmt_align.models.corpus.remembering import key_of, unpacked

MOST_WORDS = 45
MISPAIRED = 0.06
LABELLED_WEIGHT = 3  # against the head's own links for the same pair without its disguise

#: For each second language of `CORPORA`, the ciphers of the two sides.
DISGUISES: dict[str, list[tuple[Cipher | None, Cipher]]] = {
    "deu": [(None, Cipher(has_own_script=True, keeps_names=False))],
    "fin": [(None, Cipher(letters=0.3)), (None, Cipher())],
    "ita": [(None, Cipher(words=0.5)), (None, Cipher(letters=0.3))],
    "jpn": [(Cipher(keeps_names=False), Cipher(words=0))],
    "ron": [(None, Cipher(letters=0.35))],
    "rus": [(None, Cipher(letters=0.2))],
    "spa": [(Cipher(), Cipher())],
    "tur": [(None, Cipher(keeps_names=False))],
    "vie": [(None, Cipher())],
    "zho-CN": [(None, Cipher())],
}


@dataclass(frozen=True, eq=False)
class Example:
    """A pair, the head's draft of it, and the links to learn, (target words, source words), with their weight."""

    pair: SentencePair
    draft: bytes
    links: np.ndarray
    weight: float


@dataclass(frozen=True)
class Text:
    examples: list[Example]
    is_disguised: bool


def own_links(pair: SentencePair, draft: bytes) -> np.ndarray:
    return Draft.of([pair], unpacked([draft], [pair])).links[0].numpy()


def texts(aligner: Aligner, ntrex: Ntrex) -> Iterator[Text]:
    labelled = {(pair.languages, pair.line): pair.links.T for pair in ntrex.labelled() if pair.is_for_corrector}
    for languages in tqdm(CORPORA, "Corpora"):
        lines = [k for k in ntrex.usable_lines if all(0 < len(ntrex.words(one, k)) <= MOST_WORDS for one in languages)]
        sources, targets = ([ntrex.words(language, line) for line in lines] for language in languages)
        labels = [labelled.get((languages, line)) for line in lines]

        plain = _drafted(aligner, sources, targets)
        own = [own_links(pair, draft) for pair, draft in plain]
        yield Text(_examples(plain, labels, own, own_weight=0) + _mispaired(aligner, sources, targets), False)

        for of_source, of_target in DISGUISES[languages[1]]:
            sides = of_source(sources, targets) if of_source else sources, of_target(targets, sources)
            examples = _examples(_drafted(aligner, *sides), labels, own, own_weight=1)
            yield Text(examples + _mispaired(aligner, *sides), True)


def _drafted(
    aligner: Aligner, sources: Sequence[list[str]], targets: Sequence[list[str]]
) -> list[tuple[SentencePair, bytes]]:
    pairs = [SentencePair(*map(Sentence.from_words, sides)) for sides in zip(sources, targets, strict=True)]
    drafts = make_drafts(aligner.scorer, pairs)
    return [(pair, drafts[key_of(pair)]) for pair in pairs]


def _examples(
    drafted: Sequence[tuple[SentencePair, bytes]],
    labels: Sequence[np.ndarray | None],
    own: Sequence[np.ndarray],
    own_weight: float,
) -> list[Example]:
    """Teach each pair its `labels` or, if it has none, the head's `own` links for its plain text."""
    examples = []
    for (pair, draft), given, links in zip(drafted, labels, own, strict=True):
        is_translation = links.max(0).mean() + links.max(1).mean() > 1  # a few lines of NTREX are not
        if given is None:
            examples.append(Example(pair, draft, links, own_weight * is_translation))
        else:
            examples.append(Example(pair, draft, given, LABELLED_WEIGHT if own_weight else 1))
    return examples


def _mispaired(aligner: Aligner, sources: Sequence[list[str]], targets: Sequence[list[str]]) -> list[Example]:
    """Pair some sentences with others, which have no links, so that `filter` can trust the corrected scores."""
    count = round(MISPAIRED * len(sources))
    drafted = _drafted(aligner, random.sample(sources, count), random.sample(targets, count))
    return [Example(pair, draft, np.zeros((len(pair.translation), len(pair.source))), 1) for pair, draft in drafted]
