"""Builders of Kueue's own objects. Each returns a plain dict for `cluster.create`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from abeyance.history import Obj
from abeyance.scenario.handle import Handle
from abeyance.systems.kueue.install.component import API


@dataclass(frozen=True)
class Quota:
    """A nominal quota with limits on borrowing and lending. Where there are none, a plain quantity will do."""

    nominal: str | int
    borrow: str | int | None = None
    lend: str | int | None = None


#: By flavor, in the order in which they are tried, then by resource.
Quotas = Mapping[Handle | str, Mapping[str, Quota | str | int]]


def kueue_object(kind: str, name: str = "", *, namespace: str = "", **spec: Any) -> Obj:
    """Any of Kueue's kinds. The keywords are its spec; a handle among them stands for its name."""
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    fields = {key: _name(value) for key, value in spec.items() if value is not None}
    return {"apiVersion": API, "kind": kind, "metadata": metadata, "spec": fields}


def cluster_queue(quotas: Quotas, *, name: str = "", cohort: Handle | str | None = None, **spec: Any) -> Obj:
    """A ClusterQueue that is open to every namespace. Other keywords go into its spec."""
    fields = {"namespaceSelector": {}, "resourceGroups": resource_groups(quotas), "cohortName": cohort, **spec}
    return kueue_object("ClusterQueue", name, **fields)


def resource_groups(quotas: Quotas) -> list[Obj]:
    """Flavors that cover the same resources make one group."""
    groups: dict[frozenset[str], Obj] = {}
    for flavor, resources in quotas.items():
        group = groups.setdefault(frozenset(resources), {"coveredResources": list(resources), "flavors": []})
        amounts = [_amounts(name, resources[name]) for name in group["coveredResources"]]
        group["flavors"].append({"name": _name(flavor), "resources": amounts})
    return list(groups.values())


def _amounts(resource: str, given: Quota | str | int) -> Obj:
    quota = given if isinstance(given, Quota) else Quota(given)
    fields = {
        "name": resource,
        "nominalQuota": quota.nominal,
        "borrowingLimit": quota.borrow,
        "lendingLimit": quota.lend,
    }
    return {key: str(value) for key, value in fields.items() if value is not None}


def _name(value: Any) -> Any:
    return value.name if isinstance(value, Handle) else value
