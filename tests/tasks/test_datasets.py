"""Every job takes a dataset and gives one back, and works inside `map`."""

import datasets
import pytest
from datasets.fingerprint import Hasher
from transformers import pipeline

from hf_nmt_align import (
    Aligner,
    add_silver_links,
    alignment_error_rate,
    filter_pairs,
    load_corpus,
    project_bio,
    project_markup,
    project_spans,
)
from hf_nmt_align.io import dataset_results

TAGS = datasets.List(datasets.ClassLabel(names=["O", "B-LOC", "I-LOC"]))
WAYS = {
    "whole": lambda data, job: job(data),
    "splits": lambda data, job: job(datasets.DatasetDict(test=data))["test"],
    "shuffled": lambda data, job: job(data.shuffle(seed=0)).sort("id"),
    "rows": lambda data, job: data.map(job),
    "rows written singly": lambda data, job: data.map(job, writer_batch_size=1),
    "batches": lambda data, job: data.map(job, batched=True),
    "batches of one": lambda data, job: data.map(job, batched=True, batch_size=1),
}


@pytest.fixture(params=WAYS)
def run(request):
    """Runs a job on rows that are plain at first, so that later ones have values of new types."""

    def run(job, features=None, **columns):
        data = datasets.Dataset.from_dict({"id": [0, 1, 2], **columns})
        for name, feature in {"id": datasets.ClassLabel(names=list("abc")), **(features or {})}.items():
            data = data.cast_column(name, feature)
        result = WAYS[request.param](data, lambda pairs: job(pairs, strict=False))
        assert result.features["id"] == data.features["id"] and result["id"][:] == [0, 1, 2]
        assert [error is None for error in result["error"]] == [True, True, False]
        return result

    return run


def test_bio(run):
    source = {"tokens": [["in", "Paris"]] * 3, "ner_tags": [[0, 1]] * 3}
    result = run(
        project_bio, {"ner_tags": TAGS}, **source, target=["à la ville", "à", ""], links=["1-1 1-2", "0-0", ""]
    )
    assert result.features["ner_tags"] == TAGS
    assert result["ner_tags"][:] == result["tags"][:] == [[0, 1, 2], [0], []]
    assert (result[0]["tokens"], result[0]["source_tokens"]) == (["à", "la", "ville"], ["in", "Paris"])
    assert result[1]["unplaced"][0]["reason"] == "no links"


def test_spans(run):
    span = {"start": 3, "end": 8, "label": 4, "wikidata": "Q90"}
    result = run(
        project_spans,
        text=["in Paris"] * 3,
        spans=[[], [span], [span]],
        target=["x", "à Paris", ""],
        links=["", "1-1", ""],
    )
    assert result[1]["spans"] == [span | {"start": 2, "end": 7, "text": "Paris", "source_text": "Paris", "score": 1}]
    assert (result[1]["text"], result[2]["source_text"], result[2]["source_spans"]) == ("à Paris", "in Paris", [span])


def test_markup(run):
    result = run(project_markup, source=["a", "a <b>b</b>", "<b>a"], target=["x", "y x", "z"], links=["", "1-0", ""])
    assert result["target"][:] == ["x", "<b>y</b> x", "z"]
    assert [element["text"] for element in result[1]["elements"]] == ["y"]


def test_filter(run):
    result = run(filter_pairs, source=["a", "a", "a"], target=["x", "x", ""], links=["", "0-0", ""])
    assert result["keep"][:] == [False, True, False]


def test_pipeline(run, marian):
    align = pipeline("word-alignment", model=marian)
    result = run(align, source=["the", "the door", "a"], target=["die", "die Tür", ""])
    assert result[1]["links"] == align("the door", "die Tür")["links"] and result[2]["source"] == "a"


def test_silver_links_of_splits(marian):
    data = datasets.Dataset.from_dict({"source": ["the door", "a"], "target": ["die Tür", ""]})
    aligner = Aligner.load(marian)
    result = add_silver_links(datasets.DatasetDict(train=data, test=data.select([1])), aligner, strict=False)
    assert result["train"][0]["silver_links"] == add_silver_links(data, aligner)[0]["silver_links"]
    assert result["test"][:] == data[1:] | {"silver_links": [[]], "error": ["the target is empty"]}


