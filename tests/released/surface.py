"""Describe the public interface as JSON values, so that it can be compared with what was released."""

import dataclasses
import inspect

import transformers
import typer.main

import hf_nmt_align
from hf_nmt_align.cli.main import app
from hf_nmt_align.training.recipe import Recipe


def parameters(path):
    """Each parameter's kind and default, in order. `path` is a public name, or a method of one."""
    found = hf_nmt_align
    for name in path.split("."):
        found = getattr(found, name)
    return {
        name: [parameter.kind.name, "required" if parameter.default is parameter.empty else repr(parameter.default)]
        for name, parameter in inspect.signature(found).parameters.items()
    }


def flags():
    """For each command, the type and default of each flag, and of each argument by its position."""
    commands = {}
    for name, command in typer.main.get_command(app).commands.items():
        commands[name], position = {}, 0
        for parameter in command.params:
            position += parameter.param_type_name == "argument"
            names = [*parameter.opts, *parameter.secondary_opts] if parameter.param_type_name == "option" else []
            for flag in names or [f"argument {position}"]:
                takes = "nothing" if getattr(parameter, "is_flag", False) else "many" if parameter.multiple else "one"
                commands[name][flag] = [takes, "required" if parameter.required else repr(parameter.default)]
    return commands


def recipe_options():
    """Our own options and their defaults, without those that come from transformers."""
    inherited = {
        (field.name, repr(field.default)) for field in dataclasses.fields(transformers.Seq2SeqTrainingArguments)
    }
    fields = *dataclasses.fields(Recipe), *dataclasses.fields(hf_nmt_align.AlignmentTrainingArguments)
    return {field.name: repr(field.default) for field in fields if (field.name, repr(field.default)) not in inherited}
