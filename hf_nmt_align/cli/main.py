"""The list of commands, and how a run ends."""

import io
import logging
import sys
from typing import Annotated

import typer

from .. import __version__
from ..errors import AlignmentError
from .align import align
from .calibrate import calibrate
from .explain import explain
from .filter import filter_
from .fit import fit
from .lexicon import lexicon
from .processes import Processes
from .project import project
from .score import score
from .silver import silver
from .study import study
from .symmetrize import symmetrize
from .train import train
from .view import view

_SHARED_COMMANDS = ("align", "explain", "filter", "project", "train")

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (align, score, symmetrize, project, lexicon, filter_, calibrate, silver, fit, explain, study, view):
    app.command(command.__name__.rstrip("_"), no_args_is_help=True)(command)
app.command(no_args_is_help=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nmt-align {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Word alignment with Hugging Face models."""
    if context.invoked_subcommand not in _SHARED_COMMANDS and not Processes.launched().is_main:
        print(f"`{context.invoked_subcommand}` runs in the first process only.", file=sys.stderr)
        raise typer.Exit


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        label = "warning: " if record.levelno >= logging.WARNING else ""
        write = tqdm.write if sys.stderr.isatty() else print  # the first draws a progress bar again below
        write(label + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    logger, handler = logging.getLogger("hf_nmt_align"), _Messages()
    logger.setLevel(logging.INFO if Processes.launched().is_main else logging.ERROR)
    logger.addHandler(handler)
    try:
        app(arguments, prog_name="nmt-align")
    except (AlignmentError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
