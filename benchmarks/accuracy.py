"""AER of every method on the gold sets, beside other aligners. Links are kept in --output, so a run can be resumed."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import datasets
from common import T5_SMALL, gold_set, parser, print_table
from peers import MBERT, AwesomeAlign, SimAlign
from transformers import pipeline

from hf_nmt_align import add_silver_links, alignment_error_rate, load_corpus
from hf_nmt_align.models.heads.shipped import DEFAULT_MODEL, FAST_MODEL

XL_WA = ("es", "it", "nl", "ru", "bg", "da", "et")
MAIN_SETS = ("en-fr", "ro-en", "zh-en", "ja-en", "es", "it")
MORE_SETS = ("es-fr", "de-rm", "en-tr", "en-fa", "fi-grc")
BITEXT = {"en-fr": ("fr", "hansards"), "ro-en": ("ro", "mlqe")}
TEXT_PAIRS = 1000

Links = list[Any]


@cache
def test_set(name: str) -> datasets.Dataset:
    return gold_set(DATA, f"xl-wa/{name}/test" if name in XL_WA else name)


def links_of(align: Any, pairs: datasets.Dataset) -> Links:
    return [result["links"] for result in align(pairs)]


def without_test_english(pairs: datasets.Dataset, name: str) -> datasets.Dataset:
    english = {"".join(words).lower() for words in test_set(name)["target" if name.endswith("-en") else "source"]}
    return pairs.filter(lambda row: "".join(row["source"]).lower() not in english)


def encoder(name: str, **options: Any) -> Links:
    return links_of(pipeline("word-alignment", **options), test_set(name))


@cache
def fitted_on_xl_wa(kept: tuple[int, ...]) -> Any:
    align = pipeline("word-alignment", model=DEFAULT_MODEL)
    align.fit(xl_wa_dev().select(kept))
    return align


@cache
def xl_wa_dev() -> datasets.Dataset:
    pairs = datasets.concatenate_datasets([gold_set(DATA, f"xl-wa/{language}/dev") for language in XL_WA])
    return pairs.add_column("index", range(len(pairs)))


def supervised(name: str) -> Links:
    return links_of(fitted_on_xl_wa(tuple(without_test_english(xl_wa_dev(), name)["index"])), test_set(name))


@cache
def bitext(name: str) -> datasets.Dataset:
    """English first, whichever way the test set goes."""
    language, stem = BITEXT[name]
    return without_test_english(load_corpus(DATA / f"bitext/{stem}.en", DATA / f"bitext/{stem}.{language}"), name)


def english_first(name: str, run: Callable[[datasets.Dataset], Links]) -> Links:
    if name == "en-fr":
        return run(test_set(name))
    return [[(j, i) for i, j in links] for links in run(gold_set(DATA, "en-ro"))]


def t5(name: str, fit: str | None = None, **options: Any) -> Links:
    align = pipeline("word-alignment", model=T5_SMALL, src_lang="en", tgt_lang=BITEXT[name][0], **options)
    text = bitext(name).shuffle(seed=0).select(range(TEXT_PAIRS))
    if fit == "calibrate":
        align.calibrate(text)
    elif fit:
        align.fit(text, fit)
    return english_first(name, partial(links_of, align))


def statistical(name: str, aligner: str) -> Links:
    def run(test: datasets.Dataset) -> Links:
        text = datasets.concatenate_datasets([test.select_columns(["source", "target"]), bitext(name)])
        return add_silver_links(text, aligner)["silver_links"][: len(test)]

    return english_first(name, run)


def peer(name: str, system: Callable[[], Any]) -> Links:
    return system()(test_set(name))


SYSTEMS: dict[str, tuple[Callable[[str], Links], tuple[str, ...]]] = {
    "The default": (partial(encoder, model=DEFAULT_MODEL), (*MAIN_SETS, *MORE_SETS, *XL_WA[2:])),
    "The default in float32": (partial(encoder, model=DEFAULT_MODEL, precision="float32"), ("en-fr", "zh-en", "es")),
    "The fast one": (partial(encoder, model=FAST_MODEL), (*MAIN_SETS, *MORE_SETS)),
    "learned, LaBSE, XL-WA dev": (supervised, MAIN_SETS),
    "learned, t5-small": (partial(t5, fit="learned"), tuple(BITEXT)),
    "learned, t5-small with LaBSE": (partial(t5, fit="learned", encoder=DEFAULT_MODEL), tuple(BITEXT)),
    "attention, t5-small": (t5, tuple(BITEXT)),
    "attention, t5-small, calibrated": (partial(t5, fit="calibrate"), tuple(BITEXT)),
    "similarity, LaBSE": (partial(encoder, model=DEFAULT_MODEL, method="similarity"), MAIN_SETS),
    "awesome-align": (partial(peer, system=AwesomeAlign), MAIN_SETS),
    "SimAlign": (partial(peer, system=SimAlign), MAIN_SETS),
    "pooled-attention, t5-small": (partial(t5, method="pooled-attention"), tuple(BITEXT)),
    "fast_align": (partial(statistical, aligner="fast_align"), tuple(BITEXT)),
    "pmi": (lambda name: t5(name, method="pmi", corpus=bitext(name)), tuple(BITEXT)),
    "similarity, mBERT": (partial(encoder, model=MBERT), MAIN_SETS),
    "similarity, XLM-R": (partial(encoder, model="FacebookAI/xlm-roberta-base"), MAIN_SETS),
    "explicit, t5-small": (partial(t5, fit="explicit"), tuple(BITEXT)),
    "prediction-difference, t5-small": (partial(t5, method="prediction-difference"), tuple(BITEXT)),
}


def cell(system: str, name: str, output: Path, compute: bool) -> str:
    run, sets = SYSTEMS[system]
    path = output / f"{re.sub(r'[^a-z0-9]+', '-', system.lower())}.{name}.json"
    if compute and name in sets and not path.exists():
        path.write_text(json.dumps(run(name)))
    if not path.exists():
        return ""
    test = test_set(name)
    score = alignment_error_rate(json.loads(path.read_text()), test["gold_links"], test["possible_links"])
    return f"{score.aer:.1f} ±{(score.interval[1] - score.interval[0]) / 2:.1f}"


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", default="", help="a regular expression for the rows to compute")
    arguments.add_argument("--output", type=Path, default=Path("runs/accuracy"))
    chosen = arguments.parse_args()
    DATA = chosen.data
    chosen.output.mkdir(parents=True, exist_ok=True)
    columns = (*MAIN_SETS, *MORE_SETS, *XL_WA[2:])
    print_table(
        ["AER", *columns],
        (
            [system, *(cell(system, name, chosen.output, bool(re.search(chosen.only, system))) for name in columns)]
            for system in SYSTEMS
        ),
    )
