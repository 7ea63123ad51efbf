"""Extract phrase pairs from word links, as in phrase-based MT (Koehn, Och and Marcu 2003)."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from ...core.links import Link, Span


def phrase_pairs(
    source: Sequence[str], target: Sequence[str], links: Collection[Link], max_words: int
) -> Iterator[tuple[Span, Span]]:
    """
    Yield each source span and target span, of up to `max_words`, whose words link only to each other.

    A span starts and ends on linked words, which must not be punctuation unless the span is a single word. A link that
    is in no such pair, as when "not" links to "ne ... pas", is yielded as a pair of single words.
    """
    targets_of, sources_of = defaultdict(list), defaultdict(list)
    for i, j in links:
        targets_of[i].append(j)
        sources_of[j].append(i)
    covered: set[int] = set()
    for start in sorted(targets_of):
        reached: list[int] = []
        for end in range(start + 1, min(start + max_words, len(source)) + 1):
            if end - 1 not in targets_of:
                continue
            reached += targets_of[end - 1]
            first, last = min(reached), max(reached) + 1
            if last - first > max_words:
                break
            closed = all(start <= i < end for j in range(first, last) for i in sources_of.get(j, ()))
            if closed and _has_word_ends(source[start:end]) and _has_word_ends(target[first:last]):
                covered.update(range(start, end))
                yield (start, end), (first, last)
    yield from (((i, i + 1), (j, j + 1)) for i, j in links if i not in covered)


def _has_word_ends(words: Sequence[str]) -> bool:
    return len(words) == 1 or all(any(map(str.isalnum, word)) for word in (words[0], words[-1]))
