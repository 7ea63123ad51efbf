"""Documents with gold groups of sentences, and the strict F1 of a pairing."""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

Groups = list[tuple[tuple[int, ...], tuple[int, ...]]]  # in the order of the text


class Document(NamedTuple):
    source: list[str]
    target: list[str]
    gold: Groups


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def gold_documents(data: Path, name: str) -> Iterator[Document]:
    """`text-berg/dev`, `text-berg/test` or `mac/dev`."""
    endings = (".zh", ".en") if name.startswith("mac") else (".de", ".fr")
    for path in sorted((data / "documents" / name).glob("*.gold")):
        gold = [tuple(tuple(json.loads(side)) for side in line.split(":")[:2]) for line in _lines(path)]
        yield Document(*(_lines(path.with_suffix(ending)) for ending in endings), gold)


def spoilt_articles(data: Path, language: str, seed: int = 0, spoils: bool = True) -> Iterator[Document]:
    """NTREX's articles, with a twentieth of each side's lines dropped, and as many merged with the next."""
    generator, sides = random.Random(seed), [_lines(data / f"ntrex/{code}.txt") for code in ("eng", language)]
    names = _lines(data / "ntrex/DOCUMENT_IDS.tsv")
    for _, article in groupby(range(len(names)), names.__getitem__):
        texts, gold, waiting = ([], []), [], list(article)
        while waiting:
            change = generator.choices(["keep", "drop", "merge"], [8, spoils, spoils])[0]
            taken, side, group = [waiting.pop(0)], generator.randrange(2), []
            taken += [waiting.pop(0)] if change == "merge" and waiting else []
            for k, text in enumerate(texts):
                own = [sides[k][line].strip() for line in taken]
                if k == side and change != "keep":
                    own = [] if change == "drop" else [", ".join([*(one.rstrip(".。") for one in own[:-1]), own[-1]])]
                group.append(tuple(range(len(text), len(text) + len(own))))
                text += own
            gold.append(tuple(group))
        yield Document(*texts, gold)


def strict_f1(results: Iterable[tuple[Groups, Groups]], recall_of_empty: bool) -> float:
    """From (found, gold) for each document. Vecalign's scorer leaves groups with an empty side out of recall."""
    results = [(set(found), set(gold)) for found, gold in results]
    precision = sum(len(found & gold) for found, gold in results) / sum(len(found) for found, _ in results)
    wanted = [(found, {group for group in gold if recall_of_empty or all(group)}) for found, gold in results]
    recall = sum(len(found & gold) for found, gold in wanted) / sum(len(gold) for _, gold in wanted)
    return 2 * precision * recall / (precision + recall)
