"""Markup and label projection, beside awesome-align's links with the smallest span that covers them."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from operator import ne
from pathlib import Path
from typing import Any

from common import parser, print_table
from icu4py.breakers import WordBreaker
from lxml import etree
from peers import AwesomeAlign
from transformers import pipeline

from hf_nmt_align import project_bio, project_file, project_markup, project_squad
from hf_nmt_align.core.sentences import Sentence
from hf_nmt_align.io.text_file import TextFile
from hf_nmt_align.projection.projector import words_touching
from hf_nmt_align.tasks.project.bio import bio_spans
from hf_nmt_align.tasks.project.conll import ConllFile
from hf_nmt_align.tasks.project.squad import questions_in

TUNED_ON = 3  # the projector's constants were chosen on every third sentence, so the rest is reported apart
TUNED_CONTEXTS = 30  # likewise the rules for answers, on the first half of the XQuAD sample

Element = tuple[str, int, int]  # name, start and end


def parse(segment: str) -> tuple[str, list[Element], Counter[Any]]:
    """With lxml, so that the check shares no code with what it checks: the text, the elements and their nesting."""
    root = etree.fromstring(f"<root>{segment}</root>")
    text, starts, elements = "", [], []
    for event, node in etree.iterwalk(root, ("start", "end")):
        if event == "start":
            starts.append(len(text))
        else:
            elements.append((node.tag, starts.pop(), len(text)))
        text += (node.text if event == "start" else node.tail) or ""
    nesting = Counter(
        (node.tag, tuple(node.items()), tuple(above.tag for above in node.iterancestors())) for node in root.iter()
    )
    return text, elements[:-1], nesting


def keeps_guarantees(source: str, target: str, tagged: str) -> bool:
    text, elements, nesting = parse(tagged)
    boundaries = {0, *accumulate(map(len, WordBreaker(target, "und")))}
    boundaries |= {k + 1 for k, character in enumerate(target) if character in "'’"}  # after an elided article
    return text == target and nesting == parse(source)[2] and all({a, b} <= boundaries for _, a, b in elements)


def covering_span(links: Iterable[Sequence[int]], start: int, end: int) -> tuple[int, int] | None:
    targets = [j for i, j in links if start <= i < end]
    return (min(targets), max(targets) + 1) if targets else None


def percentages(counts: Sequence[tuple[float, float]]) -> list[str]:
    """Of (hits, trials) for each sentence: on all, and on those that were not tuned on."""
    parts = counts, [count for k, count in enumerate(counts) if k % TUNED_ON]
    return [f"{100 * sum(hits for hits, _ in part) / sum(trials for _, trials in part):.1f}" for part in parts]


def through_xliff(pairs: Sequence[tuple[str, str]], align: Any) -> list[str]:
    """Put the pairs into an XLIFF file, with their tags as they are, and return the targets that `project` writes."""
    units = (
        f'<trans-unit id="{k}"><source>{a}</source><target>{escape(b)}</target></trans-unit>'
        for k, (a, b) in enumerate(pairs)
    )
    with tempfile.TemporaryDirectory() as folder:
        lost, repaired = Path(folder, "lost.xlf"), Path(folder, "repaired.xlf")
        lost.write_text(f'<xliff version="1.2"><file><body>{"".join(units)}</body></file></xliff>', "utf-8")
        project_file(lost, output=repaired, align=align)
        return re.findall("<target>(.*?)</target>", repaired.read_text("utf-8"), re.DOTALL)


def as_codes(segment: str) -> str:
    """Rename every element to XLIFF's `g`, since a `ph` there holds code and not text."""
    root = etree.fromstring(f"<root>{segment}</root>")
    for number, node in enumerate(root.iterdescendants()):
        node.tag = "g"
        node.set("id", str(number))
    return etree.tostring(root, encoding="unicode").removeprefix("<root>").removesuffix("</root>")


