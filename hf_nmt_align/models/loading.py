"""One message for the many ways in which a model fails to load."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import AlignmentError


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except AlignmentError:
        raise
    except Exception as error:  # transformers, the Hub client and the tokenizers each have errors of their own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise AlignmentError(f"Cannot load the model {name}: {cause}") from error
