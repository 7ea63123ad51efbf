"""Rebuild the shipped link head from NTREX and `links.tsv`. README.md beside this file says more."""

import argparse
import csv
import random
from collections.abc import Iterator
from pathlib import Path

from ntrex import ntrex_words

from hf_nmt_align.aligner import Aligner
from hf_nmt_align.corpus.bad_pairs import BadPairs
from hf_nmt_align.fitted.backbones import describe, load_backbone
from hf_nmt_align.fitted.default import HEAD_FOLDER
from hf_nmt_align.fitted.examples import Examples
from hf_nmt_align.fitted.fit_learned import fit_learned
from hf_nmt_align.hub.checkpoint import save_checkpoint
from hf_nmt_align.links.pharaoh import parse_pharaoh
from hf_nmt_align.links.types import GoldLinks
from hf_nmt_align.models.bundle import Models
from hf_nmt_align.models.encoder import Encoder
from hf_nmt_align.sentences import Sentence, SentencePair
from hf_nmt_align.settings import DEFAULT_MODEL, AlignmentSettings
from hf_nmt_align.silver.links import fast_align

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
        yield SentencePair(Sentence.from_words(words), pair.target, gold=GoldLinks.of(*links))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntrex", type=Path, help="a folder with eng.txt, spa.txt, zho-CN.txt and so on")
    parser.add_argument("--output", type=Path, default=HEAD_FOLDER)
    options = parser.parse_args()

    pairs = list(labelled_pairs(options.ntrex))
    backbone = load_backbone(DEFAULT_MODEL, "encoder", "cpu")
    models, settings = Models(encoder=Encoder(*backbone)), AlignmentSettings(method="learned")
    examples = Examples(lambda: pairs, models, fast_align, None, BadPairs(strict=True))
    training = list(examples)
    training += map(models.encode, list(with_untranslated_text([encoded.pair for encoded in training])))
    head = fit_learned(models, training, examples.held_out, start=None, epochs=None, seed=0)
    head.config.backbones = {"encoder": describe(backbone)}
    save_checkpoint(options.output, head, None, settings, shim=False)
    print(examples.report(Aligner(Models(encoder=models.encoder, head=head), settings)))
