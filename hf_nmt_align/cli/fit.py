"""`nmt-align fit`"""

import logging
from collections import deque
from typing import Annotated

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..corpus.links import with_links
from ..errors import AlignmentError, require_choice
from ..json_lines import json_line
from ..links.files import LinkFile
from ..settings import FITTED_METHODS
from ..text_file import TextFile
from .options import InputOptions, ModelOptions, OutputFolder, check_then_load, with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def fit(
    text: InputOptions,
    model: ModelOptions,
    output: OutputFolder,
    method: Annotated[str, Option(help=", ".join(FITTED_METHODS))] = "learned",
    links: Annotated[
        str | None, Option(help="Links to learn from. [default: a links column, else automatic ones]")
    ] = None,
    links_base: Annotated[int, Option(min=0, max=1, help="The index of the first word in those links.")] = 0,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the pairs. [default: by their number]")] = None,
    max_pairs: Annotated[int | None, Option(min=1, help="From the top. [default: 2000 for learned, else all]")] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the shuffling and of the first weights.")] = 0,
) -> None:
    """Fit a small head on a frozen model, and print its scores on held-out pairs. The folder then works as --model."""
    require_choice("method", method, FITTED_METHODS)
    corpus = text.corpus(link_base=links_base)
    link_file = None if links is None else LinkFile(TextFile(links, text.encoding), links_base)
    if link_file:
        link_file.check_to_learn_from(max_pairs, "--links-base")

    def load() -> object:
        if corpus.total:  # it has been checked, so bad links too can fail before the model loads
            deque(with_links(corpus, corpus.total, gold=link_file, strict=True), maxlen=0)
        if method == "explicit" and model.model is None:
            raise AlignmentError("The explicit alignment model needs a translation model. Name one with --model.")
        return model.load("word-alignment", text)

    total, pipe = check_then_load(corpus, text.strict, load)

    from ..fitted.fit import FitPlan
    from ..hub.checkpoint import refuse_model_folder

    refuse_model_folder(output)
    output.mkdir(parents=True, exist_ok=True)  # fail now, not after the work
    scores = pipe._fit(
        lambda: with_links(corpus, total, gold=link_file, strict=True),
        FitPlan(method, epochs, max_pairs, seed),
        BadPairs(text.strict),
    )
    pipe.save_pretrained(output)
    print(json_line(scores))
    logger.info("Saved the head: use --model %s", output)
