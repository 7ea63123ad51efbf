"""Pair the sentences of two documents, one to one, many to many, or with no counterpart."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..core.progress import Progress
from ..methods.budget import TokenBudget
from ..models.model import Model
from .anchors import anchors, waypoints
from .comparison import Comparison, Shape
from .likeness import sentence_vectors, spelling_vectors, word_matches
from .splitting import Passage
from .weights import BY_SPELLING, BY_VECTORS, WITH_WORDS

if TYPE_CHECKING:
    from ..models.encoder import Encoder

UNRELATED = "the two texts do not seem to translate each other"

_STEP = 50  # the search goes this many sentences at a time
_OVERLAP = 12  # and leaves the last ones to the next step, which sees what follows them
_POOR_SCORE, _GOOD_SCORE = 0.15, 0.4
_SIZEABLE = 60  # characters


class Group(NamedTuple):
    """Sentences that translate each other, by their indices. One side is empty for a sentence with no counterpart."""

    source: range
    target: range
    score: float = 0.0


def pair_passages(
    sides: Sequence[Sequence[Passage]],
    model: Model,
    by_words: bool = True,
    progress: Progress | None = None,
    max_tokens: int | None = None,
) -> list[Group]:
    """
    Pair by sentence vectors, and then again with the words that match near those first groups.

    Without a multilingual encoder, spelling and length have to do. Neither side may be empty.
    """
    vectors = vectors_of(sides, model, max_tokens, progress)
    course = anchors(*vectors)
    comparison = Comparison.of(sides, vectors, course)
    if "encoder" not in model.backbones:
        return best_groups(comparison, BY_SPELLING, course)
    groups = best_groups(comparison, BY_VECTORS, course)
    if not by_words:
        return groups
    course = course_of(groups)
    comparison = replace(
        comparison.in_step(course),
        matches=matches_near(groups, sides, model),
        completeness=completeness(comparison, groups),
    )
    return [part for group in best_groups(comparison, WITH_WORDS, course) for part in _if_related(group, comparison)]


def vectors_of(
    sides: Sequence[Sequence[Passage]], model: Model, max_tokens: int | None = None, progress: Progress | None = None
) -> list[np.ndarray]:
    """Return each side's unit vectors, (sentences, width): a multilingual encoder's, or else those of its spelling."""
    texts = [[one.text for one in side] for side in sides]
    if "encoder" not in model.backbones:
        return spelling_vectors(texts)
    with model.inference():
        encoder, max_tokens = model.encoder(fastest=True), max_tokens or TokenBudget.usual(model).tokens
        return [sentence_vectors(encoder, side, max_tokens, progress) for side in texts]


def matches_near(groups: Sequence[Group], sides: Sequence[Sequence[Passage]], model: Model) -> csr_array:
    """Return the `word_matches` between the sentences in and around each group."""
    texts = [[one.text for one in side] for side in sides]
    with model.inference():
        return word_matches(*_encoder_for_words(model), texts, _partners_in(groups))


def course_of(groups: Sequence[Group]) -> list[tuple[int, int]]:
    return [(group.source.start, group.target.start) for group in groups if group.source and group.target]


def _encoder_for_words(model: Model) -> tuple["Encoder", int]:
    """Return the encoder in which words match best, and its layer to compare them in."""
    encoder, network = model.encoder(for_head=True), model.head and model.head.network
    return encoder, max(network.layers) if network and getattr(network, "adapters", ()) else encoder.best_layer


def _if_related(group: Group, comparison: Comparison) -> list[Group]:
    """Part sentences that were paired only because each took the other's place. A short one may simply be free."""
    source, target, score = group
    if score > _POOR_SCORE or min(comparison.lengths_of(source, target)) < _SIZEABLE:
        return [group]
    alone = [Group(range(k, k + 1), target[:0]) for k in source]
    return alone + [Group(source[len(source) :], range(k, k + 1)) for k in target]


def _partners_in(groups: Sequence[Group]) -> np.ndarray:
    """Return the first and last target of each source sentence, (sources, 2), with -1 for none."""
    return np.array([(one.target[0], one.target[-1]) if one.target else (-1, -1) for one in groups for _ in one.source])


def completeness(comparison: Comparison, groups: Sequence[Group]) -> float:
    """Return nearly 1 if a long translation has a counterpart for every sizeable sentence, as a novel's often does."""
    lengths = [comparison.lengths_of(one.source, one.target) for one in groups]
    share = (sum(min(both) == 0 and max(both) > _SIZEABLE for both in lengths) + 1) / (len(groups) + 10)
    return float(np.clip(np.log(0.1 / share) / 3, 0, 1))


def best_groups(comparison: Comparison, weights: Mapping[str, float], course: list[tuple[int, int]]) -> list[Group]:
    """Return the best groups near a `course` of (source, target) indices, in order."""
    end, found = (len(comparison.source.lengths), len(comparison.target.lengths)), list[Group]()
    for goal in waypoints(course, end, _STEP):
        row, column = (found[-1].source.stop, found[-1].target.stop) if found else (0, 0)
        scores, cosines = {}, {}
        for shape, features in comparison.features(slice(row, goal[0]), slice(column, goal[1])):
            scores[shape] = sum(weights.get(name, 0) * value for name, value in features.items())
            cosines[shape] = features.get("cosine")
        for i, j, a, b in best_path(scores, goal[0] - row, goal[1] - column):
            if goal != end and min(goal[0] - row - i, goal[1] - column - j) < _OVERLAP:
                break
            score = 0.0 if (own := cosines[a, b]) is None else float(own[i, j].clip(0, 1))
            found.append(Group(range(row + i, row + i + a), range(column + j, column + j + b), score))
    return found


def best_path(scores: Mapping[Shape, Any], rows: int, columns: int) -> list[tuple[int, int, int, int]]:
    """Cover both sides with the groups that score most in all. Return each one's first indices and its shape."""
    shapes, skips = [*(shape for shape in scores if shape[0]), (0, 1)], np.r_[0, np.cumsum(scores[0, 1])]
    best, chosen = np.tile(skips, (rows + 1, 1)), np.full((rows + 1, columns + 1), len(shapes) - 1, np.int8)
    for row in range(1, rows + 1):
        options = np.full((len(shapes) - 1, columns + 1), -np.inf)
        for option, (a, b) in zip(options, shapes, strict=False):
            if a <= row:
                option[b:] = best[row - a, : columns + 1 - b] + scores[a, b][row - a]
        # Targets with no counterpart extend a path along its row, which a running maximum settles at once.
        gains = options.max(0) - skips
        running = np.maximum.accumulate(gains)
        best[row], chosen[row] = running + skips, np.where(running > gains, len(shapes) - 1, options.argmax(0))
    path = []
    while rows or columns:
        a, b = shapes[chosen[rows, columns]]
        path.append((rows := rows - a, columns := columns - b, a, b))
    return path[::-1]


def seem_unrelated(groups: Sequence[Group], model: Model) -> bool:
    """Whether hardly any of the shorter document has found a good partner. Spelling alone cannot tell."""
    sizes = [sum(len(one.source) for one in groups), sum(len(one.target) for one in groups)]
    well_paired = sum(min(len(one.source), len(one.target)) for one in groups if one.score > _GOOD_SCORE)
    return "encoder" in model.backbones and well_paired < min(sizes) / 4
