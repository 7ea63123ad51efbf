"""The commands that put links to work. The links come from a model, from a file, or from the input itself."""

import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..core.errors import require_choice
from ..io.json_lines import json_line
from ..io.markup.tokens import DIALECTS
from ..io.output import open_output
from ..io.output_names import refuse_misleading_name, refuse_to_overwrite
from ..io.spreadsheet import tsv_line
from ..io.table import format_named_by
from ..tasks.filter.task import filter_file
from ..tasks.lexicon.task import COLUMNS, GLOSSARY_COLUMNS, Lexicon
from ..tasks.project.task import KINDS, project_file
from . import flags
from .options import InputOptions, LinkOptions, MethodOptions, ModelOptions, with_option_groups

logger = logging.getLogger(__name__)

_DROP_HELP = "Drop pairs with these findings of `check`, or all or none. [default: number,placeholder,copy,language]"


@with_option_groups
def project(
    source: Annotated[str, Argument(metavar="SOURCE", help="An XLIFF, TMX or PO file, or a source of some --kind.")],
    model: ModelOptions,
    given: LinkOptions,
    method: MethodOptions,
    target: Annotated[str | None, Argument(metavar="[TARGET]", help="The translations, if SOURCE lacks them.")] = None,
    kind: Annotated[str | None, Option(help=f"With TARGET, what SOURCE holds: {', '.join(KINDS)}.")] = None,
    src_lang: flags.SourceLanguage = None,
    tgt_lang: flags.TargetLanguage = None,
    output: flags.Output = None,
    format: Annotated[
        str | None, Option(help="text (the default), jsonl (with scores), or pairs (the words that --links count).")
    ] = None,
    placeholders: Annotated[bool, Option(help="For markup: carry {name} and %s too.")] = True,
    dialect: Annotated[str | None, Option(help=f"For markup: {', '.join(DIALECTS)}. See docs/project.md.")] = None,
    word_column: Annotated[int | None, Option(min=1, help="For bio: SOURCE's column of words, from 1.")] = None,
    tag_column: Annotated[int | None, Option(min=1, help="For bio: SOURCE's column of tags, from 1.")] = None,
    span_column: Annotated[str | None, Option(help="For spans: the key that holds them. [default: spans]")] = None,
    raw: Annotated[bool, Option("--raw", help="For bio: TARGET is not tokenised.")] = False,
    trim_suffixes: Annotated[bool, Option("--trim-suffixes", help="For spans: leave out Korean particles.")] = False,
    whole_files: flags.WholeFiles = False,
    strict: flags.Strict = False,
    encoding: flags.Encoding = "utf-8",
    restart: flags.Restart = False,
) -> None:
    """Carry tags or labels into a translation."""
    text = InputOptions(
        source, target, src_lang, tgt_lang, raw=kind != "bio", encoding=encoding, whole_files=whole_files
    )
    options = asdict(given)
    options.update(kind=kind, format=format, placeholders=placeholders, encoding=encoding, strict=strict)
    options.update(word_column=word_column, tag_column=tag_column, span_column=span_column, restart=restart)
    options.update(dialect=dialect, raw=raw, trim_suffixes=trim_suffixes)
    project_file(text.corpus(), None, output, align=given.loader(None, text, model, method), **options)


@with_option_groups
def lexicon(
    model: ModelOptions,
    text: InputOptions,
    given: LinkOptions,
    method: MethodOptions,
    output: flags.Output = None,
    format: Annotated[str | None, Option(help="tsv or jsonl. [default: tsv; jsonl for -o NAME.jsonl]")] = None,
    max_words: Annotated[int, Option(min=1, help="The longest phrase, on either side.")] = 3,
    min_count: Annotated[int, Option(min=1, help="Leave out entries that were seen less often than this.")] = 1,
    lowercase: Annotated[bool, Option("--lowercase", help="Count words that differ only in case as one.")] = False,
    glossary: Annotated[bool, Option("--glossary", help="List only terms, with their forms grouped.")] = False,
    strict: flags.Strict = False,
) -> None:
    """
    Build a dictionary of words and phrases.

    Each entry has its count, its probabilities and an example.
    """
    format = format or ("jsonl" if format_named_by(output) == "jsonl" else "tsv")
    require_choice("format", format, ("tsv", "jsonl"))
    refuse_misleading_name(output, format)
    refuse_to_overwrite(output, text.data, text.target, given.links, method.corpus)
    with open_output(output) as stream:
        corpus = text.corpus(**asdict(given))
        load = given.loader(corpus, text, model, method)
        entries = Lexicon(max_words, min_count, lowercase, glossary).entries(corpus, load, strict)
        if format == "tsv":
            print(tsv_line(GLOSSARY_COLUMNS if glossary else COLUMNS), file=stream)
        for entry in entries:
            print(tsv_line(entry.values()) if format == "tsv" else json_line(entry), file=stream)


@with_option_groups
def filter_(
    model: ModelOptions,
    text: InputOptions,
    given: LinkOptions,
    method: MethodOptions,
    output: flags.Output = None,
    dropped: Annotated[Path | None, Option(help="Write the dropped pairs here, bad ones included.")] = None,
    scores: Annotated[Path | None, Option(help="Write each pair's score and reason here, as JSON lines.")] = None,
    min_score: Annotated[
        float | None, Option(help="The lowest mean link score of a side. [default: 0.5 or 0.3, by the method]")
    ] = None,
    min_coverage: Annotated[float, Option(help="The lowest share of linked words, on either side.")] = 0.0,
    drop: Annotated[str | None, Option(help=_DROP_HELP)] = None,
    strict: flags.Strict = False,
    restart: flags.Restart = False,
) -> None:
    """
    Keep the pairs that translate each other.

    They are printed as they were read.
    """
    corpus = text.corpus(**asdict(given))
    run = partial(
        filter_file, dropped=dropped, scores=scores, min_score=min_score, min_coverage=min_coverage, drop=drop
    )
    counts = run(corpus, output, align=given.loader(corpus, text, model, method), strict=strict, restart=restart)
    advice = " To see the others, add --dropped FILE." if counts["kept"] < counts["pairs"] and not dropped else ""
    logger.info("Kept %d of %d pairs.%s", counts["kept"], counts["pairs"], advice)
