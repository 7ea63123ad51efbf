"""`nmt-align silver`"""

from typing import Annotated

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..errors import AlignmentError, BadPairError, require_choice
from ..links.pharaoh import format_pharaoh
from ..links.symmetrize import HEURISTICS
from ..settings import METHODS
from .job import EMPTY_LINE
from .options import InputOptions, MethodOptions, ModelOptions, Output, check_then_load, with_option_groups
from .output import open_output, refuse_to_overwrite


@with_option_groups
def silver(
    text: InputOptions,
    model: ModelOptions,
    aligner: Annotated[
        str | None, Option(help="fast_align, eflomal, or a method of --model. [default: fast_align; auto with --model]")
    ] = None,
    heuristic: Annotated[str | None, Option(help=f"{', '.join(HEURISTICS)}. [default: grow-diag]")] = None,
    lowercase: Annotated[bool, Option(help="A statistical aligner ignores case.")] = True,
    lemmatize: Annotated[bool, Option("--lemmatize", help="It sees simplemma's lemmas. Needs the languages.")] = False,
    source_lemmas: Annotated[str | None, Option(help="Your own lemmas: a line a pair, a lemma a word.")] = None,
    target_lemmas: Annotated[str | None, Option(help="The same for the target.")] = None,
    output: Output = None,
) -> None:
    """Make prior links for training, in Pharaoh form. The result is cached."""
    from ..silver.links import Side, links_from_model, links_from_statistics
    from ..silver.statistical import STATISTICAL_ALIGNERS

    aligner = aligner or ("auto" if model.model else "fast_align")
    require_choice("aligner", aligner, [*STATISTICAL_ALIGNERS, "auto", *METHODS])
    statistical = aligner in STATISTICAL_ALIGNERS
    if model.model if statistical else lemmatize or source_lemmas or target_lemmas:
        raise AlignmentError(f"{'--model is' if statistical else 'Lemmas are'} not used by the aligner {aligner}.")
    refuse_to_overwrite(output, text.input, text.target, source_lemmas, target_lemmas)
    corpus, bad_pairs = text.corpus(), BadPairs(text.strict)
    with open_output(output) as stream:
        if statistical:
            corpus.check(text.strict)
            sides = Side(text.src_lang, source_lemmas), Side(text.tgt_lang, target_lemmas)
            results = links_from_statistics(
                corpus, aligner, heuristic, sides, lowercase=lowercase, lemmatize=lemmatize, encoding=text.encoding
            )
        else:
            method = MethodOptions(method=aligner, symmetrize=heuristic)
            _, loaded = check_then_load(corpus, text.strict, lambda: method.load_aligner(model, text, corpus))
            results = links_from_model(corpus, loaded)
        for _ in bad_pairs.skip(results):
            pass
        stream.writelines(
            "\n" if isinstance(links, BadPairError) else f"{format_pharaoh(links)}\n" for links in results
        )
    bad_pairs.summarize(len(results), EMPTY_LINE)
