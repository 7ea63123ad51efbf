"""Rebuild the shipped link head from NTREX and `links.tsv`. README.md beside this file says more."""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

from ntrex import ntrex_words

from hf_nmt_align.core.links import LinkSet
from hf_nmt_align.core.sentences import Sentence, SentencePair
from hf_nmt_align.engine.aligner import DEFAULT_MODEL, Aligner
from hf_nmt_align.engine.backbones import SHIPPED_HEAD
from hf_nmt_align.engine.saving import save_checkpoint
from hf_nmt_align.fitting.examples import Examples, FitPlan
from hf_nmt_align.fitting.learned import fit_link_head
from hf_nmt_align.formats.pharaoh import parse_pharaoh
from hf_nmt_align.jobs.silver.links import links_from_statistics
from hf_nmt_align.methods.settings import AlignmentSettings
from hf_nmt_align.models.loading import Backbone

PARTIAL_PAIRS = 120


def labelled_pairs(ntrex: Path) -> Iterator[SentencePair]:
    with Path(__file__).with_name("links.tsv").open(newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            origin = f"{row['language']}.txt, line {row['line']}"
            sides = [ntrex_words(ntrex, language, int(row["line"])) for language in ("eng", row["language"])]
            if list(map(len, sides)) != [int(row["english_words"]), int(row["target_words"])]:
                raise SystemExit(f"{origin} does not split into the words that were labelled.")
            yield SentencePair(*map(Sentence.from_words, sides), origin, gold=parse_pharaoh(row["links"]))


def with_untranslated_text(pairs: list[SentencePair]) -> Iterator[SentencePair]:
    """Copies of the shortest pairs with an unrelated sentence on one side, which the head must leave alone."""
    short, generator = sorted(pairs, key=lambda pair: len(pair.source))[:PARTIAL_PAIRS], random.Random(0)
    for pair in short:
        other = generator.choice(
            [other for other in pairs if other is not pair and other.origin[:3] == pair.origin[:3]]
        )
        if generator.random() < 0.5:
            pair, other = pair.swapped(), other.swapped()
        before = other.source.words if generator.random() < 0.3 else []
        words = before + pair.source.words + ([] if before else other.source.words)
        links = ({(i + len(before), j) for i, j in part} for part in pair.gold_links)
        yield SentencePair(Sentence.from_words(words), pair.target, gold=LinkSet.of(*links))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntrex", type=Path, help="a folder with eng.txt, spa.txt, zho-CN.txt and so on")
    parser.add_argument("--output", type=Path, default=SHIPPED_HEAD)
    options = parser.parse_args()

    pairs = list(labelled_pairs(options.ntrex))
    labse, plan = Aligner.load(DEFAULT_MODEL, device="cpu"), FitPlan()
    examples = Examples(lambda: pairs, labse.models, links_from_statistics, plan)
    training = list(examples)
    training += map(labse.models.encode, list(with_untranslated_text([encoded.pair for encoded in training])))
    head = fit_link_head(labse.models, training, examples.held_out, None, plan)
    fitted = Aligner(labse.checkpoint.with_head(head), AlignmentSettings(method="learned"))
    save_checkpoint(options.output, Backbone(head, None), fitted.settings, shim=False)
    print(examples.report(fitted))
