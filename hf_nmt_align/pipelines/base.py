"""What our pipelines share: they put the input forms and the dicts of `transformers` around an `Aligner`."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, ClassVar

import torch
from transformers import Pipeline

from ..aligner import Aligner
from ..core.units import Unit
from ..io.hashing import hash_for_datasets
from ..io.inputs import combine_sides
from ..io.text_file import StrPath
from ..tasks.align import AlignTask
from ..tasks.in_memory import run_on_pairs
from ..tasks.page.notebook import Result, Results
from ..tasks.task import Task
from .deferred import DeferredModel

# `pipeline()` passes the last one on, after it has copied it to `dtype`.
_IGNORED_OPTIONS = dict.fromkeys(("batch_size", "num_workers", "torch_dtype"))


class PairPipeline(Pipeline):
    """A pipeline over sentence pairs. Its aligner sorts and batches them, so `batch_size` has no effect."""

    device: torch.device | None
    explains = False
    call_defaults: ClassVar[dict[str, Any]] = {"return_matrix": False, "strict": True}  # the options of the task
    _load_tokenizer = None  # optional, because a fitted head has none
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init_subclass__(cls) -> None:
        hash_for_datasets(cls, attrgetter("aligner", "_call_options"))

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        *,
        task: str = "",
        device: Any = None,
        dtype: Any = "auto",
        **options: Any,
    ) -> None:
        super().__init__(DeferredModel(device=torch.device("cpu")), tokenizer, task=task, device=device)
        self._call_options = self.call_defaults
        self._call_options, settings = self._split(options)
        if isinstance(model, DeferredModel):
            model, settings = model.name, {"dtype": dtype} | model.options | settings
            device = None if device is None else self.device
        else:
            stays = device == -1 or (
                device is None and torch.distributed.is_available() and torch.distributed.is_initialized()
            )
            settings, device = settings | {"dtype": dtype}, None if stays else self.device
        self.aligner = Aligner.load(model, tokenizer=tokenizer, device=device, explain=self.explains, **settings)
        self.model, self.tokenizer = self.aligner.model.main
        self.device = self.aligner.model.device

    @property
    def src_lang(self) -> str | None:
        return self.aligner.src_lang

    @property
    def tgt_lang(self) -> str | None:
        return self.aligner.tgt_lang

    @property
    def heads(self) -> tuple[Unit, ...] | None:
        return self.aligner.heads

    def _split(self, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the options that shape a call's results, and those that are the aligner's."""
        given = {name: value for name, value in (options | _IGNORED_OPTIONS).items() if value is not None}
        return {name: given.pop(name, usual) for name, usual in self._call_options.items()}, given

    def __call__(self, source: Any, target: Any = None, **options: Any) -> Any:
        """
        Align one pair or many.

        Args:
            source: A pair, or a list, generator, dataset or `Corpus` of pairs. A pair is a dict with `source` and
                `target`, or a tuple of the two. A source alone is translated first.
            target: The translation, or the list of them, if `source` holds only sources.
            **options: Any that docs/align.md lists, for this call only. With `strict=False` a bad pair is not
                raised: its result has no words and no links, and says why in `error`.

        Returns:
            A dict for one pair, a list of dicts for a list, a dataset with the new columns for a `Dataset` or
            `DatasetDict`, and an iterator of dicts for anything else.

        Example:
            >>> align = pipeline("word-alignment")
            >>> [result["links"] for result in align(["green door", "Hello"], ["porte verte", ""], strict=False)]
            [[[0, 1], [1, 0]], []]
        """
        inputs = source if target is None else combine_sides(source, target)
        own, settings = self._split(options)
        aligner = self.aligner.with_options(**settings)
        return self.postprocess(self._forward(self.preprocess(inputs), aligner, **own))

    def _sanitize_parameters(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {}, {}  # `_split` does this

    def preprocess(self, inputs: Any) -> Any:
        """A lone string is a source to translate, even if a file has that name."""
        return {"source": inputs} if isinstance(inputs, str) else inputs

    def _forward(self, inputs: Any, aligner: Aligner, strict: bool, **options: Any) -> Any:
        return run_on_pairs(self._task(**options), inputs, aligner, strict)

    def _task(self, return_matrix: bool) -> Task:
        return AlignTask(return_matrix)

    def postprocess(self, results: Any) -> Any:
        """Give plain results the types that a notebook can draw."""
        if type(results) is dict:
            return Result(results)
        if isinstance(results, list):
            return Results(map(Result, results))
        return (Result(result) for result in results) if isinstance(results, Iterator) else results

    def save_pretrained(self, save_directory: StrPath, shim: bool = False, **kwargs: Any) -> None:
        """
        Save the model, its tokenizer, this pipeline's settings and a model card, as `Aligner.save` does.

        Args:
            save_directory: Where to write. It then works as `model`.
            shim: Let `pipeline(..., trust_remote_code=True)` load the folder without importing this package.
            **kwargs: `with_backbone`, as for `Aligner.save`. The others go to the model's `save_pretrained`.

        Example:
            >>> pipeline("word-alignment", threshold=0.6).save_pretrained("runs/cautious")
        """
        self.aligner.save(save_directory, shim=shim, **kwargs)

    def push_to_hub(self, repo_id: str, *, shim: bool = False, **kwargs: Any) -> Any:
        """
        Upload what `save_pretrained` writes, as `Aligner.push_to_hub` does.

        Args:
            repo_id: The repository, such as `you/model`. It is created if need be.
            shim: As for `save_pretrained`.
            **kwargs: `license`, `private`, `token`, `revision` and `commit_message`.

        Returns:
            The Hub's record of the commit.

        Example:
            >>> pipeline("word-alignment", threshold=0.6).push_to_hub("you/model", private=True)  # doctest: +SKIP
        """
        return self.aligner.push_to_hub(repo_id, shim=shim, **kwargs)
