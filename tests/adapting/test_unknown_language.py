"""What happens with no flag, with the real `fast` aligner and a language that it has never seen."""

import json
import random

import pytest
from transformers import pipeline

from hf_nmt_align import Aligner, build_lexicon, filter_pairs, project_bio
from hf_nmt_align.models.heads.shipped import FAST_MODEL, pinned_revision

from ..conftest import ROOT
from .helpers import error_rate, lines, made_up

pytestmark = pytest.mark.slow

ROWS, NEW_ROWS = made_up(560)[:520], made_up(560)[520:]
LEARNS, GUESSES = "cannot read the target's language, so the aligner learns from", "the links are guesses"


@pytest.fixture(scope="module")
def fast():
    return Aligner.load("fast")


def test_align_learns_and_says_so(cli, write, fast):
    run = cli("align", write("a.txt", lines(ROWS)), "--model", "fast")
    assert LEARNS in run.err and GUESSES not in run.err
    assert error_rate(run.lines, ROWS) < 10


def test_with_little_text_or_none_the_links_are_called_guesses(fast, caplog):
    for rows, adapt, learns in ((ROWS[:40], None, True), (ROWS[:6], None, False), (ROWS[:40], False, False)):
        caplog.clear()
        links = [result.links for result in fast.with_options(adapt=adapt, max_tokens=2048).align(rows)]
        assert (LEARNS in caplog.text, caplog.text.count(GUESSES)) == (learns, 1)
    assert error_rate(links, rows) > 50
    caplog.clear()
    list(fast.with_options(max_tokens=2048).align(iter(ROWS[:40])))
    assert caplog.text.count(GUESSES) == 1


def test_a_known_language_does_not_depend_on_its_file_even_if_the_pairs_are_wrong(fast, caplog):
    english, german = ((ROOT / f"examples/article.{code}").read_text("utf-8").split() for code in ("en", "de"))
    generator = random.Random(0)
    rows = [{"source": generator.sample(english, 8), "target": generator.sample(german, 8)} for _ in range(40)]
    results = list(fast.align(rows))
    assert not caplog.text and sum(result.score for result in results) < 0.5 * len(rows)
    assert results[0].matrix == pytest.approx(next(fast.align(rows[:1])).matrix, abs=1e-4)


def test_filter_lexicon_and_project_learn_too(fast):
    wrong = [{"source": row["source"], "target": other["target"]} for row, other in zip(NEW_ROWS, ROWS, strict=False)]
    keeps = [result["keep"] for result in filter_pairs(ROWS + wrong, align=fast)]
    assert sum(keeps[: len(ROWS)]) > 0.9 * len(ROWS) and sum(keeps[len(ROWS) :]) < 0.2 * len(wrong)

    truth = {(row["source"][i], row["target"][j]) for row in ROWS for i, j in row["truth"]}
    entries = build_lexicon(ROWS, align=fast, max_words=1)[: len(truth)]
    assert {(entry["source"], entry["target"]) for entry in entries} == truth

    tagged = [
        {"tokens": row["source"], "tags": ["B-X"] + ["O"] * (len(row["source"]) - 1), "target": row["target"]}
        for row in ROWS
    ]
    results = zip(project_bio(tagged, align=fast), ROWS, strict=True)
    assert sum(result["tags"][row["truth"][0][1]] == "B-X" for result, row in results) > 0.9 * len(ROWS)


def test_a_fitted_folder_aligns_new_pairs_either_way_round_and_check_still_cannot_judge(cli, write, tmp_path, caplog):
    text = write("a.txt", lines(ROWS))
    assert cli("fit", text, "--model", "fast", "-o", tmp_path / "fitted").code == 0
    align = pipeline("word-alignment", model=str(tmp_path / "fitted"))
    assert align.aligner.model.head.backbones["encoder"]["revision"] == pinned_revision(FAST_MODEL) != "main"
    caplog.clear()
    links = [align(row)["links"] for row in NEW_ROWS]
    swapped = align([{"source": row["target"], "target": row["source"]} for row in NEW_ROWS])
    assert error_rate(links, NEW_ROWS) < 10 and not caplog.text
    assert [sorted([j, i] for i, j in result["links"]) for result in swapped] == links

    for model in (FAST_MODEL, tmp_path / "fitted"):
        run = cli("check", write("b.txt", lines(NEW_ROWS)), "--model", model, "--format", "jsonl")
        results = list(map(json.loads, run.lines))
        assert all("cannot read" in result["cannot_judge"] and not result["findings"] for result in results)
        assert len(results) == len(NEW_ROWS) and LEARNS not in run.err
