"""Combine the links of two directions. The heuristics and their results match fast_align's `atools`."""

from collections.abc import Set

from .errors import require_choice
from .links import NEIGHBOURS, Link

HEURISTICS = ("intersect", "union", "grow-diag", "grow-diag-final", "grow-diag-final-and")


def symmetrize(forward: Set[Link], reverse: Set[Link], heuristic: str) -> set[Link]:
    """Combine two sets of links by one of the `HEURISTICS`. Both must be (source, target), even the `reverse` ones."""
    require_choice("heuristic", heuristic, HEURISTICS)
    if heuristic == "union":
        return set(forward | reverse)
    links = set(forward & reverse)
    if heuristic == "intersect":
        return links

    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.add((i, j))
        sources.add(i)
        targets.add(j)

    # Adding a link can rule out later ones, so the result depends on visiting them in this order.
    waiting = sorted(forward ^ reverse)
    while True:
        size, isolated = len(links), []
        for i, j in waiting:
            if i in sources and j in targets:
                continue
            if any((i + di, j + dj) in links for di, dj in NEIGHBOURS):
                add(i, j)
            else:
                isolated.append((i, j))
        waiting = isolated
        if len(links) == size:
            break

    if heuristic != "grow-diag":
        free_words_needed = 2 if heuristic == "grow-diag-final-and" else 1
        for direction in (forward, reverse):
            for i, j in waiting:
                if (i, j) in direction and (i not in sources) + (j not in targets) >= free_words_needed:
                    add(i, j)
    return links
