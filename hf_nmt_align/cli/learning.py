"""The commands that learn from pairs, or study a model. Each imports torch only when it is run."""

import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import takewhile
from typing import Annotated, Any

from typer import Argument, Context, Option

from ..core.bad_pairs import BadPairs
from ..core.errors import AlignmentError, BadPairError, require_choice
from ..core.method_table import FITTED_METHODS, METHODS, UNIT_METHOD
from ..core.pharaoh import format_pharaoh
from ..core.progress import progress_bar
from ..core.sentences import SentencePair
from ..core.symmetrize import HEURISTICS
from ..core.units import format_units
from ..io.corpus import Corpus
from ..io.json_lines import json_line
from ..io.output import open_output
from ..io.output_names import refuse_misleading_name, refuse_to_overwrite
from ..models.saving import HEAD, refuse_other_kind
from ..tasks.linking import with_aligner
from ..tasks.task import EMPTY_LINE
from ..training.fitting.examples import FitPlan
from ..training.fitting.fit import fit_head
from ..training.options import shipped_recipes
from ..training.priors.cached import links_from_model
from ..training.priors.links import links_from_statistics
from ..training.priors.statistical import STATISTICAL_ALIGNERS
from .help import SHARED_FLAGS
from .options import GoldOptions, LinkOptions, ModelOptions, Output, OutputFolder, Pairs, Strict
from .signature import given, refuse_unused, with_option_groups

logger = logging.getLogger(__name__)

_RECIPE_HELP = (
    f"A YAML file of options, or one of: {', '.join(shipped_recipes())}. Later recipes override earlier ones."
)


@with_option_groups
def fit(
    model: ModelOptions,
    text: Pairs,
    gold: GoldOptions,
    links: LinkOptions,
    output: OutputFolder,
    method: Annotated[str, f"The kind of head: {', '.join(FITTED_METHODS)}."] = "learned",
    epochs: Annotated[int | None, Option(min=1, help="Passes over the pairs. [default: more for fewer pairs]")] = None,
    max_pairs: Annotated[
        int | None, Option(min=1, help="Use only so many, from the top. [default: 2000 to train on]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the shuffling and first weights.")] = 0,
    strict: Strict = False,
) -> None:
    """
    Teach the aligner your own links, or your own corpus.

    Fits a small head on a frozen model, and prints its scores on held-out pairs. The folder then works as --model.
    It learns from --gold or --links, or else from INPUT's own links. On text alone, the default and `fast` store what
    the text says of its words, as `align --adapt` learns it, and any other model learns from automatic links.
    """
    require_choice("method", method, FITTED_METHODS)
    refuse_other_kind(output, HEAD)
    corpus = _to_learn_from(text, gold, links, max_pairs)
    corpus, aligner = with_aligner(corpus, model.loader(corpus, method=method), strict, SentencePair.check_reference)
    output.mkdir(parents=True, exist_ok=True)  # so that a bad path fails now, and not after the work
    aligner = fit_head(aligner, corpus, method, FitPlan(epochs, max_pairs, seed, strict))
    aligner.save(output)
    print(json_line(aligner.model.scores))
    logger.info("Saved the head: use --model %s", output)


@with_option_groups
def calibrate(
    model: ModelOptions,
    text: Pairs,
    gold: GoldOptions,
    links: LinkOptions,
    output: OutputFolder,
    max_pairs: Annotated[int, Option(min=1, help="Use at most this many pairs, from the top.")] = 200,
    strict: Strict = False,
) -> None:
    """
    Choose a model's best attention heads.

    Finds the heads of a translation model that align your pairs best, and saves the model with that choice.
    """
    from ..training.fitting.calibration import calibrate_heads

    corpus = _to_learn_from(text, gold, links, max_pairs)
    load = model.loader(corpus, method=UNIT_METHOD)
    corpus, aligner = with_aligner(corpus, load, strict, SentencePair.check_reference)
    aligner.model.require_no_other_model(output)
    with progress_bar(min(corpus.total, max_pairs), "Calibrating") as bar:
        aligner, result = calibrate_heads(aligner, corpus, max_pairs, strict, bar.update)
    aligner.save(output)
    threshold = f" --threshold {result.threshold}" * (aligner.settings.decoder == "two-way")
    print(f"--heads {format_units(result.heads)}{threshold}")
    if held_out := result.held_out_pairs:
        logger.info("AER on %d held-out pairs: %.1f before, %.1f after.", held_out, result.aer_before, result.aer_after)
    logger.info("Chosen on %d pairs. Saved with the model: use --model %s", result.pairs, output)


def _to_learn_from(text: Pairs, gold: GoldOptions, links: LinkOptions, max_pairs: int | None) -> Corpus:
    """Return the corpus with the links to learn from, which are taken as true wherever they came from."""
    if gold.gold:
        refuse_unused(given(links), "the links of --gold are learnt from")
    if links.links:
        refuse_unused(given(gold), "the links of --links are learnt from")
    base_flag = "--links-base" if links.links else "--gold-base"
    base = gold.gold_base or links.links_base
    corpus = text.corpus(gold_links=gold.gold or links.links, gold_base=base, links_encoding=links.links_encoding)
    if file := corpus.link_files.get("gold"):
        file.check_to_learn_from(max_pairs, base_flag)
    elif given(gold, links) and (links.links_encoding or not corpus.has_links()):
        refuse_unused(given(gold, links), "there are no such links to learn from")
    return corpus.for_learning()


