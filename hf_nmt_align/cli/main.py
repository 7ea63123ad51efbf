"""The list of commands, and how a run ends."""

import gc
import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer
from tqdm import tqdm

from .. import __version__
from ..core.errors import AlignmentError
from ..io.processes import Processes
from .export import export
from .help import GroupedCommand, TrainCommand
from .learning import calibrate, fit, silver, train
from .scoring import score, symmetrize
from .study import study
from .table import TASKS
from .tasks import command_of

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for name, row in TASKS.items():
    app.command(name, cls=GroupedCommand, no_args_is_help=True)(command_of(row))
_ANY_OPTION = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(cls=TrainCommand, no_args_is_help=True, context_settings=_ANY_OPTION)(train)
for command in (fit, calibrate, export, silver, score, symmetrize, study):
    app.command(cls=GroupedCommand, no_args_is_help=True)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nmt-align {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find which words of a sentence and its translation go together, and put those links to work."""
    if context.invoked_subcommand not in (*TASKS, "train") and not Processes.launched().is_main:
        print(f"`{context.invoked_subcommand}` runs in the first process only.", file=sys.stderr)
        raise typer.Exit


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        write = tqdm.write if sys.stderr.isatty() else print  # the first draws a progress bar again below
        write(label + record.getMessage(), file=sys.stderr)


@contextmanager
def _tidy_when_terminated() -> Iterator[None]:
    """Remove temporary files on a scheduler's SIGTERM. A process that waits for others would never see a handler."""
    with ExitStack() as stack:
        if Processes.launched().count == 1 and threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    logger, handler = logging.getLogger("hf_nmt_align"), _Messages()
    logger.setLevel(logging.INFO if Processes.launched().is_main else logging.ERROR)
    logger.addHandler(handler)
    gc.set_threshold(50_000)  # a window of pairs is many small objects, and scanning them took a quarter of a task
    try:
        with _tidy_when_terminated():
            app(arguments, prog_name="nmt-align")
    except (AlignmentError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
