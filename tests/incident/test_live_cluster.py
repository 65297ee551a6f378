"""`abeyance doctor --kubeconfig`, on a stand-in for the API server's answers."""

from abeyance.kube import ApiError
from abeyance.systems.kueue.doctor import examine

from .moment import admitted, cluster, local, pending, queue, told


class StandInCluster:
    """It gives one object a page, and has no way to write."""

    def __init__(self, objects, forbidden=()):
        self.objects, self.forbidden = objects, forbidden

    def serves(self, group):
        return bool(self.objects)

    def path(self, ref):
        return ref.kind

    def list(self, ref, fields):
        return [each for each in self.objects if each["kind"] == ref.kind], 1

    def request(self, method, path, query=None):
        assert method == "GET"
        if path.startswith("/apis/"):
            return {"versions": [{"version": "v1beta2"}]}
        if path in self.forbidden:
            raise ApiError(403, "forbidden", f"GET {path}")
        at, items = int(query.get("continue", 0)), [each for each in self.objects if each["kind"] == path]
        return {"items": items[at : at + 1], "metadata": {"continue": str(at + 1)} if items[at + 1 :] else {}}


WAITING = cluster(queue(holds=1), *admitted("first"), *pending("a"), *pending("b", 2))


def test_it_says_what_check_says_of_a_dump():
    for objects, status in ((WAITING, 0), (cluster(*pending("a")), 1), (cluster(local(target="mian")), 1)):
        inspection = examine(StandInCluster(objects))
        assert (inspection.status, "\n".join(inspection.lines)) == told(objects)
        assert inspection.status == status


def test_a_kind_that_was_listed_and_is_empty_does_not_exist():
    objects = cluster(queue(active=False), without=["ResourceFlavor"])
    assert examine(StandInCluster(objects)).status == 1
    assert examine(StandInCluster(objects, forbidden=["ResourceFlavor"])).status == 3


def test_it_says_what_it_may_not_list():
    inspection = examine(StandInCluster(WAITING, forbidden=["Node"]))
    assert inspection.status == 3
    assert "lacks: Nodes: this account may not list them in all namespaces" in inspection.lines
    assert "waiting: Job team/a" in inspection.lines


def test_a_cluster_without_kueue_is_inconclusive():
    assert examine(StandInCluster([])).status == 3
