"""Flags that several commands share, each described once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Output = Annotated[Path | None, Option("-o", "--output", help="Write to this file, not to standard output.")]
Restart = Annotated[bool, Option("--restart", help="Do not resume an unfinished -o file, but start again.")]
OutputFolder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
Encoding = Annotated[str, Option(help="The encoding of the input files.")]
SourceLanguage = Annotated[str | None, Option(help="The source language, as an ISO code such as en.")]
TargetLanguage = Annotated[str | None, Option(help="The target language, as an ISO code such as fr.")]
Strict = Annotated[bool, Option("--strict", help="Stop at a bad pair, instead of warning and going on.")]
Translate = Annotated[bool, Option("--translate", help="INPUT holds only sources, so translate them first.")]
Device = Annotated[str | None, Option(help="Where to run, such as cpu or cuda:1. [default: a GPU if there is one]")]
Prefix = Annotated[str | None, Option(help="The task prefix, >>tag<< or prompt. [default: chosen by the languages]")]
MaxTokens = Annotated[int | None, Option(min=1, help="The tokens in a batch. [default: 2048; more on a GPU]")]
Input = Annotated[str, Argument(metavar="INPUT", help="`source ||| target` lines, a table, a dataset, or - for stdin.")]
Gold = Annotated[str | None, Option(help="A file of gold links for INPUT. A links column in INPUT works too.")]
GoldBase = Annotated[int | None, Option(min=0, max=1, help="1 if the gold links count words from 1. [default: 0]")]
LinksBase = Annotated[int, Option(min=0, max=1, help="1 if the --links count words from 1.")]
WholeFiles = Annotated[bool, Option("--whole-files", help="Take each of the two files as one document of raw text.")]
