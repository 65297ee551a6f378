"""Finding each image before any cluster starts: in an archive, in the engine, or in a registry or its mirror."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from abeyance import paths
from abeyance.artifacts import Artifacts, cache
from abeyance.artifacts.images import oci
from abeyance.artifacts.images.archive import SUFFIXES, Image, as_archive, read_archive, read_image
from abeyance.artifacts.images.derive import derive
from abeyance.artifacts.images.pack import pack_program
from abeyance.artifacts.images.program import linkage
from abeyance.artifacts.images.pull import pull, resolve
from abeyance.artifacts.images.reference import parse_reference
from abeyance.backends.base import POD_IMAGE, ImageChoice, Package
from abeyance.backends.kind.engine import Engine
from abeyance.errors import InputError, SetupError
from abeyance.files import write_private
from abeyance.history import dig
from abeyance.kube.deployments import container_of, deployments_of
from abeyance.settings import Settings

#: One of the images of the pinned kind release.
NODE_IMAGE = "docker.io/kindest/node:v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"
_REMEDY = "check its name and the network, or give --mirror or --preload"


@dataclass(frozen=True)
class Loadable:
    name: str
    digest: str
    #: Gives its archive, and may write that at the path that it is given.
    archive: Callable[[Path], Path]
    #: Where it comes from, in words.
    origin: str = ""
    #: For the report: its digest in the registry that it was pulled from, or else its id. By the name that was given.
    fetched: Mapping[str, str] = field(default_factory=dict)


class Images:
    def __init__(self, engine: Engine, settings: Settings, artifacts: Artifacts) -> None:
        self.engine, self._settings, self._artifacts = engine, settings, artifacts
        self._found: dict[str, Loadable] = {}
        #: The digests of images that only the control plane runs.
        self._anchored: set[str] = set()

    def node(self) -> str:
        """The node image's name, once the engine has it."""
        wanted = self._node_choice
        if (file := as_archive(wanted)) or self._preloaded(wanted):
            return self._into_engine(read_image(file) if file else self._preloaded(wanted)[0])
        if self.engine.image_id(wanted):
            return wanted
        if self._settings.mirror:
            return self._into_engine(self._pull(wanted, pinned=True)[0])
        self._artifacts.progress(f"pulling {wanted}")
        self.engine.pull(str(parse_reference(wanted)), f"{_REMEDY} or --node-image")
        return str(parse_reference(wanted))

    def pod(self) -> Loadable:
        return self._find(self._settings.pod_image or POD_IMAGE, pinned=not self._settings.pod_image)

    def operator(self, package: Package) -> Loadable:
        if package.image and package.images:
            return self.chosen(package.images[package.image])
        own = self._artifacts.source(package.name).image
        if package.image and (package.unpack or own or not self._settings.pack_releases):
            return self._find(package.image, pinned=not own)
        program = package.binary()
        linkage(program, oci.host_architecture())
        digest = cache.digest(program)
        name = f"localhost/abeyance/{package.name}:{digest[:12]}"
        path = container_of(deployments_of(package.objects)[0], package.container).get("command", [f"/{package.name}"])[
            0
        ]
        inside = path if path.startswith("/") else f"/bin/{path}"
        return Loadable(name, digest, lambda file: pack_program(program, file, name=name, path=inside).archive)

    def chosen(self, choice: ImageChoice) -> Loadable:
        base = self._find(choice.source, pinned=choice.pinned)
        if not choice.everywhere:
            self._anchored.add(base.digest)
        # A kubelet would pull `latest` again for each pod that the component makes.
        if not (choice.programs or (choice.everywhere and base.name.endswith(":latest"))):
            return base
        for program in choice.programs.values():
            linkage(program, oci.host_architecture())
        programs = {name: cache.digest(file) for name, file in choice.programs.items()}
        digest = cache.fingerprint([base.digest, programs])
        name = f"localhost/abeyance/{parse_reference(base.name).repository.rpartition('/')[2]}:{digest[:12]}"

        def write(file: Path) -> Path:
            image = next(iter(self._preloaded(base.name)), None)  # Its archive may hold others too.
            image = image if image and image.digest == base.digest else read_image(base.archive(file))
            return derive(image, file, name=name, programs=choice.programs)

        laid_over = "".join(f", with a supplied {each} ({programs[each]})" for each in programs)
        return Loadable(name, digest, write, f"{base.name}, {base.origin}{laid_over}", base.fetched)

    def on_every_node(self, image: Loadable) -> bool:
        loaded = self.for_every_node()
        return any(each.digest == image.digest and each.archive in loaded for each in self._preloaded(image.name))

    def for_every_node(self) -> list[Path]:
        """The preloaded archives, less those of node images and those that only the control plane needs."""
        nodes = {image.archive for image in self._preloads if any("/node:" in name for name in image.names)}
        return sorted({image.archive for image in self._preloads if image.digest not in self._anchored} - nodes)

    @property
    def _node_choice(self) -> str:
        version = self._settings.use.get("kubernetes", "").removeprefix("v")
        pinned = not version or parse_reference(NODE_IMAGE).tag == f"v{version}"
        return self._settings.node_image or (NODE_IMAGE if pinned else f"docker.io/kindest/node:v{version}")

    @cached_property
    def _preloads(self) -> list[Image]:
        return preloads(self._settings)

    def _preloaded(self, name: str) -> list[Image]:
        """`docker save` keeps an image's tag and loses its digest."""
        reference = parse_reference(name)
        names = {str(reference), *([str(replace(reference, digest=None))] if reference.tag else [])}
        named = [image for image in self._preloads if names & set(image.names)]
        platform = f"linux/{oci.host_architecture()}"
        fitting = [image for image in named if image.platform == platform]
        if named and not fitting:  # Its pod would crash, and that would be blamed on the component.
            raise SetupError(f"{named[0].archive} holds {name} for {named[0].platform}, and the nodes are {platform}")
        return fitting

    def _find(self, name: str, *, pinned: bool) -> Loadable:
        if name not in self._found:
            pulled = None
            if file := as_archive(name):
                found = _loadable(read_image(file), "from an archive")
            elif preloaded := self._preloaded(name):
                found = _loadable(preloaded[0], "from an archive")
            elif "@" not in name and (digest := self.engine.image_id(name)):
                origin = f"from the engine ({digest})"
                found = Loadable(self._full_name(name), digest, partial(self._save, name), origin)
            else:
                image, pulled = self._pull(name, pinned=pinned or "@" in name)
                found = _loadable(image, "pulled")
            self._found[name] = replace(found, fetched={name: pulled or found.digest})
        return self._found[name]

    def _full_name(self, name: str) -> str:
        """Podman files its own builds under `localhost/`."""
        local = f"localhost/{name}"
        return str(parse_reference(local if self.engine.name == "podman" and self.engine.image_id(local) else name))

    def _save(self, name: str, archive: Path) -> Path:
        self.engine.save(self._full_name(name), archive)
        return archive

    def _pull(self, name: str, *, pinned: bool) -> tuple[Image, str]:
        """With its digest in the registry. A tag that the user gives may have moved, so it is pulled at each run."""
        # A mirror may hold another build under upstream's name.
        archive = paths.cache() / "images" / f"{cache.fingerprint([name, self._settings.mirror])[:16]}.tar"
        record = archive.with_suffix(".digest")
        if pinned and archive.exists() and record.exists():
            return read_image(archive), record.read_text()
        self._artifacts.progress(f"pulling {name}")
        try:
            digest, image = resolve(name, self._artifacts), pull(name, archive, self._artifacts)
        except SetupError as error:
            raise SetupError(f"{error}\n  An archive of it works too: see --preload and --mirror.") from None
        write_private(record, digest)
        return image, digest

    def _into_engine(self, image: Image) -> str:
        name = _loadable(image).name
        if self.engine.image_id(name) != image.digest:
            self._artifacts.progress(f"loading {name} into {self.engine.name}")
            self.engine.load(image.archive)
        return name


def preloads(settings: Settings) -> list[Image]:
    """Raises InputError."""
    if not settings.preload:
        return []
    place = settings.preload.expanduser().absolute()
    files = sorted(each for each in place.iterdir() if each.name.endswith(SUFFIXES)) if place.is_dir() else [place]
    if not files:
        raise InputError(f"--preload {settings.preload}: it holds no file named *.tar, *.tar.gz or *.tgz")
    return [image for file in files for image in read_archive(file)]


def _loadable(image: Image, how: str = "") -> Loadable:
    if not image.names:
        raise InputError(f"{image.archive}: its image has no name; save it by its tag, not by its id")
    description = dig(image.config, "config", "Labels", "org.opencontainers.image.description")
    origin = f"{how} ({image.digest})" + (f": {description}" if description else "")
    return Loadable(image.names[0], image.digest, lambda _: image.archive, origin)
