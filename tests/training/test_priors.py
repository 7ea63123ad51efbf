"""Rows without links get priors, once, from all the processes together. A stream gets them as it passes."""

import json
from itertools import cycle

import datasets
import pytest
import torch
import transformers as hf

from hf_nmt_align import Aligner, AlignmentTrainer, AlignmentTrainingArguments

from .. import tiny
from ..conftest import ROOT, T5_SMALL
from .helpers import ONE_STEP, QUIET, ROWS, assert_same_update, launch, linked_texts, tokenised, update, weights
from .two_processes import CASES, train

TEXT = [{"source": row["source"], "target": row["target"]} for row in ROWS]
IN_ORDER = QUIET | ONE_STEP | {"train_sampling_strategy": "sequential"}


@pytest.fixture
def aligned(monkeypatch, tmp_path):
    """The sources that any aligner is asked to align, with an empty cache."""
    monkeypatch.setenv("NMT_ALIGN_CACHE", str(tmp_path / "cache"))
    sources, align = [], Aligner.align_window

    def spy(self, pairs, progress=None):
        sources.extend(pair.source.text for pair in pairs)
        return align(self, pairs, progress)

    monkeypatch.setattr(Aligner, "align_window", spy)
    return sources


@pytest.fixture
def make(marian, tiny_folder, tmp_path):
    def make(rows, eval_rows=None, **options):
        args = AlignmentTrainingArguments(str(tmp_path / "run"), **IN_ORDER | options)
        return AlignmentTrainer(marian, args, None, rows, eval_rows, silver_aligner=tiny_folder("bert"))

    return make


def test_only_rows_without_links_get_priors_and_only_once(make, aligned, capsys):
    first = linked_texts(make([ROWS[0], *TEXT[1:6], ROWS[6]]))
    assert aligned == [row["source"] for row in TEXT[1:6]] and any(first[1:6])
    assert (first[0], first[6]) == ({"die": "the", "grüne": "green", "Tür": "door"}, {})
    assert "Making priors" in capsys.readouterr().err

    aligned.clear()
    assert linked_texts(make(TEXT[5:0:-1] + TEXT[7:]))[:5] == first[5:0:-1]
    assert aligned == [TEXT[7]["source"]]


def test_a_damaged_cache_only_costs_time(make, aligned, tmp_path, caplog):
    expected = linked_texts(make(TEXT))
    (database,) = tmp_path.glob("cache/silver/*")
    database.write_bytes(b"not a database" * 100)
    assert linked_texts(make(TEXT)) == expected and caplog.text.count("Could not use the cache") == 1


def test_an_evaluation_set_gets_priors_only_if_the_training_set_did(make):
    assert "eval_silver_aer" in make(TEXT, TEXT[:3]).evaluate()
    assert "eval_silver_aer" not in make(ROWS, TEXT[:3]).evaluate()


def test_ids_alone_get_the_priors_of_their_text(family, tiny_folder, tmp_path):
    model, tokenizer = tiny.load(tiny_folder(family))
    args = AlignmentTrainingArguments(str(tmp_path), **IN_ORDER, **tiny.LANGUAGES)
    links = []
    for rows in (TEXT, tokenised(family, tokenizer, keep_text=False)):
        trainer = AlignmentTrainer(model, args, None, rows, None, tokenizer, silver_aligner=tiny_folder("bert"))
        links.append(next(iter(trainer.get_train_dataloader()))["links"])
    assert links[0].any() and links[0].equal(links[1])


@pytest.mark.slow
def test_the_default_aligner_links_raw_text_from_its_ids(tmp_path):
    tokenizer = hf.AutoTokenizer.from_pretrained(T5_SMALL)
    texts = [("The green door.", "La porte verte."), ("A red car.", "Une voiture rouge.")]
    rows = [tokenizer(f"into French: {source}", text_target=target) for source, target in texts]
    trainer = AlignmentTrainer(T5_SMALL, hf.Seq2SeqTrainingArguments(str(tmp_path), **IN_ORDER), None, rows)
    assert linked_texts(trainer)[0] == {"La": "The", "porte": "door", "verte": "green", ".": "."}
    assert trainer.current_aligner().settings.prefix == "into French:"


class Once(torch.utils.data.IterableDataset):
    def __init__(self, rows):
        self.rows = iter(rows)

    def __iter__(self):
        yield from self.rows


@pytest.mark.parametrize("options", [{}, {"max_batch_tokens": 60, "gradient_accumulation_steps": 8}], ids=str)
def test_a_stream_makes_the_update_of_its_rows_even_if_it_can_be_read_only_once(make, options):
    rows = [*TEXT[:3], {"source": "", "target": "x"}, *TEXT[3:7]]
    assert_same_update(update(make(rows)), update(make(Once(rows), **options)))


def test_a_stream_with_a_length_is_trained_by_epochs(make):
    class Counted(Once):
        def __len__(self):
            return len(ROWS)

    assert make(Counted(ROWS), max_steps=-1, num_train_epochs=1, per_device_train_batch_size=3).train().global_step == 3


def test_an_endless_stream_trains_and_saves(make, tmp_path):
    trainer = make(Once(cycle(ROWS)), datasets.Dataset.from_list(ROWS).to_iterable_dataset(), max_steps=3)
    assert trainer.train().global_step == 3 and "eval_silver_aer" in trainer.evaluate()
    trainer.save_model()
    assert Aligner.load(tmp_path / "run").settings["heads"]


def test_a_stream_resumes_to_the_same_weights(make, tmp_path):
    def run(checkpoint=None):
        stream = datasets.Dataset.from_list(TEXT).to_iterable_dataset()
        schedule = {"max_steps": 4, "save_strategy": "steps", "save_steps": 2, "learning_rate": 0.1}
        trainer = make(stream, per_device_train_batch_size=2, **schedule)
        trainer.train(checkpoint)
        return weights(trainer.model)

    assert run().equal(run(tmp_path / "run/checkpoint-2"))


@pytest.mark.slow
def test_two_processes_share_the_priors_and_make_the_updates_of_one(marian, tiny_folder, tmp_path):
    encoder = tiny_folder("bert")
    launch("-m", "tests.training.two_processes", marian, encoder, tmp_path, PYTHONPATH=str(ROOT))
    start = weights(tiny.load(marian)[0])
    for case in CASES:
        alone = train(case, marian, encoder, tmp_path / "alone", processes=1)
        assert_same_update(weights(alone.model) - start, weights(tiny.load(tmp_path / case)[0]) - start)
        first, second = (json.loads((tmp_path / f"{case}-{rank}.json").read_text()) for rank in (0, 1))
        assert first["aligned"] and second["aligned"] and not set(first["aligned"]) & set(second["aligned"])
        assert first["scored"] and not second["scored"]  # only one process chooses the heads
