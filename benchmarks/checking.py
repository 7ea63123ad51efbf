"""How well `check` finds faults: those that HalOmi's annotators marked, planted ones, and none in true pairs."""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from common import parser, print_table, timed
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh
from transformers import pipeline

from hf_nmt_align.core.findings import KINDS, WORD_KINDS

sys.path.append(str(Path(__file__).parents[1] / "trainers/shipped_heads"))
from lessons import word_classes
from ntrex import Ntrex, reserved_lines
from opposites import OPPOSITES

TUNED_ON = ("eng-spa", "rus-eng")
OTHERS = ("spa-eng", "eng-rus", "eng-arb", "arb-eng", "eng-zho", "zho-eng")
LANGUAGES = ("deu", "spa", "rus", "arb", "zho-CN", "fin", "hin", "kor", "tha")
SWAPPED_IN = LANGUAGES[:5]
FAULTS = {"invented": ("target", "hallucinated_spans"), "omitted": ("source", "omitted_spans")}
PARTS = ("halomi", "true", "planted", "terms", "time")


def auc(labels: Any, scores: Any) -> float:
    """The share of pairs of items with different labels that the scores put in the right order."""
    labels, scores = np.asarray(labels), np.asarray(scores)
    ordered = [np.sign(scores[labels > label][:, None] - scores[labels == label]).ravel() for label in set(labels)]
    return (np.concatenate(ordered).mean() + 1) / 2


def by_token(result: dict[str, Any], row: dict[str, Any], kind: str) -> Iterator[tuple[bool, float]]:
    """Yield the label and the score of each of HalOmi's words, which are those of sacreBLEU's `zh` tokenizer."""
    side, spans = FAULTS[kind]
    scores, is_marked, end = np.zeros(len(row[side])), np.zeros(len(row[side]), bool), 0
    for (start, stop), score in zip(result[f"{side}_offsets"], result[kind], strict=True):
        scores[start:stop] = score
    for start, stop in row[spans]:
        is_marked[start:stop] = True
    for token in TokenizerZh()(row[side]).split():
        if (start := row[side].find(token, end)) >= 0:
            yield is_marked[start : (end := start + len(token))].any(), scores[start:end].max()


def halomi(check: Any, data: Path, directions: tuple[str, ...]) -> list[str]:
    areas, clean, bad = [], [], []
    for direction in directions:
        rows = list(map(json.loads, (data / f"errors/{direction}.jsonl").read_text("utf-8").splitlines()))
        results = check([(row["source"], row["target"]) for row in rows])
        classes = np.array([[int(row[f"{name}_class"][0]) for name in ("hallucination", "omission")] for row in rows])
        pairs, is_sober = list(zip(results, rows, strict=True)), classes[:, 0] == 1
        words = [auc(*zip(*(one for pair in pairs for one in by_token(*pair, kind)), strict=True)) for kind in FAULTS]
        invention, omission = (np.array([one[name] for one in results]) for name in ("invention", "omission"))
        areas.append([*words, auc(classes[:, 0], invention), auc(classes[is_sober, 1], omission[is_sober])])
        is_flagged = np.array([any(one["kind"] in FAULTS for one in result["findings"]) for result in results])
        verdicts = np.stack([is_flagged, [result["rank"] >= 2 for result in results]], 1)
        clean, bad = [*clean, *verdicts[classes.max(1) == 1]], [*bad, *verdicts[classes.max(1) >= 3]]
    shares = [f"{100 * share:.1f}" for own in (clean, bad) for share in np.mean(own, 0)]
    return [*(f"{area:.3f}" for area in np.mean(areas, 0)), *shares]


def true_pairs(ntrex: Ntrex, language: str) -> list[tuple[str, str]]:
    return [(ntrex.lines["eng"][line - 1], ntrex.lines[language][line - 1]) for line in reserved_lines()]


def false_alarms(results: list[Any]) -> list[str]:
    serious = [{one["kind"] for one in result["findings"] if one["severity"] != "minor"} for result in results]
    shares = [mean(bool(found & set(kinds)) for found in serious) for kinds in (KINDS, WORD_KINDS, ["number"])]
    return [f"{100 * share:.1f}" for share in (*shares, mean(bool(result["findings"]) for result in results))]


