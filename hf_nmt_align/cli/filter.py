"""`nmt-align filter`"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..corpus.verbatim import header_of, verbatim_pairs
from ..errors import BadPairError
from ..filtering import Filter
from ..json_lines import json_line
from ..linker import Linker
from ..models.batching import Progress
from .job import Job, Written, run_job
from .linking import LinkedCorpus, LinkOptions
from .options import InputOptions, MethodOptions, ModelOptions, Output, Restart, with_option_groups
from .output import JSON_SUFFIXES, refuse_misleading_name

logger = logging.getLogger(__name__)

_JSON_LINES = "JSON lines", *JSON_SUFFIXES
_CONTENT: dict[str | None, tuple[str, ...]] = {  # of the output, by the input's format
    "bars": ("`source ||| target` lines", ".txt"),
    "csv": ("CSV rows", ".csv"),
    **dict.fromkeys(("tsv", "parallel"), ("tab-separated lines", ".tsv")),
}


@with_option_groups
def filter_(
    text: InputOptions,
    links: LinkOptions,
    model: ModelOptions,
    method: MethodOptions,
    min_score: Annotated[
        float | None, Option(help="The lowest mean link score of a side. [default: 0.5 or 0.3, by the method]")
    ] = None,
    min_coverage: Annotated[float, Option(help="The lowest share of linked words, on either side.")] = 0.0,
    dropped: Annotated[Path | None, Option(help="Write the dropped pairs here, bad ones included.")] = None,
    scores: Annotated[Path | None, Option(help="Write each pair's score and coverage here, as JSON lines.")] = None,
    output: Output = None,
    restart: Restart = False,
) -> None:
    """Keep the pairs that translate each other. They are printed as they were read."""
    rule = Filter(min_score, min_coverage)
    refuse_misleading_name(scores, *_JSON_LINES)
    wanted = [True, dropped is not None, scores is not None]

    def per_output(*values: Any) -> list[Any]:
        return [value for value, is_wanted in zip(values, wanted, strict=True) if is_wanted]

    def prepare() -> Job:
        corpus = text.corpus(link_base=links.links_base)
        for path in (output, dropped):
            refuse_misleading_name(path, *_CONTENT.get(corpus.format, _JSON_LINES))
        pairs = LinkedCorpus(corpus, text, links, model, method)

        def work(items: list[Any], progress: Progress) -> list[Written]:
            results = pairs.linker.align([pair for pair, _ in items], progress)
            return [written(result, row, pairs.linker) for result, (_, row) in zip(results, items, strict=True)]

        items, header = zip(pairs, verbatim_pairs(pairs.corpus), strict=False), header_of(pairs.corpus)
        options = {"min_score": rule.least_score(pairs.linker), "min_coverage": min_coverage, "output files": wanted}
        return Job(items, pairs.total, pairs.linker, work, pairs.digest, options, per_output(header, header, ""))

    def written(result: Any, row: str | Mapping[str, Any], linker: Linker) -> Written:
        line = row if isinstance(row, str) else json_line(row) + "\n"
        if isinstance(result, BadPairError):
            return Written(per_output("", line, "\n"), result)
        verdict = rule.judge(result, linker)
        lines = (line, "") if verdict["keep"] else ("", line)
        return Written(per_output(*lines, json_line(verdict) + "\n"), counts={"kept": verdict["keep"]})

    inputs, outputs = [text.input, text.target, links.links, method.corpus], per_output(output, dropped, scores)
    counts = run_job(prepare, inputs, outputs, strict=text.strict, restart=restart, outcome="were bad and were dropped")
    advice = " To see the others, add --dropped FILE." if counts["kept"] < counts["pairs"] and not dropped else ""
    logger.info("Kept %d of %d pairs.%s", counts["kept"], counts["pairs"], advice)
