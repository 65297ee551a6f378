"""What each component's manifests put on a cluster, so that other manifests leave nothing of them behind.

Applying only adds. Before it, whatever the new manifests lack is deleted. So is whatever they have in another form,
since a field that a controller has also written outlives an apply that drops it, and some fields cannot be changed.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from abeyance.backends import Backend, Package
from abeyance.history import Obj
from abeyance.kube import Ref

#: Deleting one of these would take more with it than its own fields.
_CHANGED_IN_PLACE = {"CustomResourceDefinition", "Deployment", "PersistentVolumeClaim", "ServiceAccount"}
#: The kinds outside any namespace that cannot refuse, change or delay another component's objects.
_PASSIVE = {"CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "PriorityClass"}


@dataclass(frozen=True)
class Installed:
    api_version: str
    kind: str
    name: str
    namespace: str
    digest: str
    #: Whether it acts on other components' objects, as a webhook or a policy does.
    interferes: bool

    @property
    def ref(self) -> Ref:
        return Ref(self.api_version, self.kind, self.name, self.namespace)

    @classmethod
    def of(cls, obj: Obj) -> "Installed":
        ref, digest = Ref.of(obj), hashlib.sha256(json.dumps(obj, sort_keys=True).encode()).hexdigest()
        # kustomize gives a namespace even to the cluster-wide kinds that it does not know.
        admission = ref.api_version.startswith("admissionregistration.k8s.io/")
        interferes = admission or bool(obj.get("globalDefault")) or not (ref.namespace or ref.kind in _PASSIVE)
        return cls(ref.api_version, ref.kind, ref.name, ref.namespace, digest, interferes)


#: One cluster's, by component.
Inventory = dict[str, list[Installed]]


def listed(package: Package) -> list[Installed]:
    """Namespaces are left out, and so stay: they hold what is not the manifests'."""
    return [Installed.of(each) for each in package.objects if each["kind"] != "Namespace"]


def intruders(inventory: Inventory, asked: Iterable[Package]) -> list[str]:
    """The components that are not asked for, and that would act on the objects of those that are."""
    names = {each.name for each in asked}
    return [name for name, objects in inventory.items() if name not in names and any(e.interferes for e in objects)]


def disarm(backend: Backend, cluster: str, inventory: Inventory, component: str) -> None:
    """Stop an intruder, and delete what interferes. Its kinds stay, since others may be watching them."""
    # None is withdrawn of an operator that was found on someone's cluster, and that one is not ours to stop.
    if backend.withdraw(cluster, [each.ref for each in inventory[component] if each.interferes]):
        backend.stop(cluster, component)
    inventory[component] = [each for each in inventory[component] if not each.interferes]


def make_way(backend: Backend, cluster: str, inventory: Inventory, packages: Sequence[Package]) -> None:
    """Delete what must not outlive the install of `packages`, and list them in place of their predecessors."""
    for package in packages:
        before, inventory[package.name] = inventory.get(package.name, []), listed(package)
        gone = outdated(before, [each for objects in inventory.values() for each in objects])
        # These go first, since a policy may refuse the other deletions.
        backend.withdraw(cluster, [each.ref for each in gone if each.interferes])
        # While the old operator runs, to take its finalizers from the objects of a kind that goes.
        backend.withdraw(cluster, [each.ref for each in gone if each.kind == "CustomResourceDefinition"])
        if backend.applied(cluster, [each.ref for each in gone if each.kind == "Deployment"]):
            backend.forget(cluster, package.name)
        backend.withdraw(cluster, [each.ref for each in gone])


def exchange(backend: Backend, cluster: str, old: Package, new: Package) -> None:
    """Install `new` in place of `old`, for a scenario that runs alone and changes them back before it ends."""
    make_way(backend, cluster, {old.name: listed(old)}, [new])
    backend.install(cluster, [new])


def outdated(before: Iterable[Installed], wanted: Collection[Installed]) -> list[Installed]:
    refs = {each.ref for each in wanted}
    return [e for e in before if e not in wanted and not (e.kind in _CHANGED_IN_PLACE and e.ref in refs)]