def planted(check: Any, ntrex: Ntrex, true: list[Any], language: str, sort: str, most: int = 60) -> list[bool]:
    """Swap one well-linked English word of each true pair, and say whether a new finding covers it or its partner."""
    generator, cases = random.Random(0), []
    choices = {
        "unrelated": lambda word: (
            [one for one in generator.choices(ntrex.content_words("eng"), k=20) if one.islower()]
            * (word.islower() and ntrex.is_content("eng", word))
        ),
        "name": lambda word: (
            [one for one in generator.choices(ntrex.content_words("eng"), k=20) if one.istitle()]
            * (word.istitle() and ntrex.is_content("eng", word))
        ),
        "weekday, month or country": lambda word: [
            one.title() for own in word_classes("eng")[:3] if word.istitle() and word.lower() in own for one in own
        ],
        "opposite": lambda word: OPPOSITES.get(word, []),
    }
    for result in true:
        sure = sorted({i for (i, _), score in zip(result["links"], result["scores"], strict=True) if score > 0.9 and i})
        words = result["source_words"]
        if options := [(i, new) for i in sure for new in choices[sort](words[i]) if new != words[i]]:
            i, new = generator.choice(options)
            start, end = result["source_offsets"][i]
            partners = [result["target_offsets"][j] for k, j in result["links"] if k == i]
            english = result["source"][:start] + new + result["source"][end:]
            cases.append((result["target"], english, {"target": [(start, start + len(new))], "source": partners}))
    return [
        any(
            one["start"] < end and start < one["end"]
            for one in result["findings"]
            for start, end in places[one["side"]]
        )
        for (*_, places), result in zip(
            cases, check([case[:2] for case in cases[:most]], src_lang=language, tgt_lang="en"), strict=False
        )
    ]


def one_word_pairs(data: Path) -> list[tuple[str, str]]:
    """Words of over three letters that XL-WA's annotators linked only to each other."""
    pairs = set()
    for path in sorted(data.glob("xl-wa/*/test.tsv")):
        for source, target, links in (line.split("\t") for line in path.read_text("utf-8").splitlines()):
            ends = np.array([link.split("-") for link in links.split()], int)
            lone = [(i, j) for i, j in ends if ((ends[:, 0] == i) | (ends[:, 1] == j)).sum() == 1]
            pairs |= {(source.split()[i], target.split()[j]) for i, j in lone}
    words = sorted((a, b) for a, b in pairs if min(len(a), len(b)) > 3 and (a + b).isalpha() and a != b)
    return random.Random(0).sample(words, 500)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = arguments.parse_args()
    check, ntrex = pipeline("translation-check"), Ntrex(options.data / "ntrex")
    if "halomi" in options.only:
        header = [
            "Invented words",
            "Omitted words",
            "Invention",
            "Omission",
            "Clean flagged, %",
            "Failed",
            "Bad",
            "Failed",
        ]
        sets = {"Tuned on": TUNED_ON, "The other six": OTHERS}
        print_table(["HalOmi", *header], ([name, *halomi(check, options.data, own)] for name, own in sets.items()))
    if {"true", "planted"} & set(options.only):
        true = {code: check(true_pairs(ntrex, code), src_lang="en", tgt_lang=code) for code in LANGUAGES}
        header = ["Major or critical", "Of words", "Of numbers", "Any finding"]
        print_table(["True pairs flagged, %", *header], ([code, *false_alarms(true[code])] for code in LANGUAGES))
    if "planted" in options.only:
        sorts = "unrelated", "name", "weekday, month or country", "opposite"
        found = {
            sort: [one for code in SWAPPED_IN for one in planted(check, ntrex, true[code], code, sort)]
            for sort in sorts
        }
        print_table(
            ["Swap", "Pairs", "Found, %"], ([sort, len(own), f"{100 * mean(own):.0f}"] for sort, own in found.items())
        )
    if "terms" in options.only:
        terms = one_word_pairs(options.data)
        sets = {"True": terms, "Unrelated": [(terms[k][0], terms[k - 1][1]) for k in range(len(terms))]}
        shares = {name: mean(one["score"] > 0.5 for one in check(pairs)) for name, pairs in sets.items()}
        print_table(
            ["One-word pairs", "Score over 0.5, %"], ([name, f"{100 * one:.1f}"] for name, one in shares.items())
        )
    if "time" in options.only:
        align, pairs = pipeline("word-alignment"), true_pairs(ntrex, "deu")[:250]
        runs = (lambda: align(pairs), lambda: check(pairs, src_lang="en", tgt_lang="de"))
        seconds = [[timed(run)[1] for run in runs] for _ in range(4)][1:]
        print(f"check takes {median(b / a for a, b in seconds):.2f} times as long as align.")
