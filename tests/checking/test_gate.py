"""`check` in a build: several files, severities, a baseline, and reports."""

import json
from pathlib import Path

import pytest
from junitparser import Error, Failure, JUnitXml

from hf_nmt_align import Aligner, check_file

from ..io.test_l10n import tmx, xliff
from .helpers import po

LOST = "the {door}", "die Tür"
FINE = "the cat", "die Katze"
SLIGHT = "the house:", "das Haus"
RULES = "placeholder,punctuation,inconsistent,term"


@pytest.fixture
def check(cli, tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("check", "--model", tiny_folder("bert"), "--kinds", RULES, *arguments)


def rows(run):
    return list(map(json.loads, run.lines))


def test_only_a_major_finding_fails_by_default(check, write):
    write("a.po", po(SLIGHT, FINE))
    slight = check("a.po")
    assert slight.code == 0 and "1 of 2 pairs have findings: 1 punctuation. None fails" in slight.err
    assert check("a.po", "--fail-on", "minor").code == 1
    write("a.po", po(FINE, LOST))
    found = check("a.po")
    assert found.code == 1 and found.lines[0] == "a.po, line 9 (unit 'the {door}')"
    assert found.lines[3] == "  - placeholder in the source: '{door}'; the target lacks it (critical, 1.00)"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["empty.tsv"], "it is empty"),
        (["a.po", "--kinds", "typo"], "Unknown kind"),
        (["a.po", "--kinds", "term"], "--terms"),
        (["a.po", "--terms", "none.tsv"], "no glossary"),
        (["a.po", "--fail-on", "grave"], "Unknown severity"),
        (["a.po", "--baseline", "none.json"], "--update-baseline"),
        (["a.po", "--update-baseline"], "--baseline"),
        (["a.po", "--baseline", "other.json", "--update-baseline"], "not a baseline"),
        (["a.po", "broken.po"], "broken.po, line 1"),
        (["a.po", "-o", "a.sarif", "--format", "junit"], "misread"),
    ],
)
def test_a_check_that_cannot_run_has_status_2(check, write, arguments, cause):
    for name, content in {"a.po": po(FINE), "empty.tsv": "", "broken.po": "?", "other.json": "{}"}.items():
        write(name, content)
    run = check(*arguments)
    assert (run.code, run.out) == (2, "") and cause in run.err and Path("other.json").read_text() == "{}"


def test_the_rank_puts_the_worst_first(check, write):
    write("a.po", po(FINE, LOST, SLIGHT, ("a?", "b."), ("{a} {b}", "c")))
    ranks = [row["rank"] for row in rows(check("a.po", "--format", "jsonl"))]
    assert list(map(int, ranks)) == [0, 3, 1, 2, 3] and ranks[4] > ranks[1]


def test_files_and_folders_are_each_read_by_themselves(check, write, tmp_path):
    for folder in ("locale/de", "locale/fr", "locale/.git", "locale/node_modules"):
        (tmp_path / folder).mkdir(parents=True)
        write(f"{folder}/a.po", po(FINE, language="de") if folder != "locale/fr" else po(LOST, language="fr"))
    write("locale/en.po", po(("the cat", "")))
    write("locale/a.pot", "?")
    write("b.xlf", xliff(("the cat", "der Kater")))
    run = check("locale", "b.xlf", "locale/de/a.po", "--format", "jsonl")
    places = [(row["file"], row["line"], row["tgt_lang"]) for row in rows(run)]
    assert places == [("locale/de/a.po", 6, "de"), ("locale/fr/a.po", 6, "fr"), ("b.xlf", 3, "de")]
    (finding,) = rows(run)[2]["findings"]
    assert (finding["kind"], finding["detail"]) == ("inconsistent", "locale/de/a.po, line 6 has 'die Katze'")
    assert "en.po has 1 units, but none is translated. It was skipped." in run.err and run.code == 1


def test_two_plain_files_are_still_the_two_sides(check, write):
    write("en.txt", "the cat\nthe {door}\n")
    write("de.txt", "die Katze\ndie Tür\n")
    (finding,) = rows(check("en.txt", "de.txt", "--format", "jsonl"))[1]["findings"]
    assert (finding["file"], finding["line"]) == ("de.txt", 2)
    (finding,) = rows(check("en.txt", "de.txt", "--whole-files", "--format", "jsonl"))[0]["findings"]
    assert (finding["file"], finding["line"]) == ("en.txt", 2)
    write("a.txt", "the cat ||| die Katze\n")
    write("b.txt", "the {door} ||| die Tür\n")
    assert [row["file"] for row in rows(check("a.txt", "b.txt", "--format", "jsonl"))] == ["a.txt", "b.txt"]


