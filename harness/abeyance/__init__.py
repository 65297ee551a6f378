"""Conformance and end-to-end tests for Kueue and the operators that queue work through it.

Scenarios import everything from here. The names are listed in `abeyance.api`, and are loaded on first use so that the
command line starts without pytest.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from abeyance.api import *  # noqa: F403
else:

    def __getattr__(name):
        if not name.startswith("_") and not find_spec(f"{__name__}.{name}"):
            api = import_module(f"{__name__}.api")
            if hasattr(api, name):
                return globals().setdefault(name, getattr(api, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
