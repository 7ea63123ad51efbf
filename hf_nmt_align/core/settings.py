"""Alignment settings, and the versioned form in which they travel in a checkpoint's `config.word_alignment`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from .contribution import CRITERIA, RELEVANCE, SOURCE_GAIN
from .decode import DECODERS
from .errors import AlignmentError, require_choice, require_count
from .languages import same_language
from .method_table import METHODS, OPTIONS, UNIT_METHOD
from .symmetrize import HEURISTICS
from .units import is_auto

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AlignmentSettings:
    """
    Everything that decides a pair's links, besides the model. docs/align.md describes each field.

    `options` holds those of the methods' own options that differ from their defaults. Callers and stored files give
    these beside the other settings, with no nesting.
    """

    src_lang: str | None = None
    tgt_lang: str | None = None
    prefix: str | None = None
    method: str = UNIT_METHOD
    decoder: str | None = None
    threshold: float | None = None
    criterion: str | None = None  # None labels by source gain, and measures the relevances too
    margin: float = 0.0
    unlink_cft: bool = False
    symmetrize: str | None = None
    reverse_model: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("method", self.method, ["auto", *METHODS])
        if self.criterion is not None:
            require_choice("criterion", self.criterion, CRITERIA)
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
        for name in ("src_lang", "tgt_lang", "prefix", "reverse_model"):
            if not isinstance(getattr(self, name), str | None):
                raise AlignmentError(f"`{name}` must be a string, got {getattr(self, name)!r}.")
        checked = {name: _checked(name, value) for name, value in sorted(self.options.items()) if value is not None}
        object.__setattr__(self, "options", {k: value for k, value in checked.items() if value != OPTIONS[k].default})

    def __getitem__(self, name: str) -> Any:
        """Return the value of any setting, or of a method's option."""
        return self.options.get(name, OPTIONS[name].default) if name in OPTIONS else getattr(self, name)

    def changed(self, **values: Any) -> "AlignmentSettings":
        """Return a copy with these settings and options. None puts an option back to its default."""
        options = {name: values.pop(name) for name in OPTIONS.keys() & values}
        return replace(self, **values, options={**self.options, **options})

    @property
    def needs(self) -> set[str]:
        """What the method needs, with the options that it has been given."""
        method = METHODS[self.method]
        return set(method.needs).union(*(method.options[name].needs for name in self.options.keys() & method.options))

    @property
    def decoding(self) -> tuple[str, float]:
        """The decoder and its threshold, with the method's defaults filled in. A threshold chooses a decoder too."""
        method = METHODS[self.method]
        if self.threshold is None:
            return self.decoder or method.decoding[0], method.decoding[1]
        return self.decoder or ("threshold" if method.gives_scores else "two-way"), self.threshold

    def override(self, **values: Any) -> "AlignmentSettings":
        """Apply the caller's values, where None means not given, and drop the settings that they make obsolete."""
        given = {name: value for name, value in values.items() if value is not None}
        if given.get("method") == "auto":
            del given["method"]

        outdated: dict[str, Any] = {}
        if given.get("method", self.method) != self.method:
            outdated |= {"decoder": None, "threshold": None}
        if "threshold" in given:
            outdated["decoder"] = None
        if is_auto(given.get("heads")):  # back to the probe, without what was chosen to suit other heads
            outdated |= {"decoder": None, "threshold": None, "full_context": None}
        for name in given.keys() & {"src_lang", "tgt_lang"}:
            stored, is_tag = getattr(self, name), name == "tgt_lang" and (self.prefix or "").startswith((">>", "<2"))
            if not same_language(stored, str(given[name])) if stored else is_tag:
                outdated["prefix"] = None
        if given.get("symmetrize") == "none":
            given |= {"symmetrize": None, "reverse_model": None}
        if given.get("reverse_model"):
            outdated["symmetrize"] = self.symmetrize or "grow-diag"
        settings = self.changed(**(outdated | given))

        for name in given.keys() & OPTIONS.keys() - METHODS[settings.method].options.keys():
            owner = next(method for method, row in METHODS.items() if name in row.options)
            raise AlignmentError(f"`{name}` is an option of the method {owner}, not of {settings.method}.")
        if "threshold" in given and settings.decoding[0] not in ("two-way", "threshold"):
            raise AlignmentError(
                f"`threshold` is an option of the decoder two-way or threshold, not {settings.decoder}."
            )
        return settings

    @classmethod
    def from_config(cls, stored: Any, default_method: str = UNIT_METHOD) -> "AlignmentSettings":
        """Read what `to_config` returned, or None for a model that stores nothing."""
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
        if settings.get("unlink_cft") or settings.get("margin"):
            settings.setdefault("criterion", RELEVANCE)  # that is what they were chosen for, unless they name another
        return cls().changed(**settings)

    def to_config(self) -> dict[str, Any]:
        """
        Return the form to store.

        The method and its decoding are spelled out, so that new defaults never change a saved model's links. Other
        unused settings are left out, so that an older release can read what a newer one saves.
        """
        stored: dict[str, Any] = {"format_version": FORMAT_VERSION, "method": self.method}
        stored |= {f.name: getattr(self, f.name) for f in fields(self)[:-1] if getattr(self, f.name) != f.default}
        if self["heads"] or self.method != UNIT_METHOD:  # otherwise the probe, still to run, may choose the threshold
            stored["decoder"], stored["threshold"] = self.decoding
        if self.unlink_cft or self.margin:
            stored["criterion"] = self.criterion or SOURCE_GAIN
        return stored | json.loads(json.dumps(self.options))  # which turns tuples into lists


SETTING_NAMES = (*(field.name for field in fields(AlignmentSettings)[:-1]), *OPTIONS)


def _checked(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    if option.parse:
        return option.parse(value)
    if option.choices:
        require_choice(name, value, option.choices)
    elif option.kind is int:
        require_count(name, value, least=0)
    elif option.kind is not bool and not isinstance(value, Real if option.kind is float else str):
        raise AlignmentError(f"`{name}` must be a {option.kind.__name__}, got {value!r}.")
    return option.kind(value)