def markup_row(data: Path, language: str, align: Any, baseline: AwesomeAlign) -> list[object]:
    files = (data / f"markup/en{language}_{side}_dev.json" for side in ("en", language))
    sources, references = (json.loads(file.read_bytes())["text"] for file in files)
    pairs = [(source, parse(references[key])[0]) for key, source in sources.items()]
    tagged = [result["target"] for result in project_markup(pairs, align=align)]
    broken = sum(not keeps_guarantees(*pair, output) for pair, output in zip(pairs, tagged, strict=True))

    coded = [(as_codes(source), target) for source, target in pairs if "<" in source]
    as_lines = (parse(result["target"]) for result in project_markup(coded, align=align))
    moved = sum(map(ne, as_lines, map(parse, through_xliff(coded, align))))

    rows = [
        (parse(source), parse(references[key]), parse(output)[1])
        for (key, source), output in zip(sources.items(), tagged, strict=True)
        if "<" in source
    ]
    sentences = [(Sentence.from_raw(source[0]), Sentence.from_raw(reference[0])) for source, reference, _ in rows]
    links = baseline([{"source": source.words, "target": target.words} for source, target in sentences])
    covered = [
        [
            (name, target.offsets[span[0]][0], target.offsets[span[1] - 1][1])
            for name, *characters in row[0][1]
            if (span := covering_span(pair_links, *words_touching(source.offsets, *characters)))
        ]
        for row, (source, target), pair_links in zip(rows, sentences, links, strict=True)
    ]

    def exact(outputs: Iterable[list[Element]]) -> list[str]:
        counts = []
        for (source, (text, gold, _), _), output in zip(rows, outputs, strict=True):
            wanted, found = (Counter((name, text[a:b].strip()) for name, a, b in side) for side in (gold, output))
            counts.append(((wanted & found).total(), len(source[1])))
        return percentages(counts)

    elements = sum(len(row[0][1]) for row in rows)
    return [
        f"en-{language}",
        f"{broken} of {len(pairs)}",
        moved,
        elements,
        *exact(row[2] for row in rows),
        *exact(covered),
    ]


def read_tagged(path: Path) -> list[tuple[list[str], list[str]]]:
    file = ConllFile(TextFile(path))
    return [(sentence.column(file.word_column), sentence.column(file.tag_column or 0)) for sentence in file]


def spans_row(data: Path, corpus: str, language: str, align: Any, baseline: AwesomeAlign) -> list[object]:
    sources, targets = (read_tagged(data / f"spans/{corpus}.{side}.conll") for side in ("en", language))
    rows = [
        {"source": words, "tags": tags, "target": target}
        for (words, tags), (target, _) in zip(sources, targets, strict=True)
    ]
    ours = [bio_spans(result["tags"]) for result in project_bio(rows, align=align)]
    covered = [
        [(*span, label) for start, end, label in bio_spans(row["tags"]) if (span := covering_span(links, start, end))]
        for row, links in zip(rows, baseline(rows), strict=True)
    ]

    def f1(outputs: list[Any]) -> list[str]:
        sets = [(set(found), set(bio_spans(tags))) for found, (_, tags) in zip(outputs, targets, strict=True)]
        return percentages([(2 * len(found & gold), len(found) + len(gold)) for found, gold in sets])

    return [f"{corpus} en-{language}", *f1(ours), *f1(covered)]


def squad_row(data: Path, language: str, align: Any) -> list[object]:
    source, target = (json.loads((data / f"squad/xquad.{side}.json").read_bytes()) for side in ("en", language))
    gold, found = (questions_in(one, language) for one in (target, project_squad(source, target, align=align)))
    tuned_on = list(dict.fromkeys(question.context for question in gold))[:TUNED_CONTEXTS]
    hits = [
        [one["text"] for one in b.record["answers"]] == [a.record["answers"][0]["text"]]
        for a, b in zip(gold, found, strict=True)
    ]
    held_out = [hit for hit, question in zip(hits, gold, strict=True) if question.context not in tuned_on]
    return [f"en-{language}", len(hits), *(f"{100 * sum(part) / len(part):.1f}" for part in (hits, held_out))]


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    systems = pipeline("word-alignment"), AwesomeAlign()
    columns = ["Ours", "Held out", "Baseline", "Held out"]
    print_table(
        ["Exact, %", "Segments that break a guarantee", "Differ in XLIFF", "Elements", *columns],
        (markup_row(folder, language, *systems) for language in ("de", "ja")),
    )
    sets = ("europarl", "de"), ("europarl", "es"), ("xsid", "de"), ("xsid", "zh")
    print_table(["Span F1", *columns], (spans_row(folder, *names, *systems) for names in sets))
    print_table(
        ["XQuAD, exact %", "Answers", *columns[:2]], (squad_row(folder, one, systems[0]) for one in ("es", "zh"))
    )
