"""The images of evaluation pods that are made on this machine, for a backend that can load them."""

import io
from collections.abc import Callable
from pathlib import Path

from abeyance.supply.cache import digest
from abeyance.supply.images import oci, pack_program, parse_reference, read_image
from abeyance.supply.images.archive import opened
from abeyance.supply.images.layout import encode, writing
from abeyance.supply.images.pack import NON_ROOT

Writer = Callable[[Path, Path], object]

STAND_IN = "localhost/abeyance/evaluation:1"

_GZIP = b"\x1f\x8b"


def driver(program: Path) -> tuple[str, Writer]:
    """The name of an image of this driver, and how to write it."""
    name = f"localhost/abeyance/lmes-driver:{digest(program)[:12]}"
    return name, lambda archive, _: pack_program(program, archive, name=name, path="/bin/driver")


def write_stand_in(archive: Path, pod_image: Path) -> None:
    """The image of scenarios' pods, with a user: the operator asks for one that is not root, and names none."""
    image = read_image(pod_image)
    config = image.config | {"config": image.config.get("config", {}) | {"User": f"{NON_ROOT}:{NON_ROOT}"}}
    with opened(pod_image) as members, writing(archive) as layout:
        layers = [
            layout.add_blob(members.open(each), oci.LAYER + "+gzip" * (members.open(each).read(2) == _GZIP))
            for each in image.layers
        ]
        described = layout.add_blob(io.BytesIO(encode(config)), oci.CONFIG)
        manifest = {"schemaVersion": 2, "mediaType": oci.MANIFEST, "config": described, "layers": layers}
        layout.add_manifest(encode(manifest), parse_reference(STAND_IN))
