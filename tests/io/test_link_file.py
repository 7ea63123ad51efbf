import gzip

import pytest

from hf_nmt_align import AlignmentError, Corpus
from hf_nmt_align.core.links import LinkSet
from hf_nmt_align.io.link_file import LinkFile

EXPECTED = [LinkSet.of([(0, 0)], [(1, 2)]), LinkSet.of(), LinkSet.of([(2, 1)])]


def read(path, base=0):
    return list(LinkFile(path, base))


@pytest.mark.parametrize(
    ("content", "base"),
    [
        ("0-0 1p2\n\n2-1\n", 0),
        ("\ufeff0-0\t1?2 \r\n\r\n2-1", 0),
        ("0-0S 1-2P\n\n2-1s\n", 0),
        ("0-0 1-2-P\n\n2-1-S\n", 0),
        ("1-1 2p3\n\n3-2\n", 1),
        ("7\t0-0 1p2\n8\t\n9\t2-1\n", 0),
        ("a b\tx y z\t0-0 1p2\n1\t2\t\na b c\tx y\t2-1\n", 0),
        ("a b ||| x y z ||| 0-0 1p2\n5 ||| 1-2 |||\na b c ||| x y ||| 2-1\n", 0),
        ("0003 3 2\n0001 1 1 S 0.9\n0001 2 3 P\n0001 0 2 S\n\n0003 1 0 0.5\n", 0),
        ("1 1 1\n3 3 2 S\n1 2 3 P\n", 1),
    ],
)
def test_every_form_reads_the_same(write, content, base):
    assert read(write("links", content), base) == EXPECTED


def test_gzip(write):
    assert read(write("links.gz", gzip.compress(b"0-0 1p2\n\n2-1\n"))) == EXPECTED


def test_giza(write):
    record = "# Sentence pair (1) source length 3 target length 4 alignment score : 0.1\nw x y z\n"
    assert read(write("A3", record + "NULL ({ 2 }) a ({ 1 4 }) ( ({ }) c ({ 3 }) \n")) == [
        LinkSet.of([(0, 0), (0, 3), (2, 2)])
    ]
    with pytest.raises(AlignmentError, match="line 1: expected a GIZA"):
        read(write("cut", record))


def test_naacl_sentences_without_lines_at_the_end(write):
    file = LinkFile(write("a.wa", "1 1 1\n"))
    file.expect(3, "the corpus")
    assert list(file) == [LinkSet.of([(0, 0)]), LinkSet.of(), LinkSet.of()]


@pytest.mark.parametrize(
    ("content", "base", "cause"),
    [
        ("0-0\n0-0 1_2\n", 0, "line 2: '1_2' is not a link"),
        ("1-1\n0-1\n", 1, "line 2: link 0-1 has index 0"),
        ("1 1 1\n1 1\n", 0, "line 2: expected `sentence source target"),
        ("1 1 1\n0 1 1\n", 0, "line 2: .* sentence number from 1"),
        ("he left\til est parti\t0-0 1-2\t1-1\n", 0, "several columns of links.*`possible_links`"),
        (" ".join(f"0-{j}" for j in range(250_001)), 0, "250,000"),
        ("a ||| b\n", 0, "line 1: 'a' is not a link"),
        ('{"links": [[0.5, 1]]}\n', 0, "whole numbers"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_faults_name_their_line(write, content, base, cause):
    with pytest.raises(AlignmentError, match=cause):
        read(write("links", content), base)


@pytest.mark.parametrize("numbers", [(2, 1), (1, 3)])
def test_giza_records_out_of_step(write, numbers):
    records = "".join(f"# Sentence pair ({n}) source length 1\nx\nNULL ({{ }}) a ({{ 1 }})\n" for n in numbers)
    with pytest.raises(AlignmentError, match=f"line 4: sentence pair {numbers[1]} follows {numbers[0]}"):
        read(write("A3", records))


def numbered(*sentences):
    return "".join(f"<s snum={number:04}> {text} </s>\n" for number, text in sentences)


@pytest.mark.parametrize(("wine", "night"), [(11, 12), (2, 1), (7, 900_000)])
def test_naacl_links_find_their_sentence_by_its_id(write, wine, night):
    source = write("a.e", numbered((wine, "red wine"), (night, "night")))
    target = write("a.f", numbered((wine, "vin rouge"), (night, "nuit")))
    links = write("a.wa", "".join(sorted([f"{wine} 1 2 S\n", f"{night} 1 1 S\n"])))
    assert [pair.gold.sure for pair in Corpus(source, target, gold_links=links)] == [{(0, 1)}, {(0, 0)}]


@pytest.mark.parametrize("targets", [numbered((1, "vin rouge"), (2, "bonne nuit")), "vin rouge\nbonne nuit\n"])
def test_sentences_in_another_order_than_their_targets(write, targets):
    with pytest.raises(AlignmentError, match=r"Sort (it|both) by `snum`"):
        list(Corpus(write("a.e", numbered((2, "good night"), (1, "red wine"))), write("a.f", targets)))


def test_a_huge_sentence_number_is_one_sentence(cli, write):
    links = write("a.wa", "10000000 1 1 S\n")
    assert cli("score", links, links, "--json").out.count('"aer": 0.0') == 1
