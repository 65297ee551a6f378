import pytest

from abeyance import paths

from .samples import artifacts


@pytest.fixture(autouse=True)
def docker_config(tmp_path_factory, monkeypatch):
    """Keeps the logins of whoever runs the tests out of them."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ABEYANCE_CACHE", str(paths.cache()))
    for name in ("HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.delenv("REGISTRY_AUTH_FILE", raising=False)
    return home / "config.json"


@pytest.fixture(scope="session", autouse=True)
def _crane():
    """Fetched with the user's own settings, before they are hidden."""
    artifacts().conda("crane")
