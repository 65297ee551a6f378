"""A backend that is given other manifests keeps nothing of the earlier ones."""

import pytest

from abeyance.artifacts import Artifacts
from abeyance.backends import Backend, Package, Topology
from abeyance.environments.provider import Provider
from abeyance.history import ComponentInfo
from abeyance.kube import ApiError, Ref
from abeyance.settings import Settings


class StandInCluster:
    """It is its own operator. An apply keeps the fields that it does not name, as when a controller co-owns them."""

    def __init__(self):
        self.objects, self.deleted, self.killed = {}, [], 0

    def apply(self, obj):
        self.objects[Ref.of(obj)] = self.objects.get(Ref.of(obj), {}) | obj

    def delete(self, ref):
        self.deleted.append(self.objects.pop(ref)["kind"])

    def get(self, ref):
        if ref not in self.objects:
            raise ApiError(404, "")
        return self.objects[ref]

    def request(self, *_):
        return {"gitVersion": "v1"}

    def incarnation(self):
        return "1"

    def frozen(self):
        return False

    def kill(self):
        self.killed += 1


class StandInBackend(Backend):
    def install(self, cluster, packages):
        self._apply_changed(cluster, [obj for each in packages for obj in each.objects])
        return {each.name: each.info for each in packages}

    def kube(self, cluster):
        return self.cluster

    def operator(self, cluster, component):
        return self.cluster

    def create(self):
        self.cluster = StandInCluster()

    def problem(self):
        return None


StandInBackend.__abstractmethods__ = frozenset()


def thing(kind, api="v1", namespace="", **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": "a", "namespace": namespace}, **fields}


NAMESPACE, ROLE = thing("Namespace"), thing("ClusterRole")
WEBHOOK = thing("ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1")
POLICY = thing("ValidatingAdmissionPolicy", "admissionregistration.k8s.io/v1", "set-by-kustomize")


@pytest.fixture
def backend(tmp_path):
    return StandInBackend(tmp_path / "backend", Topology.load("single", None), Settings(), Artifacts({}, print))


def run_on(backend, **components):
    """As a new run would. Returns what is on the cluster then."""
    packages = [
        Package(name, ComponentInfo(digest=repr(objects)), objects, "", None, None, None, None)
        for name, objects in components.items()
    ]
    provider = Provider(backend, None)
    assert provider.serving(packages) or provider.provide(packages)
    return sorted(backend.cluster.objects.values(), key=lambda each: each["kind"])


def test_object_that_the_new_manifests_lack_is_gone_and_comes_back(backend):
    run_on(backend, kueue=[ROLE, WEBHOOK])
    assert run_on(backend, kueue=[ROLE, POLICY]) == [ROLE, POLICY]
    assert run_on(backend, kueue=[ROLE, WEBHOOK]) == [ROLE, WEBHOOK]
    assert "ClusterRole" not in backend.cluster.deleted


def test_dropped_field_is_gone(backend):
    run_on(backend, kueue=[ROLE | {"rules": ["written by a controller too"]}])
    assert run_on(backend, kueue=[ROLE]) == [ROLE]


def test_namespaces_stay_and_so_does_what_another_component_has(backend):
    run_on(backend, kueue=[NAMESPACE, ROLE], other=[ROLE])
    assert run_on(backend, kueue=[], other=[ROLE]) == [ROLE, NAMESPACE]


@pytest.mark.parametrize("interfering", [WEBHOOK, POLICY, thing("APIService")], ids=lambda each: each["kind"])
def test_component_that_is_not_asked_for_cannot_interfere(backend, interfering):
    run_on(backend, kueue=[ROLE], other=[interfering])
    assert run_on(backend, kueue=[ROLE]) == [ROLE]
    assert backend.cluster.killed == 1
    assert interfering in run_on(backend, kueue=[ROLE], other=[interfering])


def test_component_that_keeps_to_itself_is_left_running(backend):
    run_on(backend, kueue=[WEBHOOK], other=[ROLE, thing("Deployment", namespace="own")])
    assert len(run_on(backend, kueue=[WEBHOOK])) == 3
    assert backend.cluster.killed == 0


def test_upgrade_only_applies(backend):
    run_on(backend, kueue=[WEBHOOK])
    backend.install("main", [Package("kueue", ComponentInfo(), [ROLE], "", None, None, None, None)])
    assert len(backend.cluster.objects) == 2
