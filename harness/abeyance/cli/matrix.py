"""A qualification's matrix, and the cells that it multiplies out to."""

import hashlib
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from abeyance.environments.checks import check_settings
from abeyance.environments.system import all_suites, default_suites
from abeyance.errors import InputError, unknown
from abeyance.files import Model, read_yaml
from abeyance.settings import CONFIGURATION, Settings

UPGRADE_SUITE = "upgrade"
_LONGEST_NAME = 100


def _whole_version(text: str) -> str:
    """YAML reads 1.30 as the number 1.3, and a bare minor would be another version next month."""
    if not re.fullmatch(r"v?\d+\.\d+\.\d+", text):
        raise ValueError("expected a whole version, such as 1.33.4")
    return text.removeprefix("v")


class Upgrade(Model):
    from_: dict[str, str] = Field(alias="from", min_length=1)
    to: dict[str, str] = Field(default={})


class Matrix(Model):
    suites: list[str] = Field(default_factory=lambda: default_suites()[:1])
    profiles: list[Literal["core", "extended"]] = Field(default=["core"], min_length=1)
    #: Each entry is what `--use` would say.
    use: list[dict[str, str]] = Field(default=[{}], min_length=1)
    #: Each entry of `use`, and each upgrade, runs under each of these.
    configurations: list[dict[str, str]] = Field(default=[{}], min_length=1)
    upgrades: list[Upgrade] = Field(default=[])
    kubernetes: list[Annotated[str, AfterValidator(_whole_version)]] = Field(default=[])
    backends: list[str] = Field(default=[])


@dataclass(frozen=True)
class Cell:
    """One `abeyance run`."""

    suite: str
    #: What the matrix says of its components, in words.
    sources: str
    settings: Settings

    @property
    def profile(self) -> str:
        return self.settings.profile or ""

    @property
    def kubernetes(self) -> str:
        """Empty where the backend chooses."""
        return self.settings.use.get("kubernetes", "").removeprefix("v")

    @property
    def name(self) -> str:
        """The name of its folder."""
        parts = [self.suite, self.profile, self.sources, self.kubernetes, self.settings.backend]
        plain = "_".join(filter(None, parts)).replace("=", "-").replace(" to ", "-to-")
        safe = re.sub(r"[^\w.-]+", "-", plain, flags=re.ASCII)[:_LONGEST_NAME]
        return safe if safe == plain else f"{safe}-{hashlib.sha256(plain.encode()).hexdigest()[:8]}"


def read_cells(path: Path, settings: Settings) -> list[Cell]:
    """Every cell has `settings`, but for what the matrix says. Raises InputError for a mistake in any of them."""
    matrix = read_yaml(path, Matrix)
    try:
        cells = _multiply(matrix, settings)
        for cell in cells:
            check_settings(cell.settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return cells


def _multiply(matrix: Matrix, settings: Settings) -> list[Cell]:
    suites = [each for each in all_suites() if each != UPGRADE_SUITE]
    for suite in matrix.suites:
        if suite not in suites:
            raise InputError(
                "list upgrades under `upgrades`" if suite == UPGRADE_SUITE else unknown("suite", suite, suites)
            )
    _check_configurations(matrix)
    rows = [
        (suite, _words(use | own), settings.using(use | own).model_copy(update={"profile": profile}))
        for suite, profile, use, own in product(matrix.suites, matrix.profiles, matrix.use, matrix.configurations)
    ]
    for each, own in product(matrix.upgrades, matrix.configurations):
        upgrading = settings.using(each.to | own).model_copy(update={"profile": "core", "upgrade_from": each.from_})
        words = f"{_words(each.from_)} to {_words(each.to) or 'default'} {_words(own)}"
        rows.append((UPGRADE_SUITE, words.strip(), upgrading))
    if not rows:
        raise InputError("it has no suites and no upgrades, so there is nothing to qualify")
    if any("kubernetes" in each for each in [*matrix.use, *(upgrade.to for upgrade in matrix.upgrades)]):
        raise InputError("list versions of Kubernetes under `kubernetes`")
    versions = [{"kubernetes": each} for each in matrix.kubernetes] or [{}]
    cells = [
        Cell(suite, sources, own.using(version).model_copy(update={"backend": backend}))
        for backend, version, (suite, sources, own) in product(matrix.backends or [settings.backend], versions, rows)
    ]
    return list({cell.name: cell for cell in cells}.values())


def _check_configurations(matrix: Matrix) -> None:
    def configures(key: str) -> bool:
        return key.partition(".")[2] in CONFIGURATION

    keys = [key for each in matrix.configurations for key in each]
    if wrong := [key for key in keys if not configures(key)]:
        raise InputError(f"configurations: {wrong[0]} is neither NAME.config nor NAME.values; list builds under `use`")
    builds = [*matrix.use, *(end for each in matrix.upgrades for end in (each.from_, each.to))]
    names = {key.partition(".")[0] for key in keys}
    if twice := [key for each in builds for key in each if configures(key) and key.partition(".")[0] in names]:
        raise InputError(f"{twice[0]} is given beside `configurations`, which would replace it")


def _words(use: dict[str, str]) -> str:
    return " ".join(f"{key}={value}" for key, value in use.items())
