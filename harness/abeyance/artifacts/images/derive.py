"""A new image that is another with small changes."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from abeyance.artifacts.images import oci
from abeyance.artifacts.images.archive import Image, opened
from abeyance.artifacts.images.layout import encode, write_image
from abeyance.artifacts.images.pack import layer_of
from abeyance.artifacts.images.reference import parse_reference

#: A folder of our own: in many images /bin is a link, which a layer would hide.
_PROGRAMS = PurePosixPath("/abeyance")
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def derive(
    base: Image, archive: Path, *, name: str, settings: oci.Json | None = None, programs: Mapping[str, Path] = {}
) -> Path:
    """Write `base` as `name`, with `settings` such as `User`, and with `programs` in place of their namesakes."""
    config = base.config | {"config": (base.config.get("config") or {}) | (settings or {})}
    added = {_PROGRAMS / key: file for key, file in programs.items()}
    with opened(base.archive) as members, layer_of(added, archive) as layer:
        layers = [members.open(each) for each in base.layers]
        if programs:
            layers.append(layer)
            config["rootfs"] = config["rootfs"] | {"diff_ids": [*config["rootfs"]["diff_ids"], oci.digest_of(layer)]}
            config["config"] = _preferring(config["config"], list(programs))
            config.pop("history", None)  # It has an entry for each layer.
        write_image(archive, parse_reference(name), encode(config), layers)
    return archive


def _preferring(settings: oci.Json, programs: list[str]) -> oci.Json:
    """Our programs come first in PATH, and the image's own commands name them in place of the originals."""
    variables = dict(each.partition("=")[::2] for each in settings.get("Env") or ())
    variables["PATH"] = f"{_PROGRAMS}:{variables.get('PATH', _PATH)}"
    original = re.compile(rf"(?<![\w/.-])(?:/[\w.-]+)*/({'|'.join(map(re.escape, programs))})(?![\w/.-])")
    commands = {
        key: [original.sub(rf"{_PROGRAMS}/\1", word) for word in settings[key]]
        for key in ("Entrypoint", "Cmd")
        if settings.get(key)
    }
    return settings | commands | {"Env": [f"{key}={value}" for key, value in variables.items()]}
