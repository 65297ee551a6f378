"""The images of evaluation pods that are made on this machine, for a backend that can load them."""

from collections.abc import Callable
from pathlib import Path

from abeyance.artifacts.cache import digest
from abeyance.artifacts.images.archive import read_image
from abeyance.artifacts.images.derive import derive
from abeyance.artifacts.images.pack import NON_ROOT, pack_program

Writer = Callable[[Path, Path], object]

STAND_IN = "localhost/abeyance/evaluation:1"


def driver(program: Path) -> tuple[str, Writer]:
    """The name of an image of this driver, and how to write it."""
    name = f"localhost/abeyance/lmes-driver:{digest(program)[:12]}"
    return name, lambda archive, _: pack_program(program, archive, name=name, path="/bin/driver")


def write_stand_in(archive: Path, pod_image: Path) -> None:
    """The image of scenarios' pods, with a user: the operator asks for one that is not root, and names none."""
    derive(read_image(pod_image), archive, name=STAND_IN, settings={"User": f"{NON_ROOT}:{NON_ROOT}"})
