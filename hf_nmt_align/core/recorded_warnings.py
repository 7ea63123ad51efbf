"""Keep the warnings of a run, so that a page can show them to a reader who never saw the terminal."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGE = logging.getLogger("hf_nmt_align")


class _Recorder(logging.Handler):
    def __init__(self, messages: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.messages = messages
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.getMessage() not in self.messages:
            self.messages.append(record.getMessage())


@contextmanager
def recorded_warnings(messages: list[str] | None = None) -> Iterator[list[str]]:
    """Yield a list that gains each warning that the package logs in this thread, once. They are still shown."""
    # Logging prints by its last resort only while there is no handler, and the recorder is one.
    fallback = [logging.lastResort] if logging.lastResort and not _PACKAGE.hasHandlers() else []
    recorder = _Recorder([] if messages is None else messages)
    for handler in (recorder, *fallback):
        _PACKAGE.addHandler(handler)
    try:
        yield recorder.messages
    finally:
        for handler in (recorder, *fallback):
            _PACKAGE.removeHandler(handler)
