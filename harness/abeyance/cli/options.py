"""Settings as options of a command."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from abeyance.settings import Settings

Command = Callable[..., None]


def with_settings(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each setting, and pass it the result as `settings`."""
    names = [name for name in Settings.model_fields if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def invoke(**arguments: Any) -> None:
            from abeyance.environments.checks import check_settings

            settings = Settings.load({name: arguments.pop(name) for name in names})
            check_settings(settings)
            command(settings=settings, **arguments)

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "settings"]
        parameters = [*own, *map(_option, names)]
        vars(invoke)["__signature__"] = inspect.Signature(parameters)
        invoke.__annotations__ = {each.name: each.annotation for each in parameters}
        return invoke

    return decorate


def _option(name: str) -> inspect.Parameter:
    field = Settings.model_fields[name]
    type_: Any = str | None
    metavar: str | None = "PATH" if field.annotation == Path | None else "TEXT"
    if Settings.repeatable(name):
        type_, metavar = list[str] | None, "NAME=VALUE"
    elif field.annotation is bool:
        type_, metavar = bool, None
    option = typer.Option(f"--{name.replace('_', '-')}", help=field.description, metavar=metavar, show_default=False)
    default = False if type_ is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[type_, option])
