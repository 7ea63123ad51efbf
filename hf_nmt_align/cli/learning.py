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
from ..io.corpus import Corpus
from ..io.json_lines import json_line
from ..io.output import open_output
from ..io.output_names import refuse_to_overwrite
from ..models.saving import HEAD, refuse_other_kind
from ..tasks.linking import with_aligner
from ..tasks.running import EMPTY_LINE
from ..training.fitting.examples import FitPlan
from ..training.fitting.fit import fit_head
from ..training.options import shipped_recipes
from ..training.priors.links import links_from_model, links_from_statistics
from ..training.priors.statistical import STATISTICAL_ALIGNERS
from . import flags
from .help import COMMON
from .options import InputOptions, MethodOptions, ModelOptions, with_option_groups

logger = logging.getLogger(__name__)

_RECIPE_HELP = (
    f"A YAML file of options, or one of: {', '.join(shipped_recipes())}. Later recipes override earlier ones."
)


@with_option_groups
def fit(
    model: ModelOptions,
    text: InputOptions,
    output: flags.OutputFolder,
    method: Annotated[str, Option(help=f"The kind of head: {', '.join(FITTED_METHODS)}.")] = "learned",
    links: Annotated[str | None, Option(help="The links to learn from. [default: INPUT's, else automatic]")] = None,
    links_base: flags.LinksBase = 0,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the pairs. [default: more for fewer pairs]")] = None,
    max_pairs: Annotated[int | None, Option(min=1, help="Use at most this many. [default: 2000 for learned]")] = None,
    seed: Annotated[
        int, Option(min=0, help="The seed of the shuffling and first weights.", rich_help_panel=COMMON)
    ] = 0,
    strict: flags.Strict = False,
) -> None:
    """
    Teach the aligner your own links.

    Fits a small head on a frozen model, and prints its scores on held-out pairs. The folder then works as --model.
    """
    require_choice("method", method, FITTED_METHODS)
    refuse_other_kind(output, HEAD)
    corpus = text.corpus(gold_links=links, gold_base=links_base)
    corpus, aligner = _to_learn_from(corpus, model.loader(text, method=method), strict, max_pairs, "--links-base")
    output.mkdir(parents=True, exist_ok=True)  # so that a bad path fails now, and not after the work
    aligner = fit_head(aligner, corpus, method, FitPlan(epochs, max_pairs, seed, strict))
    aligner.save(output)
    print(json_line(aligner.model.scores))
    logger.info("Saved the head: use --model %s", output)


@with_option_groups
def calibrate(
    model: ModelOptions,
    text: InputOptions,
    output: flags.OutputFolder,
    gold: flags.Gold = None,
    gold_base: flags.GoldBase = None,
    max_pairs: Annotated[int, Option(min=1, help="Use at most this many pairs, from the top.")] = 200,
    strict: flags.Strict = False,
) -> None:
    """
    Choose a model's best attention heads.

    Finds the heads of a translation model that align your pairs best, and saves the model with that choice.
    """
    from ..training.fitting.calibration import calibrate_heads

    corpus = text.corpus(gold_links=gold, gold_base=gold_base or 0)
    corpus, aligner = _to_learn_from(corpus, model.loader(text, method=UNIT_METHOD), strict, max_pairs, "--gold-base")
    aligner.model.require_no_other_model(output)
    with progress_bar(min(corpus.total, max_pairs), "Calibrating") as bar:
        aligner, result = calibrate_heads(aligner, corpus, max_pairs, strict, bar.update)
    aligner.save(output)
    threshold = f" --threshold {result.threshold}" * (aligner.settings.decoder == "two-way")
    print(f"--heads {','.join(':'.join(map(str, unit)) for unit in result.heads)}{threshold}")
    if held_out := result.held_out_pairs:
        logger.info("AER on %d held-out pairs: %.1f before, %.1f after.", held_out, result.aer_before, result.aer_after)
    logger.info("Chosen on %d pairs. Saved with the model: use --model %s", result.pairs, output)


def _to_learn_from(corpus: Corpus, load: Any, strict: bool, max_pairs: int | None, base_option: str) -> tuple[Any, Any]:
    """Check the corpus and its links, and only then load the aligner. Return both."""
    if links := corpus.link_files.get("gold"):
        links.check_to_learn_from(max_pairs, base_option)
    return with_aligner(corpus, load, strict, SentencePair.check_reference)


@with_option_groups
def silver(
    model: ModelOptions,
    text: InputOptions,
    output: flags.Output = None,
    aligner: Annotated[
        str | None, Option(help="fast_align, eflomal, or a method of --model. [default: fast_align; auto with --model]")
    ] = None,
    heuristic: Annotated[str | None, Option(help=f"{', '.join(HEURISTICS)}. [default: grow-diag]")] = None,
    lowercase: Annotated[bool, Option(help="Let fast_align or eflomal ignore case.")] = True,
    lemmatize: Annotated[bool, Option("--lemmatize", help="Let them see lemmas. This needs the languages.")] = False,
    source_lemmas: Annotated[str | None, Option(help="Your own lemmas, with a line for each pair.")] = None,
    target_lemmas: Annotated[str | None, Option(help="The same for the target.")] = None,
    strict: flags.Strict = False,
) -> None:
    """
    Make automatic links to guide training.

    Prints a Pharaoh line for each pair. The result is cached.
    """
    aligner = aligner or ("auto" if model.model else "fast_align")
    require_choice("aligner", aligner, [*STATISTICAL_ALIGNERS, "auto", *METHODS])
    statistical = aligner in STATISTICAL_ALIGNERS
    if model.model if statistical else lemmatize or source_lemmas or target_lemmas:
        raise AlignmentError(f"{'--model is' if statistical else 'Lemmas are'} not used by the aligner {aligner}.")
    refuse_to_overwrite(output, text.data, text.target, source_lemmas, target_lemmas)
    with open_output(output, hold=strict) as stream:
        corpus = text.corpus()
        if statistical:
            corpus.check(strict)
            forms: dict[str, Any] = {"lowercase": lowercase, "lemmatize": lemmatize, "encoding": text.encoding}
            forms |= {"languages": tuple(text.languages().values()), "lemma_files": (source_lemmas, target_lemmas)}
            results = links_from_statistics(corpus, aligner, heuristic, **forms)
        else:
            load = model.loader(text, MethodOptions(method=aligner, symmetrize=heuristic))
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
    if recipe.startswith("--"):
        raise AlignmentError(f"The recipe comes first, before {recipe}. {_RECIPE_HELP}")
    more = list(takewhile(lambda argument: not argument.startswith("--"), context.args))
    with redirect_stdout(sys.stderr):  # the trainer prints its log
        scores = run_recipe([recipe, *more], **_read_overrides(context.args[len(more) :]))
    if scores:
        print(json_line(scores))


def _is_not_about_tied_weights(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    return not (message.startswith("There were missing keys") and ("embed_" in message or "lm_head" in message))


def _read_overrides(arguments: Sequence[str]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for argument in arguments:
        if argument.startswith("--"):
            name, equals, value = argument[2:].partition("=")
            current = values[name.replace("-", "_")] = [value] if equals else []
        else:
            current.append(argument)
    return {name: given[0] if len(given) == 1 else given or "true" for name, given in values.items()}
