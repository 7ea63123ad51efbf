"""`nmt-align sentences`"""

import logging
from typing import Annotated, Any

from typer import Argument, Option

from ..tasks.sentences.task import pair_files
from . import flags
from .options import InputOptions, ModelOptions, with_option_groups

logger = logging.getLogger(__name__)


@with_option_groups
def sentences(
    source: Annotated[str, Argument(metavar="SOURCE", help="A document as plain text, or a folder of them.")],
    target: Annotated[str, Argument(metavar="TARGET", help="Its translation, or a folder with the same file names.")],
    model: ModelOptions,
    src_lang: flags.SourceLanguage = None,
    tgt_lang: flags.TargetLanguage = None,
    output: flags.Output = None,
    format: Annotated[str | None, Option(help="tsv, jsonl, tmx or groups. [default: by -o, else tsv]")] = None,
    lines: Annotated[bool, Option("--lines", help="The files have one sentence a line already.")] = False,
    encoding: flags.Encoding = "utf-8",
    strict: flags.Strict = False,
    restart: flags.Restart = False,
) -> None:
    """
    Pair the sentences of a document and its translation.

    Prints each group of sentences that go together, with its score and its offsets. Every other command reads
    the result, with --raw.
    """
    load = model.loader(InputOptions(source, target, src_lang, tgt_lang))
    options: dict[str, Any] = {"lines": lines, "format": format, "encoding": encoding, "strict": strict}
    counts = pair_files(source, target, output, align=load, restart=restart, **options)
    logger.info("Found %d group(s), and %d sentence(s) with no counterpart.", counts["groups"], counts["alone"])
