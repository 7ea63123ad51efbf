"""The errors raised for faults that the caller can mend."""

from collections.abc import Collection


class AlignmentError(ValueError):
    """A fault of the input, the settings or the model. The message names the cause."""


class BadPairError(AlignmentError):
    """A fault of one sentence pair, after which a run over a corpus can go on."""

    def __init__(self, cause: str, origin: str = "") -> None:
        super().__init__(f"{origin}: {cause}" if origin else cause)
        self.cause = cause
        self.origin = origin


class EmptyPairError(BadPairError):
    """A pair with no words on one side or both."""


class OutOfMemoryPairError(BadPairError):
    """A pair that is too big for the device just now, and may fit another time."""


class MissingLanguagesError(AlignmentError):
    """The input is keyed by language, and nothing says which language is the source."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise AlignmentError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")
