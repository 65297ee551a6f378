"""A team's own job kinds, invariants and components: loading their file, and registering what it defines."""

import inspect
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TypeVar

from abeyance.environments.catalogue import COMPONENTS
from abeyance.environments.component import Component
from abeyance.errors import InputError, unknown
from abeyance.judge import INVARIANTS, Invariant
from abeyance.judge.catalogue import REGISTERED
from abeyance.judge.job_kind import JobKind
from abeyance.judge.job_kinds import JOB_KINDS
from abeyance.recorder import CORE_KINDS

Class = TypeVar("Class", bound=type)


def register(cls: Class) -> Class:
    """Add a Component, a JobKind or an Invariant to Abeyance's own. A component comes before what reads its kinds.

    Raises InputError for one that is incomplete, takes a name that is in use, or could never see anything.
    """
    if inspect.isabstract(cls):
        raise InputError(f"{cls.__name__} must define {', '.join(sorted(vars(cls)['__abstractmethods__']))}")
    if issubclass(cls, Component):
        _require(cls, "name", "watches")
        _require_free(f"component {cls.name}", cls.name in (*COMPONENTS, "kubernetes"))
        COMPONENTS[cls.name] = cls
    elif issubclass(cls, JobKind):
        _require(cls, "kind")
        _require_free(f"job kind {cls.kind}", cls.kind in JOB_KINDS)
        _require_recorded(cls, {cls.kind})
        JOB_KINDS[cls.kind] = cls()
        REGISTERED[f"job kind {cls.kind}"] = cls
    elif issubclass(cls, Invariant):
        _require(cls, "id", "claim", "component", "watches")
        _require_free(f"invariant {cls.id}", any(each.id == cls.id for each in INVARIANTS))
        _require_recorded(cls, set(cls.watches))
        if cls.component and cls.component not in COMPONENTS:
            raise InputError(f"{cls.__name__}: {unknown('component', cls.component, COMPONENTS)}")
        for name in ("step", "end"):
            if name in vars(cls) and not inspect.isgeneratorfunction(vars(cls)[name]):
                raise InputError(f"{cls.__name__}.{name} must yield its violations")
        INVARIANTS.append(cls)
        REGISTERED[f"invariant {cls.id}"] = cls
    else:
        raise InputError(f"{cls.__name__} is not an Operator, a JobKind or an Invariant")
    return cls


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


def _require(cls: type, *names: str) -> None:
    # An invariant's `component` has a default, with which it would silently apply only beside Kueue.
    stated = {name for base in cls.__mro__ if base is not Invariant for name in vars(base)}
    if missing := [name for name in names if name not in stated]:
        raise InputError(f"{cls.__name__} must set {', '.join(missing)}")


def _require_free(name: str, taken: bool) -> None:
    if taken:
        raise InputError(f"{name} is registered already")


def _require_recorded(cls: type, kinds: set[str]) -> None:
    watched = (*CORE_KINDS, *(each for component in COMPONENTS.values() for each in component.watches))
    if missing := sorted(kinds - {each.kind for each in watched}):
        raise InputError(f"{cls.__name__}: no component records {', '.join(missing)}; register the one that does first")
