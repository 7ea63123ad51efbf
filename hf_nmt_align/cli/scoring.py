"""The commands that read only links."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from ..core.aer import AlignmentScore, Comparison
from ..core.errors import AlignmentError
from ..core.symmetrize import HEURISTICS
from ..io.json_lines import json_line
from ..io.output import open_output
from ..io.output_names import chosen_format, refuse_to_overwrite
from ..tasks.score import score_files
from ..tasks.symmetrize import symmetrize_files
from .options import Encoding, GoldBase, Output
from .signature import with_option_groups


@with_option_groups
def score(
    gold: Annotated[str, Argument(metavar="GOLD", help="Gold links: Pharaoh, NAACL, GIZA A3, or a table's column.")],
    predicted: Annotated[str, Argument(metavar="PREDICTED", help="Links in any of those forms, or JSON lines.")],
    other: Annotated[str | None, Argument(metavar="[OTHER]", help="A second system's links, to compare.")] = None,
    per_pair: Annotated[bool, "Also list the AER of each pair."] = False,
    swap_gold: Annotated[bool, "The gold links have the target's index first."] = False,
    gold_base: GoldBase = None,
    predicted_base: Annotated[int, Option(min=0, max=1, help="1 if the predicted links count words from 1.")] = 0,
    encoding: Encoding = "utf-8",
    output: Output = None,
    format: Annotated[str | None, "text, json. [default: by the ending of -o, else text]"] = None,
    json: Annotated[bool, "Short for --format json."] = False,
) -> None:
    """
    Score links against gold, or compare two systems.

    Prints the alignment error rate (AER), precision, recall and F1, in percent. For two systems, A and B, it adds the
    p-value of their difference, from a paired bootstrap test.
    """
    if json and format not in (None, "json"):
        raise AlignmentError(f"--json cannot go with --format {format}.")
    format = chosen_format(output, "json" if json else format, ("text", "json"))
    refuse_to_overwrite(output, gold, predicted, other)
    reading = {"gold_base": gold_base, "predicted_base": predicted_base, "swap_gold": swap_gold, "encoding": encoding}
    result = score_files(gold, predicted, other, **reading)

    report = result.to_dict()
    report["signature"] = f"gold-base:{gold_base or 0}|swap-gold:{'yes' if swap_gold else 'no'}|{report['signature']}"
    systems = {"a": result.a, "b": result.b} if isinstance(result, Comparison) else {"": result}
    listed = systems if per_pair else {}
    with open_output(output) as stream:
        lines = [_as_json(report, listed)] if format == "json" else _as_text(str(result), report, listed)
        stream.writelines(f"{line}\n" for line in lines)


def _as_json(report: dict[str, Any], per_pair: dict[str, AlignmentScore]) -> str:
    for name, system in per_pair.items():
        report.get(name, report)["per_pair"] = system.per_pair
    return json_line(report)


def _as_text(summary: str, report: dict[str, Any], per_pair: dict[str, AlignmentScore]) -> Iterator[str]:
    if per_pair:
        yield "\t".join(["pair", *(f"AER {name.upper()}".strip() for name in per_pair)])
    for number, errors in enumerate(zip(*(system.per_pair for system in per_pair.values()), strict=True), 1):
        yield "\t".join([str(number), *(f"{error:.2f}" for error in errors)])
    yield summary
    if "counts" in report:
        yield "  ".join(f"{name} = {count}" for name, count in report["counts"].items())
    yield report["signature"]


@with_option_groups
def symmetrize(
    forward: Annotated[str, Argument(metavar="FORWARD", help="The links of the source-to-target run.")],
    reverse: Annotated[str, Argument(metavar="REVERSE", help="The links of the other run, also source first.")],
    heuristic: Annotated[str, f"How to combine them: {', '.join(HEURISTICS)}."] = "grow-diag",
    swap_reverse: Annotated[bool, "REVERSE has the target's index first."] = False,
    output: Output = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Combine the links of two directions."""
    symmetrize_files(forward, reverse, output, heuristic=heuristic, swap_reverse=swap_reverse, encoding=encoding)
