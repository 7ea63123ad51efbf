"""`nmt-align symmetrize`"""

from typing import Annotated

from typer import Argument, Option

from ..errors import require_choice
from ..links import symmetrize as heuristics
from ..links.files import LinkFile, require_same_length
from ..links.pharaoh import format_pharaoh
from ..links.types import swap
from ..text_file import TextFile
from .options import Encoding, Output
from .output import open_output, progress_bar, refuse_to_overwrite


def symmetrize(
    forward: Annotated[str, Argument(metavar="FORWARD", help="Links of the source-to-target run.")],
    reverse: Annotated[str, Argument(metavar="REVERSE", help="Links of the other run, also source first.")],
    heuristic: Annotated[str, Option(help=", ".join(heuristics.HEURISTICS))] = "grow-diag",
    swap_reverse: Annotated[bool, Option("--swap-reverse", help="REVERSE is target first.")] = False,
    encoding: Encoding = "utf-8",
    output: Output = None,
) -> None:
    """Combine the links of two directions, as fast_align's atools does."""
    require_choice("heuristic", heuristic, heuristics.HEURISTICS)
    refuse_to_overwrite(output, forward, reverse)
    files = LinkFile(TextFile(forward, encoding)), LinkFile(TextFile(reverse, encoding))
    total = require_same_length(*files)
    with open_output(output, hold=True) as stream, progress_bar(total, "Symmetrising") as bar:
        for one, other in zip(*files, strict=True):
            backwards = swap(other.possible) if swap_reverse else other.possible
            print(format_pharaoh(heuristics.symmetrize(one.possible, backwards, heuristic)), file=stream)
            bar.update()
