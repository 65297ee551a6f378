"""What the user chose: abeyance.toml, overridden by options.

Each field here is a key in that file, an option of `abeyance`, and an option of pytest with the prefix `--abeyance-`.
A system adds its own by registering a `Setting`.
"""

import os
import re
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import ConfigDict, Field, create_model, field_validator

from abeyance import registry
from abeyance.errors import InputError
from abeyance.files import Model, read_pasted, validate
from abeyance.scrub import scrub

#: A run that Abeyance starts itself gets every setting as an option, and is pointed at an empty file.
_NAMED = os.environ.get("ABEYANCE_SETTINGS")
FILE = Path(_NAMED or "abeyance.toml")
#: The cluster that a context is for, unless the user names another.
MAIN = "main"
#: How many scenarios run side by side by default. They mostly wait on controllers, so more than there are cores pay.
WORKERS = 4
RELEASE = re.compile(r"v?\d+\.\d+(\.\d+)?(-[\w.]+)?")
#: In place of a file of settings: those that the component ships with.
SHIPPED = "default"

#: The parts of `use` that give a component's settings. They hold for any build, and each replaces the other.
CONFIGURATION = {"config", "values"}
#: The parts of `use` that each give the component's main program.
_PROGRAM = {"binary", "image", "url", "api-server", "api-server-image"}
#: Those that hold for any build: where it is found and reached, and the images that run beside it.
_SURROUNDINGS = {
    *("version", "namespace", "run-namespace", "archives", "argo", "endpoint", "token-file"),
    *("job-image", "mysql-image", "seaweedfs-image", "metadata-image", "wait-image"),
}


class Setting:
    """A system's own key of abeyance.toml, which is also an option of the commands."""

    #: With underscores, where its option has hyphens.
    name: ClassVar[str]
    #: What `--help` says of it.
    help: ClassVar[str]
    #: `bool` for a flag, `Path` for a file or a folder, or `str`.
    takes: ClassVar[type] = str
    #: The key of `--use` that it is short for, if it gives a component's whole build.
    short_for: ClassVar[str] = ""
    #: Whether invariants find it in their header's `options`. It is then stored in each history.
    recorded: ClassVar[bool] = False
    #: Whether only scenarios read it, so that `up`, `watch` and `doctor` do not offer it.
    for_scenarios: ClassVar[bool] = False

    @classmethod
    def of(cls, settings: "Settings") -> Any:
        """What the user gave, or None."""
        return cls.takes(settings.declared[cls.name]) if cls.name in settings.declared else None


