"""`Aligner`, the engine behind every pipeline, command and task."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from .core.alignment import Alignment
from .core.bad_pairs import Warnings, caught
from .core.contribution import CFT, RELEVANCE, SOURCE_GAIN
from .core.errors import AlignmentError, BadPairError, TooLongPairError, require_choice, require_count
from .core.extras import require_extra
from .core.lazy import imported
from .core.method_table import EXPLAINING_METHOD, LINK_HEAD_METHOD, METHODS, UNIT_METHOD, needs_model
from .core.progress import Progress
from .core.sentences import Item, SentencePair
from .core.settings import SETTING_NAMES, AlignmentSettings
from .core.units import Unit
from .documents.slips import SlipWatch
from .io.cache import digest
from .io.columns import Columns
from .io.hashing import hash_for_datasets
from .io.inputs import Read, ReferenceCorpus
from .io.processes import ALONE, Processes
from .io.text_file import StrPath
from .linker import Linker
from .methods.budget import TokenBudget
from .methods.linking import Measure, link
from .methods.scorer import Scorer
from .methods.two_way import reverse_settings, symmetrized
from .models.heads.shipped import DEFAULT_MODEL
from .models.loading import PRECISIONS, LoadOptions
from .models.model import CANNOT_LEARN, NEEDS_TRANSLATOR, Model

if TYPE_CHECKING:
    import torch
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .models.corpus.learnt import Learnt
    from .translation.drafting import Drafter

_RUN_OPTIONS = ("max_tokens", "corpus", "generate_kwargs", "adapt")  # these are not saved with the model
_UNSAVED_NAME = "<aligner "

_MOST_JUDGED_WORDS = 100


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

    model: Model
    settings: AlignmentSettings
    explains: bool = False
    max_tokens: int | None = None
    corpus: Any = None
    generate_kwargs: Mapping[str, Any] = field(default_factory=dict)
    reverse_aligners: dict[str, Aligner] = field(default_factory=dict)  # by `reverse_model`, so each loads once
    judges: bool = False
    adapt: bool | None = None  # whether to learn from each corpus. With None, only if the encoder cannot read it
    is_unread: bool = False  # whether it cannot read the corpus that this aligner is for

    def __post_init__(self) -> None:
        settings, translator = self.settings, self.model.translator(self.settings)
        languages = translator.prompt if translator else settings
        self.src_lang, self.tgt_lang = languages.src_lang, languages.tgt_lang
        self.columns = Columns(src_lang=self.src_lang, tgt_lang=self.tgt_lang)
        if translator and settings.method == UNIT_METHOD:
            translator.require_units(settings["heads"] or ())
        self._reference = None if self.corpus is None else ReferenceCorpus(self.corpus, self.columns)
        self.paths = self._reference.paths if self._reference else ()
        self.gives_scores = METHODS[settings.method].gives_scores

        if self.adapt and not self.can_learn:
            raise AlignmentError(CANNOT_LEARN)
        self.is_unread = self.is_unread or bool(self.model.learnt and self.model.learnt.is_unread)
        self._has_said_guesses = False

        self.labels_words = self.explains or settings.unlink_cft
        hides_source = settings.method == EXPLAINING_METHOD
        self.has_relevances = self.labels_words and (hides_source or settings.criterion != SOURCE_GAIN)
        usual, has_many_rows = TokenBudget.usual(self.model), hides_source or self.has_relevances
        self.budget = replace(usual, tokens=self.max_tokens or usual.tokens, many_rows_a_pair=has_many_rows)
        self.window, self.least_window = self.budget.window, self.budget.least_window

        self._reverse_aligner = self._load_reverse() if settings.symmetrize else None
        self._warnings, self._slips = Warnings(), SlipWatch()

    def _load_reverse(self) -> Aligner | None:
        """Return the aligner of any `reverse_model`. Without one, this model must translate both ways."""
        name, translator = self.settings.reverse_model, self.model.translator(self.settings)
        if not name and translator and not translator.prompt.reversible:
            raise AlignmentError(
                "This model translates one way only. To symmetrise, name a model for the other direction with "
                "--reverse-model (`reverse_model=` in Python)."
            )
        if name and name not in self.reverse_aligners:
            hub = self.model.options.hub
            self.reverse_aligners[name] = Aligner.load(
                name,
                device=self.model.device,
                token=hub["token"],
                local_files_only=hub["local_files_only"],
                model_kwargs={"cache_dir": hub["cache_dir"]},
                src_lang=self.tgt_lang,
                tgt_lang=self.src_lang,
                symmetrize="none",
            )
        return self.reverse_aligners[name] if name else None

    # The scorers are made at first use, so that an aligner can be loaded before it has its head or its probe.

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer.of(self.model, self.settings, self.budget, self._reference)

    @cached_property
    def reverse_scorer(self) -> Scorer | None:
        if not self.settings.symmetrize:
            return None
        other, forward = self._reverse_aligner, replace(self.settings, src_lang=self.src_lang, tgt_lang=self.tgt_lang)
        settings = reverse_settings(forward, other.settings if other else None)
        corpus = self._reference and replace(self._reference, swap=True)
        return Scorer.of((other or self).model, settings, self.budget, corpus)

    @property
    def heads(self) -> tuple[Unit, ...] | None:
        if "translator" not in self.model.backbones:
            return None
        return self.with_options(method=UNIT_METHOD).scorer.settings["heads"]

    @cached_property
    def judging(self) -> Aligner:
        """This aligner, set to give its judge's doubts with each result."""
        return self if self.judges else replace(self, judges=True)

    @property
    def can_learn(self) -> bool:
        """Whether it can learn from a corpus."""
        return self.settings.method == LINK_HEAD_METHOD and bool(self.model.head and self.model.head.can_learn)

    @property
    def _rests_on_encoder(self) -> bool:
        """Whether its languages are an encoder's. A translation model has its own, and `pmi` has none."""
        return list(self.model.backbones) == ["encoder"] and needs_model(self.settings.method)

    def __repr__(self) -> str:
        names = [backbone.model.name_or_path for backbone in self.model.backbones.values()]
        return f"Aligner(method={self.settings.method!r}, models={names})"

    @classmethod
    def load(
        cls,
        model: StrPath | PreTrainedModel | None = None,
        *,
        tokenizer: PreTrainedTokenizerBase | None = None,
        device: torch.device | str | int | None = None,
        dtype: torch.dtype | str = "auto",
        precision: str | None = None,
        revision: str | None = None,
        translator: StrPath | None = None,
        encoder: StrPath | None = None,
        explain: bool = False,
        token: str | bool | None = None,
        local_files_only: bool = False,
        device_map: str | Mapping[str, Any] | None = None,
        model_kwargs: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> Aligner:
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
            precision: The arithmetic: `float32`, `bfloat16`, `float16` or `int8`. By default, the encoder of a link
                head gets the fastest that is sound on the device, and any other model that of its weights.
            revision: The branch, tag or commit on the Hub.
            translator: Where a fitted head's translation model is, if it has moved.
            encoder: The same for a head's encoder. Or an encoder to use beside a translation model.
            explain: Label each target word CFS or CFT, as the `word-contribution` pipeline does. This is not saved.
            token: A Hub token, for private models. The default is `HF_TOKEN`, or the one that you logged in with.
            local_files_only: Download nothing, and use only what is in the Hub's cache.
            device_map: How to spread a large translation model over devices and the disk, such as `auto`.
            model_kwargs: More for the translation model's `from_pretrained`. A `cache_dir` holds for every model.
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
        options = LoadOptions(device, dtype, device_map, token, local_files_only, model_kwargs or {})
        places = {"translator": translator, "encoder": encoder}
        loaded = Model() if model is None else Model.load(model, options, tokenizer, revision, places, precision)
        stored = loaded.stored[0]
        if explain and method == "auto" and (settings.get("criterion") or stored.criterion) != SOURCE_GAIN:
            settings["method"] = EXPLAINING_METHOD  # its matrix is half of the relevances, so its links cost nothing
        return cls(loaded, explains=explain, **_with_options(loaded, stored, explain, settings))

    def with_options(self, **settings: Any) -> Aligner:
        """
        Return an aligner with other settings, which shares this one's weights.

        Args:
            **settings: `src_lang`, `tgt_lang`, `method`, `threshold` and the others that docs/align.md lists, apart
                from `return_matrix` and `strict`. None means that a setting is not given. Each method
                scores on its own scale, so a new `method` also resets `threshold` and `decoder`.

        Returns:
            The new aligner. This one stays as it is.

        Example:
            >>> similarity = Aligner.load().with_options(method="similarity")
            >>> next(similarity.align([("green door", "porte verte")])).links
            [(0, 1), (1, 0)]
        """
        changes = _with_options(self.model, self.settings, self.explains, settings)
        if changes == {"settings": self.settings}:
            return self  # with all that it has counted and probed
        return replace(self, **changes)

    def for_corpus(self, read: Read | None, name: str = "these pairs", processes: Processes = ALONE) -> Aligner:
        """Return an aligner that has learnt from the corpus, if `adapt` calls for that."""
        if read is None and self.adapt:
            raise AlignmentError("To learn from pairs, they must be read twice. Give a list, a dataset or a `Corpus`.")
        if read is None or not self._rests_on_encoder:
            return self
        from .methods.adapting.policy import adaptation

        is_unread, learnt = adaptation(self.scorer, read, self.adapt if self.can_learn else False, name, processes)
        if learnt:
            return self.knowing(learnt)
        return self._for_unread if is_unread else self

    def knowing(self, learnt: Learnt) -> Aligner:
        """Return an aligner that has these counts, and learns no more."""
        return replace(self, model=self.model.knowing(learnt), adapt=False)

    @cached_property
    def _for_unread(self) -> Aligner:
        """It is made only once, so that it does not repeat its warnings at every call."""
        return replace(self, is_unread=True)

    @cached_property
    def learning_if_asked(self) -> Aligner:
        """This aligner, set to learn from no corpus unless `adapt` is True."""
        return replace(self, adapt=False) if self.adapt is None else self

    @cached_property
    def learning_if_able(self) -> Aligner:
        """This aligner, set to learn from every corpus unless `adapt` is False."""
        return replace(self, adapt=True) if self.adapt is None and self.can_learn else self

    def align_window(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        results = self.align_quietly(items, progress)
        self._warn_of_unknown_words(results)
        self._warn_of_guesses(results)
        for result in results:
            for warning in getattr(result, "warnings", ()):  # those of a translation
                self._warnings.add(BadPairError(warning, result.pair.origin))  # type: ignore[union-attr]
        if self.gives_scores and (slip := self._slips.first_in(results, self._align_short)):
            self._warnings.add(slip)
        return results

    def align_quietly(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        """Give the results of `align_window` without its warnings, for pairs that are aligned again and again."""
        sources = {k: item for k, item in enumerate(items) if isinstance(item, SentencePair) and item.target is None}
        others = [k for k in range(len(items)) if k not in sources]
        results = dict(
            zip(others, self._align_short([self._if_judgeable(items[k]) for k in others], progress), strict=True)
        )
        for index, result in results.items():
            if isinstance(result, TooLongPairError):
                results[index] = self._align_long(items[index], result)
        if sources:
            from .translation.pairs import translate_pairs

            translated = translate_pairs(list(sources.values()), self.drafter(), self.labels_words, progress)
            results |= zip(sources, translated, strict=True)
        return [results[index] for index in range(len(items))]

    def _if_judgeable(self, item: Item) -> Item:
        """The judge was taught on sentences. In an article it misses even a lost one, so that goes in parts."""
        if not (self._gives_doubts and isinstance(item, SentencePair)):
            return item
        shorter, longer = sorted(
            sum(word[:1].isalnum() for word in side.words) for side in (item.source, item.translation)
        )
        if longer > _MOST_JUDGED_WORDS and shorter > _MOST_JUDGED_WORDS / 2:  # else most of one side is plainly lost
            return TooLongPairError("the pair is too long to judge in one piece", item.origin)
        return item

    @property
    def _gives_doubts(self) -> bool:
        return self.judges and self.settings.method == LINK_HEAD_METHOD and not (self.is_unread or self.labels_words)

    def drafter(self) -> Drafter:
        """Return what translates sentences with this model, and links them with these settings."""
        from .translation.drafting import Drafter

        return Drafter(self.scorer, self._align_short, self.generate_kwargs)

    def _align_short(self, items: Sequence[Item], progress: Progress | None = None) -> list[Alignment | BadPairError]:
        results = link(self.scorer, items, progress, self._measure())
        if self.reverse_scorer and self.settings.symmetrize:
            results = symmetrized(results, self.reverse_scorer, self.settings.symmetrize)
        return [caught(_without_cft, result) for result in results] if self.settings.unlink_cft else results

    def _measure(self) -> Measure | None:
        """Return what gives the scores together with any evidence that has been asked for."""
        if self.labels_words:
            return partial(imported("methods.explaining:explained"), self.scorer, self.has_relevances)
        if self._gives_doubts:
            return self.scorer.measure_with_doubts  # type: ignore[attr-defined]
        return None

    def _align_long(self, item: Item, too_long: TooLongPairError) -> Alignment | BadPairError:
        # A word's label depends on all the text before it, so a pair that is explained cannot be cut up.
        if not isinstance(item, SentencePair) or not item.target or self.labels_words:
            return too_long
        from .documents.long_pairs import align_in_parts

        return caught(align_in_parts, item, self.scorer, self.reverse_scorer, self._align_short)

    def _warn_of_unknown_words(self, results: Sequence[Alignment | BadPairError]) -> None:
        affected = [result for result in results if isinstance(result, Alignment) and result.unknown_words]
        if words := [word for result in affected for word in result.unknown_words]:
            place = f"{affected[0].pair.origin}: " if affected[0].pair.origin else ""
            examples = ", ".join(f"{word!r:.30}" for word in list(dict.fromkeys(words))[:3])
            self._warnings.add(
                f"{place}{len(words)} word(s) in {len(affected)} pair(s) are unknown to the model, so their links are "
                f"missing or guessed: {examples}."
            )

    def _warn_of_guesses(self, results: Sequence[Alignment | BadPairError]) -> None:
        if self._has_said_guesses or not self._rests_on_encoder:
            return
        from .methods.adapting.policy import warning_of_guesses

        if warning := warning_of_guesses(self.scorer, results, self.can_learn):
            self._has_said_guesses = True
            self._warnings.add(warning)

    def identity(self) -> dict[str, object]:
        reverse = self.reverse_scorer and _identity_of(self.reverse_scorer)
        translator = self.model.translator(self.settings)
        usual = translator.model.generation_config.to_diff_dict() if translator else {}
        generating = {name: value for name, value in usual.items() if name != "transformers_version"}
        translating = repr(sorted((generating | dict(self.generate_kwargs)).items()))
        own = {"reverse direction": reverse, "generate_kwargs": translating, "adapt": self.adapt}
        return _identity_of(self.scorer) | own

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
        self.model.save(Path(folder), os.fspath(folder), settings, shim, with_backbone=with_backbone, **options)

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
        settings = self._settings_to_save()
        if Path(settings.reverse_model or "").is_absolute():
            raise AlignmentError("Others cannot load a local `reverse_model`. Push it, and give its name on the Hub.")
        return self.model.push(repo_id, settings, shim, {"metadata": {"license": license}}, **options)

    def export(self, folder: StrPath, *, precision: str = "float32") -> tuple[Unit, ...]:
        """
        Write a translation model for CTranslate2, whose `return_attention` then gives the heads that align.

        CTranslate2 reads one layer. If the `heads` are in several, the export takes those of the best.

        Args:
            folder: Where to write. `ctranslate2.Translator` loads it, and it works as `model`.
            precision: That of the stored weights: `float32`, `bfloat16`, `float16` or `int8`.

        Returns:
            The heads that the export aligns by.

        Example:
            >>> heads = Aligner.load("google-t5/t5-small", tgt_lang="fr").export("runs/en-fr-ct2")
            >>> next(Aligner.load("runs/en-fr-ct2").align(["The door is green."])).links
            [(0, 0), (1, 1), (2, 2), (3, 3), (4, 4)]
        """
        require_choice("precision", precision, PRECISIONS)
        require_extra("export", needed_by="An export")
        from .methods.one_layer import in_one_layer
        from .models.exported.writing import require_exportable, write_export

        if "translator" not in self.model.backbones:
            raise AlignmentError(f"An export {NEEDS_TRANSLATOR}")
        require_exportable(self.model.main.model, Path(folder))
        settings = in_one_layer(self.with_options(method=UNIT_METHOD, symmetrize="none", unlink_cft=False).scorer)
        write_export(self.model.main, settings, Path(folder), precision)
        return settings["heads"]

    def _settings_to_save(self) -> AlignmentSettings:
        if (self.settings.reverse_model or "").startswith(_UNSAVED_NAME):
            raise AlignmentError("Save the reverse model first, and give its name or folder as `reverse_model`.")
        return self.scorer.settings if self.model.backbones else self.settings


def as_aligner(align: Any, pairs: Any = None) -> Aligner:
    """
    Return the aligner that `align` is, holds (a pipeline) or loads (a function).

    If its method counts the words of a corpus and was given none, it counts those of `pairs`.
    """
    aligner = align() if isinstance(align, FunctionType | MethodType | partial) else getattr(align, "aligner", align)
    if not isinstance(aligner, Aligner):
        raise AlignmentError(f"Expected an `Aligner` or a pipeline, got {align!r:.60}. Make one with `Aligner.load`.")
    lacks_corpus = "corpus" in aligner.settings.needs and aligner.corpus is None
    return aligner.with_options(corpus=pairs) if lacks_corpus else aligner


def _identity_of(scorer: Scorer) -> dict[str, object]:
    counted = scorer.corpus if "corpus" in scorer.settings.needs else ()
    return {
        "model": scorer.model.fingerprint(),
        "counts": scorer.model.learnt and scorer.model.learnt.checksum,
        "precision": scorer.model.precision or (scorer.encoder and scorer.encoder.precision),
        **{name: scorer.settings[name] for name in SETTING_NAMES},
        "corpus": digest((pair.source, pair.target, pair.reference) for pair in counted),
    }


def _with_options(
    model: Model, settings: AlignmentSettings, explains: bool, options: Mapping[str, Any]
) -> dict[str, Any]:
    """Check the caller's options, and return the fields of an `Aligner` that they set."""
    given = {name: value for name, value in options.items() if value is not None}
    changes = {name: given.pop(name) for name in _RUN_OPTIONS if name in given}
    if unknown := given.keys() - SETTING_NAMES:
        raise TypeError(f"Unknown option {min(unknown)!r}. The options are: {', '.join(SETTING_NAMES + _RUN_OPTIONS)}.")
    if "max_tokens" in changes:
        require_count("max_tokens", changes["max_tokens"])
    if not isinstance(changes.get("adapt", False), bool):
        raise AlignmentError(f"`adapt` must be True, False or None, got {changes['adapt']!r}.")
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
    method = given["method"] if given.get("method", "auto") != "auto" else _implied(model, explains, given)
    return changes | {"settings": model.switched(settings, method or settings.method).override(**given)}


def _implied(model: Model, explains: bool, given: Mapping[str, Any]) -> str | None:
    """Return the method that the `given` options call for, when they name none."""
    if explains and given.get("criterion") == RELEVANCE:
        return EXPLAINING_METHOD  # its matrix is half of that explanation, so its links cost nothing more
    if model.head_is_bundled and given.keys() & {"reverse_model", *METHODS[UNIT_METHOD].options}:
        return UNIT_METHOD
    if explains and "criterion" in given:  # one that is cheap, and should not have to wait for costly links
        return next((one.method for one in model.stored if one.method != EXPLAINING_METHOD), UNIT_METHOD)
    return None


def _without_cft(result: Any) -> Alignment:
    labels = result.contribution.labels(result.criterion, result.margin)
    kept = {(i, j): score for (i, j), score in result.scored_links.items() if labels[j] != CFT}
    return replace(result, scored_links=kept)


hash_for_datasets(Aligner, lambda aligner: repr((aligner.identity(), aligner.columns, aligner.explains)))
