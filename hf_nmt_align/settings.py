"""Alignment settings, and the versioned form in which they travel in a checkpoint's `config.word_alignment`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from .errors import AlignmentError, require_choice
from .languages import same_language
from .links.decode import DECODERS
from .links.symmetrize import HEURISTICS

FORMAT_VERSION = 1
DEFAULT_MODEL = "sentence-transformers/LaBSE"
OCCLUSIONS = ("piece", "word")


class Head(NamedTuple):
    """A cross-attention head, read at the step that predicts a target piece (shift 0) or takes it as input (1)."""

    layer: int
    head: int
    shift: int


class _Method(NamedTuple):
    decoder: str
    threshold: float = 0.35
    options: tuple[str, ...] = ()
    gives_scores: bool = False  # its matrix already holds link scores from 0 to 1


METHODS = {
    "attention": _Method("two-way", options=("heads", "full_context")),
    "pooled-attention": _Method("map"),
    "prediction-difference": _Method("map", options=("occlusion", "log_probs", "samples", "seed")),
    "explicit": _Method("map"),
    "pmi": _Method("map", options=("over_links",)),
    "similarity": _Method("threshold", 0.3, ("layer",), gives_scores=True),
    "learned": _Method("threshold", 0.45, gives_scores=True),
}
FITTED_METHODS = ("explicit", "learned")


@dataclass(frozen=True)
class AlignmentSettings:
    """Everything that decides a pair's links, besides the model. docs/pipeline.md describes each field."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    prefix: str | None = None
    method: str = "attention"
    decoder: str | None = None
    threshold: float | None = None
    heads: tuple[Head, ...] | None = None
    full_context: bool = False
    occlusion: str = "piece"
    log_probs: bool = False
    samples: int = 0
    seed: int = 0
    layer: int | None = None
    over_links: bool = False
    margin: float = 0.0
    unlink_cft: bool = False
    symmetrize: str | None = None
    reverse_model: str | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, ["auto", *METHODS])
        require_choice("occlusion", self.occlusion, OCCLUSIONS)
        if self.decoder is not None:
            require_choice("decoder", self.decoder, DECODERS)
        if self.symmetrize is not None:
            require_choice("heuristic", self.symmetrize, [*HEURISTICS, "none"])
        if self.threshold is not None:
            if not (isinstance(self.threshold, Real) and 0 <= self.threshold < 1):
                raise AlignmentError(f"`threshold` must be at least 0 and below 1, got {self.threshold!r}.")
            object.__setattr__(self, "threshold", float(self.threshold))
        if not (isinstance(self.margin, Real) and self.margin >= 0):
            raise AlignmentError(f"`margin` must be 0 or more, got {self.margin!r}.")
        if self.layer is not None:
            require_count("layer", self.layer, least=0)
        for name in ("samples", "seed"):
            require_count(name, getattr(self, name), least=0)
        for name in ("src_lang", "tgt_lang", "prefix", "reverse_model"):
            if not isinstance(getattr(self, name), str | None):
                raise AlignmentError(f"`{name}` must be a string, got {getattr(self, name)!r}.")
        if self.heads is not None:
            object.__setattr__(self, "heads", _parse_heads(self.heads))

    @property
    def decoding(self) -> tuple[str, float]:
        """The decoder and its threshold, with the method's defaults filled in. A threshold implies its use."""
        defaults = METHODS[self.method]
        if self.threshold is None:
            return self.decoder or defaults.decoder, defaults.threshold
        return self.decoder or ("threshold" if defaults.gives_scores else "two-way"), self.threshold

    def override(self, **options: Any) -> "AlignmentSettings":
        """Apply the caller's options, where None means not given, and drop the settings that they outdate."""
        given = {name: value for name, value in options.items() if value is not None}
        if given.get("method") == "auto":
            del given["method"]

        outdated: dict[str, Any] = {}
        if given.get("method", self.method) != self.method:
            outdated |= {"decoder": None, "threshold": None}
        if "threshold" in given:
            outdated["decoder"] = None
        for name in given.keys() & {"src_lang", "tgt_lang"}:
            stored, is_tag = getattr(self, name), name == "tgt_lang" and (self.prefix or "").startswith(">>")
            if not same_language(stored, str(given[name])) if stored else is_tag:
                outdated["prefix"] = None
        if given.get("symmetrize") == "none":
            given |= {"symmetrize": None, "reverse_model": None}
        if given.get("reverse_model"):
            outdated["symmetrize"] = self.symmetrize or "grow-diag"
        settings = replace(self, **(outdated | given))

        for name in given.keys() - METHODS[settings.method].options:
            if owners := [method for method, defaults in METHODS.items() if name in defaults.options]:
                raise AlignmentError(f"`{name}` is an option of the method {owners[0]}, not of {settings.method}.")
        if "threshold" in given and settings.decoding[0] not in ("two-way", "threshold"):
            raise AlignmentError(
                f"`threshold` is an option of the decoder two-way or threshold, not of {settings.decoder}."
            )
        return settings

    @classmethod
    def from_config(cls, config: Any, default_method: str = "attention") -> "AlignmentSettings":
        stored = getattr(config, "word_alignment", None)
        if stored is None:
            return cls(method=default_method)
        version = stored.get("format_version") if isinstance(stored, Mapping) else None
        if version != FORMAT_VERSION:
            raise AlignmentError(
                f"The model's `word_alignment` settings have format version {version!r}, and this release reads "
                f"version {FORMAT_VERSION}. If a newer release saved them, upgrade hf-nmt-align."
            )
        settings = {name: value for name, value in stored.items() if name != "format_version"}
        if unknown := settings.keys() - SETTING_NAMES:
            raise AlignmentError(f"The model's `word_alignment` settings have an unknown key, {min(unknown)!r}.")
        if settings.get("method", "auto") == "auto":
            settings["method"] = default_method
        return cls(**settings)

    def to_config(self) -> dict[str, Any]:
        """
        The method and its decoding are spelled out, so that new defaults never change a saved model's links.

        Other unused settings are left out, so that an older release can read what a newer one saves.
        """
        stored: dict[str, Any] = {"format_version": FORMAT_VERSION, "method": self.method}
        stored |= {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
        if self.heads or self.method != "attention":  # otherwise the probe, still to run, may choose the threshold
            stored["decoder"], stored["threshold"] = self.decoding
        if self.heads:
            stored["heads"] = list(map(list, self.heads))
        return stored


SETTING_NAMES = tuple(field.name for field in fields(AlignmentSettings))


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise AlignmentError(f"`{name}` must be a whole number, {least} or more, got {value!r}.")


def _parse_heads(value: Any) -> tuple[Head, ...]:
    """From triples, or from the command line's `layer:head:shift,...`."""
    try:
        triples = [map(int, item.split(":")) for item in value.split(",")] if isinstance(value, str) else value
        heads = [Head(*triple) for triple in triples]
    except (TypeError, ValueError):
        heads = []
    if not heads or not all(
        isinstance(n, Integral) and n >= 0 and head.shift in (0, 1) for head in heads for n in head
    ):
        raise AlignmentError(
            "`heads` must be zero-based (layer, head, shift) triples with shift 0 or 1, such as "
            f"[(2, 5, 1), (4, 0, 0)] or '2:5:1,4:0:0'. Got {value!r}."
        )
    return tuple(dict.fromkeys(Head(*map(int, head)) for head in heads))