class Settings(Model):
    # The extras are the systems' own, which `load` has checked.
    model_config = ConfigDict(extra="allow")

    backend: str = Field(
        default="local", description="Where the clusters come from: local (default), kind or existing."
    )
    use: dict[str, str] = Field(
        default={},
        description="Replace a component or a part of it: kueue=v0.17.0, kueue=DIR, kueue.values=FILE. Repeatable.",
    )
    upgrade_from: dict[str, str] = Field(
        default={}, description="What the upgrade suite starts on, written as for --use: kueue=v0.17.0. Repeatable."
    )
    topology: Path | None = Field(
        default=None, description="A topology file, used in place of the built-in one of its name."
    )
    extension: Path | None = Field(
        default=None, description="A Python file that registers your own operator, job kinds and invariants."
    )
    job_kinds: str | None = Field(
        default=None, description="The kinds of job to run with, and so their operators: Job,RayJob or all."
    )
    profile: Literal["core", "extended", "gate"] | None = Field(
        default=None, description="Run core, extended or gate only."
    )
    out: Path | None = Field(
        default=None, description="Where to write the results. Default: a new folder in reports/runs/."
    )
    strict: bool = Field(default=False, description="Count a known defect as a failure.")
    seed: int | None = Field(
        default=None, ge=0, description="Shake the operators from this seed, as a hunt printed it."
    )
    node_image: str | None = Field(default=None, description="kind: the node image, as a reference or an archive.")
    published: bool = Field(
        default=False, description="Compile nothing: take even the pinned releases as upstream publishes them."
    )
    mirror: str | None = Field(default=None, description="A registry that stands in for every other one.")
    file_mirror: str | None = Field(
        default=None, description="A URL or a folder that stands in for github.com's files."
    )
    preload: Path | None = Field(default=None, description="kind: an image archive, or a folder of them, to load.")
    pack_releases: bool = Field(
        default=False, description="kind: pack the pinned programs into images, and pull no published ones."
    )
    pod_image: str | None = Field(default=None, description="The image of scenarios' pods. It needs sh, sed and grep.")
    pull_secret: Path | None = Field(default=None, description="A Docker config.json with which pods pull images.")
    kubeconfig: Path | None = Field(default=None, description="existing: the kubeconfig of the clusters.")
    context: dict[str, str] = Field(
        default={}, description="existing: a context, or CLUSTER=CONTEXT for each cluster of a topology. Repeatable."
    )
    allow_install: bool = Field(default=False, description="existing: install what is absent, and remove it after.")
    allow_nodes: bool = Field(default=False, description="existing: add labels, taints and fake resources to nodes.")
    allow_faults: bool = Field(default=False, description="existing: stop and restart operators.")

    @field_validator("context", mode="before")
    @classmethod
    def _bare_context(cls, value: Any) -> Any:
        return {MAIN: value} if isinstance(value, str) else value

    @field_validator("job_kinds", mode="before")
    @classmethod
    def _listed_kinds(cls, value: Any) -> Any:
        return ",".join(map(str, value)) if isinstance(value, list) else value

    @field_validator("use", "upgrade_from", mode="before")
    @classmethod
    def _flatten(cls, value: Any) -> Any:
        """TOML reads `kueue.binary = ...` as a table within a table."""
        if not isinstance(value, dict):
            return value
        flat: dict[str, Any] = {}
        for name, each in value.items():
            flat |= {f"{name}.{part}": text for part, text in each.items()} if isinstance(each, dict) else {name: each}
        return flat

    @classmethod
    def load(cls, options: Mapping[str, Any]) -> "Settings":
        """Read abeyance.toml from the working directory, if it is there, and lay `options` over it."""
        shape = cls.whole()
        values = _unabridged(validate(read_file(), shape, FILE).model_dump(exclude_defaults=True))
        given = {
            name: dict(_pair(name, each) for each in value) if cls.repeatable(name) else value
            for name, value in options.items()
            if value
        }
        for name, value in _unabridged(given).items():
            if name in ("use", "upgrade_from"):
                values[name] = _standing(values.get(name, {}), value) | value
            else:
                values[name] = values.get(name, {}) | value if cls.repeatable(name) else value
        return cls(**validate(values, shape, "options").model_dump(exclude_defaults=True))

    @classmethod
    def whole(cls) -> type["Settings"]:
        """The shape of abeyance.toml: these fields, and one for each `Setting` that is registered by now."""
        fields: dict[str, Any] = {
            name: (bool, Field(False, description=each.help))
            if each.takes is bool
            else (each.takes | None, Field(None, description=each.help))
            for name, each in registry.of(Setting).items()
        }
        return create_model(cls.__name__, __base__=cls, __cls_kwargs__={"extra": "forbid"}, **fields)

    @classmethod
    def repeatable(cls, name: str) -> bool:
        """Whether the option takes KEY=VALUE any number of times."""
        return name in cls.model_fields and isinstance(cls.model_fields[name].default, dict)

    @property
    def declared(self) -> dict[str, Any]:
        """What was given of the systems' own settings."""
        return self.model_extra or {}

    @property
    def recorded(self) -> dict[str, Any]:
        """Those of them that go into a history's header."""
        known = registry.of(Setting)
        return {name: each is True or str(each) for name, each in self.declared.items() if known[name].recorded}

    def using(self, sources: Mapping[str, str]) -> "Settings":
        """These settings, with the build or the configuration of each component in `sources` replaced, or both."""
        named = set(map(_aspect, sources))
        kept = {key: value for key, value in self.use.items() if _aspect(key) not in named}
        return self.model_copy(update={"use": kept | dict(sources)})

    def arguments(self, prefix: str = "--", *, without: tuple[str, ...] = ()) -> list[str]:
        """The options that give every setting that is not a default."""
        words = []
        for name, value in self.model_dump(exclude_defaults=True, exclude=set(without)).items():
            flag = prefix + name.replace("_", "-")
            if isinstance(value, dict):
                words += [word for key, each in value.items() for word in (flag, f"{key}={each}")]
            else:
                words += [flag] if value is True else [flag, str(value)]
        return words

    def command(self, *words: str, after: tuple[str, ...] = ()) -> str:
        """An `abeyance` command with these settings, safe to paste into a shell."""
        return shlex.join(["abeyance", *words, *map(scrub, self.arguments(without=("out", "profile"))), *after])


def _aspect(key: str) -> tuple[str, bool]:
    """The component, and whether the key gives its configuration and not its build."""
    name, _, part = key.partition(".")
    return name, part in CONFIGURATION


def whole_builds() -> set[str]:
    """The keys of `use` that a `Setting` is short for."""
    return {each.short_for for each in registry.of(Setting).values() if each.short_for}


def _unabridged(values: dict[str, Any]) -> dict[str, Any]:
    for name, setting in registry.of(Setting).items():
        if setting.short_for and (value := values.pop(name, None)):
            values["use"] = values.get("use", {}) | {setting.short_for: str(value)}
    return values


def _whole_parts() -> set[str]:
    """The parts of `use` that give a whole build. A release or a checkout has no part's name."""
    return {"", *(key.partition(".")[2] for key in whole_builds())}


def _standing(stored: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """What the file says of sources, less all that would run in place of what the options give."""
    kept = dict(stored)
    for key, value in given.items():
        name, _, part = key.partition(".")
        own = {each.partition(".")[2]: each for each in stored if each.partition(".")[0] == name}
        lost = {each for each in own if _replaces(part, each) and (own[each], stored[own[each]]) != (key, value)}
        # The file's version describes the file's build, if it has one, and never a release that an option names.
        if lost & {*_whole_parts(), *_PROGRAM} or (not part and RELEASE.fullmatch(value)):
            lost.add("version")
        for each in lost & own.keys():
            kept.pop(own[each], None)
    return kept


def _replaces(given: str, stored: str) -> bool:
    """Whether one part of a component, given as an option, replaces another in the file."""
    if {given, stored} & CONFIGURATION:
        return {given, stored} <= CONFIGURATION
    if given in _whole_parts():
        return stored not in _SURROUNDINGS
    return given in (stored, f"{stored}-image") or {given, stored} <= _PROGRAM


def read_file() -> dict[str, Any]:
    """What abeyance.toml holds, unchecked."""
    try:
        text = read_pasted(FILE) if _NAMED or FILE.exists() else ""
        keys = tomllib.loads(text, parse_float=str)  # 1.30 is a version, and not 1.3.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{FILE}: not valid TOML: {error}") from None
    return {key.replace("-", "_"): value for key, value in keys.items()}


def _pair(option: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if option == "context" and not equals:
        key, value = MAIN, text
    if not (key and value):
        raise InputError(f"--{option.replace('_', '-')} {text}: expected NAME=VALUE")
    return key.strip(), value.strip()
