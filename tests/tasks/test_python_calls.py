"""Python can do what the commands can: resume, go on after a bad pair, combine files, train and run the study."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import datasets
import pytest
from transformers import pipeline

import hf_nmt_align as package
from hf_nmt_align import Aligner, AlignmentError, BadPairError, Corpus, align_file
from hf_nmt_align.linker import GivenLinks

from ..conftest import ROOT
from ..training.helpers import QUIET, ROWS

GOOD = {"source": "a b", "target": "x y", "links": "0-1", "tags": ["B-X", "O"], "spans": [[0, 1, "X"]]}
BAD = GOOD | {"target": ""}


@pytest.fixture
def pairs(write):
    return write("pairs", "".join(f"a{k % 7} b{k % 5} ||| y{k % 5} x{k % 7}\n" for k in range(99)) + "broken\n")


def test_a_stopped_call_resumes(pairs, tmp_path, monkeypatch):
    sizes, align_window, output = [], Aligner.align_window, tmp_path / "out"

    def stopped_once(self, items, progress):
        sizes.append(len(items))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return align_window(self, items, progress)

    monkeypatch.setattr(Aligner, "align_window", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        align_file(pairs, output, align=Aligner.load(method="pmi"), strict=False)
    assert not output.exists()
    assert align_file(pairs, output, align=Aligner.load(method="pmi"), strict=False) == {"pairs": 100, "bad": 1}
    assert sizes[3:] == [32, 4] and output.read_text() == "0-1 1-0\n" * 99 + "\n"


LINE, TOO_LONG = "a b ||| x y ||| 0-1\n", "a " * 5000 + "||| x ||| 0-0\n"


@pytest.fixture
def short_limit(monkeypatch):
    """Makes ready-made links refuse a long pair only when they meet it, as a model does."""
    alignment = GivenLinks._alignment

    def within_limit(self, pair):
        if len(pair.source) > 100:
            raise BadPairError("too long", pair.origin)
        return alignment(self, pair)

    monkeypatch.setattr(GivenLinks, "_alignment", within_limit)


@pytest.fixture
def stopped_at_a_long_pair(write, tmp_path, short_limit):
    """The first pass over a file does not look at lengths, so 64 pairs have been written when this one is met."""
    pairs = write("pairs", LINE * 70 + TOO_LONG + LINE * 40)
    with pytest.raises(BadPairError, match="line 71"):
        package.filter_file(pairs, tmp_path / "out")
    assert (tmp_path / "out.partial").read_text() == LINE * 64
    return pairs


def test_work_before_a_bad_pair_is_kept_for_a_call_that_skips_it(stopped_at_a_long_pair, tmp_path, caplog):
    with caplog.at_level("INFO", "hf_nmt_align"):
        counts = package.filter_file(stopped_at_a_long_pair, tmp_path / "out", strict=False)
    assert counts == {"pairs": 111, "bad": 1, "kept": 110} and "after 64 pairs" in caplog.text


def test_a_mended_input_starts_again_without_being_told(stopped_at_a_long_pair, write, tmp_path):
    package.filter_file(write("pairs", "c ||| z ||| 0-0\n"), tmp_path / "out")
    assert (tmp_path / "out").read_text() == "c ||| z ||| 0-0\n"


def test_a_strict_call_does_not_take_over_skipped_pairs(write, tmp_path, monkeypatch, short_limit):
    pairs, align_window = write("pairs", TOO_LONG + LINE * 40), GivenLinks.align_window

    def first_window_only(self, items, progress):
        return align_window(self, items, progress) if len(items) == 32 else sys.exit()

    monkeypatch.setattr(GivenLinks, "align_window", first_window_only)
    with pytest.raises(SystemExit):
        package.filter_file(pairs, tmp_path / "out", strict=False)
    with pytest.raises(AlignmentError, match="has skipped bad pairs"):
        package.filter_file(pairs, tmp_path / "out")


def test_results_can_be_handed_to_the_jobs():
    pairs = [("a, b", "x y"), ("a", "y"), ("b", "x")]
    results = list(Aligner.load(method="pmi", corpus=pairs).align(pairs))
    entries = package.build_lexicon(results[1:])
    assert [(entry["source"], entry["target"]) for entry in entries] == [("a", "y"), ("b", "x")]
    assert package.filter_pairs(results[0]) == package.filter_pairs(results[0].to_dict())


def test_a_file_of_explanations_keeps_its_labels(marian, write, tmp_path):
    align_file(write("pairs", "the door ||| die Tür"), tmp_path / "out", align=Aligner.load(marian, explain=True))
    assert len(json.loads((tmp_path / "out").read_text())["labels"]) == 2


def test_a_corpus_reads_a_generator_more_than_once():
    assert [verdict["score"] for verdict in package.filter_pairs(Corpus(iter([GOOD, GOOD])))] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda path: package.filter_pairs(path), r"give `Corpus\(path\)`"),
        (lambda path: package.build_lexicon(path), r"give `Corpus\(path\)`"),
        (lambda path: package.draw_pairs(path), r"give `Corpus\(path\)`"),
        (lambda path: package.filter_file([GOOD]), "Expected a path or a `Corpus`"),
        (lambda path: package.filter_pairs(GOOD, align="t5-small"), "`Aligner.load`"),
        (lambda path: package.run_study([GOOD], [None], path), "must be a dict"),
        (lambda path: package.run_study([GOOD], {"a": None}, path, margins=0.1), "must be a list"),
        (lambda path: package.project_file(path, path, kind="bio", links=path, tag_column=0), "count from 1"),
        (lambda path: Aligner.load(Path("nowhere")), "no folder nowhere"),
    ],
)
def test_a_likely_wrong_guess_gets_advice(pairs, call, advice):
    with pytest.raises(AlignmentError, match=advice):
        call(pairs)


def test_a_file_is_checked_before_the_model_loads_and_the_counted_corpus_is_never_overwritten(pairs, write, tmp_path):
    with pytest.raises(BadPairError, match="line 100"):
        align_file(pairs, tmp_path / "out", align=lambda: pytest.fail("it was loaded"))
    counted = write("counted", "a ||| x\n")
    with pytest.raises(AlignmentError, match="overwrite the input"):
        align_file(pairs, counted, align=Aligner.load(method="pmi", corpus=counted), strict=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["counted", "pairs"]


def test_one_models_languages_do_not_stick_to_a_corpus(write):
    corpus = Corpus(write("a.jsonl", '{"translation": {"en": "door", "de": "Tür"}}'))
    for source, target, word in (("en", "de", "door"), ("de", "en", "Tür")):
        aligner = Aligner.load(method="pmi", src_lang=source, tgt_lang=target)
        assert package.build_lexicon(corpus, align=aligner)[0]["source"] == word


@pytest.mark.slow
def test_a_launched_script_shares_the_work_of_each_call(pairs, write, tmp_path):
    script = f"""import os
