"""Read a file that holds the links of each pair, in any supported format."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ..core.bad_pairs import SAMPLE_SIZE, caught
from ..core.errors import AlignmentError, BadPairError, EmptyPairError, TooManyLinksError
from ..core.lazy import imported
from ..core.links import NO_LINKS, Link, LinkSet
from .columns import Columns
from .lines import parse_link_line
from .records import Record, links_in
from .table import FORMATS, LINK_FORMATS, Format, format_named_by
from .text_file import StrPath, TextFile

logger = logging.getLogger(__name__)

_MAX_UNNAMED = 1000  # with more gaps than this, sentence numbers are ids, and not positions


class LinkFile:
    """
    Iterates over the zero-based links of each pair.

    Args:
        path: A file in one of the `LINK_FORMATS`, or a table with a column of links.
        base: The index of the first word, unless the format fixes that.
        encodings: The encodings to try, in order. UTF-8 should come first, since that is what `align` writes.
        is_gold: Whether to prefer `gold_links` to `links`, in a file that has both.
    """

    def __init__(
        self, path: StrPath, base: int = 0, encodings: Sequence[str] = ("utf-8",), is_gold: bool = False
    ) -> None:
        if base not in (0, 1):
            raise AlignmentError(f"The base of the links must be 0 or 1, not {base!r}.")
        self.file, self.base = TextFile(path), base
        self.name, self._roles = self.file.name, ("gold", "links") if is_gold else ("links", "gold")
        table, first = FORMATS.get(format_named_by(path) or ""), ""
        if not table or table.is_text:
            self.file.choose_encoding(encodings)
            first = next((line for line in self.file if line.strip()), "")
        self.format = next(row for row in LINK_FORMATS.values() if row.first_line.fullmatch(first))
        self._is_json = first.startswith('{"')
        self._table = table if table and not self._is_json and self._has_links_column(table, first) else None
        self._has_gold: set[bool] = set()
        self._expected: int | None = None
        self._ids: Sequence[int] = ()  # in a sparse format, the number of each pair

    def _has_links_column(self, table: Format, first_line: str) -> bool:
        if table.is_text and isinstance(caught(parse_link_line, first_line, self.base), LinkSet):
            return False  # no header, so it can be read line by line
        top = (row for _, row in islice(table.rows(self.file, Columns()), SAMPLE_SIZE))
        return any(isinstance(found := caught(links_in, row), dict) and found.keys() & self._roles for row in top)

    def __iter__(self) -> Iterator[LinkSet]:
        """Yield each pair's links, for a caller that cannot do without any pair's."""
        for links, _ in self.entries():
            if isinstance(links, BadPairError):
                raise AlignmentError(f"{links}.")
            yield links or NO_LINKS

    def all_links(self, pairs: int | None = None) -> Iterator[Link]:
        """Yield the links of all good pairs, or of those among the first so many."""
        entries = islice(self.entries(), pairs)
        return (link for links, _ in entries if isinstance(links, LinkSet) for link in links.possible)

    def entries(self) -> Iterator[tuple[LinkSet | BadPairError | None, Record]]:
        """
        Yield each pair's links, and the record that they came in.

        A pair that `align` found bad has None, and one with too many links has that error.
        """
        if self._table:
            rows: Iterable[tuple[int, Any]] = self._table.rows(self.file, Columns())
        elif self.format.is_sparse:
            rows = enumerate((self.by_number.get(n, NO_LINKS) for n in self._ids or _with_gaps(self.by_number)), 1)
        else:
            rows = enumerate(imported(self.format.read)(self.file, self.base), 1)
        for number, row in islice(rows, self._expected):
            links = row if isinstance(row, LinkSet) else caught(self._links_of, row)
            if isinstance(links, EmptyPairError):
                yield None if self._is_json else NO_LINKS, {}
            elif isinstance(links, TooManyLinksError):
                yield TooManyLinksError(links.cause, f"{self.name}, line {number}"), {}
            elif isinstance(links, BadPairError):
                raise AlignmentError(f"{self.name}, line {number}: {links.cause}.")
            else:
                yield links, row if isinstance(row, dict) else {}

    def _links_of(self, record: Record) -> LinkSet:
        found = links_in(record, self.base, self.base)
        if not self._table and not found.keys() & self._roles:
            raise BadPairError('expected a JSON object with "links"')
        if self._roles[0] == "gold" and found.keys() & self._roles:
            self._has_gold.add("gold" in found)
            if len(self._has_gold) > 1:  # predicted links would be scored as their own gold
                raise BadPairError("some rows have `gold_links` and others only `links`")
        return next((found[role] for role in self._roles if role in found), NO_LINKS)

    @cached_property
    def by_number(self) -> dict[int, LinkSet]:
        """The content of a file in a sparse format."""
        return imported(self.format.read)(self.file, self.base)

    def count(self) -> int:
        return self._counts[1]

    @cached_property
    def _counts(self) -> tuple[int, int]:
        """How many pairs there are, without and with the blank lines at the end."""
        if self.format.is_sparse:
            return (max(self.by_number),) * 2
        return (sum(1 for _ in self.entries()),) * 2 if self._table or self.format.fixes_base else self.file.count()

    def expect(self, pairs: int, other: str, ids: Sequence[int] = ()) -> None:
        """
        Raise unless this file covers as many pairs as the file named `other`. From now on, yield just so many.

        `ids` are the sentence numbers in that file, if it has any.
        """
        filled, count = self._counts
        self._expected = pairs
        if self.format.is_sparse:
            self._ids = self._numbers_of(pairs, other, ids)
        elif not filled <= pairs <= count:  # blank lines after the other file's end do not count
            raise AlignmentError(f"{self.name} has links for {count} sentences, but {other} has {pairs}.")

    def _numbers_of(self, pairs: int, other: str, ids: Sequence[int]) -> Sequence[int]:
        """Return the number by which this sparse file knows each of the pairs."""
        numbers = list(self.by_number)
        first, last = numbers[0], numbers[-1]
        if not self.by_number.keys().isdisjoint(ids):
            if unknown := self.by_number.keys() - ids:
                raise AlignmentError(f"{self.name} has links for sentence {min(unknown)}, but {other} has no such id.")
            return ids
        if last <= pairs:
            if last < pairs:
                logger.warning("%s has no links after sentence %d, though %s has %d.", self.name, last, other, pairs)
            return range(1, pairs + 1)
        if ids or pairs not in (len(numbers), last - first + 1):
            found = f"the ids {ids[0]} to {ids[-1]}" if ids else pairs
            raise AlignmentError(f"{self.name} has links for sentences {first} to {last}, but {other} has {found}.")
        logger.warning("Took sentences %d to %d of %s to be those of %s, in order.", first, last, self.name, other)
        return numbers if pairs == len(numbers) else range(first, last + 1)

    def check_to_learn_from(self, pairs: int | None, base_option: str) -> None:
        """Raise if the first `pairs` have no links, and warn if they look one-based. Either would spoil a fit."""
        links = self.all_links(pairs)
        if (first := next(links, None)) is None:
            raise AlignmentError(f"{self.name} has no links" + (f" in its first {pairs} lines." if pairs else "."))
        if not (0 in first or any(0 in link for link in links)):
            self.warn_of_base(base_option)

    def uses_zero(self) -> bool:
        return any(0 in link for link in self.all_links())

    def warn_of_base(self, option: str) -> None:
        """Warn that the links, in which the caller found no index 0, may count from 1."""
        if not (self.base or self.format.fixes_base):
            logger.warning("%s never uses index 0, so it looks one-based. If it is, add %s 1.", self.name, option)


def _with_gaps(numbers: Collection[int]) -> Sequence[int]:
    """Return the sentence numbers of a sparse file in order, with those that it skips if they are positions."""
    return range(1, max(numbers) + 1) if max(numbers) - len(numbers) <= _MAX_UNNAMED else sorted(numbers)


def link_encodings(text_encoding: str, own: str | None = None) -> tuple[str, ...]:
    """Return the encodings to try for a link file: its `own` if that is given, else UTF-8 and then the text's."""
    return (own,) if own else tuple(dict.fromkeys(("utf-8", text_encoding)))


def require_same_length(first: LinkFile, second: LinkFile) -> int:
    """Return the number of pairs in two link files, or raise if they differ in that."""
    shorter, longer = sorted([first, second], key=LinkFile.count)
    if not longer.count():
        raise AlignmentError(f"{first.name} and {second.name} are empty.")
    if first.format.is_sparse and second.format.is_sparse:
        ids = _with_gaps(first.by_number | second.by_number)
        if not isinstance(ids, range):
            first.expect(len(ids), second.name, ids)
            second.expect(len(ids), first.name, ids)
            return len(ids)
    # A sparse file does not know how many pairs there are, and an empty one is the likelier mistake.
    follows = shorter if shorter.format.is_sparse or not shorter.count() else longer
    leads = first if follows is second else second
    follows.expect(leads.count(), leads.name)
    leads.expect(leads.count(), follows.name)
    return leads.count()
