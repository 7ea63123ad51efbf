"""Put pairs and their links on one HTML page, on which people read, compare and correct them."""

import heapq
import logging
from collections.abc import Iterable, Iterator
from itertools import count, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from ...aligner import Aligner
from ...core.alignment import Alignment
from ...core.bad_pairs import BadPairs, caught
from ...core.contribution import LABELS
from ...core.errors import AlignmentError, BadPairError, require_count
from ...core.findings import KINDS, SIDES, Finding
from ...core.links import LinkSet
from ...core.sentences import SentencePair
from ...io.corpus import Corpus, as_corpus
from ...io.link_file import LinkFile, link_encodings
from ...io.text_file import StrPath
from ...linker import Linker, is_stored_result
from ..linking import alignments_of, with_linker
from ..page.reader import reader_html
from .comparing import Tally
from .spaced_links import refuse_spaced_links, warn_of_spaced_links

logger = logging.getLogger(__name__)

_Result = dict[str, Any]


def draw_pairs(
    pairs: Any, *, align: Any = None, against: StrPath | None = None, max_pairs: int = 50, strict: bool = True
) -> str:
    """
    Make a page on which to read, compare and correct links, as `nmt-align view` does.

    If the pairs have gold links besides those that are drawn, the page compares the two.

    Args:
        pairs: A pair, or many, in any form that the pipeline takes. Or a `Corpus`, which may name `gold_links`.
        align: An `Aligner` or a pipeline. Without one, each pair's own links are drawn, with any scores and labels.
        against: A file of a second system's links to compare with, if `pairs` is a `Corpus`. Its `links_base` applies.
        max_pairs: Draw at most this many pairs, from the top. With `against` or a file of gold links, every pair is
            scored, and the worst are drawn.
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        A whole HTML page, which works offline.

    Example:
        >>> page = draw_pairs({"source": "green door", "target": "porte verte", "links": "0-1 1-0"})
        >>> _ = Path("links.html").write_text(page, encoding="utf-8")
    """
    require_count("max_pairs", max_pairs)
    files = _link_files(as_corpus(pairs), against) if against is not None or isinstance(pairs, Corpus) else {}
    if isinstance(pairs, Corpus) and pairs.raw and not pairs.bilingual:
        if align is None and "own" not in files:
            refuse_spaced_links(pairs)
        for file in files.values():
            warn_of_spaced_links(pairs, file)
    pairs, linker = with_linker(pairs, align, strict)
    wants_worst, names = bool(files.keys() - {"own"}), _names(files)
    names["own"], origin = _origin(pairs, linker, names.get("own"))
    tally = Tally(names | {"gold": "gold"})
    alignments = alignments_of(pairs, linker, None if wants_worst else max_pairs)
    results = BadPairs(strict).skip(_drawables(alignments, files, tally))
    drawn = (
        heapq.nlargest(max_pairs, results, key=lambda one: next(iter(one["errors"].values())))
        if wants_worst
        else list(results)
    )
    if not drawn:
        raise AlignmentError("There is no valid pair to draw.")
    about = [f"The links are {origin}.", *([f"The gold is {names['gold']}."] if "gold" in files else [])]
    if (
        total := pairs.total if isinstance(pairs, Corpus) else len(pairs) if isinstance(pairs, list) else 0
    ) > max_pairs:
        about.append(f"Showing the {'worst' if wants_worst else 'first'} {len(drawn):,} of {total:,} pairs.")
        logger.info("%s For more, raise --max-pairs.", about[-1])
    return reader_html(sorted(drawn, key=itemgetter("number")), " ".join(about), tally.comparisons(), whole_page=True)


def _link_files(corpus: Corpus, against: StrPath | None) -> dict[str, LinkFile]:
    files = {
        name: corpus.link_files[role]
        for name, role in (("own", "links"), ("gold", "gold"))
        if role in corpus.link_files
    }
    if against is not None:
        files["against"] = LinkFile(against, corpus.links_base, link_encodings(corpus.encoding, corpus.links_encoding))
        files["against"].expect(corpus.total, corpus.name)
    for role, file in files.items():
        if any(links.possible for links in file) and not file.uses_zero():
            file.warn_of_base("--gold-base" if role == "gold" else "--links-base")
    return files