def test_a_function_in_map_sees_python_values():
    data = datasets.Dataset.from_dict({"source": ["<b>a</b>"], "target": ["x"], "links": ["0-0"]})
    assert data.map(lambda row: {"tag": project_markup(row)["elements"][0]["tag"]})[0]["tag"] == "<b>"
    batched = data.map(lambda rows: {"n": list(map(len, project_markup(rows)["elements"]))}, batched=True)
    assert batched[0]["n"] == 1


def test_the_hash_follows_the_weights_and_settings_without_pickling_them(marian):
    first, second = (pipeline("word-alignment", model=marian) for _ in range(2))
    assert Hasher.hash(first) == Hasher.hash(second)
    assert len(datasets.utils.py_utils.dumps(first)) < 2000
    assert Hasher.hash(first.aligner) != Hasher.hash(first.aligner.with_options(threshold=0.123))
    next(second.model.parameters()).data += 1
    assert Hasher.hash(first) != Hasher.hash(second)


def test_results_are_scored_against_a_corpus_with_its_possible_links(write):
    corpus = load_corpus(write("a.txt", "a b ||| x y\n"), gold_links=write("gold", "0-0 1p1\n"))
    assert alignment_error_rate(iter([{"links": [[0, 0], [1, 1]]}]), corpus).aer == 0
    assert alignment_error_rate([{"links": [[0, 0], [0, 1], [1, 1]]}], corpus).aer == 25


@pytest.mark.parametrize("way", WAYS)
def test_the_users_columns_stay_and_a_clash_is_named(way, marian, caplog):
    own = {"id": [0], "source": [["the", "door"]], "target": ["die Tür"], "score": [7], "error": ["typo"]}
    data, align = datasets.Dataset.from_dict(own | {"links": ["1-0"]}), pipeline("word-alignment", model=marian)
    dataset_results._warn_once.cache_clear()
    result = WAYS[way](data, lambda pairs: align(pairs, strict=False))
    expected = align({"source": ["the", "door"], "target": "die Tür"})
    assert result.select_columns(list(own))[:] == own
    assert [result[0][name] for name in ("result_score", "result_error")] == [expected["score"], None]
    assert (result[0]["links"], result[0]["input_links"]) == (expected["links"], "1-0")
    assert "its own column `score`, so that result is in `result_score`" in caplog.text
    assert filter_pairs(result).select_columns(list(own))[:] == own


def test_only_our_own_earlier_results_are_replaced(marian, caplog):
    data = datasets.Dataset.from_dict({"source": ["the door"], "target": ["die Tür"], "reason": ["mine"]})
    aligned = pipeline("word-alignment", model=marian)(data)
    (judged,), verdict = filter_pairs(aligned), filter_pairs(aligned[0])
    assert (judged["score"], judged["reason"], judged["result_reason"]) == (verdict["score"], "mine", verdict["reason"])
    assert "`score`" not in caplog.text
    silver = add_silver_links(data.rename_column("reason", "error"), Aligner.load(marian), strict=False)
    assert (silver[0]["error"], silver[0]["result_error"]) == ("mine", None)


def test_the_format_stays():
    data = datasets.Dataset.from_dict({"id": [4], "source": ["a"], "target": ["x"], "links": ["0-0"]})
    (row,) = filter_pairs(data.with_format("numpy", columns=["id"]))
    assert (row["id"].dtype, row["keep"].dtype, "source" in row) == ("int64", "bool", False)


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("job", ["word-alignment", "word-contribution", filter_pairs, project_markup, project_bio])
def test_an_empty_split_gets_the_columns_of_the_others(marian, job, strict):
    row = {"source": "the door", "target": "die Tür", "links": "0-0", "tokens": ["a"], "ner_tags": ["B-X"]}
    data = datasets.Dataset.from_list([row])
    job = pipeline(job, model=marian) if isinstance(job, str) else job
    result = job(datasets.DatasetDict(full=data, empty=data.select([])), strict=strict)
    assert result["empty"].features == result["full"].features and len(result["empty"]) == 0