@with_option_groups
def silver(
    model: ModelOptions,
    text: Pairs,
    output: Output = None,
    aligner: Annotated[
        str | None, "fast_align, eflomal, or a method of --model. [default: auto; fast_align with lemmas]"
    ] = None,
    heuristic: Annotated[
        str | None, f"{', '.join(HEURISTICS)}. [default: grow-diag for fast_align and eflomal]"
    ] = None,
    lowercase: Annotated[bool, "Let fast_align or eflomal ignore case."] = True,
    lemmatize: Annotated[bool, "Let them see lemmas. This needs the languages."] = False,
    source_lemmas: Annotated[str | None, "Your own lemmas, with a line for each pair."] = None,
    target_lemmas: Annotated[str | None, "The same for the target."] = None,
    strict: Strict = False,
) -> None:
    """
    Make automatic links to guide training.

    Prints a Pharaoh line for each pair. The aligner first learns from the whole corpus, and the result is cached.
    """
    for_statistics = {"no_lowercase": not lowercase, "lemmatize": lemmatize}
    for_statistics |= {"source_lemmas": bool(source_lemmas), "target_lemmas": bool(target_lemmas)}
    aligner = aligner or ("fast_align" if any(for_statistics.values()) and not model.model else "auto")
    require_choice("aligner", aligner, [*STATISTICAL_ALIGNERS, "auto", *METHODS])
    statistical = aligner in STATISTICAL_ALIGNERS
    if statistical:
        refuse_unused(given(model), f"the aligner {aligner} runs no model")
    else:
        refuse_unused([name for name, is_given in for_statistics.items() if is_given], "a model reads the words")
    refuse_misleading_name(output, "pharaoh")
    refuse_to_overwrite(output, text.data, text.target, source_lemmas, target_lemmas)
    with open_output(output, hold=strict) as stream:
        corpus = text.corpus()
        if statistical:
            corpus.check(strict)
            forms: dict[str, Any] = {"lowercase": lowercase, "lemmatize": lemmatize, "encoding": text.encoding}
            forms |= {"languages": corpus.languages, "lemma_files": (source_lemmas, target_lemmas)}
            results = links_from_statistics(corpus, aligner, heuristic, **forms)
        else:
            load = model.loader(corpus, method=aligner, symmetrize=heuristic)
            results = links_from_model(*with_aligner(corpus, load, strict))
        bad_pairs = BadPairs(strict)
        results = list(bad_pairs.reported(results, EMPTY_LINE))
        bad_pairs.require_some_good(len(results))
        for links in results:
            print("" if isinstance(links, BadPairError) else format_pharaoh(links), file=stream)


def train(context: Context, recipe: Annotated[str, Argument(metavar="RECIPE...", help=_RECIPE_HELP)]) -> None:
    """
    Train a translation model, guided by links.

    Ends with a table of scores, and prints them as JSON. Any option overrides the recipe's, and the value null unsets
    it. Dashes and underscores are the same. A killed run resumes when it is started again. For several GPUs, use
    `accelerate launch -m hf_nmt_align train`.

    Example: nmt-align train finetune --model Helsinki-NLP/opus-mt-en-de --train pairs.tsv
    """
    import transformers

    from ..training.run import run_recipe

    transformers.logging.disable_progress_bar()  # those of loading and saving
    # Tied weights are saved once, and the trainer reports the other names as missing when it loads a checkpoint.
    logging.getLogger("transformers.trainer").addFilter(_is_not_about_tied_weights)
    if _is_flag(recipe):
        raise AlignmentError(f"The recipe comes first, before {recipe}. {_RECIPE_HELP}")
    more = list(takewhile(lambda argument: not _is_flag(argument), context.args))
    with redirect_stdout(sys.stderr):  # the trainer prints its log
        scores = run_recipe([recipe, *more], **_read_overrides(context.args[len(more) :]))
    if scores:
        print(json_line(scores))


def _is_not_about_tied_weights(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    return not (message.startswith("There were missing keys") and ("embed_" in message or "lm_head" in message))


def _is_flag(argument: str) -> bool:
    return argument.startswith("--") or argument in SHARED_FLAGS


def _read_overrides(arguments: Sequence[str]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for argument in arguments:
        if not _is_flag(argument):
            current.append(argument)
            continue
        flag, equals, value = ("--raw=false" if argument == "--no-raw" else argument).partition("=")
        name = SHARED_FLAGS.get(flag.replace("_", "-"), flag[2:].replace("-", "_"))
        current = values[name] = [value] if equals else []
    return {name: words[0] if len(words) == 1 else words or "true" for name, words in values.items()}
