"""`pipeline("aligned-translation")`"""

from typing import Any, ClassVar

from ..tasks.task import Task
from ..tasks.translate.task import Terms, TranslateTask
from .base import PairPipeline


class AlignedTranslationPipeline(PairPipeline):
    """
    Translates text of any length, keeps its markup, and uses a glossary. `pipeline("aligned-translation")` makes one.

    A result has the keys of `WordAlignmentPipeline`, with the translation in `target`, and also `terms` and `warnings`.

    Args:
        model: A translation model, or the folder of an export.
        tokenizer: Its tokenizer.
        task: The task's name, which `pipeline` fills in.
        device: Where to run. By default a GPU is used if there is one.
        dtype: Unless this is given, a half-precision model on a CPU is copied to float32.
        **options: `kind`, `terms`, and any that docs/align.md lists. They hold for every call.

    Example:
        >>> translate = pipeline("aligned-translation", model="google-t5/t5-small", tgt_lang="de")
        >>> translate("Click <b>Save</b>, {name}.")["target"]
        'Klicken Sie auf <b>Speichern</b>, {name}.'
    """

    call_defaults: ClassVar[dict[str, Any]] = PairPipeline.call_defaults | {"kind": None, "terms": None}

    def __call__(self, text: Any, **options: Any) -> Any:  # type: ignore[override]
        """
        Translate one text or many.

        Args:
            text: A string, or a list or generator of them, or a dataset with a `source` column.
            **options: For this call only. `kind` is `text`, `markup` for HTML and XML, or `markdown`. `terms` is a
                glossary: a file, or a list of (source, target). docs/align.md lists the others.

        Returns:
            A dict for one text, a list of dicts for a list, a dataset with the new columns for a `Dataset` or
            `DatasetDict`, and an iterator of dicts for anything else.

        Example:
            >>> translate = pipeline("aligned-translation", model="google-t5/t5-small", tgt_lang="de")
            >>> translate("The owner is here.", terms=[("owner", "Inhaber")])["target"]
            'Der Inhaber ist hier.'
        """
        return super().__call__(list(text) if isinstance(text, tuple) else text, **options)

    def _task(self, return_matrix: bool, kind: str | None = None, terms: Terms | None = None) -> Task:
        return TranslateTask.in_python(kind, terms, return_matrix)
