import os
from pathlib import Path

import pytest

from .offline import Offline


@pytest.fixture(scope="session")
def offline():
    """Real kind needs what clusters/offline/ makes; `.ci/kind --tests` runs these."""
    folder = os.environ.get("ABEYANCE_TEST_IMAGES")
    if not (folder and Path("/run/isolated-ready").exists()):
        pytest.skip("needs root and podman: run inside clusters/offline/isolated, with ABEYANCE_TEST_IMAGES set")
    return Offline(Path(folder))