def test_terms_must_say_their_language_if_the_files_have_several(check, write):
    files = write("de.po", po(FINE)), write("fr.po", po(("the cat", "le chat"), language="fr"))
    assert "several languages (de, fr)" in check(*files, "--terms", write("a.tsv", "cat\tKater\n")).err
    run = check(*files, "--terms", write("b.tsv", "en\tde\ncat\tKater\n"), "--format", "jsonl")
    assert [[one["kind"] for one in row["findings"]] for row in rows(run)] == [["term"], []]
    assert "but not fr. Those terms are not checked." in run.err


def test_a_baseline_survives_edits_elsewhere(check, write):
    write("a.po", po(LOST, FINE))
    assert check("a.po", "--baseline", "ok.json", "--update-baseline").code == 0
    entry = {
        "file": "a.po",
        "language": "de",
        "source": LOST[0],
        "target": LOST[1],
        "kind": "placeholder",
        "text": "{door}",
    }
    assert json.loads(Path("ok.json").read_text("utf-8")) == {"format_version": 1, "accepted": [entry]}

    write("a.po", po(("new", "neu"), ("the cat", "der Kater"), LOST))
    run = check("a.po", "--baseline", "ok.json")
    assert (run.code, run.out) == (0, "") and "accepts 1 finding" in run.err
    for changed in (po((LOST[0], "das Tor")), po(LOST, ("{a} b", "c")), po(LOST, language="nl")):
        assert check(write("a.po", changed), "--baseline", "ok.json").code == 1


def test_an_update_keeps_what_it_did_not_check_and_drops_what_was_mended(check, write):
    def update(*arguments):
        assert check(*arguments, "--baseline", "ok.json", "--update-baseline").code == 0
        return [(entry["file"], entry["kind"]) for entry in json.loads(Path("ok.json").read_bytes())["accepted"]]

    files = write("a.po", po(LOST, SLIGHT)), write("b.po", po(LOST))
    everything = [("a.po", "punctuation"), ("a.po", "placeholder"), ("b.po", "placeholder")]
    assert update(*files) == everything == update("a.po", "--kinds", "punctuation")
    assert update(write("a.po", po(FINE))) == everything[2:]


def test_an_update_keeps_the_other_languages_of_a_memory(check, write):
    write("a.tmx", tmx((*LOST, "la porte")))
    for language in ("de", "fr"):
        check("a.tmx", "--tgt-lang", language, "--baseline", "ok.json", "--update-baseline")
    assert check("a.tmx", "--tgt-lang", "de", "--baseline", "ok.json").code == 0


def test_a_file_with_only_bad_pairs_does_not_stop_the_others(check, write):
    run = check(write("a.xlf", xliff(("a&#x1E;", "x"))), write("b.po", po(LOST)))
    assert run.code == 1 and "U+001E" in run.err and "{door}" in run.out


def test_a_stored_baseline_of_version_1(check, write):
    stored = Path(__file__).parents[1] / "released/files/baseline.json"
    assert check(write("a.po", po(LOST)), "--baseline", stored).code == 0


ODD = "the {door}\tdie <Tür> & \x01 [a](b)\nthe house:\tdas Haus\nthe cat\t\nthe cat\tdie Katze\n"


def test_sarif(check, write):
    write("a b.tsv", ODD)
    assert check("a b.tsv", "-o", "out.sarif").code == 1
    log = json.loads(Path("out.sarif").read_bytes())
    results, rules = log["runs"][0]["results"], log["runs"][0]["tool"]["driver"]["rules"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [(one["ruleId"], one["level"]) for one in results] == [
        ("placeholder", "error"),
        ("punctuation", "note"),
        ("unchecked", "error"),
    ]
    assert places == [{"artifactLocation": {"uri": "a%20b.tsv"}, "region": {"startLine": line}} for line in (1, 2, 3)]
    assert {one["ruleId"] for one in results} <= {rule["id"] for rule in rules} and log["version"] == "2.1.0"
    assert r"\[a\](b)" in results[0]["message"]["text"]


def test_junit(check, write):
    assert check(write("a.tsv", ODD), write("b.po", po(FINE)), "-o", "out.xml").code == 1
    report = JUnitXml.fromfile("out.xml")
    first, second = report
    assert (report.tests, report.failures, report.errors, second.tests) == (5, 1, 1, 1)
    assert [[type(one) for one in case.result] for case in first] == [[Failure], [], [Error], []]
    assert "die <Tür> &" in next(iter(first)).result[0].text


def test_the_python_call(write, tiny_folder, tmp_path):
    files, aligner = [write("a.po", po(LOST)), write("b.po", po(FINE, SLIGHT))], Aligner.load(tiny_folder("bert"))
    totals = check_file(files, tmp_path / "out.txt", align=aligner, kinds=RULES, terms={"cat": "Kater"})
    found = {name: count for name, count in totals.items() if count and name != "unjudged"}
    assert found == {"pairs": 3, "flagged": 3, "failed": 2} | dict.fromkeys(
        ("minor", "major", "critical", "placeholder", "term", "punctuation"), 1
    )
