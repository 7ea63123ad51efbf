"""Run the study: put its measurements and analyses together, and write its JSON and its report."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, variance
from typing import Any

from ...aligner import Aligner, as_aligner
from ...core.aer import AlignmentScore, aer_of_counts
from ...core.bad_pairs import BadPairs, caught
from ...core.errors import AlignmentError, require_count
from ...core.extras import require_extra
from ...core.recorded_warnings import recorded_warnings
from ...core.sentences import Item, SentencePair
from ...io.columns import Columns
from ...io.corpus import Corpus, Inspect
from ...io.inputs import read_pairs
from ...io.output import open_output
from ...io.text_file import StrPath
from ...models.encoded import with_faults
from . import analyses
from .measurements import Links, Measurements, StudyData
from .page import study_page

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_MIN_SAMPLED_WORDS = 6  # a shorter pair is too easy to tell methods apart
_GAIN_MARGINS = (0.0, 1.0)  # source gain is a log-probability, so the margins of relevance do not suit it


def run_study(
    pairs: Any,
    aligners: Mapping[str, Any],
    output: StrPath,
    *,
    corpus: Any = None,
    margins: Sequence[float] = (0.0, 0.0001, 0.001, 0.01, 0.1),
    sample_sizes: Sequence[int] = (1, 2, 4, 8),
    sample_pairs: int = 30,
    sample_seeds: int = 3,
    explicit_pairs: int = 20_000,
    strict: bool = True,
) -> dict[str, Any]:
    """
    Run the analyses of docs/papers.md on your models and test set, as `nmt-align study` does. It can be resumed.

    It needs the extras `plots` and `statistical`.

    Args:
        pairs: The test pairs, with gold links: a list, a dataset or a `Corpus`.
        aligners: A dict from each translation model's name in the report to its `Aligner` or pipeline. The first gets
            every analysis, and the others are compared with it.
        output: The folder for `study.json`, `report.html` and the `cache` from which a stopped study goes on.
        corpus: More pairs in one of those forms, for PMI, fast_align, sampling and the explicit model. Test pairs in
            it are left out.
        margins: The margins of the CFS/CFT table by the paper's criterion.
        sample_sizes: The numbers of samples to compare, in sampled prediction difference.
        sample_pairs: How many short pairs to sample on. 0 skips that analysis.
        sample_seeds: How many times to repeat the sampling.
        explicit_pairs: How many pairs of `corpus` to fit the explicit model on. 0 skips that model.
        strict: Raise a bad pair. If False, warn and leave it out.

    Returns:
        The content of `study.json`.

    Example:
        >>> test = Corpus("examples/en-fr.txt", gold_links="examples/en-fr.links")
        >>> t5 = Aligner.load("google-t5/t5-small", src_lang="en", tgt_lang="fr")
        >>> run_study(test, {"t5-small": t5}, "runs/study", sample_pairs=0)["test_pairs"]
        6
    """
    require_extra("plots", "statistical", needed_by="The study")
    if not aligners or not isinstance(aligners, Mapping):
        raise AlignmentError('`aligners` must be a dict of one or more, such as {"my model": aligner}.')
    if not margins or not isinstance(margins, Sequence) or not all(0 <= margin < math.inf for margin in margins):
        raise AlignmentError(f"The margins must be a list of numbers, each 0 or more. Got {margins!r}.")
    for size in sample_sizes or [0]:
        require_count("sample_sizes", size)
    require_count("sample_seeds", sample_seeds)
    sampling = partial(_sampling, sizes=sorted(set(sample_sizes)), count=sample_pairs, seeds=sample_seeds)
    with recorded_warnings() as warnings:
        loaded, data = _prepared(pairs, corpus, aligners, Path(output), strict)
        study = _analyse(loaded, data, sorted(set(margins)), sampling, explicit_pairs)
    study["warnings"] = warnings
    for name, content in (("study.json", json.dumps(study, ensure_ascii=False)), ("report.html", study_page(study))):
        with open_output(Path(output) / name) as stream:
            print(content, file=stream)
    return study


def _prepared(
    pairs: Any, corpus: Any, aligners: Mapping[str, Any], output: Path, strict: bool
) -> tuple[dict[str, Aligner], StudyData]:
    """Read the pairs, and only then load the models. Keep the test pairs that all of those can take."""
    test = _read(pairs, strict, SentencePair.check_reference)
    if not any(pair.gold_links.possible for pair in test):
        raise AlignmentError("The study needs gold links, in a column or in a file (--gold, `gold_links=` in Python).")
    if corpus is None:
        logger.warning("With no corpus, PMI and fast_align see only the test set, and the explicit model is skipped.")
    held_out = {(pair.source.text, pair.translation.text) for pair in test}
    extra = [pair for pair in _read(corpus or [], strict) if (pair.source.text, pair.translation.text) not in held_out]
    output.mkdir(parents=True, exist_ok=True)
    loaded = {name: as_aligner(align) for name, align in aligners.items()}

    items: Iterable[Item] = [caught(_with_checked_links, pair) for pair in test]
    for aligner in loaded.values():
        translator = aligner.with_options(method="pooled-attention").scorer.need_translator("The study")
        items = with_faults(translator.encode, items)
    if not (test := list(BadPairs(strict).skip(items))):
        raise AlignmentError("No test pair is short enough for every model.")
    return loaded, StudyData(test, extra, output / "cache")


def _read(pairs: Any, strict: bool, inspect: Inspect | None = None) -> list[SentencePair]:
    if isinstance(pairs, Corpus):
        pairs.check(strict, inspect)
    return list(BadPairs(strict).skip(read_pairs(pairs, Columns(), use_links=True)))


def _analyse(
    aligners: Mapping[str, Aligner],
    data: StudyData,
    margins: Sequence[float],
    sampling: Callable[..., Any],
    explicit_pairs: int,
) -> dict[str, Any]:
    systems = [Measurements(name, one, data, explained=k == 0) for k, (name, one) in enumerate(aligners.items())]
    first, statistical = systems[0], data.fast_align_links()

    def score(links: Links) -> AlignmentScore:
        return AlignmentScore.of(links, (pair.gold_links for pair in data.test))

    def paper_methods(system: Measurements) -> dict[str, AlignmentScore]:
        links = {
            "pooled-attention": system.links("pooled-attention"),
            "prediction-difference": system.prediction_difference_links,
        }
        if data.corpus and explicit_pairs:
            links["explicit"] = system.explicit_links(explicit_pairs)
        return {name: score(found) for name, found in links.items()}

    def classes(leads: Sequence[Sequence[float]], margins: Sequence[float]) -> list[dict[str, Any]]:
        links = first.prediction_difference_links
        return analyses.class_table(data.test, leads, links, statistical, first.translations, margins)

    scores = [paper_methods(system) for system in systems]
    others = {
        "attention": first.links("attention"),
        "pmi": data.pmi_links("cooccurrence"),
        "pmi over links": data.pmi_links("links"),
        "fast_align": statistical,
    }
    by_head = aer_of_counts(first.head_counts())
    bleu = [analyses.bleu_statistics(system.translations, data.test) for system in systems]
    compared = list(zip(bleu, (system.prediction_difference_links for system in systems), strict=True))
    return {
        "format_version": FORMAT_VERSION,
        "model": first.name,
        "test_pairs": len(data.test),
        "corpus_pairs": len(data.corpus),
        "methods": {
            name: found.to_dict() for name, found in (scores[0] | {k: score(v) for k, v in others.items()}).items()
        },
        "heads": {"by_head": by_head[..., :-1].tolist(), "by_layer": by_head[..., -1].tolist()},
        "sampling": sampling(first),
        "classes": classes(first.leads, margins),
        "source_gain_classes": classes(first.gain_leads, _GAIN_MARGINS),
        "checkpoints": [
            {
                "model": system.name,
                "layers": system.translator.depth,
                "bleu": analyses.bleu_of(statistics.sum(0)),
                "pooled_attention_aer": own["pooled-attention"].aer,
                "explicit_aer": own["explicit"].aer if "explicit" in own else None,
                "prediction_difference_aer": own["prediction-difference"].aer,
            }
            for system, statistics, own in zip(systems, bleu, scores, strict=True)
        ],
        "correlation": analyses.correlation(data.test, compared, data.pmi_leads()) if len(systems) > 1 else None,
    }


def _sampling(system: Measurements, sizes: Sequence[int], count: int, seeds: int) -> dict[str, Any] | None:
    """The paper's table 4, on the shortest pairs, because each sample costs a whole deterministic pass."""
    if not count:
        return None
    test = system.data.test
    order = sorted(range(len(test)), key=lambda k: (len(test[k].source) < _MIN_SAMPLED_WORDS, len(test[k].source)))
    chosen = order[:count]
    pairs, deterministic = [test[k] for k in chosen], system.prediction_difference_links

    def aer(links: Links) -> float:
        return AlignmentScore.of(links, (pair.gold_links for pair in pairs)).aer

    by_seed = [list(map(aer, system.sampled_links(pairs, sizes, seed))) for seed in range(seeds)]
    return {
        "pairs": len(pairs),
        "deterministic_aer": aer([deterministic[k] for k in chosen]),
        "sizes": [
            {
                "samples": size,
                "aer": list(errors),
                "mean_aer": mean(errors),
                "variance": variance(errors) if len(errors) > 1 else None,
            }
            for size, errors in zip(sizes, zip(*by_seed, strict=True), strict=True)
        ],
    }


def _with_checked_links(pair: SentencePair) -> SentencePair:
    pair.check_reference()
    return pair
