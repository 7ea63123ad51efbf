"""
What learning from a corpus gains, with no gold in the learning. The test pairs' text is part of each corpus.

`accuracy` gives the AER with each corpus, `little` with only some of a test set's own text, and `cost` the time and
the memory of the command.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import datasets
from accuracy import MAIN_SETS, MORE_SETS, XL_WA
from common import gold_set, parser, print_table
from evwa import evwa_split

from hf_nmt_align import Aligner, add_silver_links, alignment_error_rate, load_corpus

Rows = list[dict[str, Any]]
SMALL = 3000


def enciphered(rows: Rows) -> Rows:
    """Permute the vowels and the consonants of the targets, names included, so that no encoder knows the language."""
    generator, table = random.Random(1), {}
    for letters in ("aeiouy", "bcdfghjklmnpqrstvwxz"):
        permuted = "".join(generator.sample(letters, len(letters)))
        table |= str.maketrans(letters + letters.upper(), permuted + permuted.upper())

    def word(plain: str) -> str:
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", plain).translate(table))

    return [row | {"target": list(map(word, row["target"]))} for row in rows]


def text_of(rows: Any) -> Rows:
    return [{"source": row["source"], "target": row["target"]} for row in rows if row["source"] and row["target"]]


def evwa(data: Path, size: int | None = None) -> tuple[Rows, Rows]:
    """Return the test pairs that are not in the training text, and so many pairs of that text."""
    text = text_of(evwa_split(data, "train"))
    seen = set(map(str, text))
    test = [row for row in evwa_split(data, "test") if not seen.issuperset(map(str, text_of([row])))]
    return test, random.Random(0).sample(text, size) if size else text


def corpora(data: Path) -> dict[str, Callable[[], tuple[Rows, Rows]]]:
    def with_text(name: str, *files: str) -> tuple[Rows, Rows]:
        return list(gold_set(data, name)), text_of(load_corpus(*(data / file for file in files)))

    return {
        "de-rm": lambda: with_text("de-rm", "bitext/de-rm.tsv"),
        "fi-grc": lambda: with_text("fi-grc", "gold-more/fi-grc.train.tsv"),
        "ro-en": lambda: with_text("ro-en", "bitext/mlqe.ro", "bitext/mlqe.en"),
        "evwa": lambda: evwa(data),
        "cipher-small": lambda: tuple(map(enciphered, evwa(data, SMALL))),
        "cipher": lambda: tuple(map(enciphered, evwa(data))),
    }


def error_rate(links: list[Any], test: Rows) -> float:
    gold, possible = ([row[name] for row in test] for name in ("gold_links", "possible_links"))
    return alignment_error_rate(links[: len(test)], gold, possible).aer


def links_of(aligner: Aligner, rows: Rows, adapt: bool, first: int | None = None) -> list[Any]:
    """Learn from all the `rows`, but align only the `first` of them."""
    results = aligner.with_options(adapt=adapt).align(text_of(rows))
    return [result.links for result, _ in zip(results, rows[:first], strict=False)]


def accuracy(aligner: Aligner, data: Path, names: list[str], with_eflomal: bool) -> Iterator[list[object]]:
    for name in names or corpora(data):
        test, text = corpora(data)[name]()
        links = [links_of(aligner, test, False), links_of(aligner, test + text, True, len(test))]
        if with_eflomal:
            links.append(add_silver_links(datasets.Dataset.from_list(text_of(test + text)), "eflomal")["silver_links"])
        yield [name, f"{len(test + text):,}", *(f"{error_rate(one, test):.1f}" for one in links)]


def little(aligner: Aligner, data: Path, names: list[str]) -> Iterator[list[object]]:
    for name in names or (*MAIN_SETS, *MORE_SETS, *XL_WA[2:]):
        test = list(gold_set(data, f"xl-wa/{name}/test" if name in XL_WA else name))
        in_parts = [links for k in range(0, len(test), 25) for links in links_of(aligner, test[k : k + 25], True)]
        links = links_of(aligner, test, False), in_parts, links_of(aligner, test, True)
        yield [name, *(f"{error_rate(one, test):.2f}" for one in links)]


def cost(model: str | None, data: Path, sizes: list[str]) -> Iterator[list[object]]:
    text = evwa(data)[1]
    for size in map(int, sizes or (SMALL, 10 * SMALL)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pairs.txt")
            path.write_text(
                "".join(f"{' '.join(one['source'])} ||| {' '.join(one['target'])}\n" for one in text[:size])
            )
            command = [sys.executable, "-m", "hf_nmt_align", "align", path, *(["--model", model] if model else [])]
            yield [size, *(measured([*command, flag], folder) for flag in ("--no-adapt", "--adapt"))]


def measured(command: list[Any], empty_cache: str) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"NMT_ALIGN_CACHE": empty_cache})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss // 1024} MiB"


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", choices=["accuracy", "little", "cost"])
    arguments.add_argument("rows", nargs="*", help="only these corpora, test sets or sizes")
    arguments.add_argument("--model", help="such as fast")
    arguments.add_argument("--eflomal", action="store_true", help="add it to the table of accuracy")
    chosen = arguments.parse_args()
    if chosen.table == "accuracy":
        header = ["AER", "Pairs", "Not adapted", "Adapted", *["eflomal"] * chosen.eflomal]
        print_table(header, accuracy(Aligner.load(chosen.model), chosen.data, chosen.rows, chosen.eflomal))
    elif chosen.table == "little":
        header = ["AER", "Not adapted", "25 pairs at a time", "The whole set"]
        print_table(header, little(Aligner.load(chosen.model), chosen.data, chosen.rows))
    else:
        print_table(["Pairs", "--no-adapt", "--adapt"], cost(chosen.model, chosen.data, chosen.rows))
