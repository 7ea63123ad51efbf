"""`Aligner`, the engine behind every pipeline, command and job."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..core.alignment import Alignment
from ..core.bad_pairs import Warnings, caught
from ..core.batching import ACCELERATOR_TOKENS, CPU_TOKENS, WINDOW
from ..core.contribution import CFT, RELEVANCE, SOURCE_GAIN
from ..core.errors import AlignmentError, BadPairError, TooLongPairError, require_choice, require_count
from ..core.lazy import imported
from ..core.progress import Progress
from ..core.sentences import Item
from ..core.units import Unit
from ..documents.slips import SlipWatch
from ..files.text_file import StrPath
from ..formats.columns import Columns
from ..formats.inputs import ReferenceCorpus
from ..methods.settings import SETTING_NAMES, AlignmentSettings
from ..methods.table import EXPLAINING_METHOD, METHODS, UNIT_METHOD, needs_model
from ..models.bundle import NEEDS_TRANSLATOR
from ..models.loading import PRECISIONS, Access
from .checkpoint import Checkpoint, open_checkpoint
from .direction import Direction
from .hashing import hash_for_datasets
from .hub import push
from .linker import Linker
from .two_way import reverse_settings, symmetrized

DEFAULT_MODEL = "sentence-transformers/LaBSE"

_RUN_OPTIONS = ("max_tokens", "corpus", "generate_kwargs")  # these are not saved with the model
_UNSAVED_NAME = "<aligner "


@dataclass(eq=False, repr=False)
class Aligner(Linker):
    """
    A model together with its alignment settings. Make one with `Aligner.load`, or take a pipeline's `aligner`.

    The functions that need links take one as `align=`.

    Attributes:
        src_lang: The source language, as it was given or as the model knows it. It may be None.
        tgt_lang: The same for the target.
        heads: The `(layer, head, shift)` units that the method `attention` reads: those that were given or stored, or
            else the copy probe's. It is None if there is no translation model.

    Example:
        >>> (result,) = Aligner.load().align([{"source": "The green door.", "target": "La porte verte."}])
        >>> result.links
        [(0, 0), (1, 2), (2, 1), (3, 3)]
    """

    checkpoint: Checkpoint
    settings: AlignmentSettings
    explains: bool = False
    max_tokens: int | None = None
    corpus: Any = None
    generate_kwargs: Mapping[str, Any] = field(default_factory=dict)
    reverse_aligners: dict[str, "Aligner"] = field(default_factory=dict)  # by `reverse_model`, so each loads once
    judges: bool = False

    def __post_init__(self) -> None:
        self.models = self.checkpoint.models(self.settings)
        on_cpu = not self.models.modules() or self.models.device.type == "cpu"
        tokens = self.max_tokens or (CPU_TOKENS if on_cpu else ACCELERATOR_TOKENS)
        languages = self.models.translator.prompt if self.models.translator else self.settings
        self.src_lang, self.tgt_lang = languages.src_lang, languages.tgt_lang
        self.columns = Columns(src_lang=self.src_lang, tgt_lang=self.tgt_lang)
        corpus = None if self.corpus is None else ReferenceCorpus(self.corpus, self.columns)
        self.paths = corpus.paths if corpus else ()
        self.forward = Direction(
            self.models, self.settings, tokens, corpus, self.explains, self.generate_kwargs, self.judges
        )
        self.reverse = self._reverse_direction(tokens, corpus) if self.settings.symmetrize else None
        self._warnings, self._slips = Warnings(), SlipWatch()
        self.gives_scores = self.forward.method.gives_scores
        self.window = 32 if self.forward.budget.many_rows_a_pair else WINDOW  # slow work is saved more often

    def _reverse_direction(self, tokens: int, corpus: ReferenceCorpus | None) -> Direction:
        name, other, translator = self.settings.reverse_model, None, self.models.translator
        if name and name not in self.reverse_aligners:
            languages: dict[str, Any] = {"src_lang": self.tgt_lang, "tgt_lang": self.src_lang}
            device = self.models.device if self.models.modules() else None
            self.reverse_aligners[name] = Aligner.load(name, device=device, symmetrize="none", **languages)
        if name:
            other = self.reverse_aligners[name]
        elif translator and not translator.prompt.reversible:
            raise AlignmentError(
                "This model translates one way only. To symmetrise, name a model for the other direction with "
                "--reverse-model (`reverse_model=` in Python)."
            )
        settings = reverse_settings(self.forward.settings, other.settings if other else None)
        models = (other or self).checkpoint.models(settings)
        return Direction(models, settings, tokens, corpus and replace(corpus, swap=True))

    @property
    def heads(self) -> tuple[Unit, ...] | None:
        return self.with_options(method=UNIT_METHOD).forward.resolved["heads"] if self.models.translator else None

    @cached_property
    def judging(self) -> "Aligner":
        """This aligner, set to give its judge's doubts with each result."""
        return self if self.judges else replace(self, judges=True)

    def __repr__(self) -> str:
        names = [backbone.model.name_or_path for backbone in self.checkpoint.backbones.values()]
        return f"Aligner(method={self.settings.method!r}, models={names})"

    @classmethod
    def load(
        cls,
        model: Any = None,
        *,
        tokenizer: Any = None,
        device: Any = None,
        dtype: Any = "auto",
        precision: str | None = None,
        revision: str | None = None,
        translator: StrPath | None = None,
        encoder: StrPath | None = None,
        explain: bool = False,
        token: str | bool | None = None,
        local_files_only: bool = False,
        **settings: Any,
    ) -> "Aligner":
        """
        Load a model, with any alignment settings that were saved in it. A checkpoint's own code is never run.

        Args:
            model: A translation model, a multilingual encoder or a fitted head: its name on the Hub, its folder, or
                the model object. The default is LaBSE with our link head, or no model for a method that needs none.
                `fast` is a smaller and quicker aligner.
            tokenizer: The tokenizer of a model object that was not loaded from a name or a folder.
            device: Where to run. By default a GPU is used if there is one, and a model object stays where it is.
            dtype: The precision to load the weights in. By default their own, except that a CPU gets float32. For a
                fitted head it applies to the models that the head reads.
            precision: The arithmetic of the linear layers: `float32`, `bfloat16` or `int8`. By default, the encoder
                of a link head gets the fastest that is sound on the device, and any other model that of its weights.
            revision: The branch, tag or commit on the Hub.
            translator: Where a fitted head's translation model is, if it has moved.
            encoder: The same for a head's encoder. Or an encoder to use beside a translation model.
            explain: Label each target word CFS or CFT, as the `word-contribution` pipeline does. This is not saved.
            token: A Hub token, for private models. The default is `HF_TOKEN`, or the one that you logged in with.
            local_files_only: Download nothing, and use only what is in the Hub's cache.
            **settings: Any that `with_options` takes. They override the saved ones.

        Returns:
            The aligner.

        Example:
            >>> aligner = Aligner.load("google-t5/t5-small", src_lang="en", tgt_lang="fr")
            >>> next(aligner.align(["The door is green."])).target_words
            ['La', 'porte', 'est', 'verte', '.']
        """
        method = AlignmentSettings(method=settings.get("method") or "auto").method
        require_choice("precision", precision or PRECISIONS[0], PRECISIONS)
        needs = METHODS[method].needs if method in METHODS else ()
        if model is None and (explain or settings.get("unlink_cft") or "translator" in needs):
            raise AlignmentError(f"This {NEEDS_TRANSLATOR}")
        if model is None and needs_model(method):
            model = DEFAULT_MODEL
        places = {"translator": translator, "encoder": encoder}
        checkpoint = open_checkpoint(model, tokenizer, device, dtype, revision, places, Access(token, local_files_only))
        if precision and checkpoint.backbones:
            usable = imported("models.precision:usable_precision")(precision, checkpoint.main.model.device)
            checkpoint = replace(checkpoint, precision=usable)
        stored = checkpoint.stored[0]
        if explain and method == "auto" and (settings.get("criterion") or stored.criterion) != SOURCE_GAIN:
            settings["method"] = EXPLAINING_METHOD  # its matrix is half of the relevances, so its links cost nothing
        return cls(checkpoint, explains=explain, **_with_options(checkpoint, stored, explain, settings))

    def with_options(self, **settings: Any) -> "Aligner":
        """
        Return an aligner with other settings, which shares this one's weights.

        Args:
            **settings: `src_lang`, `tgt_lang`, `method`, `threshold` and the others that docs/pipeline.md lists, apart
                from `return_matrix` and `strict`. None means that a setting is not given. Each method
                scores on its own scale, so a new `method` also resets `threshold` and `decoder`.

        Returns:
            The new aligner. This one stays as it is.

        Example:
            >>> similarity = Aligner.load().with_options(method="similarity")
            >>> next(similarity.align([("green door", "porte verte")])).links
            [(0, 1), (1, 0)]
        """
        changes = _with_options(self.checkpoint, self.settings, self.explains, settings)
        if changes == {"settings": self.settings}:
            return self  # with all that it has counted and probed
        return replace(self, **changes)

    def align_window(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        results = self._align_short(items, progress)
        for k, (item, result) in enumerate(zip(items, results, strict=True)):
            # A word's label depends on all the text before it, so a pair that is explained cannot be cut up.
            if isinstance(result, TooLongPairError) and getattr(item, "target", None) and not self.forward.explains:
                languages = self.src_lang, self.tgt_lang
                results[k] = caught(
                    imported("documents.long_pairs:align_in_parts"), item, self.models, languages, self._align_short
                )
        self._warn_of_unknown_words([one for one in results if isinstance(one, Alignment) and one.unknown_words])
        if self.gives_scores and (slip := self._slips.first_in(results, self._align_short)):
            self._warnings.add(slip)
        return results

    def _align_short(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        results = self.forward.align(items, progress)
        if self.reverse and self.settings.symmetrize:
            results = symmetrized(results, self.reverse, self.settings.symmetrize)
        return [caught(_without_cft, result) for result in results] if self.settings.unlink_cft else results

    def _warn_of_unknown_words(self, results: Sequence[Alignment]) -> None:
        if words := [word for result in results for word in result.unknown_words]:
            place = f"{results[0].pair.origin}: " if results[0].pair.origin else ""
            examples = ", ".join(f"{word!r:.30}" for word in list(dict.fromkeys(words))[:3])
            self._warnings.add(
                f"{place}{len(words)} word(s) in {len(results)} pair(s) are unknown to the model, so their links are "
                f"missing or guessed: {examples}."
            )

    def identity(self) -> dict[str, object]:
        return self.forward.identity() | {"reverse direction": self.reverse and self.reverse.identity()}

    def save(self, folder: StrPath, *, shim: bool = False, with_backbone: bool = False, **options: Any) -> None:
        """
        Save the model, its tokenizer, these settings and a model card.

        Args:
            folder: Where to write. It then works as `model`.
            shim: Add one line of code that lets `pipeline(..., trust_remote_code=True)` work without importing this
                package. The price is that `pipeline` then always asks for that trust.
            with_backbone: Put the models that a fitted head reads into its folder, which then loads with no network.
                Otherwise a head, such as the default aligner's, only names them.
            **options: These go to the model's `save_pretrained`.

        Example:
            >>> Aligner.load("google-t5/t5-small", tgt_lang="de").save("runs/en-de")
            >>> Aligner.load("runs/en-de").tgt_lang
            'de'
        """
        settings = self._settings_to_save()
        if with_backbone and settings.reverse_model and not Path(settings.reverse_model).is_dir():
            raise AlignmentError("The `reverse_model` would need the network. Save it too, and give its folder.")
        self.checkpoint.save(Path(folder), os.fspath(folder), settings, shim, whole=with_backbone, **options)

    def push_to_hub(self, repo_id: str, *, shim: bool = False, license: str | None = None, **options: Any) -> Any:
        """
        Upload what `save` writes, and nothing else. A head is never pushed over a model, nor a model over a head.

        Args:
            repo_id: The repository, such as `you/model`. It is created if need be.
            shim: As for `save`.
            license: The licence for the card, such as `mit`. The default is the repository's, or else the base model's.
            **options: `private`, `token`, `revision` and `commit_message`.

        Returns:
            The Hub's record of the commit.

        Example:
            >>> Aligner.load("runs/en-de").push_to_hub("you/model", private=True)  # doctest: +SKIP
        """
        self.checkpoint.require_public_backbones()
        settings = self._settings_to_save()
        if Path(settings.reverse_model or "").is_absolute():
            raise AlignmentError("Others cannot load a local `reverse_model`. Push it, and give its name on the Hub.")
        save = partial(self.checkpoint.save, settings=settings, shim=shim, card={"metadata": {"license": license}})
        return push(repo_id, save, self.checkpoint.kind, **options)

    def _settings_to_save(self) -> AlignmentSettings:
        if (self.settings.reverse_model or "").startswith(_UNSAVED_NAME):
            raise AlignmentError("Save the reverse model first, and give its name or folder as `reverse_model`.")
        return self.forward.resolved


def _with_options(
    checkpoint: Checkpoint, settings: AlignmentSettings, explains: bool, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Check the caller's options, and return the fields of an `Aligner` that they set."""
    given = {name: value for name, value in options.items() if value is not None}
    changes = {name: given.pop(name) for name in _RUN_OPTIONS if name in given}
    if unknown := given.keys() - SETTING_NAMES:
        raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(SETTING_NAMES + _RUN_OPTIONS)}.")
    if "max_tokens" in changes:
        require_count("max_tokens", changes["max_tokens"])
    if isinstance(changes.get("corpus"), Iterator):  # it is read more than once
        changes["corpus"] = list(changes["corpus"])
    reverse = getattr(given.get("reverse_model"), "aligner", given.get("reverse_model"))
    if isinstance(reverse, Aligner):
        given["reverse_model"] = f"{_UNSAVED_NAME}{id(reverse)}>"
        changes["reverse_aligners"] = {given["reverse_model"]: reverse}
    elif isinstance(reverse, str | os.PathLike):
        given["reverse_model"] = str(Path(reverse).resolve()) if Path(reverse).is_dir() else os.fspath(reverse)
    elif reverse is not None:
        raise AlignmentError("`reverse_model` must be a name, a folder, an `Aligner` or a word-alignment pipeline.")
    method = given["method"] if given.get("method", "auto") != "auto" else _implied(checkpoint, explains, given)
    return changes | {"settings": checkpoint.switched(settings, method or settings.method).override(**given)}


def _implied(checkpoint: Checkpoint, explains: bool, given: Mapping[str, Any]) -> str | None:
    """Return the method that the `given` options call for, when they name none."""
    if explains and given.get("criterion") == RELEVANCE:
        return EXPLAINING_METHOD  # its matrix is half of that explanation, so its links cost nothing more
    if checkpoint.head_is_bundled and given.keys() & {"reverse_model", *METHODS[UNIT_METHOD].options}:
        return UNIT_METHOD
    if explains and "criterion" in given:  # one that is cheap, and should not have to wait for costly links
        return next((one.method for one in checkpoint.stored if one.method != EXPLAINING_METHOD), UNIT_METHOD)
    return None


def _without_cft(result: Any) -> Alignment:
    labels = result.contribution.labels(result.criterion, result.margin)
    kept = {(i, j): score for (i, j), score in result.scored_links.items() if labels[j] != CFT}
    return replace(result, scored_links=kept)


hash_for_datasets(Aligner, lambda aligner: repr((aligner.identity(), aligner.columns)))
