"""For the commands that put links to work: the links come from a file, from the input itself, or from a model."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, repeat
from typing import Annotated

from typer import Option

from ..cache import digest
from ..corpus.bad_pairs import SAMPLE_SIZE
from ..corpus.corpus import Corpus
from ..errors import AlignmentError
from ..linker import GivenLinks, Linker, require_fitting_links
from ..links.files import LinkFile
from ..links.pharaoh import parse_links
from ..links.types import GoldLinks
from ..sentences import Item, SentencePair
from ..text_file import TextFile
from .options import InputOptions, MethodOptions, ModelOptions, check_then_load

logger = logging.getLogger(__name__)


@dataclass
class LinkOptions:
    links: Annotated[str | None, Option(help="Use these links, and run no model. JSON lines keep their scores.")] = None
    links_base: Annotated[int, Option(min=0, max=1, help="The index of the first word in those links.")] = 0
    links_encoding: Annotated[str | None, Option(help="The encoding of those links.")] = None

    def file(self, encoding: str = "utf-8") -> LinkFile | None:
        """UTF-8 by default, whatever the text's encoding, because that is what `align` writes."""
        if self.links is None:
            return None
        return LinkFile(
            TextFile(self.links, self.links_encoding or encoding, option="--links-encoding"), self.links_base
        )

    def refuse_model(self, model: ModelOptions, method: MethodOptions) -> None:
        if self.links and _asks_for_model(model, method):
            raise AlignmentError("--links runs no model, so it cannot go with --model, --method or their options.")


def _asks_for_model(model: ModelOptions, method: MethodOptions) -> bool:
    return any((model.model, model.prefix, model.translator, model.encoder)) or method != MethodOptions()


class LinkedCorpus:
    """A checked corpus, and the `linker` that gives its links."""

    def __init__(
        self, corpus: Corpus, text: InputOptions, links: LinkOptions, model: ModelOptions, method: MethodOptions
    ) -> None:
        links.refuse_model(model, method)
        self.corpus, self._file = corpus, links.file()
        self._given = self._file is not None or (not _asks_for_model(model, method) and self._has_links())
        self.linker: Linker
        if not self._given:
            self.total, self.linker = check_then_load(
                self.corpus, text.strict, lambda: method.load_aligner(model, text, self.corpus)
            )
            return
        self.total, self.linker = self.corpus.check(text.strict), GivenLinks()
        if self._file:
            self._file.expect(self.total, self.corpus.name)
        else:
            logger.info("Using the links in %s. To align it afresh, add --method auto.", self.corpus.name)
        for pair in self:
            if isinstance(pair, SentencePair):
                require_fitting_links(pair)

    def _has_links(self) -> bool:
        """A stray third cell, such as `1990-1995`, is not enough."""
        linked = [bool(pair.reference) for pair in islice(self.corpus, SAMPLE_SIZE) if isinstance(pair, SentencePair)]
        return sum(linked) > len(linked) / 10

    def __iter__(self) -> Iterator[Item]:
        records: Iterable[dict[str, object] | None] = self._file.records() if self._file else repeat(None)
        for pair, record in zip(self.corpus, records, strict=False):
            if isinstance(pair, SentencePair) and record is not None:
                gold = None if record["links"] is None else parse_links(record["links"])
                pair = replace(pair, gold=gold, silver=None, record=record)
            elif isinstance(pair, SentencePair) and self._given and not pair.has_links:
                pair = replace(pair, gold=GoldLinks.of())  # an empty third field
            yield pair

    def digest(self) -> str:
        return digest([self.corpus.digest(), self._file and (self._file.file.digest(), self._file.base)])
