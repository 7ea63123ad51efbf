import json

import datasets
import pytest

from hf_nmt_align import BadPairError, project_bio, project_markup, project_spans

ROW = {"source": ["New York", "is", "big"], "target": ["groß", "ist", "New", "York"], "links": "0-2 0-3 1-1"}


def test_bio_keeps_the_tokens_and_reports_what_it_cannot_place():
    result = project_bio(ROW | {"tags": ["I-LOC", "O", "B-SIZE"]})
    assert result["tokens"] == ROW["target"] and result["tags"] == ["O", "O", "B-LOC", "I-LOC"]
    span = {"start": 2, "end": 4, "label": "LOC", "text": "New York", "score": 1.0, "source_text": "New York"}
    assert result["spans"] == [span]
    assert result["unplaced"] == [{"start": 2, "end": 3, "label": "SIZE", "text": "big", "reason": "no links"}]


def test_a_class_label_column_comes_back_as_numbers():
    names = datasets.List(datasets.ClassLabel(names=["O", "B-LOC", "I-LOC"]))
    table = datasets.Dataset.from_list([ROW | {"ner_tags": [1, 0, 0]}]).cast_column("ner_tags", names)
    assert [result["tags"] for result in project_bio(table.rename_column("source", "tokens"))] == [[0, 0, 1, 2]]
    id2label = {0: "O", 1: "B-LOC", 2: "I-LOC"}
    for given in (
        id2label,
        json.loads(json.dumps(id2label)),
        {v: k for k, v in id2label.items()},
        names,
        names.feature,
    ):
        assert project_bio(table[0], tag_names=given)["tags"] == [0, 0, 1, 2]
    with pytest.raises(BadPairError, match="tag_names"):
        project_bio(table[0])


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("S-LOC B-X E-X", "O S-X B-LOC E-LOC"),
        ("U-LOC U-X U-X", "O U-X B-LOC L-LOC"),
        ("B-LOC B-X I-X", "O B-X B-LOC I-LOC"),
        ("B-X B-X O", "O B-X B-X I-X"),
        ("B-X E-X O", "O B-X I-X E-X"),
    ],
)
def test_the_tags_keep_their_scheme(tags, expected):
    assert project_bio(ROW | {"tags": tags.split()})["tags"] == expected.split()


def test_rows_and_columns_of_pandas_and_datasets():
    table = datasets.Dataset.from_list([ROW | {"tags": ["B-LOC", "O", "O"]}]).rename_column("links", "gold_links")
    assert table.to_pandas().apply(project_bio, axis=1)[0]["tags"] == ["O", "O", "B-LOC", "I-LOC"]
    texts = datasets.Dataset.from_dict({"a": ["x"], "b": ["y"]})
    assert project_markup(texts["a"], texts["b"])[0]["target"] == "y"


def test_an_unsegmented_target_is_reported(caplog):
    project_bio({"source": "Paris", "tags": ["B-LOC"], "target": "我爱巴黎。", "links": "0-0"})
    assert "without spaces" in caplog.text


def test_spans_that_share_a_source_word_stay_apart():
    result = project_spans({"text": "5kg", "target": "5kg", "links": "0-0", "spans": [[0, 1, "N"], [1, 3, "UNIT"]]})
    assert len(result["spans"]) == 1 and result["unplaced"][0]["reason"] == "collision"


@pytest.mark.parametrize(
    "columns",
    [
        {"spans": [], "entities": [[0, 3, "X"]]},
        {"spans": {"sc": []}, "ents": [{"start": 0, "end": 3, "label": "X"}]},
        {"label": [{"start": 0, "end": 3, "labels": ["X"]}]},
    ],
)
def test_annotation_exports(columns):
    assert [span["label"] for span in project_spans(ROW | columns)["spans"]] == ["X"]


def test_a_collision_goes_to_the_higher_score():
    row = {"source": "EU citizens", "target": "Unionsbürger", "links": [[0, 0], [1, 0]], "scores": [0.6, 0.9]}
    result = project_bio(row | {"tags": ["B-ORG", "B-PER"]})
    assert result["tags"] == ["B-PER"] and result["unplaced"][0]["reason"] == "collision"


def test_spans_count_characters_and_keep_their_other_keys(default_aligner):
    row = {"text": "😀 Greetings from Cologne", "target": "😀 Grüße aus Köln"}
    result = project_spans(row | {"spans": [{"start": 17, "end": 24, "label": "LOC", "id": 7}]}, align=default_aligner)
    (span,) = result["spans"]
    assert (span["start"], span["end"], span["text"], span["id"]) == (12, 16, "Köln", 7) and 0.8 < span["score"] <= 1
    saved = json.loads(json.dumps(default_aligner(row["text"], row["target"])))
    assert project_spans([saved | {"spans": [[17, 24, "LOC"]]}])[0]["spans"][0]["score"] == span["score"]


@pytest.mark.parametrize(
    ("project", "extra", "cause"),
    [
        (project_bio, {"tags": ["O"]}, "a tag for each of the 3"),
        (project_bio, {"tags": ["X-LOC", "O", "O"]}, "not a BIO tag"),
        (project_bio, {}, "no 'tags' or 'ner_tags'"),
        (project_spans, {"spans": [[3, 99, "X"]]}, "start < end <= 15"),
        (project_spans, {"spans": [{"start": 1, "end": 4, "text": "New"}]}, "covers 'ew '"),
        (project_spans, {"spans": [[0, 3, "X"]], "links": None}, "has no `links`"),
        (project_spans, {"spans": [[0, 3, "X"]], "links": [[0, 0]], "scores": [2]}, "from 0 to 1"),
    ],
)
def test_bad_rows(project, extra, cause):
    with pytest.raises(BadPairError, match=f"item 0: .*{cause}"):
        project([ROW | extra])


