import numpy as np
import pytest

from hf_nmt_align.projection.projector import SpanProjector, words_touching


def runs(links, spans, size=8, **options):
    links = links if isinstance(links, dict) else dict.fromkeys(links, 1.0)
    return [found and found[:2] for found in SpanProjector(links, size).project_all(spans, **options)]


def test_a_gap_is_bridged_unless_other_text_fills_it():
    assert runs([(0, 0), (1, 3)], [(0, 2)]) == [(0, 4)]
    assert runs([(0, 0), (1, 1), (2, 5), (3, 2), (4, 3), (5, 4)], [(0, 3)]) == [(0, 2)]


def test_a_weak_link_at_the_edge_is_left_out():
    assert runs({(0, 0): 0.5, (0, 1): 0.95}, [(0, 1)]) == [(1, 2)]
    assert runs({(0, 0): 0.9, (0, 1): 0.95}, [(0, 1)]) == [(0, 2)]


def test_the_better_span_wins_a_word_and_the_other_takes_what_is_left():
    assert runs({(0, 0): 0.6, (1, 0): 0.9}, [(0, 1), (1, 2)]) == [None, (0, 1)]
    assert runs({(0, 0): 0.6, (0, 1): 0.3, (1, 0): 0.9}, [(0, 1), (1, 2)]) == [(1, 2), (0, 1)]


def test_nested_spans_may_share_words():
    assert runs([(0, 1), (1, 0)], [(0, 2), (1, 2)], extents=[(0, 9), (5, 9)]) == [(0, 2), (0, 1)]
    assert runs([(0, 1), (1, 0)], [(0, 2), (1, 2)]) == [(0, 2), None]


def test_the_score_is_the_harmonic_mean_of_both_sides():
    found = SpanProjector({(0, 0): 0.8}, 1).project((0, 2), np.array([True]))
    assert found.score == pytest.approx(2 * 0.4 * 0.8 / 1.2)


@pytest.mark.parametrize(("span", "words"), [((0, 2), (0, 1)), ((1, 4), (0, 2)), ((2, 3), (1, 1)), ((5, 5), (2, 2))])
def test_words_touching(span, words):
    assert words_touching([(0, 2), (3, 5)], *span) == words
