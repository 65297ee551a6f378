import gzip
import tarfile

import pytest

from abeyance.errors import InputError
from abeyance.supply.images import locate, read_image, unpack

from .samples import docker_save, file, special, symlink, tar


@pytest.fixture
def unpacked(tmp_path):
    def unpacked(*layers, **options):
        unpack(read_image(docker_save(tmp_path / "image.tar", *layers)), tmp_path / "root", **options)
        return tmp_path / "root"

    return unpacked


@pytest.fixture
def outside(tmp_path):
    """A folder beside the image's, which must stay as it is."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "kept").write_text("kept")
    yield folder
    assert files(folder) == {"kept": "kept"}


def files(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def test_later_layers_win(unpacked):
    lower = tar(file("a", b"old"), special("b", tarfile.LNKTYPE, "a"), file("c/d"))
    upper = gzip.compress(tar(file("a", b"new"), file("c", b"file")))
    assert files(unpacked(lower, upper)) == {"a": "new", "b": "old", "c": "file"}


def test_whiteouts_hide_only_lower_layers(unpacked):
    lower = tar(file("gone/a"), file("opaque/old"), file("opaque/sub/old"), file("stays"))
    upper = tar(file(".wh.gone"), file("opaque/sub/new"), file("opaque/.wh..wh..opq"), file("own"), file(".wh.own"))
    assert set(files(unpacked(lower, upper))) == {"stays", "opaque/sub/new", "own"}


def test_links_lead_where_they_would_in_a_container(unpacked, outside):
    lower = tar(symlink("absolute", outside), symlink("relative", "../outside"), symlink("last", outside / "kept"))
    upper = tar(file("absolute/a", b"a"), file("relative/b", b"b"), file("absolute/.wh.kept"), file("last", b"c"))
    root = unpacked(lower, upper)

    assert locate(root, "/absolute/a") == root / outside.relative_to("/") / "a"
    assert locate(root, "/absolute/a").read_text() == "a"
    assert (root / "outside/b").read_text() == "b"
    assert (root / "last").read_text() == "c"


def test_devices_and_set_id_bits_are_left_out(unpacked):
    root = unpacked(tar(file("su", mode=0o6777), special("pipe", tarfile.FIFOTYPE)))
    assert {path.name: path.stat().st_mode & 0o7777 for path in root.iterdir()} == {"su": 0o755}


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (tar(file("../../outside/kept")), "leads out"),
        (tar(special("link", tarfile.LNKTYPE, "../../outside/kept")), "leads out"),
        (tar(file(".wh...")), "names no file"),
        (tar(symlink("a", "a"), file("a/b")), "loop"),
        (tar(file("a", bytes(9000)), file("b", bytes(9000))), "limit of 10,000 bytes"),
        (tar(file("a", bytes(9000)))[:2000], "damaged"),
        (b"\x28\xb5\x2f\xfd", "zstd"),
    ],
    ids=["parent", "hard-link", "whiteout", "loop", "large", "truncated", "zstd"],
)
def test_bad_layer_leaves_nothing(unpacked, outside, tmp_path, layer, message):
    with pytest.raises(InputError, match=message):
        unpacked(layer, limit=10_000)
    assert {path.name for path in tmp_path.iterdir()} == {"image.tar", "outside"}


def test_folder_in_use_is_refused(unpacked):
    unpacked(tar(file("a")))
    with pytest.raises(InputError, match="not empty"):
        unpacked(tar(file("b")))
