"""Kueue's Configuration as data: reading a user's, and finding one's way in one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

from abeyance.errors import InputError
from abeyance.files import parse_yaml, read_pasted, validate
from abeyance.history import Obj, dig
from abeyance.kube.deployments import flag_values
from abeyance.scrub import scrub

#: Its key in its ConfigMap.
FILE = "controller_manager_config.yaml"
#: The names from the top of a Configuration down to one setting. A label's name may hold dots.
Key = tuple[str, ...]

_OLD, _NEW = "config.kueue.x-k8s.io/v1beta1", "config.kueue.x-k8s.io/v1beta2"
_GATES = "--feature-gates"
#: As Go's strconv.ParseBool has them.
_BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_BOOLEANS |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_DURATION = r"^(0|([0-9]*\.?[0-9]+([mnuµ]?s|h|m))+)$"
_Duration = Annotated[str, StringConstraints(pattern=_DURATION)]


class _Part(BaseModel):
    """Only what we read is checked here. The rest is for Kueue to judge, since it differs between releases."""

    model_config = ConfigDict(strict=True, defer_build=True, alias_generator=to_camel)


class _Expression(_Part):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] = []


class _Selector(_Part):
    match_labels: dict[str, str] = {}
    match_expressions: list[_Expression] = []


class _Integrations(_Part):
    frameworks: list[str] = []
    external_frameworks: list[str] = []


class _PodsReady(_Part):
    timeout: _Duration = "0"
    recovery_timeout: _Duration = "0"
    block_admission: bool = False


class _Transformation(_Part):
    input: str


class _Resources(_Part):
    exclude_resource_prefixes: list[str] = []
    transformations: list[_Transformation] = []


class _Configuration(_Part):
    api_version: Literal["config.kueue.x-k8s.io/v1beta2", "config.kueue.x-k8s.io/v1beta1"]
    kind: Literal["Configuration"]
    feature_gates: dict[str, bool] = {}
    manage_jobs_without_queue_name: bool = False
    managed_jobs_namespace_selector: _Selector | None = None
    integrations: _Integrations | None = None
    wait_for_pods_ready: _PodsReady | None = None
    resources: _Resources | None = None
    object_retention_policies: dict[str, dict[str, _Duration]] = {}
    fair_sharing: dict[str, Any] = {}
    metrics: dict[str, Any] = {}
    multi_kueue: dict[str, Any] = {}
    client_connection: dict[str, float] = {}


def read(path: Path) -> Obj:
    """The one Configuration in a file, by itself or in its ConfigMap. Raises InputError."""
    documents = parse_yaml(read_pasted(path), path, as_kubectl=True)
    objects = [each for document in documents for each in _items(document)]
    found = [each for each in objects if dig(each, "kind") == "Configuration"]
    found += [parse(text, f"{path}: {FILE}") for each in objects if (text := dig(each, "data", FILE))]
    if any(dig(each, "managerConfig") or dig(each, "controllerManager") for each in objects):
        raise InputError(f"{path}: these are Helm values; give them as kueue.values")
    if len(found) != 1:
        raise InputError(f"{path}: expected one Configuration, or one ConfigMap with {FILE}; found {len(found)}")
    return checked(found[0], path)


def parse(text: object, origin: object) -> Obj:
    """A Configuration that is text within another document. Raises InputError."""
    documents = parse_yaml(text, origin, as_kubectl=True) if isinstance(text, str) else []
    if not (documents and isinstance(documents[0], dict)):
        raise InputError(f"{origin}: expected a Configuration, as text")
    return dict(_without_nulls(documents[0]))


def checked(config: Obj, origin: object) -> Obj:
    """A user's Configuration. Raises InputError for a mistake in a setting that we read."""
    config = dict(_without_nulls(config))
    validate(config, _Configuration, origin)
    return config


def in_v1beta2(config: Obj) -> Obj:
    """v1beta1 has switches, and other defaults. What it switches off is None here."""
    if config.get("apiVersion") != _OLD:
        return config
    new: Obj = {key: each for key, each in config.items() if key != "queueVisibility"} | {"apiVersion": _NEW}
    defaults: dict[str, Obj] = {
        "fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]},
        "waitForPodsReady": {"timeout": "5m", "blockAdmission": True},
    }
    for name in (each for each in defaults if isinstance(new.get(each), dict)):
        settings = {key: each for key, each in new[name].items() if key != "enable" and each != []}
        new[name] = merged(defaults[name], settings) if new[name].get("enable") else None
    if dig(new, "integrations", "podOptions") is not None:
        new["integrations"] = {key: each for key, each in new["integrations"].items() if key != "podOptions"}
    return new


def without_credentials(value: Any, secret: bool = False) -> Any:
    """A credential plugin's arguments and environment may hold anything."""
    if isinstance(value, dict):
        return {key: without_credentials(each, key in ("args", "value")) for key, each in value.items()}
    if isinstance(value, list):
        return [without_credentials(each, secret) for each in value]
    return ("[hidden]" if secret else scrub(value)) if isinstance(value, str) else value


def flag_gates(container: Obj, origin: object) -> dict[str, bool]:
    """The feature gates that its flag sets. Raises InputError."""
    flag = dig(flag_values(container, _GATES), -1, default="")
    gates = {}
    for name, _, value in (each.partition("=") for each in flag.split(",") if each):
        if value.strip() not in _BOOLEANS:
            raise InputError(f"{origin}: the feature gate {name.strip()} must be true or false, with no quotes")
        gates[name.strip()] = _BOOLEANS[value.strip()]
    return gates


def take_gates(container: Obj, origin: object) -> dict[str, bool]:
    """Remove the flag that sets feature gates, and return them."""
    gates = flag_gates(container, origin)
    for part in {"command", "args"} & set(container):
        pairs = zip(["", *container[part]], container[part], strict=False)
        container[part] = [word for before, word in pairs if _GATES not in (before, word.partition("=")[0])]
    return gates


def frameworks(config: Obj) -> list[str]:
    return list(dig(config, "integrations", "frameworks") or ["batch/job"])


def leaves(value: Obj, prefix: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Each setting. An empty mapping is one, since it can switch a feature on."""
    for name, each in value.items():
        if each and isinstance(each, dict):
            yield from leaves(each, (*prefix, name))
        else:
            yield (*prefix, name), each


def merged(base: Obj, overrides: Obj) -> Obj:
    """Mappings merge; anything else replaces."""
    result = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result


def seconds(duration: str) -> float:
    """Of a duration as Go writes it."""
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)([mnuµ]?s|h|m)", duration))


def same(one: object, other: object) -> bool:
    """Whether two values of a setting mean the same, as 1m and 60s do."""
    if isinstance(one, str) and isinstance(other, str) and re.match(_DURATION, one) and re.match(_DURATION, other):
        return seconds(one) == seconds(other)
    return one == other


def _items(document: Any) -> list[Any]:
    items = dig(document, "items")
    return items if isinstance(items, list) else [document]


def _without_nulls(value: Any) -> Any:
    """To Kueue, a key with no value is not there."""
    if isinstance(value, dict):
        return {str(key): _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
