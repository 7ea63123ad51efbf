import gzip

import pytest

from hf_nmt_align import AlignmentError
from hf_nmt_align.core.links import LinkSet
from hf_nmt_align.formats.link_file import LinkFile

EXPECTED = [LinkSet.of([(0, 0)], [(1, 2)]), LinkSet.of(), LinkSet.of([(2, 1)])]


def read(path, base=0):
    return list(LinkFile(path, base))


@pytest.mark.parametrize(
    ("content", "base"),
    [
        ("0-0 1p2\n\n2-1\n", 0),
        ("\ufeff0-0\t1?2 \r\n\r\n2-1", 0),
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
        ("999999999 1 1\n", 0, "sentence number from 1 to"),
        ("a ||| b\n", 0, "line 1: 'a' is not a link"),
        ('{"links": [[0.5, 1]]}\n', 0, "whole numbers"),
    ],
)
def test_faults_name_their_line(write, content, base, cause):
    with pytest.raises(AlignmentError, match=cause):
        read(write("links", content), base)
