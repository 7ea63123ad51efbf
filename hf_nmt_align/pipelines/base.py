"""What our pipelines share: loading, options, input forms and saving."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from transformers import Pipeline, pipeline

from ..aligner import Aligner
from ..alignment import Alignment
from ..corpus.columns import Columns
from ..corpus.inputs import ReferenceCorpus, combine_sides, is_one_pair, to_pair, to_pairs
from ..errors import AlignmentError, BadPairError
from ..hub.checkpoint import push
from ..models.batching import ACCELERATOR_TOKENS, CPU_TOKENS, WINDOW, windows
from ..reports.notebook import Result, Results
from ..sentences import SentencePair
from ..settings import DEFAULT_MODEL, SETTING_NAMES, AlignmentSettings, require_count
from .checkpoint import ROLES, Checkpoint


@dataclass(frozen=True)
class RunOptions:
    """The options of a call that are not stored with the model."""

    max_tokens: int | None = None
    corpus: Any = None
    return_matrix: bool = False
    generate_kwargs: dict[str, Any] = field(default_factory=dict)


class PairPipeline(Pipeline):
    """A pipeline over sentence pairs. It sorts and batches by itself, so `batch_size` has no effect."""

    _default_model = DEFAULT_MODEL
    _explains = False
    _load_tokenizer = None  # optional, because a fitted head has none
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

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
        super().__init__(model, tokenizer, task=task, device=device)
        self._checkpoint = Checkpoint(model, tokenizer, dtype, {role: options.pop(role, None) for role in ROLES})
        self.model, self.tokenizer = self._checkpoint.main
        self._reverse_pipelines: dict[str, PairPipeline] = {}
        self._settings, self._run = self._stored_settings(), RunOptions()
        options.pop("local_files_only", None)  # `pipeline()` uses it, and then passes it on
        self._settings, self._run = self._apply(options)
        self._aligner = self._build_aligner(self._settings, self._run)

    @classmethod
    def _load(cls, model: str | os.PathLike[str], **options: Any) -> Self:
        """Naming the class keeps transformers from asking to run a checkpoint's own code."""
        return pipeline(
            "word-alignment", model=os.fspath(model), pipeline_class=cls, trust_remote_code=False, **options
        )

    @property
    def src_lang(self) -> str | None:
        return self._aligner.src_lang

    @property
    def tgt_lang(self) -> str | None:
        return self._aligner.tgt_lang

    # Options

    def _stored_settings(self) -> AlignmentSettings:
        return AlignmentSettings.from_config(self._checkpoint.config, self._checkpoint.best_method)

    def _sanitize_parameters(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {}, {}  # see `_apply`

    def _apply(self, options: Mapping[str, Any]) -> tuple[AlignmentSettings, RunOptions]:
        """This pipeline's settings and run options, overridden by `options`."""
        options = {k: v for k, v in options.items() if v is not None and k not in ("batch_size", "num_workers")}
        run = {option.name: options.pop(option.name) for option in fields(RunOptions) if option.name in options}
        if unknown := options.keys() - SETTING_NAMES:
            known = [*SETTING_NAMES, *(option.name for option in fields(RunOptions))]
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(known)}.")
        if "max_tokens" in run:
            require_count("max_tokens", run["max_tokens"])
        if isinstance(run.get("corpus"), Iterator):
            run["corpus"] = list(run["corpus"])
        if "reverse_model" in options:
            options["reverse_model"] = self._name_reverse_model(options["reverse_model"])
        return self._settings.override(**options), replace(self._run, **run)

    def _name_reverse_model(self, model: Any) -> str:
        if isinstance(model, PairPipeline):
            self._reverse_pipelines[name := f"<pipeline {id(model)}>"] = model
            return name
        if not isinstance(model, str | os.PathLike):
            raise AlignmentError("`reverse_model` must be a name, a folder or a word-alignment pipeline.")
        return str(Path(model).resolve()) if Path(model).is_dir() else os.fspath(model)

    def _build_aligner(self, settings: AlignmentSettings, run: RunOptions) -> Aligner:
        max_tokens = run.max_tokens or (CPU_TOKENS if self.device.type == "cpu" else ACCELERATOR_TOKENS)
        aligner = Aligner(
            self._checkpoint.models(settings),
            settings,
            max_tokens,
            explains=self._explains,
            generate_kwargs=run.generate_kwargs,
        )
        aligner.corpus = corpus = None if run.corpus is None else ReferenceCorpus(run.corpus, columns_of(aligner))
        if settings.symmetrize:
            owner, backwards = self._reverse_direction(aligner)
            aligner.reverse = Aligner(
                owner._checkpoint.models(backwards), backwards, max_tokens, corpus and corpus.swapped()
            )
        return aligner

    def _aligner_for(self, options: Mapping[str, Any]) -> Aligner:
        settings, run = self._apply(options)
        unchanged = settings == self._settings and not options.keys() & {"max_tokens", "corpus", "generate_kwargs"}
        return self._aligner if unchanged else self._build_aligner(settings, run)

    def _reverse_direction(self, forward: Aligner) -> tuple["PairPipeline", AlignmentSettings]:
        settings, translator = forward.settings, forward.models.translator
        languages: dict[str, Any] = {"src_lang": forward.tgt_lang, "tgt_lang": forward.src_lang}
        one_way = replace(settings, **languages, prefix=None, symmetrize=None, reverse_model=None, unlink_cft=False)
        if settings.reverse_model is None:
            if translator and not translator.prompt.reversible:
                raise AlignmentError(
                    "This model translates one way only. To symmetrise, name a model for the other direction with "
                    "--reverse-model (`reverse_model=` in Python)."
                )
            return self, one_way
        if settings.reverse_model not in self._reverse_pipelines:
            loaded = self._load(settings.reverse_model, device=self.device, symmetrize="none", **languages)
            self._reverse_pipelines[settings.reverse_model] = loaded
        other = self._reverse_pipelines[settings.reverse_model]
        own = other._settings.override(method=settings.method)
        # The method's options are shared, but heads, prefix and threshold belong to each model.
        return other, replace(
            one_way,
            **{name: getattr(own, name) for name in ("heads", "full_context", "prefix")},
            **{name: getattr(own, name) or code for name, code in languages.items()},
            threshold=own.threshold
            if own.threshold is not None and own.decoding[0] == settings.decoding[0]
            else settings.threshold,
        )

    # Calling

    def __call__(self, source: Any, target: Any = None, **options: Any) -> Any:
        """
        A pair gives a result, a list gives a list, and a generator or dataset gives an iterator.

        A pair is a dict with `source` and `target`, a tuple, or the two arguments. A source alone is translated first.
        Options hold for this call only.
        """
        inputs = source if target is None else combine_sides(source, target)
        aligner, (_, run) = self._aligner_for(options), self._apply(options)
        if is_one_pair(inputs):
            return next(self._results([self.preprocess(inputs, aligner)], aligner, run))
        pairs = to_pairs(inputs, columns_of(aligner))
        if isinstance(inputs, list | tuple):
            return Results(self._results(list(pairs), aligner, run))
        return self._results(pairs, aligner, run, WINDOW if hasattr(inputs, "__len__") else 16)

    def _results(
        self, pairs: Iterable[SentencePair], aligner: Aligner, run: RunOptions, first_window: int = WINDOW
    ) -> Iterator[Result]:
        for window in windows(pairs, first_window):
            for result in self._forward(window, aligner):
                yield self.postprocess(result, run)

    def preprocess(self, item: Any, aligner: Aligner) -> SentencePair:
        return to_pair(item, columns_of(aligner))

    def _forward(self, pairs: Sequence[SentencePair], aligner: Aligner) -> list[Alignment | BadPairError]:
        return aligner.align(pairs)

    def postprocess(self, result: Alignment | BadPairError, run: RunOptions) -> Result:
        if isinstance(result, BadPairError):
            raise result
        return Result(result.to_dict(run.return_matrix))

    # Saving

    def save_pretrained(self, save_directory: str | os.PathLike[str], shim: bool = False, **kwargs: Any) -> None:
        """
        Save the model, its tokenizer, this pipeline's settings and a model card. A fitted head is saved alone.

        `shim` adds one line of code that lets `pipeline(..., trust_remote_code=True)` work without our import.
        The price is that `pipeline` then always asks for that trust.
        """
        self._save(Path(save_directory), os.fspath(save_directory), shim=shim, **kwargs)

    def push_to_hub(self, repo_id: str, *, shim: bool = False, **kwargs: Any) -> Any:
        """Upload what `save_pretrained` writes. Also takes `private`, `token`, `revision` and `commit_message`."""
        self._checkpoint.require_public_backbones()
        if Path(self._settings.reverse_model or "").is_absolute():
            raise AlignmentError(
                "Others cannot load a local `reverse_model`. Push it first, and give its name on the Hub."
            )
        return push(repo_id, partial(self._save, shim=shim), **kwargs)

    def _save(self, folder: Path, name: str, shim: bool, **kwargs: Any) -> None:
        settings = self._aligner.resolved
        if (settings.reverse_model or "").startswith("<pipeline"):
            raise AlignmentError(
                "To save this pipeline, save the reverse one first and give its name as `reverse_model`."
            )
        self._checkpoint.save(folder, name, settings, shim, **kwargs)


def columns_of(aligner: Aligner) -> Columns:
    return Columns(src_lang=aligner.src_lang, tgt_lang=aligner.tgt_lang)
