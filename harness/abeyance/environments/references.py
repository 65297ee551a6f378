"""Where one object names another that is cluster-wide."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    """A field, `at`, in which objects of the kinds `within` name a cluster-wide object of the kind `to`."""

    #: The kind that is named.
    to: str
    #: How the field's path ends, with dots between keys and nothing for lists. A label's key will do, and is then
    #: also found in selectors.
    at: str
    #: The kinds that have the field. By default any.
    within: tuple[str, ...] = ()
    #: The API version of `to`, if the name may well mean one that the cluster already has.
    shared: str = ""
    #: Whether the name means something even if no object has it.
    implicit: bool = False

    def matches(self, kind: str, path: str) -> bool:
        return path.endswith(f".{self.at}") and (not self.within or kind in self.within)


_BINDINGS = ("RoleBinding", "ClusterRoleBinding")

KUBERNETES = (
    Reference("Namespace", "kubernetes.io/metadata.name"),
    Reference("Namespace", "subjects.namespace", _BINDINGS),
    Reference("Namespace", "podAffinityTerm.namespaces"),
    Reference("Namespace", "requiredDuringSchedulingIgnoredDuringExecution.namespaces"),
    Reference("Node", "kubernetes.io/hostname", shared="v1"),
    Reference("Node", "spec.nodeName", shared="v1"),
    Reference("Node", "matchFields.metadata.name", shared="v1"),
    Reference("PriorityClass", "priorityClassName", shared="scheduling.k8s.io/v1"),
    Reference("RuntimeClass", "runtimeClassName", shared="node.k8s.io/v1"),
    Reference("StorageClass", "storageClassName", shared="storage.k8s.io/v1"),
    Reference("ClusterRole", "roleRef.name", _BINDINGS, shared="rbac.authorization.k8s.io/v1"),
)
