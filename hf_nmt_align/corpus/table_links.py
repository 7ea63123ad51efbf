"""The links column of a table, read as a file of links."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from ..errors import BadPairError, EmptyPairError
from ..links.files import LinkFile
from ..links.types import GoldLinks
from ..sentences import SentencePair
from ..text_file import TextFile
from .bad_pairs import SAMPLE_SIZE
from .corpus import Corpus
from .verbatim import header_of


class _TableLinks(LinkFile):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self.name, self.base = corpus, corpus.name, corpus.link_base
        self.is_naacl = self.fixes_base = False

    def __iter__(self) -> Iterator[GoldLinks]:
        for pair in self._corpus:
            if isinstance(pair, BadPairError) and not isinstance(pair, EmptyPairError):
                raise pair
            yield pair.gold_links if isinstance(pair, SentencePair) else GoldLinks.of()

    @cached_property
    def _counts(self) -> tuple[int, int]:
        return (sum(1 for _ in self),) * 2


def links_in(path: str, encoding: str, base: int) -> LinkFile:
    """A table if the name says so and it has a links column. Headerless TSV is one of the link formats."""
    file = TextFile(path, encoding)
    if file.suffix in (".csv", ".tsv", ".parquet"):
        corpus = Corpus(path, encoding=encoding, link_base=base)
        has_links = any(isinstance(pair, SentencePair) and pair.gold for pair in islice(corpus, SAMPLE_SIZE))
        if has_links and (file.suffix != ".tsv" or header_of(corpus)):
            return _TableLinks(corpus)
    return LinkFile(file, base)
