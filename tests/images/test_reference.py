import pytest

from abeyance.artifacts.images.reference import endpoint, parse_reference
from abeyance.errors import InputError

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("busybox", "docker.io/library/busybox:latest"),
        ("mysql:8.4", "docker.io/library/mysql:8.4"),
        ("index.docker.io/team/app", "docker.io/team/app:latest"),
        ("localhost/app", "localhost/app:latest"),
        ("[::1]:5000/a/b:v1", "[::1]:5000/a/b:v1"),
        (f"quay.io/a/b@{DIGEST}", f"quay.io/a/b@{DIGEST}"),
        (f"host:5000/b:v1@{DIGEST}", f"host:5000/b:v1@{DIGEST}"),
    ],
)
def test_reference_is_completed(text, full):
    assert str(parse_reference(text)) == full


@pytest.mark.parametrize("text", ["", "App", "app:", "a b", "a//b", "./app.tar", "https://a.test/b", "a@sha256:12"])
def test_malformed_reference_is_refused(text):
    with pytest.raises(InputError, match="is not an image reference"):
        parse_reference(text)


@pytest.mark.parametrize(
    ("mirror", "url"),
    [
        (None, "https://docker.io/library/app"),
        ("mirror.test:5000", "https://mirror.test:5000/library/app"),
        ("localhost:5000", "http://localhost:5000/library/app"),
        ("http://mirror.test/v2/", "http://mirror.test/library/app"),
        ("https://mirror.test/hub", "https://mirror.test/hub/library/app"),
    ],
)
def test_address_to_ask(mirror, url):
    place = endpoint(parse_reference("app"), mirror)
    assert f"{place.scheme}://{place.host}/{place.repository}" == url


@pytest.mark.parametrize("mirror", ["ftp://mirror.test", "mirror.test:port", "http://", "me:secret@mirror.test"])
def test_malformed_mirror_is_refused(mirror):
    with pytest.raises(InputError, match="address") as refusal:
        endpoint(parse_reference("app"), mirror)
    assert "secret" not in str(refusal.value)
