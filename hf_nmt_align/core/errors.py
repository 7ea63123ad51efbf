"""The errors that the caller can mend, and the checks of arguments that raise them."""

from collections.abc import Collection
from typing import Any, NoReturn


class AlignmentError(ValueError):
    """
    Raised when the input, the settings or the model cannot be used. The message names the cause.

    Example:
        >>> try:
        ...     alignment_error_rate(["0-0"], [])
        ... except AlignmentError as error:
        ...     print(error)
        There are 1 predictions, but `references` has 0 items.
    """


class BadPairError(AlignmentError):
    """
    An `AlignmentError` about one sentence pair, such as one with an empty side. A run can go on with the next pair.

    Args:
        cause: What is wrong with the pair. It is kept as an attribute.
        origin: Where the pair is, such as a file and a line. It is kept as an attribute.

    Example:
        >>> try:
        ...     filter_pairs([("Hello", "")])
        ... except BadPairError as error:
        ...     print(error.origin, "/", error.cause)
        item 0 / the target is empty
    """

    def __init__(self, cause: str, origin: str = "") -> None:
        super().__init__(f"{origin}: {cause}" if origin else cause)
        self.cause = cause
        self.origin = origin

    @property
    def links(self) -> NoReturn:
        """Tell a caller who takes this error for an `Alignment` what was wrong with the pair."""
        raise AttributeError(f"A bad pair has no links ({self}). Test for it with `isinstance(result, BadPairError)`.")


class EmptyPairError(BadPairError):
    """A pair with no words on one side or both."""


class TooLongPairError(BadPairError):
    """A pair that the model cannot take in one piece."""


class TooManyLinksError(BadPairError):
    """A pair with more links than the limit. Unlike a malformed link, it casts no doubt on the rest of its file."""


class OutOfMemoryPairError(BadPairError):
    """A pair that is too big for the device just now, and may fit another time."""


class NoPairsError(AlignmentError):
    """A sound localisation file has no text beside its translation. A template is such a file."""


class NoValidPairError(AlignmentError):
    """Every pair of a corpus is bad, or it is empty."""


class MissingTermsError(AlignmentError):
    """A sound glossary has no terms in the languages that were asked for."""


class MissingLanguagesError(AlignmentError):
    """The input is keyed by language, and nothing says which language is the source."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise AlignmentError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def require_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise AlignmentError(f"`{name}` must be a whole number, {least} or more, got {value!r}.")
