"""`nmt-align study`"""

import logging
from typing import Annotated, Any

from typer import Option

from ..core.errors import AlignmentError
from .options import Device, GoldOptions, MaxTokens, ModelOptions, OutputFolder, Pairs, Prefix, Strict, beside
from .signature import refuse_unused, with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def study(
    model: Annotated[list[str], "The model to study. Repeat it to compare checkpoints with the first."],
    text: Pairs,
    gold: GoldOptions,
    output: OutputFolder,
    corpus: Annotated[str | None, "More pairs, for PMI, fast_align, sampling and the explicit model."] = None,
    corpus_target: Annotated[str | None, "The targets, if --corpus holds only sources."] = None,
    margins: Annotated[str, "The margins of the CFS/CFT table."] = "0,0.0001,0.001,0.01,0.1",
    sample_sizes: Annotated[str, "The numbers of samples to compare."] = "1,2,4,8",
    sample_pairs: Annotated[int, Option(min=0, help="How many short pairs to sample on. 0 skips that.")] = 30,
    sample_seeds: Annotated[int, Option(min=1, help="How many times to repeat the sampling.")] = 3,
    explicit_pairs: Annotated[int, Option(min=0, help="Pairs to fit the explicit model on. 0 skips it.")] = 20_000,
    device: Device = None,
    prefix: Prefix = None,
    max_tokens: MaxTokens = None,
    strict: Strict = False,
) -> None:
    """
    Analyse how a translation model aligns.

    Runs the analyses of docs/papers.md on a test set with gold links. Writes study.json and report.html, and can be
    resumed.
    """
    from ..tasks.study.run import run_study

    refuse_unused(["corpus_target"] if corpus_target and not corpus else [], "there is no --corpus")
    test = text.corpus(**gold.for_corpus())
    run_study(
        test,
        {name: ModelOptions(name, device, prefix, max_tokens=max_tokens).loader(test) for name in model},
        output,
        corpus=beside(test, corpus, corpus_target),
        margins=_numbers("--margins", margins, float),
        sample_sizes=_numbers("--sample-sizes", sample_sizes, int),
        sample_pairs=sample_pairs,
        sample_seeds=sample_seeds,
        explicit_pairs=explicit_pairs,
        strict=strict,
    )
    logger.info("Wrote %s and study.json beside it.", output / "report.html")


def _numbers(option: str, text: str, kind: type) -> list[Any]:
    try:
        return list(map(kind, text.split(",")))
    except ValueError:
        raise AlignmentError(f"{option} must be numbers, separated by commas. Got {text!r}.") from None
