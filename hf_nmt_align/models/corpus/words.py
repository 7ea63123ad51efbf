"""Words as the counts know them: by hashes of their forms. Stored counts depend on every value here."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...core.ragged import Ragged
from ...core.sentences import Sentence
from ..spelling import flags_of, plain_form, without_case_or_accents
from ..word_table import Columns, WordTable

_STEM_LETTERS = 5, 3
FORMS = 1 + len(_STEM_LETTERS)  # the word itself, and its stems


class Words(NamedTuple):
    """One side of a batch. All are 0 on padding."""

    forms: Tensor  # (pairs, FORMS, words): odd hashes of 31 bits
    flags: Tensor  # (pairs, words), with the bits of `spelling.py`
    letter_counts: Tensor  # (pairs, words)

    @property
    def is_real(self) -> Tensor:
        """(pairs, words), False on padding."""
        return self.forms[:, 0] > 0

    def copies(self) -> Tensor:
        """Return how often each form occurs in its own sentence, (pairs, FORMS, words)."""
        return (self.forms[..., None] == self.forms[..., None, :]).sum(-1)


def _describe(words: list[str]) -> Columns:
    plain = [plain_form(word) for word in words]
    bare = [without_case_or_accents(word) for word in plain]
    stems = [[word[:letters] for word in bare] for letters in _STEM_LETTERS]
    values = {f"form {kind}": [_hash(form, kind) for form in forms] for kind, forms in enumerate([plain, *stems])}
    values["flags"] = [flags_of(word) for word in words]
    values["length"] = [len(word) for word in plain]
    one_each = np.ones(len(words), np.int64)
    return {name: Ragged(np.array(column, np.int64), one_each) for name, column in values.items()}


def _hash(form: str, kind: int) -> int:
    return zlib.crc32(f"{kind}{form}".encode()) >> 1 | 1


_table = WordTable(_describe)


def word_arrays(sentences: Sequence[Sentence]) -> list[np.ndarray]:
    """Return the fields of `Words`, on the host."""
    rows, columns = _table.look_up(sentence.words for sentence in sentences)
    padded = {name: rows.with_values(column.values[rows.values]).padded(0) for name, column in columns.items()}
    forms = np.stack([padded[f"form {kind}"] for kind in range(FORMS)], 1)
    return [forms, padded["flags"], padded["length"]]
