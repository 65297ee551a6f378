"""Where the package's own data lies, and where it may write."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
_CHECKOUT = _PACKAGE.parent.parent

#: The folder that holds suites/, fixtures/ and clusters/: the checkout, or the wheel's copy of them.
DATA = _CHECKOUT if _PACKAGE.parent.name == "harness" else _PACKAGE / "data"
SUITES = DATA / "suites"
FIXTURES = DATA / "fixtures"
KNOWN_DEFECTS = FIXTURES / "known-defects"
CLUSTERS = DATA / "clusters"


def cache() -> Path:
    """The user's cache of programs and manifests, and of the state of running clusters."""
    return Path(os.environ.get("ABEYANCE_CACHE") or user_cache_path("abeyance")).absolute()
