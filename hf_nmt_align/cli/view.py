"""`nmt-align view`"""

import logging
from itertools import islice
from typing import Annotated, Any

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..corpus.links import with_links
from ..errors import AlignmentError
from ..linker import stream
from ..sentences import SentencePair
from .linking import LinkOptions
from .options import InputOptions, MethodOptions, ModelOptions, Output, Translate, check_then_load, with_option_groups
from .output import open_output, progress_bar, refuse_to_overwrite

logger = logging.getLogger(__name__)


@with_option_groups
def view(
    text: InputOptions,
    model: ModelOptions,
    method: MethodOptions,
    given: LinkOptions,
    explain: Annotated[bool, Option("--explain", help="Colour the target words CFS or CFT.")] = False,
    translate: Translate = False,
    max_pairs: Annotated[int, Option(min=1, help="Draw at most this many pairs, from the top.")] = 50,
    output: Output = None,
) -> None:
    """Draw pairs as one HTML page. INPUT may hold links already, as the JSON lines of `align` and `explain` do."""
    from ..reports.picture import draw_pairs, stored_result

    refuse_to_overwrite(output, text.input, text.target, given.links, method.corpus)
    corpus, bad_pairs = text.corpus(need_target=not translate, link_base=given.links_base), BadPairs(text.strict)
    wants_model = model.model or method.method or explain or translate
    if given.links and wants_model:
        raise AlignmentError("--links runs no model, so it cannot go with --model, --method, --explain or --translate.")
    results: list[dict[str, Any]]
    with open_output(output) as out:
        if given.links or (
            not wants_model
            and any(isinstance(pair, SentencePair) and pair.reference for pair in islice(corpus, max_pairs))
        ):
            if method != MethodOptions():
                logger.warning("The links are drawn as they are. The method's options need --method or --model.")
            total = corpus.check(text.strict)
            pairs = islice(with_links(corpus, total, gold=given.file(text.encoding), strict=True), max_pairs)
            results = list(map(stored_result, bad_pairs.skip(pairs)))
        else:
            task = "word-contribution" if explain else "word-alignment"
            total, aligner = check_then_load(
                corpus, text.strict, lambda: method.load_aligner(model, text, corpus, task)
            )
            with progress_bar(min(total, max_pairs), "Aligning") as bar:
                aligned = stream(aligner, islice(corpus, max_pairs), bar.update)
                results = [result.to_dict(return_matrix=True) for result in bad_pairs.skip(aligned)]
        print(draw_pairs(results, total, page=True), file=out)
    bad_pairs.summarize(min(total, max_pairs), "were bad and were left out")
