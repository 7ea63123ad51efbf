"""`nmt-align check`"""

import logging
import sys
from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from ..core.errors import AlignmentError
from ..core.findings import KINDS
from ..tasks.check.task import check_file, summary
from . import flags
from .options import InputOptions, ModelOptions, with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def check(
    model: ModelOptions,
    text: InputOptions,
    output: flags.Output = None,
    format: Annotated[str | None, Option(help="text, jsonl or html. [default: by the name of -o, else text]")] = None,
    kinds: Annotated[str, Option(help=f"Report only these, with commas between: {', '.join(KINDS)}.")] = "all",
    strict: flags.Strict = False,
    restart: flags.Restart = False,
) -> None:
    """
    Find what translations left out, made up or got wrong.

    INPUT is raw text from any system, and no reference is needed. The exit status is 0 if nothing was found, 1 if
    something was or a pair was bad, and 2 if the check could not be run.
    """
    try:
        text = replace(text, raw=True)
        options = {"format": format, "kinds": kinds, "strict": strict, "restart": restart}
        counts = check_file(text.corpus(), output, align=model.loader(text), **options)  # type: ignore[arg-type]
    except (AlignmentError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise Exit(2) from error
    logger.info("%s", summary(counts))
    raise Exit(1 if counts["flagged"] or counts["bad"] else 0)
