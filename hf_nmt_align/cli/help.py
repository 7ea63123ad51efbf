"""`--help`, with a command's common options first and the others in sections."""

from dataclasses import fields
from typing import Any

from typer.core import TyperCommand

from ..core.errors import AlignmentError
from ..core.method_table import METHODS
from ..training.options import GuidanceOptions, Recipe

COMMON = "Common options"  # all that are in no other section, and any that name this as their `rich_help_panel`

_SECTIONS = {
    "Reading the input": "encoding input_format source_column target_column header split dataset_config whole_files",
    "Reading links": "links_base gold_base predicted_base links_encoding",
    "Bad pairs and long runs": "strict restart device max_tokens",
    "Loading the model": "precision device_map prefix translator encoder",
    "Choosing links": "decoder threshold symmetrize reverse_model unlink_cft margin corpus",
    **{f"For --method {name}": " ".join(method.options) for name, method in METHODS.items()},
}
_SECTION_OF = {name: title for title, names in _SECTIONS.items() for name in names.split()}
_RANKS = {name: rank for rank, name in enumerate(_SECTION_OF)}


class GroupedCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # As usual the last of a repeated flag counts. But who gives `view` two files of links wants to see both.
        if self.name == "view" and sum(one.partition("=")[0] == "--links" for one in args) > 1:
            raise AlignmentError("--links takes one file. To compare two, give the second as --against or --gold.")
        return super().parse_args(ctx, args)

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


_FROM_TRANSFORMERS = {
    "output_dir": "The folder to write. [default: runs/ and the recipe's name]",
    "max_steps": "The number of updates.",
    "num_train_epochs": "Or the number of passes over the pairs.",
    "learning_rate": "The highest learning rate.",
    "gradient_accumulation_steps": "The batches in one update.",
    "bf16": "Compute in bfloat16. The weights stay in float32.",
    "seed": "The seed of the first weights, the order and dropout.",
    "push_to_hub": "Publish the model at the end, as --hub_model_id.",
}


class TrainCommand(GroupedCommand):
    """Also lists a recipe's options, which are read by the recipe's parser and so are unknown to typer."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        super().format_options(ctx, formatter)
        sections = {
            "Data, priors and model": {field.name: field.metadata["help"] for field in fields(Recipe)},
            "Guidance": {field.name: field.metadata["help"] for field in fields(GuidanceOptions)},
            "Any option of transformers' Seq2SeqTrainingArguments, such as": _FROM_TRANSFORMERS,
        }
        for title, options in sections.items():
            with formatter.section(title):
                formatter.write_dl([(f"--{name}", description) for name, description in options.items()])