from hf_nmt_align import Aligner, align_file
for name in "ab":
    counts = align_file({pairs!r}, name, align=Aligner.load(method="pmi"), strict=False)
    print(f"process {{os.environ['RANK']}} wrote {{counts['pairs']}};")"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = "--master-addr=127.0.0.1", f"--master-port={server.getsockname()[1]}"
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *address, write("run.py", script)]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(ROOT)}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=120)
    assert printed.count("process 0 wrote 100;") == printed.count("process 1 wrote 0;") == 2
    assert [(tmp_path / name).read_text() for name in "ab"] == ["0-1 1-0\n" * 99 + "\n"] * 2


@pytest.mark.parametrize(
    "job", ["word-alignment", "word-contribution", "project_markup", "project_bio", "project_spans"]
)
def test_a_bad_row_is_marked_and_has_the_keys_of_a_good_one(marian, caplog, job):
    call = pipeline(job, model=marian, return_matrix=True) if job.startswith("word") else getattr(package, job)
    with pytest.raises(BadPairError, match="item 0: the target is empty"):
        call([BAD, GOOD])
    bad, good = call([BAD, GOOD], strict=False)
    assert bad.keys() == good.keys() and good == call(GOOD) | {"error": None}
    assert bad.pop("error") == "item 0: the target is empty" and "item 0: the target is empty" in caplog.text
    assert not any(value for key, value in bad.items() if key != "shares")


