"""`nmt-align lexicon`"""

from typing import Annotated

from typer import Option

from ..corpus.bad_pairs import BadPairs
from ..errors import require_choice
from ..json_lines import json_line
from ..lexicon import COLUMNS, Lexicon
from ..linker import stream
from ..reports.spreadsheet import tsv_line
from .linking import LinkedCorpus, LinkOptions
from .options import InputOptions, MethodOptions, ModelOptions, Output, with_option_groups
from .output import JSON_SUFFIXES, is_named_json, open_output, progress_bar, refuse_misleading_name, refuse_to_overwrite


@with_option_groups
def lexicon(
    text: InputOptions,
    links: LinkOptions,
    model: ModelOptions,
    method: MethodOptions,
    max_words: Annotated[int, Option(min=1, help="The longest phrase, on either side.")] = 3,
    min_count: Annotated[int, Option(min=1, help="Leave out entries that were seen less often.")] = 1,
    lowercase: Annotated[bool, Option("--lowercase", help="Count words that differ only in case as one.")] = False,
    format: Annotated[str | None, Option(help="tsv or jsonl. [default: tsv; jsonl for -o NAME.jsonl]")] = None,
    output: Output = None,
) -> None:
    """Build a dictionary of words and phrases, with counts, probabilities and an example for each."""
    format = format or ("jsonl" if is_named_json(output) else "tsv")
    require_choice("format", format, ("tsv", "jsonl"))
    if format == "tsv":
        refuse_misleading_name(output, "tab-separated lines", ".tsv")
    else:
        refuse_misleading_name(output, "JSON lines", *JSON_SUFFIXES)
    refuse_to_overwrite(output, text.input, text.target, links.links, method.corpus)
    bad_pairs = BadPairs(text.strict)
    with open_output(output) as out:
        pairs = LinkedCorpus(text.corpus(link_base=links.links_base), text, links, model, method)
        with progress_bar(pairs.total, "Aligning") as bar:
            results = stream(pairs.linker, pairs, bar.update)
            entries = Lexicon(max_words, min_count, lowercase).entries(bad_pairs.skip(results))
        if format == "tsv":
            print(tsv_line(COLUMNS), file=out)
        for entry in entries:
            print(tsv_line(entry.values()) if format == "tsv" else json_line(entry), file=out)
    bad_pairs.summarize(pairs.total, "were bad and were left out")
