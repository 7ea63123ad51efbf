"""Let a command take dataclasses of options, while typer sees their fields one by one."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Annotated, Any, get_args

from typer import Option
from typer.models import OptionInfo, ParameterInfo

from ..core.errors import AlignmentError

OWN = "Options"  # the section of `--help` for a command's own flags, which comes first

Command = Callable[..., None]


def with_option_groups(command: Command) -> Command:
    """Expand each parameter that is a dataclass. The other parameters are the command's own flags."""
    return with_parameters(command, {one.name: one for one in inspect.signature(command).parameters.values()})


def with_parameters(command: Command, parameters: Mapping[str, inspect.Parameter]) -> Command:
    groups: dict[str, Any] = {name: one.annotation for name, one in parameters.items() if is_dataclass(one.annotation)}

    @wraps(command)
    def flat(**values: Any) -> None:
        built = {name: group(**_taken(values, group)) for name, group in groups.items()}
        command(**built, **values)

    flags = [flag for parameter in parameters.values() for flag in _flags_of(parameter)]
    flat.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    flat.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return flat


def _taken(values: dict[str, Any], group: Any) -> dict[str, Any]:
    return {field.name: values.pop(field.name) for field in fields(group)}


def _flags_of(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    group = parameter.annotation
    if not is_dataclass(group):
        yield _flag(parameter, OWN)
        return
    for member in inspect.signature(group).parameters.values():  # type: ignore[arg-type]
        yield _flag(member, getattr(group, "section", OWN))


def _flag(parameter: inspect.Parameter, section: str) -> inspect.Parameter:
    """The parameter is annotated with a line of help or, if it needs more, with typer's own `Option` or `Argument`."""
    kind, about = get_args(parameter.annotation)
    info: ParameterInfo
    if isinstance(about, str):
        is_switch = parameter.default is False  # which needs no `--no-` form
        info = Option(flag_name(parameter.name), help=about) if is_switch else Option(help=about)
    else:
        info = copy(about)
    if isinstance(info, OptionInfo):
        info.rich_help_panel = info.rich_help_panel or section
    return parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, info])


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(*groups: Any) -> list[str]:
    """Return the names of the options that the user has moved from their defaults."""
    return [field.name for group in groups for field in fields(group) if getattr(group, field.name) != field.default]


def among(names: list[str], *some: str) -> list[str]:
    return [name for name in names if name in some]


def refuse_unused(names: list[str], reason: str) -> None:
    """Raise if there are any `names`. A flag that changes nothing would leave the user believing that it did."""
    if names:
        raise AlignmentError(f"{flag_name(names[0])} would have no effect, because {reason}.")
