"""Decide which columns of a table, or keys of a record, hold the source, the target and the links."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.languages import find_language, language_in_heading

_HEADINGS = {
    "source": ("source", "src", "source_text", "source_sentence", "source_term"),
    "target": ("target", "tgt", "trg", "target_text", "target_sentence", "target_term"),
    "raw_source": ("raw_source",),
    "raw_target": ("raw_target",),
    "links": ("links", "alignment"),
    "gold_links": ("gold_links",),
    "possible_links": ("possible_links",),
    "silver_links": ("silver_links",),
}


def _fold(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())


def _without_note(folded: str) -> str:
    """Drop what follows the name in a heading such as `Source (en-US)`."""
    return re.sub(r"_?[(\[].*", "", folded)


@dataclass(frozen=True)
class Columns:
    """The user's choice of columns: by name, by number (from 1), or by the languages that they hold."""

    source: str | None = None
    target: str | None = None
    src_lang: str | None = None
    tgt_lang: str | None = None
    header: bool | None = None  # whether a table's first row is one, if the user has said

    def locate(self, headings: Sequence[str]) -> dict[str, int]:
        """Return the position of each field (`source`, `target`, `gold_links`, ...) that the headings name."""
        folded = [_fold(heading) for heading in headings]
        named = {"source": self.source, "target": self.target}
        found = {}
        for field, defaults in _HEADINGS.items():
            given = named.get(field)
            names, among = ([_fold(given)], folded) if given else (defaults, [*folded, *map(_without_note, folded)])
            if positions := [among.index(name) for name in names if name in among]:
                found[field] = min(positions, key=lambda position: position >= len(folded)) % len(folded)
        by_language = {}
        for field, code in (("source", self.src_lang), ("target", self.tgt_lang)):
            if code and not named[field] and not found.keys() >= {"source", "target"}:
                languages = [language_in_heading(heading.strip()) for heading in headings]
                if match := find_language(code, filter(None, languages)):
                    by_language[field] = languages.index(match)
        # If both languages have a column, they win: a `source` column then only says where the pair came from.
        return found | by_language if len(by_language) == 2 else by_language | found

    def locate_by_number(self) -> dict[str, int] | None:
        """Return the zero-based positions of the source and the target if both were given as numbers, or else None."""
        source, target = self.source or "", self.target or ""
        if source.isdecimal() and target.isdecimal() and int(source) and int(target):
            return {"source": int(source) - 1, "target": int(target) - 1}
        return None
