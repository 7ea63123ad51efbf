"""`project` on files that are written back whole, apart from bilingual ones."""

import json

import datasets
import pytest

from hf_nmt_align import AlignmentError, BadPairError, project_bio, project_file, project_spans, project_squad

CONTEXT, TRANSLATED = "The bridge opened in 1932.", "Die Brücke wurde 1932 eröffnet."
YEAR, BRIDGE = {"text": "1932", "answer_start": 21}, {"text": "bridge", "answer_start": 4}


def nested(context, *questions):
    return {"version": "1.1", "data": [{"title": "T", "paragraphs": [{"context": context, "qas": list(questions)}]}]}


@pytest.mark.parametrize("indent", [None, 2])
def test_nested_squad_comes_back_in_the_targets_shape_and_order(default_aligner, write, tmp_path, indent):
    impossible = {"id": "c", "answers": [], "plausible_answers": [YEAR], "is_impossible": True}
    source = nested(CONTEXT, {"id": "a", "answers": [YEAR, YEAR]}, {"id": "b", "answers": [BRIDGE]}, impossible)
    target = nested(TRANSLATED, {"id": "b", "question": "Was?"}, {"id": "a", "answers": [YEAR]}, {"id": "c"})
    paths = [write(name, json.dumps(data, indent=indent)) for name, data in (("en.json", source), ("de.json", target))]
    project_file(*paths, tmp_path / "out.json", kind="squad", align=default_aligner)
    year = {"text": "1932", "answer_start": 17}
    expected = nested(
        TRANSLATED,
        {"id": "b", "question": "Was?", "answers": [{"text": "Brücke", "answer_start": 4}]},
        {"id": "a", "answers": [year, year]},
        impossible | {"plausible_answers": [year]},
    )
    assert json.loads((tmp_path / "out.json").read_text()) == expected
    assert project_squad(source, target, align=default_aligner) == expected != target
    assert not list(tmp_path.glob("out.json.*"))


def test_squad_rows(default_aligner, write, cli):
    source = [{"id": name, "context": CONTEXT, "answers": {"text": ["1932"], "answer_start": [21]}} for name in "ab"]
    target = [{"id": name, "context": TRANSLATED} for name in "ab"]
    expected = [row | {"answers": {"text": ["1932"], "answer_start": [17]}} for row in target]
    paths = [write(f"{k}.jsonl", "\n".join(map(json.dumps, rows))) for k, rows in enumerate((source, target))]
    printed = cli("project", *paths, "--kind", "squad", "--links", write("links", "1-1 4-3\n"))
    assert list(map(json.loads, printed.lines)) == expected
    sides = [datasets.DatasetDict(test=datasets.Dataset.from_list(rows)) for rows in (source, target)]
    assert project_squad(*sides, align=default_aligner)["test"].to_list() == expected


def test_a_faulty_answer_costs_only_its_own_question(default_aligner):
    source = [{"id": k, "context": CONTEXT, "answers": [YEAR | {"answer_start": k}]} for k in (20, 21)]
    target = [{"id": k, "context": TRANSLATED} for k in (20, 21)]
    with pytest.raises(BadPairError, match=r"question '20'.* covers ' 193'"):
        project_squad(source, target, align=default_aligner)
    bad, good = project_squad(source, target, align=default_aligner, strict=False)
    assert (bad["answers"], "covers" in bad["error"], good["answers"][0]["answer_start"]) == ([], True, 17)
    with pytest.raises(AlignmentError, match=r"1 id.* such as 'x'"):
        project_squad(source, [{"id": "x", "context": TRANSLATED}], align=default_aligner)


def test_a_context_longer_than_the_model_takes(default_aligner):
    before, after = "It rained all day. " * 130, "Es regnete den ganzen Tag. " * 130
    source = {"context": before + CONTEXT, "answers": [YEAR | {"answer_start": len(before) + 21}]}
    filled = project_squad(source, {"context": after + TRANSLATED}, align=default_aligner)
    assert filled["answers"] == [{"text": "1932", "answer_start": len(after) + 17}]


def test_a_chinese_year_takes_its_unit(default_aligner):
    filled = project_squad(
        {"context": CONTEXT, "answers": [YEAR]}, {"context": "这座桥于 1932 年开通。"}, align=default_aligner
    )
    assert filled["answers"] == [{"text": "1932 年", "answer_start": 5}]


@pytest.mark.parametrize(
    "target",
    ["# x y\n\nx\ny\n\n```\na *b*\n```\n\n- x y\n- x y\n", "x y\n\nx\ny\n\n```\na *b*\n```\n\nx y\nx y\n"],
    ids=["with block marks", "without"],
)
def test_a_markdown_document(cli, write, target):
    source = write("en.md", "# a *b*\n\n[a\nb](u)\n\n```\na *b*\n```\n\n- **a** b\n- a b\n")
    printed = cli(
        "project", source, write("de.md", target), "--kind", "markdown", "--links", write("l", "0-0 1-1\n" * 4)
    )
    assert printed.out == "# x *y*\n\n[x\ny](u)\n\n```\na *b*\n```\n\n- **x** y\n- x y\n"


def test_markdown_documents_that_differ_in_their_blocks(refused, write):
    message = refused("project", write("en.md", "a\n\nb\n"), write("de.md", "x\n"), "--kind", "markdown")
    assert "has 2 paragraphs" in message


def test_json_lines_can_hold_a_line_break(cli, write):
    row = {"id": 7, "source": "See <a\nhref='h'>help</a>.", "target": "Siehe Hilfe."}
    (line,) = cli("project", write("a.jsonl", json.dumps(row)), "--links", write("l", "0-0 1-1\n")).lines
    assert json.loads(line) == row | {"target": "Siehe <a\nhref='h'>Hilfe</a>."}


@pytest.mark.parametrize(
    ("source", "target", "options", "expected"),
    [
        ("Italy", "d'Italie", {}, (2, 8, "Italie")),
        ("O'Brien", "O'Brien", {}, (0, 7, "O'Brien")),
        ("L'Oréal", "L'Oréal", {}, (0, 7, "L'Oréal")),
        ("Seoul", "서울에", {}, (0, 3, "서울에")),
        ("Seoul", "서울에", {"trim_suffixes": True}, (0, 2, "서울")),
        ("Ankara", "Ankara'da", {"trim_suffixes": True}, (0, 6, "Ankara")),
    ],
)
def test_a_span_may_be_a_part_of_a_word(source, target, options, expected):
    pair = {"source": source, "spans": [[0, len(source), "X"]], "target": target, "links": "0-0"}
    (span,) = project_spans(pair, **options)["spans"]
    assert (span["start"], span["end"], span["text"]) == expected


def test_bio_tags_on_a_raw_target(cli, write):
    pair = {"source": "of Parliament for", "tags": ["O", "B-ORG", "O"], "target": "des Parlaments, für"}
    assert project_bio(pair | {"links": "0-0 1-1 2-3"}, raw=True)["tags"] == ["O", "B-ORG", "O", "O"]
    files = write("en", "of O\nParliament B-ORG\nfor O\n"), write("de", pair["target"]), "--links", write("l", "1-1\n")
    assert cli("project", *files, "--kind", "bio", "--raw").out == "des\tO\nParlaments\tB-ORG\n,\tO\nfür\tO\n\n"
