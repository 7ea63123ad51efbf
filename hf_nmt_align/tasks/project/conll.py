"""Read and retag CoNLL files, which have one token a line, in columns, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse, islice

from ...core.errors import AlignmentError
from ...core.sentences import Sentence, split_at_spaces
from ...io.lines import json_record
from ...io.text_file import TextFile

_TAG = re.compile(r"O|[BIESLU]-.+")
_COMMENT = re.compile(r"#\s*[\w .-]+ = ")
_NO_TOKEN = re.compile(r"[0-9]+[-.][0-9]+")  # CoNLL-U's ranges and empty nodes
_HEADER = re.compile(r"(\w+\s+){0,9}(word|token)s?(\s+\w+){0,9}\s+(tag|label|ner|ner_tag)s?", re.IGNORECASE)
_MISC, _MISC_TAG = 9, re.compile(r"(?:^|\|)(?:NER?|ner|name)=([^|]+)")  # where CoNLL-U keeps entity tags
_SPACES = re.compile(" +")
_SAMPLE_LINES = 2000


@dataclass
class ConllSentence:
    """One sentence of a CoNLL file. In `rows`, a token is a list of cells, and a comment or other line is a string."""

    line_number: int = 0
    rows: list[list[str] | str] = field(default_factory=list)

    def column(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self.rows if isinstance(row, list)]


class ConllFile:
    """
    An iterable over the sentences of a CoNLL file, whose layout is guessed from its first lines.

    By default the words are in the first column, or in the second if the first numbers the tokens. The tags are in the
    last column that holds tags.
    """

    def __init__(self, file: TextFile, word_column: int | None = None, tag_column: int | None = None) -> None:
        self.file = file
        sample = [line.strip(" \t") for line in islice(file, _SAMPLE_LINES)]
        content = (line for line in sample if line and not line.startswith(("#", "-DOCSTART-")))
        tokens = list(filterfalse(_HEADER.fullmatch, content))
        self._separator = "\t" if any("\t" in line for line in tokens) else " "
        rows = list(map(self._cells, tokens))
        widths = Counter(map(len, rows))
        self._width = max(widths, key=widths.__getitem__, default=1)
        rows = [row for row in rows if len(row) == self._width]
        numbered = self._width > 1 and rows[0][0] in ("0", "1", "1-2") and all(row[0][:1].isdigit() for row in rows)
        self._numbered = numbered and not (self._width == 2 and _holds_tags(rows, 1))
        self.word_column = int(self._numbered or tag_column == 0) if word_column is None else word_column
        self.labels = {  # for each column of tags, how often each label occurs
            k: Counter(row[k][2:] for row in rows if row[k] != "O")
            for k in range(self._width)
            if k != self.word_column and _holds_tags(rows, k)
        }
        in_use = [k for k, labels in self.labels.items() if labels] or self.labels
        self.tag_column = max(in_use, default=None) if tag_column is None else tag_column
        self._is_conllu = self._numbered and self._width == 10 and not self.labels and tag_column is None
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

    def tags(self, sentence: ConllSentence) -> list[str]:
        """Return each token's tag, from the tag column or else from CoNLL-U's MISC column."""
        if self.tag_column is not None:
            return sentence.column(self.tag_column)
        return [found[1] if (found := _MISC_TAG.search(cell)) else "O" for cell in sentence.column(_MISC)]

    def column_for(self, labels: Collection[str]) -> int | None:
        """Return the tag column to overwrite: the one that uses `labels` most, or else one that is all `O`, or None."""
        shared = {k: sum(own[label] for label in labels) for k, own in self.labels.items()}
        fitting = [k for k, own in self.labels.items() if shared[k] or not own]
        return max(fitting, key=lambda k: (shared[k], k), default=None)

    def retagged(self, sentence: ConllSentence, tags: Sequence[str], column: int | None) -> str:
        """
        Return the sentence's text as it was read, but with `tags` in `column`.

        If `column` is None, they are added as a new last column or, in CoNLL-U, to the MISC column.
        """
        position, remaining = self._width if column is None else column, iter(tags)
        separator = "\t" if self._width == 1 else self._separator

        def line(row: list[str] | str) -> str:
            if isinstance(row, str):
                return row
            if self._is_conllu:
                notes = [note for note in "".join(row[_MISC:]).split("|") if note not in ("", "_")]
                notes = [*filterfalse(_MISC_TAG.match, notes), f"NER={next(remaining)}"]
                return separator.join([*row[:_MISC], "|".join(notes)])
            rest = row[position + (column is not None) :]
            return separator.join([*row[:position], *["_"] * (position - len(row)), next(remaining), *rest])

        return "".join(f"{line(row)}\n" for row in sentence.rows) + "\n"

    def without_tokens(self, sentence: ConllSentence) -> str:
        """Return what stays when a sentence is left out, which is any mark of a new document."""
        marks = [row for row in sentence.rows if isinstance(row, str) and row.startswith("-DOCSTART-")]
        return "".join(f"{mark}\n\n" for mark in marks)

    def _cells(self, line: str) -> list[str]:
        if self._separator == "\t":
            return [cell.strip(" ") for cell in line.split("\t")]
        return _SPACES.split(line.strip(" "))

    def _is_token(self, line: str) -> bool:
        cells = self._cells(line)
        if line.startswith("#"):  # a comment, unless it is a hashtag with the same columns as any other token
            tagged = len(cells) == self._width and (self.tag_column is None or _TAG.fullmatch(cells[self.tag_column]))
            return bool(tagged) and not _COMMENT.match(line)
        return cells[0] != "-DOCSTART-" and not (self._numbered and _NO_TOKEN.fullmatch(cells[0]))


class SentenceLines:
    """A file with one sentence a line, read as if it were CoNLL with one column."""

    word_column = 0

    def __init__(self, file: TextFile, raw: bool) -> None:
        self.file, self._raw = file, raw

    def __iter__(self) -> Iterator[ConllSentence]:
        for number, line in enumerate(self.file, 1):
            if line.startswith('{"') and isinstance(json_record(line), dict):
                raise AlignmentError(f"{self.file.name} holds JSON lines. Expected CoNLL, or tokenised sentences.")
            words = Sentence.from_raw(line).words if self._raw else split_at_spaces(line)
            yield ConllSentence(number, [[word] for word in words])

    def retagged(self, sentence: ConllSentence, tags: Sequence[str], column: int | None) -> str:
        return "".join(f"{word}\t{tag}\n" for word, tag in zip(sentence.column(0), tags, strict=True)) + "\n"

    def without_tokens(self, sentence: ConllSentence) -> str:
        return ""


def _holds_tags(rows: Sequence[list[str]], position: int) -> bool:
    """
    Return True if over 70% of a column's cells are tags, as are at least half of those that are not `O`.

    Misfits are allowed so that a misspelt tag is reported at its own line, and does not hide the whole column.
    """
    others = [row[position] for row in rows if row[position] != "O"]
    misfits = sum(not _TAG.fullmatch(cell) for cell in others)
    return misfits < 0.3 * len(rows) and misfits <= len(others) / 2
