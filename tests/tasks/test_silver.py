import random
import sys

import datasets
import pytest
from transformers import pipeline

from hf_nmt_align import Aligner, AlignmentError, add_silver_links
from hf_nmt_align.training.priors import statistical
from hf_nmt_align.training.priors.forms import word_normalizer

# NULL and the like are ordinary words here, though thot has its own use for them.
DICTIONARY = dict(zip(["NULL", "<UNUSED_WORD>", "10\u00a0000", *"abcdefghijkl"], "mnopqrstuvwxyzß", strict=True))


def toy_corpus(size=200):
    """Word-for-word translations with the first word moved to third place."""
    generator = random.Random(0)
    sources = [generator.sample(list(DICTIONARY), 5) for _ in range(size)]
    return sources, [[DICTIONARY[words[k]] for k in (1, 2, 0, 3, 4)] for words in sources]


FAST_ALIGN = "silver", "--aligner", "fast_align"


def lines(*sides):
    return "".join(" ||| ".join(map(" ".join, row)) + "\n" for row in zip(*sides, strict=True))


@pytest.mark.parametrize("aligner", ["fast_align", "eflomal"])
def test_it_learns_a_dictionary_repeatably(aligner, tmp_path, monkeypatch):
    sources, targets = toy_corpus()
    dataset = datasets.Dataset.from_dict({"source": [[], *sources], "target": [["x"], *targets]})
    links = add_silver_links(dataset, aligner, lowercase=False)["silver_links"][:]
    assert links[0] == []
    assert links.count([[0, 2], [1, 0], [2, 1], [3, 3], [4, 4]]) >= 195
    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path))
    assert add_silver_links(dataset, aligner, lowercase=False)["silver_links"][:] == links


def test_a_new_heuristic_reuses_the_cache_and_new_text_does_not(cli, write, monkeypatch):
    calls, align = [], statistical._align
    monkeypatch.setattr(statistical, "_align", lambda *arguments: calls.append(1) or align(*arguments))
    path = write("a.txt", lines(*toy_corpus(41)))
    assert (
        len(cli(*FAST_ALIGN, path).lines),
        len(cli(*FAST_ALIGN, path, "--heuristic", "union").lines),
        len(calls),
    ) == (
        41,
        41,
        2,
    )
    assert (len(cli(*FAST_ALIGN, write("a.txt", lines(*toy_corpus(42)))).lines), len(calls)) == (42, 4)


def test_the_heuristic_is_used(cli, write):
    path = write("a.txt", lines(*toy_corpus(40)) + "a ||| p p\n")
    union, both = (cli(*FAST_ALIGN, path, "--heuristic", name).lines[-1] for name in ("union", "intersect"))
    assert union == "0-0 0-1" and both in ("0-0", "0-1")


def test_a_models_cached_links_are_not_used_for_another_corpus():
    dataset = datasets.Dataset.from_dict({"source": ["a b"], "target": ["x y"]})
    for targets, expected in (("xy", [[0, 0], [1, 1]]), ("yx", [[0, 1], [1, 0]])):
        align = Aligner.load(method="pmi", corpus=list(zip("ab", targets, strict=True)))
        assert add_silver_links(dataset, align)[0]["silver_links"] == expected


def test_bad_pairs_keep_their_lines(cli, write):
    path = write("a.txt", "a ||| x\n\n" + "a " * 1024 + "||| x\na ||| x\n")
    run = cli(*FAST_ALIGN, path)
    assert run.lines == ["0-0", "", "", "0-0"] and "line 3: a side has 1024 words" in run.err
    assert cli(*FAST_ALIGN, path, "--strict").code == 1


def test_lemmas(caplog):
    assert list(map(word_normalizer(True, "eng", True), ["Loves", "mice", "Paris"])) == ["love", "mouse", "paris"]
    assert word_normalizer(False, "vi", True)("Vie\u0323\u0302t") == "Việt" and "no lemmas for vi" in caplog.text


def test_the_users_own_lemmas(cli, refused, write):
    sources, targets = toy_corpus()
    unique = [[f"{word}{k}" for word in words] for k, words in enumerate(sources)]
    path, lemmas = write("a.txt", lines(unique, targets)), write("lemmas", lines(sources))
    expected = cli(*FAST_ALIGN, write("b.txt", lines(sources, targets))).out
    assert cli("silver", path, "--source-lemmas", lemmas).out == expected != cli(*FAST_ALIGN, path).out
    assert "line 1: 2 lemmas for 5 words" in refused("silver", path, "--source-lemmas", write("bad", "a b\n" * 200))
    assert "has 1 lines" in refused("silver", path, "--source-lemmas", write("bad", "a b\n"))


def test_a_pipeline_aligns_the_same_words_that_training_sees(cli, marian, write):
    align = pipeline("word-alignment", model=marian, method="pooled-attention")
    dataset = datasets.Dataset.from_dict({"source": ["the door, open."], "target": ["die Tür, offen."]})
    expected = align({side: dataset[0][side].split() for side in ("source", "target")})["links"]
    assert (
        add_silver_links(dataset, align)[0]["silver_links"]
        == add_silver_links(dataset, align)[0]["silver_links"]
        == expected
    )
    run = cli(
        "silver",
        write("a.txt", "the door, open. ||| die Tür, offen.\n"),
        "--model",
        marian,
        "--aligner",
        "pooled-attention",
    )
    assert run.lines == [" ".join(f"{i}-{j}" for i, j in expected)]
    with pytest.raises(AlignmentError, match="Lemmas are for"):
        add_silver_links(dataset, align, lemmatize=True)


def test_too_little_text_for_a_statistical_aligner_is_named(cli, write):
    assert "2 pairs are too few for good links" in cli(*FAST_ALIGN, write("a.txt", "a b ||| x y\nb ||| y\n")).err


def test_without_sil_thot_only_the_statistical_aligners_are_refused(cli, refused, marian, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "thot", None)  # as on a platform that has no wheel
    pairs = write("a.txt", "a b ||| x y\n")
    assert "needs the extra `statistical`" in refused(*FAST_ALIGN, pairs)
    assert cli("silver", pairs, "--model", marian).code == 0
