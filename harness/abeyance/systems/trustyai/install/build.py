"""Which build of the operator is under test: where its manifests, its program and its images are."""

from dataclasses import dataclass
from pathlib import Path

from abeyance.artifacts import Artifacts, Source, manifests
from abeyance.artifacts.images.reference import parse_reference
from abeyance.artifacts.pins import pins
from abeyance.errors import InputError, NotRun
from abeyance.history import Obj
from abeyance.systems.trustyai.install.dev_flags import read_dev_flags

PARTS = ("dev-flags", "driver", "driver-image", "job-image", "namespace", "archives")
HOW_TO_SUPPLY = (
    "supply the operator with --use trustyai=CHECKOUT, with --use trustyai.manifests=DIR_OR_TARBALL and "
    "trustyai.binary=FILE or trustyai.image=REF, or with --dev-flags FILE"
)

_SHIPPED, _WITH_KUEUE = "overlays/odh", "overlays/odh-kueue"


@dataclass(frozen=True)
class Build:
    """An image that is None is the one that the manifests name."""

    #: None where the program is the user's.
    release: str | None
    #: What to expect of it.
    version: str | None
    #: A path or a URL; None for a release's own.
    manifests: str | None
    #: The folder of a source tree that holds the overlays, and the one among them that the user chose.
    context: str
    overlay: str
    binary: Path | None
    image: str | None
    driver: Path | None
    driver_image: str | None
    job_image: str | None
    #: The address of the release's tarball.
    archive: str

    @classmethod
    def of(cls, source: Source) -> "Build":
        """Fetches nothing. Raises InputError. What `--use` names wins over the devFlags file."""
        pin, extra, checkout = pins().published["trustyai"], source.extra, source.checkout
        file = None if source.release else extra.get("dev-flags")
        flags = read_dev_flags(Path(file).expanduser()) if file else None
        pasted = flags.manifests if flags and not source.manifests else None
        tag = source.release or pin.default
        release = None if source.supplied or flags else tag
        binary = source.binary or (checkout / "bin/manager" if checkout and not source.image else None)
        if checkout and not (source.manifests or pasted or (checkout / "config" / _SHIPPED).is_dir()):
            raise InputError(f"{checkout}: not a checkout of trustyai: it has no config/{_SHIPPED}")
        if binary and not binary.is_file():
            raise InputError(
                f"{checkout}: no program at bin/manager; build it, or add {source.option} trustyai.binary=FILE"
            )
        for image in filter(None, (source.image, extra.get("driver-image"), extra.get("job-image"))):
            if image != source.image or not Path(image).is_file():
                parse_reference(image)
        driver = Path(extra["driver"]).expanduser().absolute() if "driver" in extra else None
        if driver and not driver.is_file():
            raise InputError(f"{source.option} trustyai.driver={extra['driver']}: no such file")
        if not driver and checkout and "driver-image" not in extra and (checkout / "bin/driver").is_file():
            driver = checkout / "bin/driver"
        place = source.manifests or (pasted.uri if pasted else checkout and str(checkout))
        # The overlay with Kueue names `latest` even in a release, so a release's images are named here.
        return cls(
            release=release,
            version=release or source.version,
            manifests=place or None,
            context=pasted.context_dir if pasted else "config",
            overlay=pasted.source_path if pasted else "",
            binary=binary,
            image=source.image or (flags.image if flags else release and f"{pin.images['operator']}:{tag}"),
            driver=driver,
            driver_image=extra.get("driver-image")
            or (flags.driver_image if flags else None if place and not release else f"{pin.images['driver']}:{tag}"),
            job_image=extra.get("job-image") or (flags.job_image if flags else None),
            archive=f"{extra.get('archives', pin.archives).rstrip('/')}/{tag}.tar.gz",
        )

    def objects(self, artifacts: Artifacts, *, with_kueue: bool) -> list[Obj]:
        """Its manifests. Raises NotRun for a source tree from before the overlay with Kueue."""
        if self.manifests:
            place = manifests.unpacked(self.manifests, HOW_TO_SUPPLY)
        else:
            place = artifacts.release_tree("trustyai", self.archive, "config", HOW_TO_SUPPLY)
        top = place / self.context
        if place.is_dir() and top.is_dir():
            wanted = self.overlay or (_WITH_KUEUE if with_kueue else _SHIPPED)
            if wanted == _WITH_KUEUE and not self.overlay and not (top / wanted).is_dir():
                raise NotRun(f"this version of trustyai has no job manager: there is no config/{wanted}")
            place = top / wanted
        if not place.exists() or (place.is_dir() and not any(place.glob("[kK]ustomization*"))):
            where = f"{self.context}/{self.overlay or _SHIPPED}"
            raise InputError(f"{self.manifests or self.archive}: no kustomization.yaml, at the top or in {where}")
        return artifacts.manifests(str(place), ".")
