"""Find a glossary's terms that a translation gives in other words."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core.alignment import Alignment
from ...core.errors import AlignmentError, MissingTermsError
from ...core.findings import Finding
from ...core.languages import iso_code
from ...core.sentences import Sentence
from ...io.glossary_file import names_its_languages
from ...io.text_file import StrPath
from ...translation.glossary import Entries, Glossary, Term, open_glossary, require_glossary_file
from .places import LinkedPlaces

logger = logging.getLogger(__name__)

_ACCESS_KEY = re.compile(r"[&_~](?=\w)")

Languages = tuple[str | None, str | None]


class Glossaries:
    """The user's terms, for each pair of languages that comes up."""

    def __init__(self, terms: StrPath | Entries) -> None:
        self.path = os.fspath(terms) if isinstance(terms, str | os.PathLike) else None
        require_glossary_file(self.path)
        self._terms = terms if isinstance(terms, str | os.PathLike) else Glossary(terms, None, None).entries
        self._by_languages: dict[Languages, Glossary | None] = {}

    def require_fit(self, pairs_of_languages: Sequence[Languages]) -> None:
        """Read the terms before any work starts. Of several languages, some may have none."""
        targets = sorted({iso_code(target) or target for _, target in pairs_of_languages if target})
        if len(targets) > 1 and not (self.path and names_its_languages(self.path)):
            raise AlignmentError(
                f"The files are in several languages ({', '.join(targets)}), but the terms do not say which is theirs. "
                "Head each column with its language, or check one language at a time."
            )
        errors = []
        for languages in pairs_of_languages:
            try:
                self.of(languages)
            except MissingTermsError as error:
                self._by_languages[languages] = None
                errors.append(error)
        if len(errors) == len(pairs_of_languages):
            raise errors[0]
        for message in dict.fromkeys(map(str, errors)):
            logger.warning("%s Those terms are not checked.", message)

    def of(self, languages: Languages) -> Glossary | None:
        if languages not in self._by_languages:
            self._by_languages[languages] = open_glossary(self._terms, *languages)
        return self._by_languages[languages]

    def identity(self) -> list[object]:
        return [glossary and glossary.entries for glossary in self._by_languages.values()]


def term_findings(
    alignment: Alignment, source: Sentence, glossary: Glossary, places: LinkedPlaces
) -> Iterator[Finding]:
    """`source` has its codes blanked out."""
    in_prose = replace(source, offsets=[span for span in source.offsets if source.text[slice(*span)].strip()])
    uses = glossary.places(alignment, glossary.terms_in(in_prose))
    given = {term.source for term, place in uses if place}
    target = alignment.pair.translation.text
    for term, place in uses:
        if place:
            continue
        partners = [target[start:end] for start, end in places.partners(0, (term.start, term.end))]
        if glossary.is_split_form(partners, term) or _is_behind_access_key(target, term, glossary):
            continue
        # A term that comes twice may be left out the second time, or become a pronoun.
        is_repeat = term.source in given and all(len(word) <= 3 and word.isascii() for word in partners)
        detail = f"the glossary has {' or '.join(map(repr, term.targets)):.100}"
        detail += f", not {' '.join(partners)!r:.60}" if partners else ""
        text = source.text[term.start : term.end]
        yield Finding("term", "source", term.start, term.end, text, 1.0, "minor" if is_repeat else "major", detail)


def _is_behind_access_key(target: str, term: Term, glossary: Glossary) -> bool:
    """Whether the target has the term with a mark in it, as in `Da&tei`."""
    words = (Sentence.from_raw(_ACCESS_KEY.sub("", word)) for word in target.split() if _ACCESS_KEY.search(word))
    return any(any(glossary.forms_in(word, term)) for word in words)
