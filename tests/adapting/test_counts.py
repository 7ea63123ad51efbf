"""The counts, the evidence and the sample, by hand."""

import pytest
import torch

from hf_nmt_align.methods.adapting import sample
from hf_nmt_align.methods.adapting.rounds import CountedCorpus
from hf_nmt_align.models.corpus.counts import ONE, CorpusCounts
from hf_nmt_align.models.corpus.draft import Draft, as_levels
from hf_nmt_align.models.corpus.evidence import evidence_for
from hf_nmt_align.models.corpus.remembering import packed, unpacked
from hf_nmt_align.models.heads.corrector import Corrector

from .helpers import pair

WORD, LONG_STEM, SHORT_STEM = range(3)


def draft(*rows):
    """Each row is a source, a target, and their links as (source word, target word)."""
    pairs = [pair(source, target) for source, target, _ in rows]
    values = []
    for one, (_, _, links) in zip(pairs, rows, strict=True):
        logits = torch.full((len(one.translation), len(one.source)), -20.0)
        for i, j in links:
            logits[j, i] = 20
        values.append(packed(as_levels(logits, logits.isfinite()).numpy(), one))
    return Draft.of(pairs, unpacked(values, pairs))


def counted(*drafts):
    return CountedCorpus(drafts, CorpusCounts(bits=18)).counts


CORPUS = (
    ("green door", "porte très verte", [(0, 2), (1, 0)]),
    ("Green greenery", "verte verdure", [(0, 0), (1, 1)]),
    ("door door", "porte porte", [(0, 0), (1, 1)]),
)


def test_meetings_and_links_by_word_and_by_stem():
    asked = draft(("green door", "verte porte absente", []))
    found = counted(draft(*CORPUS)).look_up(asked)
    # A row for each target word. Two doors and two portes could have two links, not four.
    assert found.met[0, WORD].tolist() == [[2, 1], [1, 3], [0, 0]]
    assert found.linked[0, WORD].tolist() == [[2, 0], [0, 3], [0, 0]]
    # `greenery` has the stem of `green`, and `verdure` has only the short one of `verte`.
    assert [found.linked[0, kind, 0, 0] for kind in (WORD, LONG_STEM, SHORT_STEM)] == [2, 2, 3]
    targets, sources = asked.parted(found.seen[0])
    assert (targets[WORD].tolist(), sources[WORD].tolist(), sources[LONG_STEM].tolist()) == ([2, 3, 0], [2, 3], [3, 3])


def test_neighbours_that_share_a_partner():
    counts = counted(draft(("pomme de terre", "potato", [(0, 0), (1, 0), (2, 0)]), ("de terre", "of earth", [(1, 1)])))
    asked = draft(("terre de terre", "x", []))
    found = counts.look_up(asked)
    assert asked.parted(found.adjacent[0])[1].tolist() == [0, 2, 0]
    assert asked.parted(found.joined[0])[1].tolist() == [0, 1, 0]
    assert asked.parted(found.with_previous[0, WORD])[1].tolist() == [1, 1, 1]


def test_a_last_word_has_no_neighbour_whatever_the_tables_hold():
    counts = CorpusCounts(bits=10)
    counts.tables.adjacent.fill_(ONE)
    assert counts.look_up(draft(("a b", "x y z", []))).adjacent.tolist() == [[1, 1, 0, 0, 1, 0]]


def test_the_counts_are_the_same_whichever_side_is_the_source():
    swapped = [(target, source, [(j, i) for i, j in links]) for source, target, links in CORPUS]
    assert all(map(torch.equal, counted(draft(*CORPUS)).tables, counted(draft(*swapped)).tables))


def test_a_batch_is_revised_without_its_own_counts_and_leaves_no_trace():
    first, second = draft(CORPUS[0]), draft(*CORPUS[1:])
    corpus, seen = CountedCorpus([first, second], CorpusCounts(bits=18)), []

    def correct(evidence):
        seen.append(evidence)
        return torch.linspace(-2, 3, 6).view(1, 3, 2)

    corpus.revise(0, correct)
    assert all(map(torch.equal, seen[0], evidence_for(first, counted(second))))
    corpus.counts.add(first, corpus.links[0].float(), sign=-1)
    assert all(map(torch.equal, corpus.counts.tables, counted(second).tables))


def test_only_a_single_meeting_without_a_link_is_forgotten():
    counts = counted(draft(*CORPUS, ("green", "très", [])))
    counts.forget_chance_meetings()
    assert counts.look_up(draft(("green door greenery", "très verdure", []))).met[0, WORD].tolist() == [
        [2, 0, 0],
        [0, 0, 1],
    ]


def test_corrected_links_depend_neither_on_the_batch_nor_on_the_direction():
    torch.manual_seed(0)
    corrector, counts = Corrector(8, 2), counted(draft(*CORPUS))

    def logits(*rows):
        return corrector.logits(evidence_for(draft(*rows), counts))[0].detach()

    alone = logits(CORPUS[0])
    assert logits(CORPUS[0], ("a b c d", "e f g h i", []))[:3, :2] == pytest.approx(alone, abs=1e-5)
    swapped_back = logits(("porte très verte", "green door", [(2, 0), (0, 1)])).T
    assert swapped_back == pytest.approx(alone, abs=1e-5)


def test_levels_keep_probabilities_to_a_hundredth():
    logits = torch.linspace(-30, 30, 999).view(1, 1, -1)
    links = Draft.of([pair("a " * 999, "x")], as_levels(logits, logits < 29)).links
    assert links == pytest.approx(logits.sigmoid() * (logits < 29), abs=0.01)


def test_a_sample_is_bounded_and_ignores_order_repeats_and_bad_pairs(monkeypatch):
    pairs = [pair(f"{k} " * (1 + k % 4), "x y") for k in range(200)]

    def chosen(items):
        return sorted(one.source.text for one in sample.Sample(lambda: items))

    assert len(chosen([*pairs, *pairs, None, pair("", "x"), pair("a " * 513, "x")])) == 200
    monkeypatch.setattr(sample, "MAX_CELLS", 300)
    assert 300 - 8 < sum(2 * len(text.split()) for text in chosen(pairs)) <= 300
    assert chosen(pairs) == chosen(pairs[::-1] + pairs)
    monkeypatch.setattr(sample, "MAX_PAIRS", 7)
    assert len(chosen(pairs)) == 7
