"""The pipelines' result types: a plain dict and a plain list that draw their links when shown in a notebook."""

from typing import Any

MAX_SHOWN = 20


class Result(dict[str, Any]):
    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


class Results(list[Result]):
    def _repr_html_(self) -> str:
        from .reader import Page

        about = f"Showing {MAX_SHOWN} of {len(self)} pairs." if len(self) > MAX_SHOWN else ""
        return Page(self[:MAX_SHOWN], about).html(is_whole=False)
