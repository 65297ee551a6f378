import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from abeyance.artifacts.images.pack import pack_program
from abeyance.errors import InputError

from .samples import content, elf


@pytest.fixture
def pack(tmp_path):
    def pack(content, **options):
        (tmp_path / "program").write_bytes(content)
        defaults = {"name": "operator:dev", "path": "/bin/manager", "architecture": "amd64"}
        return pack_program(tmp_path / "program", tmp_path / "image.tar", **defaults | options)

    return pack


def test_image_runs_the_program_without_root(pack, tmp_path):
    image = pack(elf())

    assert image.names == ("docker.io/library/operator:dev",)
    assert image.config["config"]["Entrypoint"] == ["/bin/manager"]
    assert image.config["config"]["User"] == "65532:65532"
    assert content(image, "/bin/manager") == elf()


def test_archive_depends_only_on_the_program(pack, tmp_path):
    first = pack(elf()).archive.read_bytes()
    older = Path(shutil.copy(tmp_path / "program", tmp_path / "older"))
    os.utime(older, (1, 1))
    older.chmod(0o700)
    again = pack_program(older, tmp_path / "again.tar", name="operator:dev", path="/bin/manager", architecture="amd64")

    assert again.archive.read_bytes() == first
    assert pack(elf() + b"changed").digest != again.digest


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="chroot needs root on Linux")
def test_dynamic_program_runs_with_what_was_packed(tmp_path):
    image = pack_program(Path("/bin/ls"), tmp_path / "image.tar", name="ls", path="/ls")
    (tmp_path / "root").mkdir()
    layer = subprocess.check_output(["tar", "-xOf", image.archive, *image.layers])
    subprocess.run(["tar", "-xC", tmp_path / "root"], input=layer, check=True)
    environment = dict(entry.split("=") for entry in image.config["config"]["Env"])

    listing = subprocess.check_output([shutil.which("chroot"), tmp_path / "root", "/ls", "/lib"], env=environment)
    assert b"libc." in listing


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xcf\xfa\xed\xfe" + bytes(60), r"macOS program \(Mach-O\).*GOOS=linux GOARCH=amd64"),
        (b"MZ" + bytes(62), r"Windows program \(PE\)"),
        (elf(machine=183), "is a program for linux/arm64"),
        (elf(system=9), "is a program for freebsd/amd64"),
        (elf(loader=b"/absent/ld.so\0"), "dynamically linked.*/absent/ld.so.*CGO_ENABLED=0"),
        (elf()[:70], "cut short"),
        (b"#!/bin/sh\n", "is a script"),
        (b"", "is not a program"),
    ],
    ids=["mach-o", "pe", "arm64", "freebsd", "no-loader", "truncated", "script", "empty"],
)
def test_unfit_program_is_refused_by_name(pack, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        pack(content)
    assert not (tmp_path / "image.tar").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"path": "manager"}, "absolute"), ({"name": "a@sha256:" + "0" * 64}, "give a tag")],
)
def test_unfit_option_is_refused(pack, options, message):
    with pytest.raises(InputError, match=message):
        pack(elf(), **options)
