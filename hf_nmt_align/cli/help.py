"""`--help`, with a command's common options first and the others in sections."""

from typing import Any

from typer.core import TyperCommand

from ..methods.table import METHODS

COMMON = "Common options"  # all that are in no other section, and any that name this as their `rich_help_panel`

_SECTIONS = {
    "Reading the input": "encoding input_format source_column target_column split dataset_config",
    "Reading links": "links_base gold_base predicted_base links_encoding",
    "Bad pairs and long runs": "strict restart device max_tokens",
    "Loading the model": "prefix translator encoder",
    "Choosing links": "decoder threshold symmetrize reverse_model unlink_cft margin corpus",
    **{f"For --method {name}": " ".join(method.options) for name, method in METHODS.items()},
}
_SECTION_OF = {name: title for title, names in _SECTIONS.items() for name in names.split()}
_RANKS = {name: rank for rank, name in enumerate(_SECTION_OF)}


class GroupedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {title: [] for title in ("Arguments", COMMON, *_SECTIONS)}
        for parameter in sorted(self.get_params(ctx), key=lambda one: _RANKS.get(one.name or "", -1)):
            title = getattr(parameter, "rich_help_panel", None) or _SECTION_OF.get(parameter.name or "", COMMON)
            title = "Arguments" if parameter.param_type_name == "argument" else title
            sections[title].append(parameter.get_help_record(ctx))
        for title, rows in sections.items():
            if any(rows):
                with formatter.section(title):
                    formatter.write_dl(filter(None, rows))
