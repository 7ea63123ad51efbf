"""`--help`, with a command's own options first and the shared ones in sections."""

from dataclasses import fields
from typing import Any

from typer.core import TyperCommand

from ..core.errors import AlignmentError
from ..training.options import GuidanceOptions, Recipe
from .options import Input, LinkOptions, MethodOptions, ModelOptions, RunOptions
from .signature import OWN

_FIRST_SECTIONS = (
    "Arguments",
    OWN,
    *(group.section for group in (RunOptions, ModelOptions, Input, LinkOptions, MethodOptions)),
)


class GroupedCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # As usual the last of a repeated flag counts. But who gives `view` two files of links wants to see both.
        if self.name == "view" and sum(one.partition("=")[0] == "--links" for one in args) > 1:
            raise AlignmentError("--links takes one file. To compare two, give the second as --against or --gold.")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {title: [] for title in _FIRST_SECTIONS}
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None) or OWN
            title = "Arguments" if parameter.param_type_name == "argument" else title
            sections.setdefault(title, []).append(parameter.get_help_record(ctx))
        for title, rows in sections.items():
            if any(rows):
                with formatter.section(title):
                    formatter.write_dl(filter(None, rows))


#: The flags that `train` has in common with the other commands, and the recipe's option that each sets.
SHARED_FLAGS = {
    "-o": "output_dir",
    "--output": "output_dir",
    "--dev-gold": "dev_gold_links",
    "--test-gold": "test_gold_links",
}

_OUTPUT = {"output_dir": "The folder to write. [default: runs/ and the recipe's name]"}
_FROM_TRANSFORMERS = {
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
            "Data, priors and model": _OUTPUT | {field.name: field.metadata["help"] for field in fields(Recipe)},
            "Guidance": {field.name: field.metadata["help"] for field in fields(GuidanceOptions)},
            "Any option of transformers' Seq2SeqTrainingArguments, such as": _FROM_TRANSFORMERS,
        }
        for title, options in sections.items():
            with formatter.section(title):
                formatter.write_dl([(_spellings(name), description) for name, description in options.items()])


def _spellings(name: str) -> str:
    shared = [flag for flag, option in SHARED_FLAGS.items() if option == name]
    return ", ".join([*shared, f"--{name}"])