def _names(files: dict[str, LinkFile]) -> dict[str, str]:
    """Name the files without their folders, which mean nothing to a reader, unless only those tell them apart."""
    short = {role: Path(file.name).name for role, file in files.items()}
    return short if len(set(short.values())) == len(short) else {role: file.name for role, file in files.items()}


def _origin(pairs: Any, linker: Linker, file: str | None) -> tuple[str, str]:
    """Return a short name for the links, and where they came from."""
    if isinstance(linker, Aligner):
        models = [Path(one.model.name_or_path).name for one in linker.model.backbones.values()]
        name = " and ".join(filter(None, models)) or "the aligner"
        return name, f"from {name}, by the method “{linker.settings.method}”"
    if not isinstance(pairs, Corpus):
        return "the given links", "those that came with the pairs"
    name = file or " and ".join(Path(one.name).name for one in pairs.files) or pairs.name
    return name, f"those in {name}"


def _drawables(
    alignments: Iterable[Alignment | BadPairError], files: dict[str, LinkFile], tally: Tally
) -> Iterator[_Result | BadPairError]:
    def drawable(alignment: Alignment, number: int, other: LinkSet | None) -> _Result:
        pair, is_given = alignment.pair, alignment.matrix is None and not alignment.groups
        sets = {"own": pair.ready_links if is_given else LinkSet.of(alignment.links)}
        if "gold" in files or (pair.gold and pair.gold.possible and (pair.links or not is_given)):
            sets["gold"] = pair.gold_links
        if other:
            sets["against"] = other
        for role, links in sets.items():
            if isinstance(fault := caught(pair.check_links, links.possible), BadPairError):
                # A file that does not fit one pair would give the others false scores.
                raise AlignmentError(f"{files[role].name} does not fit {fault}") if role in files else fault
        if "gold_links" in pair.record and type(pair.record.get("pair")) is int:  # the page's own download
            number = pair.record["pair"]
        result = alignment.to_dict() | (_stored(pair, alignment) if is_given else {"matrix": alignment.matrix})
        return result | {"number": number, "link_sets": sets, "errors": tally.add(sets)}

    rows = zip(alignments, count(1), files.get("against") or repeat(None), strict=False)
    return (caught(drawable, *row) for row in rows)


def _stored(pair: SentencePair, alignment: Alignment) -> _Result:
    """Return the scores and labels that were stored with ready-made links. What is unknown is None."""
    record = pair.record if is_stored_result(pair) else {}
    found: _Result = {"score": None, "scores": None}
    if record.get("scores") is not None:
        found = {"score": alignment.score, "scores": alignment.scores}
    targets = len(pair.translation)
    shapes: dict[str, tuple[int, ...]] = {"score": (), "matrix": (targets, len(pair.source))}
    shapes |= dict.fromkeys(("source_gain", "source_relevance", "history_relevance"), (targets,))
    for name in shapes.keys() & record.keys():
        try:
            values = np.array(record[name], dtype=float)
        except (TypeError, ValueError, OverflowError):
            values = np.array(np.nan)
        if values.shape != shapes[name] or not np.isfinite(values).all():
            raise BadPairError(f"`{name}` does not fit the words and links beside it", pair.origin)
        found[name] = values.tolist()
    labels = found["labels"] = record.get("labels")
    if labels and not (isinstance(labels, list) and len(labels) == targets and all(x in LABELS for x in labels)):
        raise BadPairError(f"`labels` must hold one of {', '.join(LABELS)} for each target word", pair.origin)
    if findings := record.get("findings"):
        if not (isinstance(findings, list) and all(map(_is_finding, findings))):
            raise BadPairError("`findings` must be as `check` wrote them", pair.origin)
        found["findings"] = findings
    return found | {"cannot_judge": why if isinstance(why := record.get("cannot_judge"), str) else None}


def _is_finding(value: Any) -> bool:
    types = dict(zip(Finding._fields, (str, str, int, int, str, int | float), strict=True))
    fits = (
        isinstance(value, dict) and value.keys() == types.keys() and all(isinstance(value[k], types[k]) for k in types)
    )
    return fits and value["kind"] in KINDS and value["side"] in SIDES
