import pytest
from browsing import browser, visit  # noqa: F401
from running import User


@pytest.fixture
def user(tmp_path):
    """A user with no clusters."""
    someone = User(tmp_path)
    yield someone
    if (someone.cache / "kept").exists():
        someone.abeyance("down")
