"""Join a corpus with its link files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from ..errors import BadPairError
from ..links.files import LinkFile
from ..sentences import SentencePair
from .corpus import Corpus


def with_links(
    corpus: Corpus, total: int, *, silver: LinkFile | None = None, gold: LinkFile | None = None, strict: bool
) -> Iterator[SentencePair | BadPairError]:
    """
    The corpus's `total` items with their links. A link outside its pair makes a bad pair or, if `strict`, an error:
    it usually means that the whole file has the wrong base, direction or word splitting.
    """
    for file in filter(None, (silver, gold)):
        file.expect(total, corpus.name)
    for pair, silver_links, gold_links in zip(corpus, silver or repeat(None), gold or repeat(None), strict=False):
        if isinstance(pair, SentencePair):
            pair = replace(
                pair, gold=gold_links or pair.gold, silver=silver_links.possible if silver_links else pair.silver
            )
            try:
                pair.check_links(pair.silver or ())
                pair.check_links(pair.gold_links.possible)
            except BadPairError as error:
                if strict:
                    raise
                pair = error
        yield pair
