"""Put the measurements and the analyses together into the study's JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, variance
from typing import Any

from ..aligner import Aligner
from ..metrics.aer import AlignmentScore, aer_of_counts
from . import analyses
from .measurements import Links, Measurements, StudyData

FORMAT_VERSION = 1

_MIN_SAMPLED_WORDS = 6  # a shorter pair is too easy to tell methods apart


@dataclass(frozen=True)
class StudyPlan:
    margins: Sequence[float]
    sample_sizes: Sequence[int]
    sample_pairs: int
    sample_seeds: int
    explicit_pairs: int


def run_study(aligners: Mapping[str, Aligner], data: StudyData, plan: StudyPlan) -> dict[str, Any]:
    """The first model gets every analysis, and the others a row among the checkpoints."""
    systems = [
        Measurements(name, aligner, data, explained=k == 0) for k, (name, aligner) in enumerate(aligners.items())
    ]
    first, statistical = systems[0], data.fast_align_links()

    def score(links: Links) -> AlignmentScore:
        return AlignmentScore.of(links, (pair.gold_links for pair in data.test))

    def paper_methods(system: Measurements) -> dict[str, AlignmentScore]:
        links = {
            "pooled-attention": system.links("pooled-attention"),
            "prediction-difference": system.prediction_difference_links,
        }
        if data.corpus and plan.explicit_pairs:
            links["explicit"] = system.explicit_links(plan.explicit_pairs)
        return {name: score(found) for name, found in links.items()}

    scores = [paper_methods(system) for system in systems]
    others = {
        "attention": first.links("attention"),
        "pmi": data.pmi_links("cooccurrence"),
        "pmi over links": data.pmi_links("links"),
        "fast_align": statistical,
    }
    by_head = aer_of_counts(first.head_counts())
    bleu = [analyses.bleu_statistics(system.translations, data.test) for system in systems]
    compared = [
        (statistics, system.prediction_difference_links) for statistics, system in zip(bleu, systems, strict=True)
    ]
    return {
        "format_version": FORMAT_VERSION,
        "model": first.name,
        "test_pairs": len(data.test),
        "corpus_pairs": len(data.corpus),
        "methods": {
            name: found.to_dict() for name, found in (scores[0] | {k: score(v) for k, v in others.items()}).items()
        },
        "heads": {"by_head": by_head[..., :-1].tolist(), "by_layer": by_head[..., -1].tolist()},
        "sampling": _sampling(first, plan) if plan.sample_pairs else None,
        "classes": analyses.class_table(
            data.test, first.leads, first.prediction_difference_links, statistical, first.translations, plan.margins
        ),
        "checkpoints": [
            {
                "model": system.name,
                "layers": len(system.translator.layers),
                "bleu": analyses.bleu_of(statistics.sum(0)),
                "pooled_attention_aer": own["pooled-attention"].aer,
                "explicit_aer": own["explicit"].aer if "explicit" in own else None,
                "prediction_difference_aer": own["prediction-difference"].aer,
            }
            for system, statistics, own in zip(systems, bleu, scores, strict=True)
        ],
        "correlation": analyses.correlation(data.test, compared, data.pmi_leads()) if len(systems) > 1 else None,
    }


def _sampling(system: Measurements, plan: StudyPlan) -> dict[str, Any]:
    """The paper's table 4, on the shortest pairs, because each sample costs a whole deterministic pass."""
    test = system.data.test
    order = sorted(range(len(test)), key=lambda k: (len(test[k].source) < _MIN_SAMPLED_WORDS, len(test[k].source)))
    chosen = order[: plan.sample_pairs]
    pairs, deterministic = [test[k] for k in chosen], system.prediction_difference_links

    def aer(links: Links) -> float:
        return AlignmentScore.of(links, (pair.gold_links for pair in pairs)).aer

    by_seed = [
        list(map(aer, system.sampled_links(pairs, plan.sample_sizes, seed))) for seed in range(plan.sample_seeds)
    ]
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
            for size, errors in zip(plan.sample_sizes, zip(*by_seed, strict=True), strict=True)
        ],
    }
