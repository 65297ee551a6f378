import pytest


@pytest.fixture(autouse=True)
def docker_config(tmp_path_factory, monkeypatch):
    """Keeps the logins of whoever runs the tests out of them."""
    folder = tmp_path_factory.mktemp("docker")
    monkeypatch.setenv("DOCKER_CONFIG", str(folder))
    return folder / "config.json"


@pytest.fixture(scope="module", autouse=True)
def _no_proxy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        yield
