"""The commands that make, score, combine and draw links."""

import logging
import sys
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from ..core.aer import Comparison
from ..core.errors import AlignmentError
from ..core.symmetrize import HEURISTICS
from ..io.json_lines import json_line
from ..io.output import open_output
from ..io.output_names import refuse_to_overwrite
from ..io.processes import Processes
from ..tasks.align import align_file
from ..tasks.score import score_files
from ..tasks.symmetrize import symmetrize_files
from ..tasks.view.task import draw_pairs
from . import flags
from .options import ExplainOptions, InputOptions, LinkOptions, MethodOptions, ModelOptions, with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def align(
    model: ModelOptions,
    text: InputOptions,
    method: MethodOptions,
    output: flags.Output = None,
    format: Annotated[str | None, Option(help="pharaoh or jsonl. [default: pharaoh; jsonl with --translate]")] = None,
    translate: flags.Translate = False,
    matrix: Annotated[bool, Option("--matrix", help="Add the method's raw scores to each JSON line.")] = False,
    strict: flags.Strict = False,
    restart: flags.Restart = False,
) -> None:
    """
    Link the words of each sentence pair.

    Prints one line for each pair, such as `0-0 1-2`: source word 0 goes with target word 0, and 1 with 2. The line of
    a bad pair is empty.
    """
    corpus, load = text.corpus(need_target=not translate), model.loader(text, method)
    align_file(corpus, output, align=load, format=format, return_matrix=matrix, strict=strict, restart=restart)


@with_option_groups
def explain(
    model: ModelOptions,
    text: InputOptions,
    settings: ExplainOptions,
    output: flags.Output = None,
    translate: flags.Translate = False,
    matrix: Annotated[bool, Option("--matrix", help="Add the relevance of every word to every target word.")] = False,
    strict: flags.Strict = False,
    restart: flags.Restart = False,
) -> None:
    """
    Say what drove each word of a translation.

    Labels a target word CFS if the source drove it, and CFT if the earlier target words did. It needs a translation
    model as --model. It prints JSON lines or, for -o NAME.html, writes the page of `view`.
    """
    corpus, load = text.corpus(need_target=not translate), model.loader(text, settings, explain=True)
    if output and output.suffix.lower() in (".html", ".htm"):
        refuse_to_overwrite(output, text.data, text.target, settings.corpus)
        if Processes.launched().is_main:  # a page is one piece of work
            with open_output(output) as stream:
                print(draw_pairs(corpus, align=load, max_pairs=sys.maxsize, strict=strict), file=stream)
        return
    align_file(corpus, output, align=load, return_matrix=matrix, strict=strict, restart=restart)


def score(
    gold: Annotated[str, Argument(metavar="GOLD", help="Gold links: Pharaoh, NAACL, GIZA A3, or a table's column.")],
    predicted: Annotated[str, Argument(metavar="PREDICTED", help="Links in any of those forms, or JSON lines.")],
    other: Annotated[str | None, Argument(metavar="[OTHER]", help="A second system's links, to compare.")] = None,
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    per_pair: Annotated[bool, Option("--per-pair", help="Also list the AER of each pair.")] = False,
    swap_gold: Annotated[bool, Option("--swap-gold", help="The gold links have the target's index first.")] = False,
    gold_base: flags.GoldBase = None,
    predicted_base: Annotated[int, Option(min=0, max=1, help="1 if the predicted links count words from 1.")] = 0,
    encoding: flags.Encoding = "utf-8",
) -> None:
    """
    Score links against gold, or compare two systems.

    Prints the alignment error rate (AER), precision, recall and F1, in percent. For two systems, A and B, it adds the
    p-value of their difference, from a paired bootstrap test.
    """
    result = score_files(
        gold,
        predicted,
        other,
        gold_base=gold_base,
        predicted_base=predicted_base,
        swap_gold=swap_gold,
        encoding=encoding,
    )
    report = result.to_dict()
    report["signature"] = f"gold-base:{gold_base or 0}|swap-gold:{'yes' if swap_gold else 'no'}|{report['signature']}"
    systems = {"a": result.a, "b": result.b} if isinstance(result, Comparison) else {"": result}
    if json:
        for name, system in systems.items() if per_pair else ():
            report.get(name, report)["per_pair"] = system.per_pair
        print(json_line(report))
        return
    if per_pair:
        print("pair", *(f"AER {name.upper()}".strip() for name in systems), sep="\t")
        for number, errors in enumerate(zip(*(system.per_pair for system in systems.values()), strict=True), 1):
            print(number, *(f"{error:.2f}" for error in errors), sep="\t")
    print(result)
    if "counts" in report:
        print("  ".join(f"{name} = {count}" for name, count in report["counts"].items()))
    print(report["signature"])


def symmetrize(
    forward: Annotated[str, Argument(metavar="FORWARD", help="The links of the source-to-target run.")],
    reverse: Annotated[str, Argument(metavar="REVERSE", help="The links of the other run, also source first.")],
    heuristic: Annotated[str, Option(help=f"How to combine them: {', '.join(HEURISTICS)}.")] = "grow-diag",
    swap_reverse: Annotated[bool, Option("--swap-reverse", help="REVERSE has the target's index first.")] = False,
    output: flags.Output = None,
    encoding: flags.Encoding = "utf-8",
) -> None:
    """Combine the links of two directions."""
    symmetrize_files(forward, reverse, output, heuristic=heuristic, swap_reverse=swap_reverse, encoding=encoding)


@with_option_groups
def view(
    model: ModelOptions,
    text: InputOptions,
    given: LinkOptions,
    method: MethodOptions,
    output: flags.Output = None,
    gold: Annotated[str | None, Option(help="Compare with this file of gold links.")] = None,
    gold_base: flags.GoldBase = None,
    against: Annotated[str | None, Option(help="Compare with this file of a second system's links.")] = None,
    explain: Annotated[bool, Option("--explain", help="Mark what drove each target word (CFS or CFT).")] = False,
    translate: flags.Translate = False,
    max_pairs: Annotated[int, Option(min=1, help="Draw at most this many: the first or, if compared, the worst.")] = 50,
    strict: flags.Strict = False,
) -> None:
    """
    Read, compare and correct links on an HTML page.

    INPUT may hold links already, as the JSON lines of `align` and `explain` do.
    """
    refuse_to_overwrite(output, text.data, text.target, given.links, gold, against, method.corpus)
    if translate and (gold or against):
        raise AlignmentError("--translate makes new targets, which the links of --gold or --against do not fit.")
    corpus = text.corpus(need_target=not translate, gold_links=gold, gold_base=gold_base or 0, **asdict(given))
    wants_model, load = model.model or method.method or explain or translate, None
    if given.links and wants_model:
        raise AlignmentError("--links runs no model, so it cannot go with --model, --method, --explain or --translate.")
    if wants_model or not (given.links or corpus.has_links(besides_gold=bool(gold))):
        load = model.loader(text, method, explain=explain)
    elif method != MethodOptions():
        logger.warning("The links are drawn as they are. The method's options need --method or --model.")
    with open_output(output) as stream:
        print(draw_pairs(corpus, align=load, against=against, max_pairs=max_pairs, strict=strict), file=stream)
