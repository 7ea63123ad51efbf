"""`nmt-align study`"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, TypeVar

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..corpus.corpus import Corpus
from ..corpus.links import with_links
from ..errors import AlignmentError, BadPairError
from ..links.files import LinkFile
from ..sentences import SentencePair
from ..text_file import TextFile
from .options import (
    Device,
    Gold,
    GoldBase,
    InputOptions,
    MaxTokens,
    ModelOptions,
    OutputFolder,
    Prefix,
    with_option_groups,
)
from .output import open_output

logger = logging.getLogger(__name__)

T = TypeVar("T", int, float)


@with_option_groups
def study(
    text: InputOptions,
    model: Annotated[list[str], Option(help="The model to study. Repeat it to compare checkpoints with the first.")],
    output: OutputFolder,
    gold: Gold = None,
    gold_base: GoldBase = None,
    corpus: Annotated[
        str | None, Option(help="More pairs, for PMI, fast_align, sampling and the explicit model.")
    ] = None,
    corpus_target: Annotated[str | None, Option(help="The targets, if --corpus holds only sources.")] = None,
    margins: Annotated[str, Option(help="The margins of the CFS/CFT table.")] = "0,0.0001,0.001,0.01,0.1",
    sample_sizes: Annotated[str, Option(help="The sample sizes to compare.")] = "1,2,4,8",
    sample_pairs: Annotated[int, Option(min=0, help="How many short pairs to sample on. 0 skips it.")] = 30,
    sample_seeds: Annotated[int, Option(min=1, help="How many times to repeat the sampling.")] = 3,
    explicit_pairs: Annotated[
        int, Option(min=0, help="Corpus pairs to fit the explicit model on. 0 skips it.")
    ] = 20_000,
    device: Device = None,
    prefix: Prefix = None,
    max_tokens: MaxTokens = None,
) -> None:
    """Run the paper's analyses on a test set with gold links. Writes study.json and report.html, and can be resumed."""
    plan = _numbers("--margins", margins, float, 0), _numbers("--sample-sizes", sample_sizes, int, 1)
    test_set, bad_pairs = text.corpus(link_base=gold_base or 0), BadPairs(text.strict)
    total = test_set.check(text.strict)
    gold_file = None if gold is None else LinkFile(TextFile(gold, text.encoding), gold_base or 0)
    test = list(bad_pairs.skip(with_links(test_set, total, gold=gold_file, strict=True)))
    if not any(pair.gold_links.possible for pair in test):
        raise AlignmentError("The study needs gold links. Give them with --gold, or as a third column of INPUT.")
    extra = []
    if corpus:
        other = Corpus(corpus, corpus_target, columns=test_set.columns, raw=text.raw, encoding=text.encoding)
        total += other.check(text.strict)
        held_out = {(pair.source.text, pair.translation.text) for pair in test}
        extra = [pair for pair in bad_pairs.skip(other) if (pair.source.text, pair.translation.text) not in held_out]
    else:
        logger.warning("Without --corpus, PMI and fast_align see only the test set, and the explicit model is skipped.")

    from ..reports.study import study_page
    from ..study.measurements import StudyData
    from ..study.run import StudyPlan, run_study

    output.mkdir(parents=True, exist_ok=True)
    aligners = {
        name: ModelOptions(model=name, device=device, prefix=prefix, max_tokens=max_tokens)
        .load("word-alignment", text)
        ._aligner
        for name in model
    }
    test = list(bad_pairs.skip(_fitting_all(test, aligners.values())))
    bad_pairs.summarize(total, "were bad and were left out")
    if not test:
        raise AlignmentError("No test pair is short enough for every model.")
    results = run_study(
        aligners, StudyData(test, extra, output / "cache"), StudyPlan(*plan, sample_pairs, sample_seeds, explicit_pairs)
    )
    for name, content in (
        ("study.json", json.dumps(results, ensure_ascii=False)),
        ("report.html", study_page(results)),
    ):
        with open_output(output / name) as stream:
            print(content, file=stream)
    logger.info("Wrote %s and study.json beside it.", output / "report.html")


def _numbers(option: str, text: str, kind: Callable[[str], T], least: int) -> list[T]:
    try:
        values = sorted({kind(item) for item in text.split(",")})
    except ValueError:
        values = []
    if not values or not all(least <= value < float("inf") for value in values):
        raise AlignmentError(f"{option} must be numbers of {least} or more, separated by commas. Got {text!r}.")
    return values


def _fitting_all(pairs: list[SentencePair], aligners: Iterable[Any]) -> Iterator[SentencePair | BadPairError]:
    for pair in pairs:
        try:
            for aligner in aligners:
                aligner.models.encode(pair)
        except BadPairError as error:
            yield error
        else:
            yield pair