def conllu(*tokens):
    """From each token's word and MISC cell."""
    return "".join(f"{k}\t" + token.replace(" ", "\t_" * 7 + "\t") + "\n" for k, token in enumerate(tokens, 1)) + "\n"


SOURCES = [
    conllu("Anna A=b|NER=B-PER", "#sings _") + conllu("Hi NER=O"),
    "Anna\tB-PER\n#sings\tO\n\nHi\tO\n",
    "\ufeffAnna\tB-PER\t\r\n#sings\tO\r\n \r\n\r\nHi\tO",
    "word tag\n# newdoc\nAnna B-PER\n#sings O\n\nHi O\n",
    "1\tAnna\tB-PER\tO\n2\t#sings\tO\tO\n\n1\tHi\tO\tO\n",
    "-DOCSTART- -X- O O\n\nAnna NNP B-NP B-PER\n#sings VB B-VP O\n\nHi UH O O\n\n",
    "# id = 1\n1\tAnna\tB-PER\t-\n2\t#sings\tO\t-\n\n# a note\n1\tHi\tO\t-\n",
]
TARGETS = {
    "singt\nAnna\n\nHallo\n": "singt\tO\nAnna\tB-PER\n\nHallo\tO\n\n",
    "singt Anna\nHallo\n": "singt\tO\nAnna\tB-PER\n\nHallo\tO\n\n",
    "singt Anna\t\nHallo\n\n": "singt\tO\nAnna\tB-PER\n\nHallo\tO\n\n",
    "singt B-PER\nAnna O\n\nHallo O\n": "singt O\nAnna B-PER\n\nHallo O\n\n",
    "singt B-VC O\nAnna B-NC O\n\nHallo O O\n": "singt B-VC O\nAnna B-NC B-PER\n\nHallo O O\n\n",
    "singt B-VC\nAnna B-NC\n\nHallo O\n": "singt B-VC O\nAnna B-NC B-PER\n\nHallo O O\n\n",
    conllu("x _", "Anna SpaceAfter=No") + conllu("y NER=B-X"): (
        conllu("x NER=O", "Anna SpaceAfter=No|NER=B-PER") + conllu("y NER=O")
    ),
    "# a = 1\n1\tx\tV\n2\tAnna\tN\n\n1\ty\tI\n": "# a = 1\n1\tx\tV\tO\n2\tAnna\tN\tB-PER\n\n1\ty\tI\tO\n\n",
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("target", TARGETS)
def test_conll_files(cli, write, source, target):
    files = write("a", source), write("b", target)
    run = cli("project", *files, "--kind", "bio", "--links", write("links", "0-1 1-0\n0-0\n"))
    assert (run.code, run.out) == (0, TARGETS[target])
    if "O\tO" in source or "B-NP" in source:
        assert "several columns" in run.err
    else:
        assert run.err == ""


def test_conll_faults(cli, refused, write):
    def run(source, target, command=refused):
        return command(
            "project", write("a", source), write("b", target), "--kind", "bio", "--links", write("c", "0-0\n0-0")
        )

    assert "has 2 sentences, but" in run("a\tO\n\nb\tO\n", "x\n")
    assert "no column of BIO tags" in run("a\n\nb\n", "x\n\ny\n")
    assert "no column of BIO tags" in run("a\tLOC\n" + "b\tO\n" * 9 + "\nc\tO\n", "x\n\ny\n")
    assert "holds JSON lines" in run("a\tO\n\nb\tO\n", '{"tokens": ["x"]}\n' * 2)
    bad = run("a\tB-X\nb\tO\nc\tO\n\nd\tPER\n", "x\n\ny\n", cli)
    assert bad.out == "x\tB-X\n\n" and "line 5: 'PER' is not a BIO tag" in bad.err


@pytest.mark.parametrize(
    "target", ["Köln, ja\n", '{"text": "Köln, ja"}\n', '{"text": "Yes", "translation": "Köln, ja"}\n']
)
def test_span_files(cli, write, target):
    source = write(
        "a",
        '{"text": "Yes, Cologne", "source": "wiki", "label": [{"start_offset": 5, "end_offset": 12}, [0, 3, "X"]]}\n',
    )
    links = write("c", '{"links": [[2, 0]], "scores": [0.5]}\n')
    run = cli("project", source, write("b", target), "--kind", "spans", "--links", links)
    (span,) = json.loads(run.out)["spans"]
    assert (span["start"], span["end"], span["score"]) == (0, 4, 0.5)
    assert "line 1: X 'Yes' has no place in the target" in run.err


def test_span_files_with_gaps_or_out_of_step(cli, refused, write):
    def run(source, command=refused):
        targets = write("b", '{"id": 2, "text": "x"}\n{"id": 1, "text": "y"}\n')
        return command("project", write("a", source), targets, "--kind", "spans", "--links", write("c", "0-0\n0-0\n"))

    done = run('{"id": 1, "text": "a"}\n{"id": 2, "text": "b", "ents": [[0, 1, "X"]]}\n', cli)
    assert [len(json.loads(line)["spans"]) for line in done.lines] == [0, 1]
    assert done.err.count("paired by their order") == 1
    assert "no 'spans' or" in run('{"text": "a", "marks": []}\n' * 2)
    assert "JSON array" in run('[\n{"text": "a"}\n]\n')
