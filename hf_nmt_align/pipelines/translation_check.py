"""`pipeline("translation-check")`"""

from functools import cached_property
from typing import Any, ClassVar

from ..core.bad_pairs import Warnings
from ..io.text_file import StrPath
from ..tasks.check.task import CheckTask
from ..tasks.check.terms import Glossaries
from ..tasks.task import Task
from ..translation.glossary import Entries
from .base import PairPipeline


class TranslationCheckPipeline(PairPipeline):
    """
    Finds what a translation left out, made up or got wrong. It needs no reference.

    `pipeline("translation-check")` makes one. It is called as `WordAlignmentPipeline` is, on a `Dataset` too. A result
    has that pipeline's keys, and also `omitted`, `invented`, `omission`, `invention`, `findings`, `rank` and
    `cannot_judge`, which docs/check.md describes.

    Args:
        model: The aligner's model. The default is the most accurate.
        tokenizer: Its tokenizer. A fitted head has none.
        task: The task's name, which `pipeline` fills in.
        device: Where to run. By default a GPU is used if there is one.
        dtype: Unless this is given, a half-precision model on a CPU is copied to float32.
        **options: Any that docs/align.md lists. Give `src_lang` and `tgt_lang` to have the languages checked, and
            numbers read by their rules. `terms` is a glossary: a file, or a list of (source, target).

    Example:
        >>> check = pipeline("translation-check", src_lang="en", tgt_lang="de")
        >>> result = check("It is not safe for children.", "Es ist für Kinder sicher.")
        >>> [(finding["kind"], finding["text"]) for finding in result["findings"]]
        [('omitted', 'not')]
    """

    call_defaults: ClassVar[dict[str, Any]] = PairPipeline.call_defaults | {"terms": None}

    @cached_property
    def _warnings(self) -> Warnings:
        return Warnings()

    @cached_property
    def _glossaries(self) -> Glossaries | None:
        """The pipeline's own terms are read once."""
        terms = self._call_options["terms"]
        return None if terms is None else Glossaries(terms)

    def _task(self, return_matrix: bool, terms: StrPath | Entries | None = None) -> Task:
        task = CheckTask()
        task.glossaries = (
            self._glossaries if terms is None or terms is self._call_options["terms"] else Glossaries(terms)
        )
        task.links.matrix = return_matrix
        task.unjudged = self._warnings
        return task
