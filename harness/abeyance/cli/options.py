"""Settings as options of a command."""

import inspect
from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any, ClassVar

import typer
from pydantic.fields import FieldInfo
from typer.core import TyperCommand

from abeyance import registry
from abeyance.errors import InputError
from abeyance.settings import Setting, Settings

Command = Callable[..., None]
#: For the commands that start no cluster.
ExtensionOption = Annotated[
    Path | None, typer.Option("--extension", metavar="PATH", help=Settings.model_fields["extension"].description)
]


class OnScenarios(TyperCommand):
    """A command `with_settings`. It gains what systems add once it is chosen, so `abeyance --help` loads none."""

    runs_scenarios: ClassVar[bool] = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from abeyance.environments.extension import load_named_extension

        parser = self.make_parser(ctx)
        parser.ignore_unknown_options = True
        known = parser.parse_args(list(args))[0]
        try:
            load_named_extension(known.get("extension"))
        except InputError:
            if not known.get("help"):  # A broken abeyance.toml keeps nobody from help.
                raise
        self.complete()
        return super().parse_args(ctx, args)

    def complete(self) -> None:
        """Add the systems' options, and fill in `{suite}` and `{suites}` in the help of its own."""
        from abeyance.environments.system import default_suites

        suites, fields = default_suites(), Settings.whole().model_fields
        for each in self._own:
            each.help = each.help.replace("{suite}", suites[0]).replace("{suites}", ", ".join(suites))
        names = [name for name, each in registry.of(Setting).items() if self.runs_scenarios or not each.for_scenarios]
        taken = {"help", "settings"} | {word for each in self._own for word in (each.name, *each.opts)}
        for name in names:
            if taken & {name, _flag(name)}:
                raise InputError(f"setting {name}: `abeyance {self.name}` has that name in use; rename the setting")
        holder = typer.Typer(add_completion=False)
        holder.command()(_taking(lambda: None, [_option(name, fields[name]) for name in names]))
        self.params = [*self._own, *typer.main.get_command(holder).params]

    @cached_property
    def _own(self) -> list[Any]:
        return list(self.params)


class OnClusters(OnScenarios):
    runs_scenarios = False


def with_settings(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command an option for each setting, and pass it the result as `settings`."""
    options = [_option(name, field) for name, field in Settings.model_fields.items() if name not in without]

    def decorate(command: Command) -> Command:
        own = {name: each for name, each in inspect.signature(command).parameters.items() if name != "settings"}

        @wraps(command)
        def invoke(**arguments: Any) -> None:
            from abeyance.environments.checks import check_settings

            settings = Settings.load({name: value for name, value in arguments.items() if name not in own})
            check_settings(settings)
            command(settings=settings, **{name: arguments[name] for name in own})

        return _taking(invoke, [*own.values(), *options])

    return decorate


def _taking(command: Command, parameters: list[inspect.Parameter]) -> Command:
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    type_: Any = str | None
    metavar: str | None = "PATH" if field.annotation == Path | None else "TEXT"
    if Settings.repeatable(name):
        type_, metavar = list[str] | None, "NAME=VALUE"
    elif field.annotation is bool:
        type_, metavar = bool, None
    option = typer.Option(_flag(name), help=field.description, metavar=metavar, show_default=False)
    default = False if type_ is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[type_, option])
