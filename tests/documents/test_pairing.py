import json
import random
import string

import numpy as np
import pytest
from transformers import pipeline

from hf_nmt_align import AlignmentError, load_corpus, pair_files, pair_sentences, project_spans
from hf_nmt_align.documents.pairing import best_path
from hf_nmt_align.tasks.sentences import task as sentences

from .. import tiny
from ..conftest import ROOT

ARTICLE = [ROOT / f"examples/article.{code}" for code in ("en", "de")]
EN_FR = [line.split(" ||| ") for line in (ROOT / "examples/en-fr.txt").read_text("utf-8").splitlines()]


def made_up(count, seed=0):
    generator = random.Random(seed)

    def word():
        return "".join(generator.choices(string.ascii_lowercase, k=generator.randint(3, 7)))

    return [" ".join(word() for _ in range(generator.randint(4, 9))).capitalize() + "." for _ in range(count)]


def shapes(groups):
    return [(one["source_sentences"], one["target_sentences"]) for one in groups]


def test_the_best_path_by_hand():
    scores = {(1, 0): np.full(2, -1), (0, 1): np.array([-1, -1, -0.5]), (1, 1): np.array([[2, 0, 0], [0, 1, 1.2]])}
    assert best_path(scores, 2, 3) == [(0, 0, 1, 1), (1, 1, 1, 1), (2, 2, 0, 1)]  # 2.5 against 2.2
    scores[1, 2] = np.array([[0, 0], [0, 0.6]])
    assert best_path(scores, 2, 3) == [(0, 0, 1, 1), (1, 1, 1, 2)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_missing_chapter_derails_nothing(by_spelling, step):
    whole = made_up(700)
    found = shapes(pair_sentences(*[whole, whole[:120] + whole[480:]][::step], align=by_spelling))
    expected = [([k], [k] if k < 120 else [] if k < 480 else [k - 360])[::step] for k in range(700)]
    assert found == expected


def test_a_text_that_repeats_itself(by_spelling):
    text = made_up(30) * 12
    assert shapes(pair_sentences(text, text, align=by_spelling)) == [([k], [k]) for k in range(360)]


def test_merged_sentences_and_offsets(by_spelling):
    a, b, c = made_up(3)
    source, target = f"😀 {a} {b}\n\n{c}", f"{a[:-1]}, {b.lower()} {c}"
    groups = pair_sentences(source, target, align=by_spelling)
    assert shapes(groups) == [([0, 1], [0]), ([2], [1])]
    assert source[slice(*groups[1]["source_span"])] == groups[1]["source"] == c and groups[1]["score"] > 0.99


@pytest.mark.parametrize("format", ["tsv", "jsonl", "tmx"])
def test_every_format_is_read_back(by_spelling, write, tmp_path, format):
    lines = ['"Stop, she said <b> & left.', "=SUM(1) is a formula", 'And then "they" went home."']
    file, output = write("a.txt", "\ufeff" + "\r\n".join(lines)), tmp_path / f"out.{format}"
    assert pair_files(file, file, output, align=by_spelling, lines=True) == {
        "documents": 1,
        "bad": 0,
        "groups": 3,
        "alone": 0,
    }
    rows = load_corpus(output, raw=True, **tiny.LANGUAGES)
    assert [text.strip() for text in (*rows["raw_source"], *rows["raw_target"])] == lines * 2
    assert "\t=" not in output.read_text() and "\n=" not in output.read_text()


def test_folders_are_paired_by_name_and_a_stopped_run_resumes(by_spelling, tmp_path, monkeypatch, caplog):
    for language, names in (("en", "abcd"), ("de", "abc")):
        (tmp_path / language).mkdir()
        for name in names:
            (tmp_path / language / f"{name}.{language}.txt").write_text(" ".join(made_up(2 * (name != "b"), name)))
    paired, calls = sentences.paired, []

    def stop_once(*arguments, **options):
        calls.append(arguments)
        return paired(*arguments, **options) if len(calls) != 2 else 1 / 0

    def run():
        return pair_files(
            tmp_path / "en", tmp_path / "de", tmp_path / "out", align=by_spelling, format="groups", strict=False
        )

    monkeypatch.setattr(sentences, "paired", stop_once)
    with pytest.raises(ZeroDivisionError):
        run()
    assert run() == {"documents": 3, "bad": 1, "groups": 4, "alone": 0} and len(calls) == 3
    assert (tmp_path / "out").read_text() == "a\t[0]:[0]\na\t[1]:[1]\nc\t[0]:[0]\nc\t[1]:[1]\n"
    assert "1 file(s) have no partner" in caplog.text


def test_bad_input_is_refused_before_a_model_is_loaded(refused, write, tmp_path):
    good = write("good", "Hello.")
    assert "limit" in refused("sentences", write("long", "a " * 2_500_001), good)
    assert "limit is 200,000" in refused("sentences", write("many", "a\n" * 200_001), good, "--lines")
    assert "the target is empty" in refused("sentences", good, write("empty", " \n"))
    assert "--encoding" in refused("sentences", good, write("latin", "Tür".encode("cp1252")))
    assert "two files or two folders" in refused("sentences", good, tmp_path)
    with pytest.raises(AlignmentError, match="use `pair_files`"):
        pair_sentences(*ARTICLE)


@pytest.mark.parametrize("separator", [". ", " "])
def test_a_long_pair_is_linked_in_terms_of_its_whole_text(tiny_folder, separator):
    text = separator.join(one[:-1] for one in made_up(30))
    result = pipeline("word-alignment", model=tiny_folder("bert"), layer=0)(text, text)
    assert [text[slice(*span)] for span in result["target_offsets"]] == result["target_words"]
    assert sum(i == j for i, j in result["links"]) > 0.95 * len(result["source_words"])


def test_a_translation_model_needs_no_second_model_and_keeps_its_prefix_apart(tiny_folder):
    align = pipeline("word-alignment", model=tiny_folder("marian-multi"), **tiny.LANGUAGES, decoder="map")
    sentences = [[*one[:-1].split(), "."] for one in made_up(12)]
    owners, words = [k for k, own in enumerate(sentences) for _ in own], [word for own in sentences for word in own]
    links = align({"source": [">>deu<<", *words], "target": words})["links"]
    assert sorted(j for _, j in links) == list(range(len(words)))
    assert all(i and owners[i - 1] == owners[j] for i, j in links)


def test_an_article(default_aligner, cli):
    expected = ["[0]:[0]", "[1]:[1]", "[2]:[2]", "[3, 4]:[3]", "[5]:[]", "[6]:[4]"]
    assert cli("sentences", *ARTICLE, "--format", "groups").lines == expected


def test_unrelated_documents_give_a_warning(default_aligner, caplog):
    english, german = (path.read_text("utf-8") for path in ARTICLE)
    pair_sentences(english, german, align=default_aligner)
    assert not caplog.text
    pair_sentences(english, [target for _, target in EN_FR], align=default_aligner)
    assert "do not seem to translate each other" in caplog.text


def test_whole_files_are_projected_and_checked(default_aligner, cli, write):
    source, target = (" ".join(side * 20) for side in zip(*EN_FR, strict=True))
    source, target = (
        f"{source} Anna paid 90 euros. The roof fell in during the night.",
        f"{target} Anna a payé 900 euros.",
    )
    row = {
        "text": source,
        "target": target,
        "spans": [{"start": (at := source.index("Anna p")), "end": at + 4, "label": "PER"}],
    }
    assert project_spans(row, align=default_aligner)["spans"][0]["start"] == target.rindex("Anna")
    files = write("a.en", source.replace(". ", ".\n")), write("a.fr", target)
    (result,) = map(json.loads, cli("check", *files, "--whole-files", "--format", "jsonl").lines)
    assert [one["text"] for one in result["findings"]] == ["90", "The roof fell in during the night", "900"]
    tagged = write("b.en", source.replace("Anna paid", "<b>Anna</b>\npaid"))
    assert cli("project", tagged, files[1], "--kind", "markup", "--whole-files").out.endswith(
        " <b>Anna</b> a payé 900 euros.\n"
    )


def test_a_slip_is_reported_with_its_line(default_aligner, cli, write):
    sources, targets = (list(side * 9) for side in zip(*EN_FR, strict=True))
    assert "out of step" not in cli("align", write("a.en", "\n".join(sources)), write("a.fr", "\n".join(targets))).err
    run = cli("align", write("a.en", "\n".join(sources[:-1])), write("a.fr", "\n".join(targets[:29] + targets[30:])))
    assert (
        run.err.count("out of step") == 1
        and "line 30: the two sides slip" in run.err
        and "1 line(s) further up" in run.err
    )
