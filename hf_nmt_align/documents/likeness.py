"""How alike the sentences of two documents are: by their vectors, and by the words that match between them."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import regex
from icu4py.breakers import WordBreaker
from scipy import sparse

from ..core.batching import length_batches
from ..core.progress import Progress
from ..core.sentences import Sentence

if TYPE_CHECKING:
    from ..models.encoder import Encoder

_MOST_CHARACTERS = 1500  # the start of a longer sentence is enough to recognise it
_LONGEST_RUN = 80
_LONG_RUN = regex.compile(rf"[^\s\p{{Han}}]{{{_LONGEST_RUN},}}")
_SPELLING_WIDTH = 1024
_BLOCK_BYTES = 4000  # of source text whose words are compared at once
_REACH = 3  # how many sentences away from its first partners a sentence's words may match
_TEMPERATURE = 0.04


def sentence_vectors(
    encoder: Encoder, texts: Sequence[str], max_tokens: int, progress: Progress | None = None
) -> np.ndarray:
    """Return a unit vector for each text, (texts, width)."""
    vectors = np.zeros((len(texts), encoder.width), np.float32)
    for first in range(0, len(texts), 4096):
        ids = encoder.text_ids([_with_short_runs(text[:_MOST_CHARACTERS]) for text in texts[first : first + 4096]])
        for batch in length_batches([(len(one), 0) for one in ids], max_tokens):
            vectors[np.add(batch, first)] = encoder.sentence_vectors([ids[k] for k in batch]).cpu().numpy()
            if progress:
                progress(len(batch))
    return vectors


def _with_short_runs(text: str) -> str:
    """Put spaces into long runs of Thai or the like. WordPiece reads a run of over 100 letters as one unknown word."""

    def spaced(run: regex.Match[str]) -> str:
        parts = [""]
        for word in WordBreaker(run[0], "und"):
            if len(parts[-1]) + len(word) > _LONGEST_RUN:
                parts.append("")
            parts[-1] += word
        return " ".join(parts)

    return _LONG_RUN.sub(spaced, text)


def spelling_vectors(sides: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """Do the same with no model, from runs of three characters. Names, numbers and cognates make texts alike."""
    counts = [np.zeros((len(texts), _SPELLING_WIDTH), np.float32) for texts in sides]
    for rows, texts in zip(counts, sides, strict=True):
        for row, text in zip(rows, texts, strict=True):
            runs = {f" {text.lower()[:_MOST_CHARACTERS]} "[k : k + 3] for k in range(min(len(text), _MOST_CHARACTERS))}
            row[[zlib.crc32(run.encode()) % _SPELLING_WIDTH for run in runs]] = 1
    rarity = np.log((sum(map(len, sides)) + 1) / (sum(rows.sum(0) for rows in counts) + 0.5))
    weighted = ((rows - rows.mean(0) * (len(rows) > 3)) * rarity.astype(np.float32) for rows in counts)
    return [rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9) for rows in weighted]


def word_matches(
    encoder: Encoder, layer: int, sides: Sequence[Sequence[str]], partners: np.ndarray
) -> sparse.csr_array:
    """
    Count the pieces that clearly match between each source sentence and the target sentences near its partners.

    `partners` has the first and last target of each source, (sources, 2), with -1 for none. -> (sources, targets)
    """
    import torch

    def states(side: int, indices: Sequence[int]) -> Iterator[torch.Tensor]:
        sentences = [Sentence.from_raw(sides[side][k][:_MOST_CHARACTERS]) for k in indices]
        return (torch.nn.functional.normalize(one, dim=-1) for one in encoder.piece_states(sentences, layer))

    near = _windows(partners, len(sides[1]))
    counts = sparse.lil_array((len(sides[0]), len(sides[1])), dtype=np.float32)
    kept: list[dict[int, torch.Tensor]] = [{}, {}]
    block = int(np.clip(_BLOCK_BYTES / np.mean([len(text.encode()) for text in sides[0]]), 2, 24))
    for first in range(0, len(near), block):
        # The sentences around a block compete for its words, so they are encoded with it.
        rows = [k for k in range(max(0, first - _REACH), min(len(near), first + block + _REACH)) if near[k]]
        columns = sorted({column for row in rows for column in near[row]})
        if not rows:
            continue
        for side, wanted in enumerate((rows, columns)):
            new = [k for k in wanted if k not in kept[side]]
            kept[side] = {k: kept[side][k] for k in wanted if k in kept[side]}
            kept[side].update(zip(new, states(side, new) if new else (), strict=True))
        source, target = (torch.cat([kept[side][k] for k in wanted]) for side, wanted in enumerate((rows, columns)))
        owners = [
            torch.repeat_interleave(torch.tensor([len(kept[side][k]) for k in wanted], device=source.device))
            for side, wanted in enumerate((rows, columns))
        ]
        is_near = torch.tensor([[column in near[row] for column in columns] for row in rows], device=source.device)
        logits = (source @ target.T / _TEMPERATURE).masked_fill_(~is_near[owners[0]][:, owners[1]], -1e4)
        mutual = logits.softmax(0).mul_(logits.softmax(1))
        by_row = mutual.new_zeros(len(rows), len(target)).index_add_(0, owners[0], mutual)
        found = mutual.new_zeros(len(rows), len(columns)).index_add_(1, owners[1], by_row) * is_near
        for row, values in zip(rows, found.cpu().numpy(), strict=True):
            if first <= row < first + block:
                counts[[row], columns] = values
    return counts.tocsr()


def _windows(partners: np.ndarray, targets: int) -> list[set[int]]:
    """Return the targets that each source may match: those near its own partners, or near a close neighbour's."""
    windows = []
    for row in range(len(partners)):
        paired = [k for k in range(max(0, row - _REACH), min(len(partners), row + _REACH + 1)) if partners[k, 0] >= 0]
        chosen = [row] if row in paired else paired
        spans = (range(max(0, partners[k, 0] - _REACH), min(targets, partners[k, 1] + _REACH + 1)) for k in chosen)
        windows.append(set[int]().union(*spans))
    return windows
