"""`nmt-align calibrate`"""

import logging
from typing import Annotated

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..corpus.links import with_links
from ..links.files import LinkFile
from ..text_file import TextFile
from .options import Gold, GoldBase, InputOptions, ModelOptions, OutputFolder, check_then_load, with_option_groups
from .output import progress_bar

logger = logging.getLogger(__name__)


@with_option_groups
def calibrate(
    text: InputOptions,
    model: ModelOptions,
    output: OutputFolder,
    gold: Gold = None,
    gold_base: GoldBase = None,
    max_pairs: Annotated[int, Option(min=1, help="Use at most this many pairs, from the top.")] = 200,
) -> None:
    """Choose a model's alignment heads from your own pairs, and save the model with that choice."""
    corpus = text.corpus(link_base=gold_base or 0)
    gold_file = None if gold is None else LinkFile(TextFile(gold, text.encoding), gold_base or 0)
    if gold_file:
        gold_file.check_to_learn_from(max_pairs, "--gold-base")
    total, pipe = check_then_load(corpus, text.strict, lambda: model.load("word-alignment", text, method="attention"))
    pipe._checkpoint.require_no_other_model(output)
    bad_pairs = BadPairs(text.strict)
    pairs = bad_pairs.skip(with_links(corpus, total, gold=gold_file, strict=True))
    with progress_bar(min(total, max_pairs), "Calibrating") as bar:
        result = pipe.calibrate(pairs, max_pairs, bar.update)
    bad_pairs.summarize(total, "were bad and were left out")
    pipe.save_pretrained(output)

    heads = ",".join(":".join(map(str, head)) for head in result.heads)
    print(f"--heads {heads} --threshold {result.threshold}")
    if result.held_out_pairs:
        logger.info(
            "AER on %d held-out pairs: %.1f before, %.1f after.",
            result.held_out_pairs,
            result.aer_before,
            result.aer_after,
        )
    logger.info("Chosen on %d pairs. Saved with the model: use --model %s", result.pairs, output)
