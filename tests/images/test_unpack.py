import gzip
import tarfile

import pytest

from abeyance.artifacts.images.archive import read_image
from abeyance.errors import InputError

from .samples import content, docker_save, file, special, symlink, tar, zstd


@pytest.fixture
def image(tmp_path):
    return lambda *layers: read_image(docker_save(tmp_path / "image.tar", *layers))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstd])
def test_later_layers_win(image, compress):
    layers = image(tar(file("a", b"old"), file("b", b"kept")), compress(tar(file("./a", b"new"))))
    assert (content(layers, "/a"), content(layers, "/b")) == (b"new", b"kept")


def test_compressed_archive(image):
    archive = image(tar(file("a", b"program"))).archive
    archive.write_bytes(gzip.compress(archive.read_bytes()))
    assert content(read_image(archive), "/a") == b"program"


@pytest.mark.parametrize("path", ["/bin/app", "/absolute", "/usr/relative", "/usr/hard", "/../bin/../bin/app"])
def test_links_lead_where_they_would_in_a_container(image, path):
    links = symlink("bin", "usr/bin"), symlink("absolute", "/bin/app"), symlink("usr/relative", "../bin/app")
    layer = tar(file("usr/bin/app", b"program"), special("usr/hard", tarfile.LNKTYPE, "usr/bin/app"), *links)
    assert content(image(layer), path) == b"program"


def test_nothing_of_this_machine_is_read_or_written(image, tmp_path):
    (kept := tmp_path / "kept").write_text("kept")
    layers = image(tar(symlink("link", kept), file("../kept", b"x"), file(str(kept) + "2"), file("app", b"program")))
    with pytest.raises(InputError, match="no such file"):
        content(layers, "/link")
    assert content(layers, "/app") == b"program"
    assert kept.read_text() == "kept"
    assert {path.name for path in tmp_path.iterdir()} == {"image.tar", "kept", "extracted"}


def test_set_id_bits_are_left_out(image, tmp_path):
    content(image(tar(file("su", mode=0o6777))), "/su")
    assert (tmp_path / "extracted").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (tar(file(".wh.a")), "no such file"),
        (tar(special("a", tarfile.FIFOTYPE)), "no such file"),
        (tar(symlink("a", "a")), "loop"),
        (tar(file("b", bytes(9000)), file("c", bytes(2**22))), "limit of 10,000 bytes"),
        (tar(file("a", bytes(9000)))[:2000], "damaged"),
    ],
    ids=["deleted", "device", "loop", "large", "truncated"],
)
def test_bad_layer_leaves_nothing(image, tmp_path, layer, message):
    with pytest.raises(InputError, match=f"/a out of .*image.tar: .*{message}"):
        content(image(tar(file("a")), layer), "/a", limit=10_000)
    assert [path.name for path in tmp_path.iterdir()] == ["image.tar"]
