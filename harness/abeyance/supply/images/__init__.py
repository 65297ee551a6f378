"""Container images as archives: pulled, packed, read and unpacked, with no container engine."""

from abeyance.supply.images.archive import Image, read_archive, read_image
from abeyance.supply.images.derive import derive
from abeyance.supply.images.pack import pack_program
from abeyance.supply.images.pull import pull, resolve
from abeyance.supply.images.reference import Reference, parse_reference
from abeyance.supply.images.unpack import extract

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
