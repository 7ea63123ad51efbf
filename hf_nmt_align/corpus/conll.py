"""CoNLL files: a token a line, in columns, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import AlignmentError
from ..sentences import split_at_spaces
from ..text_file import TextFile

_TAG = re.compile(r"O|[BIESLU]-.+")
_COMMENT = re.compile(r"#\s*[\w .-]+ = ")
_NO_TOKEN = re.compile(r"[0-9]+[-.][0-9]+")  # CoNLL-U's ranges and empty nodes
_HEADER = re.compile(r"(\w+\s+){0,9}(word|token)s?(\s+\w+){0,9}\s+(tag|label|ner|ner_tag)s?", re.IGNORECASE)
_SPACES = re.compile(" +")
_SAMPLE_LINES = 2000


@dataclass
class ConllSentence:
    """`rows` holds each token's cells and, as plain strings, the lines around them: comments and the like."""

    line_number: int = 0
    rows: list[list[str] | str] = field(default_factory=list)

    def column(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self.rows if isinstance(row, list)]


class ConllFile:
    """
    Unless they are given, the words are in the first column, or the second after a running number, and the tags are in
    the last column that holds tags.
    """

    def __init__(self, file: TextFile, word_column: int | None = None, tag_column: int | None = None) -> None:
        self.file = file
        sample = [line.strip(" \t") for line in islice(file, _SAMPLE_LINES)]
        tokens = [
            line for line in sample if line and not (line.startswith(("#", "-DOCSTART-")) or _HEADER.fullmatch(line))
        ]
        self._separator = "\t" if any("\t" in line for line in tokens) else " "
        rows = list(map(self._cells, tokens))
        widths = Counter(map(len, rows))
        self._width = max(widths, key=widths.__getitem__, default=1)
        rows = [row for row in rows if len(row) == self._width]
        numbered = self._width > 1 and rows[0][0] in ("0", "1", "1-2") and all(row[0][:1].isdigit() for row in rows)
        self._numbered = numbered and not (self._width == 2 and _holds_tags(rows, 1))
        self.word_column = int(self._numbered or tag_column == 0) if word_column is None else word_column
        tagged = [k for k in range(self._width) if k != self.word_column and _holds_tags(rows, k)]
        self.tag_columns = [k for k in tagged if any(row[k] != "O" for row in rows)] or tagged
        self.tag_column = max(self.tag_columns, default=None) if tag_column is None else tag_column
        self.has_columns = self._separator == "\t" or self.tag_column is not None
        if (last := max(self.word_column, self.tag_column or 0)) >= self._width:
            raise AlignmentError(f"{file.name} has {self._width} column(s), so none is number {last + 1}.")

    def __iter__(self) -> Iterator[ConllSentence]:
        sentence = ConllSentence()
        for number, line in enumerate(self.file, 1):
            line = line.rstrip(" \t")
            if not line and sentence.line_number:
                yield sentence
                sentence = ConllSentence()
            elif line and self._is_token(line) and not (number == 1 and _HEADER.fullmatch(line)):
                sentence.line_number = sentence.line_number or number
                sentence.rows.append(self._cells(line))
            elif line or sentence.rows:
                sentence.rows.append(line)
        if sentence.line_number:
            yield sentence

    def retagged(self, sentence: ConllSentence, tags: Sequence[str]) -> str:
        """The sentence as it was read, with `tags` in its tag column or, if it had none, in a new last one."""
        position, remaining = self._width if self.tag_column is None else self.tag_column, iter(tags)
        separator = "\t" if self._width == 1 else self._separator

        def line(row: list[str] | str) -> str:
            if isinstance(row, str):
                return row
            rest = row[position + (self.tag_column is not None) :]
            return separator.join([*row[:position], *["_"] * (position - len(row)), next(remaining), *rest])

        return "".join(f"{line(row)}\n" for row in sentence.rows) + "\n"

    def _cells(self, line: str) -> list[str]:
        if self._separator == "\t":
            return [cell.strip(" ") for cell in line.split("\t")]
        return _SPACES.split(line.strip(" "))

    def _is_token(self, line: str) -> bool:
        cells = self._cells(line)
        if line.startswith("#"):  # a hashtag has the columns of any other token
            tagged = len(cells) == self._width and (self.tag_column is None or _TAG.fullmatch(cells[self.tag_column]))
            return bool(tagged) and not _COMMENT.match(line)
        return cells[0] != "-DOCSTART-" and not (self._numbered and _NO_TOKEN.fullmatch(cells[0]))


class SentenceLines:
    """One tokenised sentence a line, read as a CoNLL file of one column."""

    word_column = 0

    def __init__(self, file: TextFile) -> None:
        self.file = file

    def __iter__(self) -> Iterator[ConllSentence]:
        for number, line in enumerate(self.file, 1):
            yield ConllSentence(number, [[word] for word in split_at_spaces(line)])

    def retagged(self, sentence: ConllSentence, tags: Sequence[str]) -> str:
        return "".join(f"{word}\t{tag}\n" for word, tag in zip(sentence.column(0), tags, strict=True)) + "\n"


def _holds_tags(rows: Sequence[list[str]], position: int) -> bool:
    """Nearly all, so that one misspelt tag is reported at its own line."""
    return sum(bool(_TAG.fullmatch(row[position])) for row in rows) > 0.7 * len(rows)
