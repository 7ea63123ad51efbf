"""Say in which file, and on which line, a pair or a finding is."""

from collections.abc import Mapping
from typing import Any

from ...core.findings import SIDES
from ...core.sentences import Item
from ...io.corpora import parts_of
from ...io.corpus import Corpus


class Locations:
    """Each is a dict of `file` and `line`. For a dataset they are its name and the row."""

    def __init__(self, corpus: Corpus) -> None:
        self._parts = {part.name: part for part in parts_of(corpus)}

    def _place(self, item: Item, side: int) -> tuple[Corpus, str, int]:
        name, _, line = item.origin.rpartition(", ")
        part = self._parts[name]
        return part, part.files[side].name if len(part.files) == 2 else name, int(line.split()[1])

    def of_pair(self, item: Item) -> dict[str, Any]:
        """Of two parallel files, that of the translations is meant."""
        _, file, line = self._place(item, 1)
        return {"file": file, "line": line}

    def of_finding(self, item: Item, finding: Mapping[str, Any]) -> dict[str, Any]:
        """In a whole document, a finding has its own side's line, and its `place` in words."""
        side = SIDES.index(finding["side"])
        part, file, _ = self._place(item, side)
        if not part.whole_files:
            return self.of_pair(item)
        document, start = part.documents[side], finding["start"]
        return {"file": file, "line": document.line_at(start), "place": document.place_at(start)}
