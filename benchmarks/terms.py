"""Translating with a glossary, beside free decoding: terms, BLEU and time. It also prints changed sentences to read."""

import json
import random
import string
import tempfile
from pathlib import Path

import sacrebleu
from common import T5_SMALL, hardware, parser, print_table, timed
from transformers import pipeline

import hf_nmt_align  # noqa: F401

ENTRIES = 50_000


def made_up_glossary(folder: str) -> Path:
    generator = random.Random(0)
    words = ("".join(generator.choices(string.ascii_lowercase, k=10)) for _ in range(ENTRIES))
    (path := Path(folder, "glossary.tsv")).write_text("".join(f"{word}\t{word.title()}\n" for word in words))
    return path


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    arguments.add_argument("--model", default=T5_SMALL)
    arguments.add_argument("--show", type=int, default=50, help="how many changed sentences to print")
    chosen = arguments.parse_args()
    rows = list(map(json.loads, (chosen.data / f"terms/en-de.{chosen.split}.jsonl").read_text().splitlines()))
    sources, references = [row["source"] for row in rows], [[row["reference"] for row in rows]]
    translate = pipeline("aligned-translation", model=chosen.model, src_lang="en", tgt_lang="de", device="cpu")
    translate("A first sentence.")

    runs = {"Free": timed(lambda: translate(sources)), "With terms": timed(lambda: translate(rows))}
    with tempfile.TemporaryDirectory() as folder:
        large = made_up_glossary(folder)
        runs[f"{ENTRIES:,} entries that do not occur"] = timed(lambda: translate(sources, terms=large))
    table = []
    for name, (results, seconds) in runs.items():
        targets = [result["target"] for result in results]
        # As in Dinu et al. (2019), a term counts if the output holds its very letters, in any case.
        held = [
            term.lower() in text.lower() for row, text in zip(rows, targets, strict=True) for _, term in row["terms"]
        ]
        scores = (score(targets, references).score for score in (sacrebleu.corpus_bleu, sacrebleu.corpus_chrf))
        figures = *scores, 100 * sum(held) / len(held), seconds
        table.append([name, *(f"{figure:.1f}" for figure in figures), f"{seconds / runs['Free'][1]:.2f}"])
    print(hardware(), "\n")
    print_table(["", "BLEU", "chrF", "Terms, %", "Seconds", "Times"], table)

    free, guided = runs["Free"][0], runs["With terms"][0]
    terms = [term for result in guided for term in result["terms"]]
    print(f"Of {len(terms)} occurrences, {sum(term['used'] for term in terms)} were used in some form.")
    changed = [after for before, after in zip(free, guided, strict=True) if before["target"] != after["target"]]
    print(f"{len(changed)} sentences changed.\n")
    for result in random.Random(0).sample(changed, min(chosen.show, len(changed))):
        print([term["target"] for term in result["terms"] if term["forced"]], result["target"])
