"""Registering what a system defines, and loading the file of a team's own."""

import inspect
import re
import sys
import traceback
from collections.abc import Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, TypeVar

from abeyance import registry
from abeyance.environments.component import Component
from abeyance.environments.system import System
from abeyance.errors import InputError, unknown
from abeyance.judge import Invariant
from abeyance.judge.defects import DefectList, defects_in
from abeyance.judge.job_kind import JobKind
from abeyance.recorder import CORE_KINDS
from abeyance.settings import Setting, Settings, read_file

Class = TypeVar("Class", bound=type)


#: For each contract: what it is called, and what a class must set, beginning with its name.
_CONTRACTS: dict[type, tuple[str, ...]] = {
    Component: ("component", "name", "watches"),
    JobKind: ("job kind", "kind"),
    Invariant: ("invariant", "id", "claim", "component", "watches"),
    System: ("system", "name"),
    Setting: ("setting", "name", "help"),
}


def add_contract(contract: type, noun: str, *required: str) -> None:
    """For a layer above this one, so that `register` takes its classes too."""
    _CONTRACTS[contract] = (noun, *required)


def register(cls: Class, *more: type) -> Class:
    """Add an Operator, a JobKind, an Invariant, a System or a Setting, or several.

    A component comes before what reads its kinds. Raises InputError for one that is incomplete, takes a name that is in
    use, or could never see anything.
    """
    if inspect.isabstract(cls):
        raise InputError(f"{cls.__name__} must define {', '.join(sorted(vars(cls)['__abstractmethods__']))}")
    if not (contract := next((each for each in _CONTRACTS if issubclass(cls, each)), None)):
        raise InputError(f"{cls.__name__} is not an Operator, a JobKind, an Invariant or a System")
    noun, *required = _CONTRACTS[contract]
    if missing := [each for each in required if not hasattr(cls, each)]:
        raise InputError(f"{cls.__name__} must set {', '.join(missing)}")
    name = getattr(cls, required[0])
    if name in registry.of(contract) or (contract is Component and name == "kubernetes"):
        raise InputError(f"{noun} {name} is registered already")
    if not registry.is_ours(cls):  # Ours may read kinds that only some configurations record.
        _check(cls)
    registry.add(contract, name, cls)
    if issubclass(cls, DefectList):
        registry.add(DefectList, name, cls)
    for each in more:
        register(each)
    return cls


def load_settings(options: Mapping[str, Any]) -> Settings:
    """As `Settings.load`, with the extension loaded first, since it may add settings."""
    load_named_extension(options.get("extension"))
    return Settings.load(options)


def load_named_extension(option: str | Path | None) -> None:
    """The one that the option names, or else abeyance.toml, if any."""
    if (file := option or read_file().get("extension")) and isinstance(file, str | Path):
        load_extension(Path(file))


def load_extension(file: Path) -> None:
    """Import the file, once, as the module of its name, so that scenarios can import from it. Raises InputError."""
    path = file.resolve()
    if loaded := sys.modules.get(path.stem):
        if Path(getattr(loaded, "__file__", None) or "").resolve() != path:
            raise InputError(f"extension {file}: Python has another module named {path.stem}; rename the file")
        return
    spec = spec_from_file_location(path.stem, path)
    if not (path.is_file() and spec and spec.loader):
        raise InputError(f"extension {file}: {'not a Python file' if path.exists() else 'no such file'}")
    sys.modules[spec.name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        del sys.modules[spec.name]
        lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)]
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"extension {file}{f', line {lines[-1]}' if lines else ''}: {cause}") from None


def _check(cls: type) -> None:
    if issubclass(cls, Setting):
        if cls.takes not in (bool, Path, str):
            raise InputError(f"{cls.__name__}.takes must be bool, Path or str")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", cls.name):
            raise InputError(f"{cls.__name__}.name must be lower-case words with underscores between them")
        if cls.name in Settings.model_fields or hasattr(Settings, cls.name):
            raise InputError(f"{cls.__name__}: the name {cls.name} is Abeyance's own")
    if issubclass(cls, JobKind):
        _require_recorded(cls, {cls.kind})
    if issubclass(cls, System) and cls.known_defects:
        defects_in(Path(cls.known_defects))
    if issubclass(cls, Invariant):
        _require_recorded(cls, set(cls.watches))
        if cls.component and cls.component not in (components := registry.of(Component)):
            raise InputError(f"{cls.__name__}: {unknown('component', cls.component, components)}")
        for name in ("step", "end"):
            if name in vars(cls) and not inspect.isgeneratorfunction(vars(cls)[name]):
                raise InputError(f"{cls.__name__}.{name} must yield its violations")


def _require_recorded(cls: type, kinds: set[str]) -> None:
    watched = (*CORE_KINDS, *(each for component in registry.of(Component).values() for each in component.watches))
    if missing := sorted(kinds - {each.kind for each in watched}):
        raise InputError(f"{cls.__name__}: no component records {', '.join(missing)}; register the one that does first")
