import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align.core.pharaoh import format_pharaoh, parse_pharaoh
from hf_nmt_align.core.symmetrize import HEURISTICS, symmetrize

LINKS = st.frozensets(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=12)


def combine(forward, reverse, heuristic):
    return format_pharaoh(symmetrize(parse_pharaoh(forward).sure, parse_pharaoh(reverse).sure, heuristic))


@pytest.mark.parametrize(
    ("heuristic", "expected"),
    [
        ("intersect", "2-2"),
        ("union", "0-0 1-1 2-2 2-7 5-5 5-9"),
        ("grow-diag", "0-0 1-1 2-2"),  # 0-0 touches a link only on the second round
        ("grow-diag-final", "0-0 1-1 2-2 2-7 5-5 5-9"),
        ("grow-diag-final-and", "0-0 1-1 2-2 5-9"),  # the forward direction goes first
    ],
)
def test_by_hand(heuristic, expected):
    assert combine("0-0 2-2 2-7 5-9", "1-1 2-2 5-5", heuristic) == expected


def test_edges():
    assert combine("0-0 0-1", "0-0", "grow-diag") == "0-0 0-1"
    assert combine("0-0 0-1 1-1", "0-0 1-1", "grow-diag") == "0-0 1-1"  # both words of 0-1 have links
    assert combine("", "", "grow-diag") == ""


@given(LINKS, LINKS)
def test_heuristics_nest(forward, reverse):
    result = {heuristic: symmetrize(forward, reverse, heuristic) for heuristic in HEURISTICS}
    for final in ("grow-diag-final", "grow-diag-final-and"):
        assert result["intersect"] <= result["grow-diag"] <= result[final] <= result["union"]
