"""One folder for each system under test. Importing a folder registers the system, as an extension's file does."""

from importlib import import_module
from pkgutil import iter_modules

for _system in iter_modules(__path__):
    import_module(f"{__name__}.{_system.name}")
