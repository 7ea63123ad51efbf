"""The pipelines' result types: a plain dict and a plain list that draw their links when shown in a notebook."""

from typing import Any

MAX_SHOWN = 20


class Result(dict[str, Any]):
    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


class Results(list[Result]):
    def _repr_html_(self) -> str:
        from .reader import reader_html

        about = f"Showing {MAX_SHOWN} of {len(self)} pairs." if len(self) > MAX_SHOWN else ""
        return reader_html(self[:MAX_SHOWN], about)
