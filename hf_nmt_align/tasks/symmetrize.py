"""Combine two files of links, one for each direction."""

import logging

from ..core.errors import BadPairError, require_choice
from ..core.links import NO_LINKS, swap
from ..core.pharaoh import format_pharaoh
from ..core.progress import progress_bar
from ..core.symmetrize import HEURISTICS, symmetrize
from ..io.link_file import LinkFile, link_encodings, require_same_length
from ..io.output import open_output
from ..io.output_names import refuse_misleading_name, refuse_to_overwrite
from ..io.text_file import StrPath

logger = logging.getLogger(__name__)


def symmetrize_files(
    forward: StrPath,
    reverse: StrPath,
    output: StrPath | None = None,
    *,
    heuristic: str = "grow-diag",
    swap_reverse: bool = False,
    encoding: str = "utf-8",
) -> None:
    """
    Combine the links of two directions into Pharaoh lines, as `nmt-align symmetrize` and fast_align's `atools` do.

    Args:
        forward: The links of the source-to-target run, in any link format.
        reverse: The links of the other run, also with the source's index first.
        output: The file to write, or None for standard output.
        heuristic: `intersect`, `union`, `grow-diag`, `grow-diag-final` or `grow-diag-final-and`.
        swap_reverse: True if `reverse` has the target's index first.
        encoding: The encoding of a file that is not UTF-8.

    Example:
        >>> _ = Path("forward").write_text("0-0 1-1"), Path("reverse").write_text("0-0 1-2")
        >>> symmetrize_files("forward", "reverse", heuristic="union")
        0-0 1-1 1-2
    """
    require_choice("heuristic", heuristic, HEURISTICS)
    refuse_misleading_name(output, "pharaoh")
    refuse_to_overwrite(output, forward, reverse)
    files = [LinkFile(path, 0, link_encodings(encoding)) for path in (forward, reverse)]
    with open_output(output, hold=True) as stream, progress_bar(require_same_length(*files), "Symmetrising") as bar:
        for (one, _), (other, _) in zip(*(file.entries() for file in files), strict=True):
            if isinstance(one, BadPairError) or isinstance(other, BadPairError):
                logger.warning("%s, so it got an empty line.", one if isinstance(one, BadPairError) else other)
                print(file=stream)
            else:
                forwards, backwards = (one or NO_LINKS).possible, (other or NO_LINKS).possible
                links = symmetrize(forwards, swap(backwards) if swap_reverse else backwards, heuristic)
                print(format_pharaoh(links), file=stream)
            bar.update()
