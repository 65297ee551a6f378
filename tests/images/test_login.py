import base64
import json
import os
from contextlib import contextmanager

import pytest

from abeyance.artifacts.images.pull import pull
from abeyance.errors import SetupError

from .samples import artifacts, digest, file, oci_image, tar
from .servers import holding, scripted

MANIFEST, BLOBS = oci_image(tar(file("manager")))
LOGIN = base64.b64encode(b"me:secret").decode()


@contextmanager
def guarded(scheme, wanted):
    """A registry that takes the Authorization header `wanted`, and keeps blobs in storage that takes none."""

    answer = holding(MANIFEST, BLOBS)

    def storage(path, headers):
        return (400, {}, b"") if "Authorization" in headers else answer(path)

    def registry(path, headers):
        given = headers["Authorization"]
        if path.startswith("/token?"):
            granted = given == wanted or f"refresh_token={wanted}" in path
            return (200, {}, b'{"access_token": "t"}') if granted else (401, {}, b"")
        if given != ("Bearer t" if scheme == "Bearer" else wanted):
            return 401, {"WWW-Authenticate": f'{scheme} realm="http://{host}/token",service="here"'}, b""
        return (307, {"Location": f"http://{store}{path}"}, b"") if "/blobs/" in path else answer(path)

    with scripted(storage) as store, scripted(registry) as host:
        yield host


@pytest.fixture
def pulls(tmp_path):
    return lambda host: pull(f"{host}/app", tmp_path / "image.tar", artifacts()).digest == digest(BLOBS[0])


def test_anonymous_token(pulls):
    with guarded("Bearer", None) as host:
        assert pulls(host)


@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
def test_saved_login_is_used_for_its_own_registry(pulls, docker_config, scheme):
    with guarded(scheme, f"Basic {LOGIN}") as host:
        for auths in ({"other.test": {"auth": LOGIN}}, {host: {"username": "me", "password": "wrong"}}):
            docker_config.write_text(json.dumps({"auths": auths}))
            with pytest.raises(SetupError, match=f"401.*docker login {host}"):
                pulls(host)

        docker_config.write_text(json.dumps({"auths": {host: {"auth": LOGIN}}}))
        assert pulls(host)


@pytest.mark.parametrize("beside_docker", [False, True])
def test_podmans_login_is_used(pulls, docker_config, beside_docker):
    if beside_docker:
        docker_config.write_text("{}")
    (folder := docker_config.with_name("containers")).mkdir()
    with guarded("Bearer", f"Basic {LOGIN}") as host:
        (folder / "auth.json").write_text(json.dumps({"auths": {host: {"auth": LOGIN}}}))
        assert pulls(host)


def test_identity_token_is_exchanged(pulls, docker_config):
    with guarded("Bearer", "identity") as host:
        docker_config.write_text(json.dumps({"auths": {host: {"identitytoken": "identity"}}}))
        assert pulls(host)


def test_credential_program_is_asked(pulls, tmp_path, docker_config, monkeypatch):
    program = tmp_path / "docker-credential-test"
    program.write_text("""#!/bin/sh\necho '{"Username": "me", "Secret": "secret"}'\n""")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with guarded("Basic", f"Basic {LOGIN}") as host:
        docker_config.write_text(json.dumps({"credHelpers": {host: "test"}}))
        assert pulls(host)


def test_absent_credential_program_leaves_public_images(pulls, docker_config):
    docker_config.write_text(json.dumps({"credsStore": "absent"}))
    with guarded("Bearer", None) as host:
        assert pulls(host)


def test_malformed_config_is_named(pulls, docker_config):
    docker_config.write_text("{")
    with guarded("Bearer", None) as host, pytest.raises(SetupError, match=r"config\.json.*mend that file"):
        pulls(host)
