import bz2
import gzip
import lzma

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_nmt_align import AlignmentError, BadPairError
from hf_nmt_align.io.corpus import Corpus

PAIRS = [("red wine", "vin rouge"), ("the café", "le café")]
BARS = "red wine ||| vin rouge\nthe café ||| le café\n"
TSV = "red wine\tvin rouge\nthe café\tle café\n"
CSV = TSV.replace("\t", ",")
EN_FR = {"src_lang": "en", "tgt_lang": "fr"}


def read(*paths, **options):
    corpus = Corpus(*paths, **options)
    corpus.check()
    return [str(item) if isinstance(item, BadPairError) else (item.source.text, item.target.text) for item in corpus]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.txt", BARS, {}),
        ("a.txt", BARS.replace(" |||", "|||"), {}),
        ("a.txt", "\ufeff" + BARS.replace("\n", "\t\t\r\n").rstrip(), {}),
        ("a.txt", BARS.replace("\n", "\r"), {}),
        ("a.txt", BARS.replace("\n", " ||| 0-0 1p1\n"), {}),
        ("a.txt", BARS.encode("cp1252"), {"encoding": "cp1252"}),
        ("a.txt", BARS.encode("utf-16"), {"encoding": "utf-16"}),
        ("a.txt.gz", gzip.compress(BARS.encode()), {}),
        ("a.txt.bz2", bz2.compress(BARS.encode()), {}),
        ("a.csv.xz", lzma.compress(CSV.encode()), {}),
        ("a.txt", TSV, {}),
        ("a.TSV", TSV.replace("\n", "\t\t\r\n"), {}),
        ("a.tsv", "My corpus\t\n\n Source \tTARGET\n" + TSV, {}),
        ("a.tsv", "English\tFrench\n" + TSV, {}),
        ("a.tsv", "id\tfr\ten\n1\tvin rouge\tred wine\n2\tle café\tthe café\n", EN_FR),
        ("a.tsv", "1\tred wine\tvin rouge\n2\tthe café\tle café\n", {"source_column": "2", "target_column": "3"}),
        ("a.tsv", '"source"\t"target"\n' + "".join(f'"{en}"\t"{fr}"\n' for en, fr in PAIRS), {}),
        ("a.csv", CSV, {}),
        ("a.csv", "\ufeffsource,target\r\n" + CSV.replace("\n", "\r\n"), {}),
        ("a.csv", "Export, May;\nsrc;tgt\n" + TSV.replace("\t", ";"), {}),
        ("a.csv", "Export,2024-01-01\nsource,target\n" + CSV, {}),
        ("a.csv", "Original,Translation\n" + CSV, {}),
        ("a.csv", ",0,1\n0,red wine,vin rouge\n1,the café,le café\n", {}),
        ("a.csv", "source,en,fr\nweb,red wine,vin rouge\nweb,the café,le café\n", EN_FR),
        (
            "a",
            "".join(f'{{"source": "web", "translation": {{"fr": "{fr}", "en": "{en}"}}}}\n' for en, fr in PAIRS),
            EN_FR,
        ),
        ("a.csv", "sep=;\n" + TSV.replace("\t", ";"), {}),
        ("a.csv", 'id,en,fr\n1,"red\nwine", "vin rouge"\n2,the café,le café\n', {}),
        ("a.csv", "text,translated\n" + CSV, {"source_column": "Text", "target_column": "Translated"}),
        ("a.jsonl", '{"source": "red wine", "target": ["vin", "rouge"]}\n{"SRC": "the café", "tgt": "le café"}', {}),
        ("a", "".join(f'{{"translation": {{"fr": "{fr}", "en": "{en}"}}}}\n' for en, fr in PAIRS), EN_FR),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_every_form_reads_the_same(write, name, content, options):
    assert read(write(name, content), **options) == PAIRS


def test_parallel_files(write):
    sources = write("en", "<s snum=1> red wine </s>\n<s snum=2> the café </s>\n")
    assert read(sources, write("fr", "vin rouge\r\nle café")) == PAIRS
    with pytest.raises(AlignmentError, match=r"en has 2 lines, but .*fr has 1"):
        read(sources, write("fr", "vin rouge\n"))


def test_parquet_and_datasets(tmp_path):
    dataset = datasets.Dataset.from_list([{"translation": {"fr": fr, "en": en}} for en, fr in PAIRS])
    dataset.to_parquet(tmp_path / "a.parquet")
    datasets.DatasetDict(train=dataset.select([0]), test=dataset).save_to_disk(tmp_path / "saved")
    assert read(dataset, **EN_FR) == read(tmp_path / "a.parquet", **EN_FR) == PAIRS
    assert read(tmp_path / "saved", split="test", **EN_FR) == PAIRS
    with pytest.raises(AlignmentError, match="splits train, test"):
        read(tmp_path / "saved", **EN_FR)
    with pytest.raises(AlignmentError, match="--src-lang"):
        read(dataset)


