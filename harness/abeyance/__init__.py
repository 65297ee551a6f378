"""Conformance and end-to-end tests for operators that hold work until it may run.

Scenarios import everything from here. `__init__.pyi` lists the names. Each is loaded on first use, so that the command
line starts without pytest.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
