"""Whatever the bytes, a reader gives a result or an `AlignmentError`, which a command shows as one message."""

import gzip
import io
import json

import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_nmt_align import AlignmentError, filter_pairs, project_bio, project_markup, project_spans
from hf_nmt_align.core.settings import SETTING_NAMES, AlignmentSettings

fuzz = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

ANYWHERE = ["\n", "\n", "\r", "\t", " ", " ", "a", "é", "0", "1", "9" * 5000, "\x00", "\ufeff", "\u2028", "²", '"']
TABLE = [
    "source",
    "target",
    "links",
    "en",
    "fr",
    ",",
    ";",
    "|||",
    "0-0",
    "sep=",
    "a,b\n",
    "a\tb\n",
    "a ||| b ||| 0-0\n",
]
LINKS = ["0-0", "1p1", "-", "S", "P", "1 1 1\n", "# Sentence pair (1)", "NULL ({ })", " x ({ 1 })", "({", '{"links":']
CONLL = ["O", "B-X", "I-X", "#", "# a = b", "1-2", "-DOCSTART-", "a\tO\n", "1\ta\tB-X\n", "\n\n"]
MARKUP = [
    "<",
    ">",
    "</",
    "/>",
    "<b>",
    "</b>",
    "<br>",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "<!",
    "<?",
    "&",
    "&#",
    ";",
    "=",
]
MARKUP += ["{a}", "%s", "<script>", "</script>", '<bx id="1"/>', '<ex id="1"/>', "<bpt>", "</bpt>", "<ph id>", "</ph>"]


def texts(pieces):
    return st.lists(st.sampled_from(pieces + ANYWHERE), max_size=25).map("".join)


scalars = st.sampled_from([None, True, 0, 1, -1, 10**30, 0.5, float("nan"), "", "a", "a b", "0-0", "B-X", "\ud800"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["start", "end", "en"]), inner)
)
KEYS = "source target links scores spans tags source_words raw_source translation possible_links matrix labels"
GOOD = {
    "source": "a b",
    "target": "x",
    "links": [[0, 0]],
    "scores": [0.5],
    "spans": [[0, 1, "X"]],
    "tags": ["B-X", "O"],
}
rows = st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=2).map(lambda changes: GOOD | changes)


def assert_clean(run):
    assert run.code == 0 or (run.code == 1 and run.out == "" and "error: " in run.err)


@pytest.mark.slow
@fuzz
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv"])
@given(content=texts(TABLE) | st.binary(max_size=20))
def test_corpora(cli, write, name, content):
    assert_clean(cli("filter", write(name, content), "--links", write("links", "0-0\n")))


def parquet():
    pyarrow.parquet.write_table(pyarrow.table({"source": ["a b"], "target": ["x"]}), stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.slow
@fuzz
@pytest.mark.parametrize(
    ("name", "valid"),
    [("a.gz", gzip.compress(b"a b ||| x\n", mtime=0)), ("a.parquet", parquet())],
    ids=["gz", "parquet"],
)
@given(position=st.floats(0, 1), junk=st.binary(max_size=2))
def test_damaged_containers(cli, write, name, valid, position, junk):
    start = int(position * len(valid))
    damaged = valid[:start] + junk + valid[start + len(junk) :]
    assert_clean(cli("filter", write(name, damaged), "--links", write("links", "0-0\n")))


@pytest.mark.slow
@fuzz
@given(row=rows, command=st.sampled_from(["filter", "lexicon", "view", "project"]))
def test_json_lines(cli, write, row, command):
    file = write("a.jsonl", json.dumps(row))
    assert_clean(cli(command, file, *[file, "--kind", "spans"] * (command == "project"), "--links", file))


@pytest.mark.slow
@fuzz
@given(gold=texts(LINKS), predicted=texts(LINKS))
def test_link_files(cli, write, gold, predicted):
    assert_clean(cli("score", write("gold", gold), write("predicted", predicted)))
    assert_clean(cli("symmetrize", write("gold", gold), write("gold", gold)))


@pytest.mark.slow
@fuzz
@given(source=texts(CONLL), target=st.none() | texts(CONLL))
def test_conll_files(cli, write, source, target):
    files = write("source", f"a\tB-X\n{source}"), write("target", target or source)
    assert_clean(cli("project", *files, "--kind", "bio", "--links", write("links", "0-0\n" + "\n" * 30)))


@settings(max_examples=500)
@given(texts(MARKUP))
def test_markup(source):
    try:
        result = project_markup({"source": source, "target": "x y", "links": []})
    except AlignmentError:
        return
    assert "x" in result["target"] and all(element["tag"] in result["target"] for element in result["elements"])


@settings(max_examples=300)
@given(rows, st.sampled_from([project_bio, project_spans, project_markup, filter_pairs]))
def test_rows_in_python(row, call):
    try:
        assert isinstance(call(row), dict)
    except AlignmentError as error:
        assert str(error)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(SETTING_NAMES), values, max_size=2))
def test_stored_settings(stored):
    try:
        assert AlignmentSettings.from_config(stored | {"format_version": 1}).to_config()["format_version"] == 1
    except AlignmentError as error:
        assert str(error)
