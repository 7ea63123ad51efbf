import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align import DataCollatorForAlignment, load_corpus
from hf_nmt_align.training.loss import prior_distribution
from hf_nmt_align.training.rows.sampler import TokenBudgetSampler

from .. import tiny
from .helpers import ROWS, make_trainer, tokenised


def test_each_target_piece_gets_a_distribution_over_both_words_pieces(family, tiny_folder):
    model, tokenizer = tiny.load(tiny_folder(family))
    batch = DataCollatorForAlignment(tokenizer, model, "en", "de")([ROWS[1], ROWS[2]])
    encoded, prior = batch["pairs"], prior_distribution(batch["links"], batch["attention_mask"].bool())[0]
    sources = [k for k, word in enumerate(encoded.source.words[0]) if word >= 0]
    targets = [k for k, word in enumerate(encoded.target.words[0]) if word >= 0]
    assert len(sources) > 2 and len(targets) > 1
    assert prior[targets][:, sources].flatten().tolist() == pytest.approx(
        [1 / len(sources)] * len(sources) * len(targets)
    )
    assert prior.sum().item() == pytest.approx(len(targets))


def test_truncation_keeps_the_end_token_and_counts_the_lost_links(marian, tmp_path, caplog):
    length = len(tiny.load(marian)[1]("the door")["input_ids"])
    row = {"source": "the door is open", "target": "x", "silver_links": [[1, 0], [2, 0], [3, 0]]}
    trainer = make_trainer(marian, tmp_path, [row], max_length=length)
    assert trainer.data_collator([row])["input_ids"].tolist() == [trainer.processing_class("the door")["input_ids"]]
    assert "dropped 2 links, in 1 pairs" in caplog.text


def test_rows_of_ids_give_the_batch_of_their_text(family, tiny_folder):
    model, tokenizer = tiny.load(tiny_folder(family))
    collator = DataCollatorForAlignment(tokenizer, model, "en", "de")
    from_text, from_ids = collator(ROWS), collator(tokenised(family, tokenizer))
    assert all(from_text[name].equal(from_ids[name]) for name in from_text.keys() - {"pairs"})


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(30, 200))
def test_every_epoch_has_all_pairs_in_as_many_batches(lengths, budget):
    sampler = TokenBudgetSampler(lengths, budget, seed=0)
    for epoch in range(3):
        sampler.set_epoch(epoch)
        batches = list(sampler)
        assert batches == list(sampler) and len(batches) == len(sampler)
        assert sorted(k for batch in batches for k in batch) == list(range(len(lengths)))
        assert all(len(batch) * max(lengths[k] for k in batch) <= budget for batch in batches)


def test_the_order_follows_the_seed_and_the_epoch():
    def order(seed, epoch):
        sampler = TokenBudgetSampler([5] * 20, 10, seed)
        sampler.set_epoch(epoch)
        return list(sampler)

    assert order(1, 0) != order(0, 0) == order(0, 0) != order(0, 1)


def test_a_typed_tag_in_raw_text_does_not_shift_the_links(tiny_folder, write):
    model, tokenizer = tiny.load(tiny_folder("marian-multi"))
    (row,) = load_corpus(
        write("a.txt", ">>deu<< the door ||| die Tür\n"), silver_links=write("links", "6-1\n"), raw=True
    )
    batch = DataCollatorForAlignment(tokenizer, model)([row])
    assert tokenizer.decode(batch["input_ids"][0, batch["links"][0].any(0)]).strip("▁") == "door"


def test_a_worker_process_can_be_sent_the_collator(marian):
    collator = DataCollatorForAlignment(*reversed(tiny.load(marian)))
    assert pickle.loads(pickle.dumps(collator))(ROWS)["links"].equal(collator(ROWS)["links"])
