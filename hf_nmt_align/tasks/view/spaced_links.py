"""Notice links that count the words between spaces, in a corpus that is read raw. They would join the wrong words."""

import logging
from collections.abc import Iterable

from ...core.errors import AlignmentError
from ...core.links import LinkSet
from ...core.sentences import SentencePair, count_spaced_words
from ...io.corpus import Corpus
from ...io.link_file import LinkFile
from ...io.records import Record

logger = logging.getLogger(__name__)

_CAUSE = "seem to count the words between spaces, but --raw splits those further"


def refuse_spaced_links(corpus: Corpus) -> None:
    """Raise if the links beside the corpus's text are such links."""
    if _are_spaced((pair, pair.ready_links, pair.record) for pair in corpus if isinstance(pair, SentencePair)):
        advice = "Leave out --raw, or align afresh with --method auto."
        raise AlignmentError(f"The links in {corpus.name} {_CAUSE}. {advice}")


def warn_of_spaced_links(corpus: Corpus, file: LinkFile) -> None:
    """Warn if the file holds such links. It is not refused, since `align --raw` may have written it."""
    rows = zip(corpus, file.entries(), strict=False)
    if _are_spaced(
        (pair, links, row)
        for pair, (links, row) in rows
        if isinstance(links, LinkSet) and isinstance(pair, SentencePair)
    ):
        logger.warning("The links in %s %s. Unless they were made with --raw, leave it out.", file.name, _CAUSE)


def _are_spaced(linked: Iterable[tuple[SentencePair, LinkSet, Record]]) -> bool:
    sides = (
        (sentence.text, sentence.words, {link[side] for link in links.possible})
        for pair, links, record in linked
        if "source_words" not in record  # a result says which words it counts
        for side, sentence in enumerate((pair.source, pair.translation))
    )
    return count_spaced_words(sides)