def test_other_jobs_leave_a_bad_pair_out(marian, caplog):
    align = pipeline("word-alignment", model=marian)
    jobs = [
        lambda **strict: len(package.build_lexicon([BAD, GOOD], **strict)),
        lambda **strict: package.draw_pairs([BAD, GOOD], **strict).count('"sides"'),
        lambda **strict: align.calibrate([BAD, GOOD], **strict).pairs,
        lambda **strict: align.fit([BAD, GOOD], "explicit", epochs=1, **strict)["pairs"],
    ]
    for job in jobs:
        with pytest.raises(BadPairError, match="item 0"):
            job()
        assert job(strict=False) == 1
    assert caplog.text.count("1 of 2 pairs were bad and were left out") == len(jobs)


def test_silver_links_go_on_after_a_pair_that_is_too_long(caplog):
    dataset = datasets.Dataset.from_dict({"source": ["a " * 1024, "a"], "target": ["x", "x"]})
    with pytest.raises(BadPairError, match="row 1: a side has 1024 words"):
        package.add_silver_links(dataset, "fast_align")
    assert package.add_silver_links(dataset, "fast_align", strict=False)["silver_links"][:] == [[], [[0, 0]]]
    assert caplog.text.count("1024 words") == 1


def test_files_are_combined_filtered_and_projected(write, tmp_path):
    output, links = tmp_path / "out", write("links", "0-1\n0-0\n")
    package.symmetrize_files(links, write("reverse", "2-0\n\n"), output, heuristic="union", swap_reverse=True)
    assert output.read_text() == "0-1 0-2\n0-0\n"

    corpus = Corpus(write("pairs", "a ||| x y z\nb ||| y\n"), links=links)
    assert package.filter_file(corpus, output) == {"pairs": 2, "bad": 0, "kept": 1}
    assert output.read_text() == "b ||| y\n"

    sides = write("source", "<b>a</b> b\nc <i>d</i>\n"), write("target", "x y\nz\n")
    assert package.project_file(*sides, output, kind="markup", links=links) == {"pairs": 2, "bad": 0, "problems": 1}
    assert output.read_text() == "x <b>y</b>\nz<i></i>\n"
    with pytest.raises(AlignmentError, match="either an aligner"):
        package.project_file(*sides, output, kind="markup")


def test_the_study_takes_pairs_and_aligners(marian, tmp_path):
    rows, aligner = [row | {"gold_links": row["silver_links"]} for row in ROWS[:3]], Aligner.load(marian, heads="0:1:0")
    study = package.run_study([BAD, *rows], {"tiny": aligner}, tmp_path, sample_pairs=0, strict=False)
    expected = package.alignment_error_rate([r.links for r in aligner.align(rows)], [row["gold_links"] for row in rows])
    assert (study["model"], study["test_pairs"], study["methods"]["attention"]["aer"]) == ("tiny", 3, expected.aer)
    assert json.loads((tmp_path / "study.json").read_text()) == study and (tmp_path / "report.html").exists()


def test_a_recipe_takes_python_values_and_stores_them_as_the_command_does(marian, write, tmp_path):
    train, recipe = write("train.jsonl", json.dumps(ROWS[0])), write("r.yaml", "model: absent\nmax_words: 1\n")
    options = {"max_steps": 1, "alignment_heads": [0, 2], "alignment_shift": True, "max_words": None}
    package.run_recipe(recipe, model=Path(marian), train=train, output_dir=tmp_path / "run", **QUIET, **options)
    stored = json.loads((tmp_path / "run/recipe.json").read_text())["options"]
    assert [stored.get(name) for name in options] == ["1", ["0", "2"], "true", None]
    assert Aligner.load(tmp_path / "run").settings["heads"] == ((1, 0, 1), (1, 2, 1))