@pytest.mark.parametrize("character", ["\u2028", "\x85", "\f", "\r", "\x1c"])
def test_only_a_newline_ends_a_line(write, character):
    assert read(write("a.txt", f"a{character}b ||| x\nc ||| y\n")) == [(f"a{character}b", "x"), ("c", "y")]


def test_cells_stay_text(write):
    assert read(write("a.tsv", '"Yes\tnull\nNA\t007\n')) == [('"Yes', "null"), ("NA", "007")]
    assert read(write("a.tsv", '"Say ""hi"""\t"Hi"\n"a" "b"\t""x""\n')) == [('Say "hi"', '"Hi"'), ('"a" "b"', '""x""')]
    assert read(write("a.csv", '"""Yes, he said",null\nNA,007\n')) == [('"Yes, he said', "null"), ("NA", "007")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "a ||| x\n ||| leer\nb ||| y", "the source is empty"),
        ("a.txt", "a ||| x\n\nb ||| y", "the line is empty"),
        ("a.txt", "a ||| x\na ||| b ||| c\nb ||| y", "3 fields"),
        ("a.txt", "a ||| x\nalone\nb ||| y", "no '|||'"),
        ("a.csv", 'a,x\n"q" r,s\nb,y', "not valid CSV"),
        ("a.csv", "a,x\nq\rr,s\nb,y", "not valid CSV"),
        ("a.csv", "a,x\none, two,three\nb,y", "3 fields"),
        *(
            ("a.jsonl", f'{{"src": "a", "tgt": "x"}}\n{line}\n{{"src": "b", "tgt": "y"}}', cause)
            for line, cause in [("{", "JSON"), ('{"src": 7, "tgt": "x"}', "got 7"), ('{"src": "a"}', "no 'target'")]
        ),
    ],
)
def test_a_bad_pair_keeps_its_place(write, name, content, cause):
    first, fault, last = read(write(name, content))
    assert (first, last) == (("a", "x"), ("b", "y"))
    assert "line 2: " in fault and cause in fault


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", BARS.encode("cp1252"), "line 2: not utf-8 text.*--encoding"),
        ("a.txt", BARS.encode("utf-16-le"), "--encoding"),
        ("a.txt", "", "it is empty"),
        ("a.txt", "one\ntwo\n", "No valid pair"),
        ("a.tsv", "1\ta\tb\n", "--source-column"),
        ("a.csv", 'a,x\n"b,y\nc,z\n', "line 2: a quoted cell is never closed"),
        ("a.gz", gzip.compress(BARS.encode())[:-9], "Cannot read"),
        ("a.xz", BARS, "Cannot read"),
        ("a.parquet", "text", "as Parquet"),
    ],
    ids=range(9),
)
def test_a_fault_of_the_file_is_fatal(write, name, content, cause):
    with pytest.raises(AlignmentError, match=cause):
        read(write(name, content))


FRAGMENTS = st.sampled_from(
    ["a", " ", "|||", "\t", ",", ";", '"', "\n", "\r", "0-0", "source", "target", "en", "{", "}", ":", "\0"]
)


@given(st.lists(FRAGMENTS, max_size=25).map("".join), st.sampled_from(["txt", "tsv", "csv", "jsonl"]))
def test_any_file_gives_pairs_or_our_own_error(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"fuzz.{suffix}"
    path.write_bytes(content.encode())
    try:
        items = read(path)
    except AlignmentError as error:
        assert str(path) in str(error)
    else:
        assert any(isinstance(item, tuple) for item in items)


def test_a_guessed_header_is_reported_and_other_languages_are_words(write, caplog):
    path = write("a.tsv", "to\tzu\nthe\tder\n")
    assert read(path, src_lang="en", tgt_lang="de") == [("to", "zu"), ("the", "der")]
    assert read(path) == [("the", "der")] and caplog.text.count("as a header") == 1


def test_a_stray_nul_and_an_unrelated_alignment_column_do_no_harm(write):
    assert read(write("a.txt", "a\0b ||| x\n")) == [("a\0b", "x")]
    assert read(write("a.csv", "source,target,alignment\na,x,0.9\n")) == [("a", "x")]
    assert read(write("a.jsonl", '{"source": "a", "target": "x", "links": ["a.html"]}')) == [("a", "x")]
