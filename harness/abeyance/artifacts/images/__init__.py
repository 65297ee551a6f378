"""Container images as archives: pulled, packed, read and unpacked, with no container engine."""

from abeyance.artifacts.images.archive import Image, read_archive, read_image
from abeyance.artifacts.images.derive import derive
from abeyance.artifacts.images.pack import pack_program
from abeyance.artifacts.images.pull import pull, resolve
from abeyance.artifacts.images.reference import Reference, parse_reference
from abeyance.artifacts.images.unpack import extract

__all__ = [
    "Image",
    "Reference",
    "derive",
    "extract",
    "pack_program",
    "parse_reference",
    "pull",
    "read_archive",
    "read_image",
    "resolve",
]
