import base64
import json
import os
from contextlib import contextmanager

import pytest

from abeyance.errors import SetupError
from abeyance.supply.images import pull
from abeyance.supply.images.credentials import saved_login

from .samples import digest, file, oci_image, tar
from .servers import scripted

MANIFEST, BLOBS = oci_image(tar(file("manager")))
LOGIN = base64.b64encode(b"me:secret").decode()


@contextmanager
def guarded(scheme, wanted):
    """A registry that takes the Authorization header `wanted`, and keeps blobs in storage that takes none."""

    def storage(path, headers):
        blob = next(blob for blob in BLOBS if path.endswith(digest(blob)))
        return (400, {}, b"") if "Authorization" in headers else (200, {}, blob)

    def registry(path, headers):
        given = headers["Authorization"]
        if path == "/token?service=here&scope=repository%3Aapp%3Apull":
            return (200, {}, b'{"token": "t"}') if given == wanted else (401, {}, b"")
        if given != ("Bearer t" if scheme == "Bearer" else wanted):
            return 401, {"WWW-Authenticate": f'{scheme} realm="http://{host}/token",service="here"'}, b""
        return (200, {}, MANIFEST) if "/manifests/" in path else (307, {"Location": f"http://{store}{path}"}, b"")

    with scripted(storage) as store, scripted(registry) as host:
        yield host


def test_anonymous_token(tmp_path):
    with guarded("Bearer", None) as host:
        assert pull(f"{host}/app", tmp_path / "image.tar").digest == digest(BLOBS[0])


@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
def test_saved_login_is_used(tmp_path, docker_config, scheme):
    with guarded(scheme, f"Basic {LOGIN}") as host:
        with pytest.raises(SetupError, match=f"wants a login.*docker login {host}"):
            pull(f"{host}/app", tmp_path / "image.tar")

        docker_config.write_text(json.dumps({"auths": {host: {"username": "me", "password": "wrong"}}}))
        with pytest.raises(SetupError, match="refused the saved login"):
            pull(f"{host}/app", tmp_path / "image.tar")

        docker_config.write_text(json.dumps({"auths": {host: {"auth": LOGIN}}}))
        assert pull(f"{host}/app", tmp_path / "image.tar").digest == digest(BLOBS[0])


def test_login_is_for_its_own_registry(docker_config):
    docker_config.write_text(json.dumps({"auths": {"https://index.docker.io/v1/": {"auth": LOGIN}}}))
    assert saved_login("registry-1.docker.io") == "me:secret"
    assert saved_login("mirror.test") is None


def test_credential_program_is_asked(tmp_path, docker_config, monkeypatch):
    program = tmp_path / "docker-credential-test"
    program.write_text("""#!/bin/sh\nprintf '{"Username": "me", "Secret": "%s"}' "$(cat)"\n""")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    docker_config.write_text(json.dumps({"credsStore": "absent", "credHelpers": {"a.test": "test"}}))

    assert saved_login("a.test") == "me:a.test"
    assert saved_login("b.test") is None


def test_malformed_config_is_named(docker_config):
    docker_config.write_text("{")
    with pytest.raises(SetupError, match=r"config\.json is malformed"):
        saved_login("a.test")
