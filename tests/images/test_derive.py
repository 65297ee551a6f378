from abeyance.artifacts.images.archive import read_image
from abeyance.artifacts.images.derive import derive

from .samples import content, docker_save, file, tar


def test_supplied_program_takes_the_place_of_its_namesake(tmp_path):
    base = read_image(docker_save(tmp_path / "base.tar", tar(file("bin/server", b"old"), file("config/kept", b"kept"))))
    (tmp_path / "built").write_bytes(b"new")
    settings = {"Cmd": ["sh", "-c", "/bin/server --config=/etc/server/a.json; /bin/server-old"], "Env": ["PATH=/bin"]}

    archive = derive(
        base, tmp_path / "new.tar", name="new:1", settings=settings, programs={"server": tmp_path / "built"}
    )

    image = read_image(archive)
    assert content(image, "/abeyance/server") == b"new"
    assert content(image, "/config/kept") == b"kept"
    assert image.config["config"]["Env"] == ["PATH=/abeyance:/bin"]
    assert image.config["config"]["Cmd"][2] == "/abeyance/server --config=/etc/server/a.json; /bin/server-old"
    assert len(image.config["rootfs"]["diff_ids"]) == len(image.layers) == 2
