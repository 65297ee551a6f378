from pathlib import Path

import pytest
from running import User

PROBES = Path(__file__).with_name("probes")


@pytest.fixture(scope="package")
def keeper(tmp_path_factory):
    """A user who has run `abeyance up`."""
    someone = User(tmp_path_factory.mktemp("keeper"))
    someone.up = someone.abeyance("up")
    assert someone.up.status == 0, someone.up.output
    yield someone
    assert someone.abeyance("down").status == 0
    assert someone.servers() == []


@pytest.fixture(scope="package")
def probe(keeper):
    """Runs a file of probes/: scenarios that are written to end badly, against the real Kueue."""
    return lambda name, *options: keeper.abeyance("run", name, *options, cwd=PROBES)
