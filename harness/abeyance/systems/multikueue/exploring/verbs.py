"""Steps on a manager's workers, and on its links to them."""

import sys

from abeyance.explore.settling import lull
from abeyance.explore.verb import Skipped, Verb
from abeyance.kube import tolerating
from abeyance.scenario import claims
from abeyance.scenario.handle import EXIT, Handle
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.multikueue.kinds import is_copy
from abeyance.systems.multikueue.scenario.conditions import connected
from abeyance.systems.multikueue.scenario.fleet import Fleet
from abeyance.systems.multikueue.scenario.worker import Worker


class _OnFleet(Verb):
    def worker(self, name: str) -> Worker:
        if not (found := next((each for each in self.stage.kept(Fleet).workers if each.name == name), None)):
            raise Skipped(f"there is no cluster {name}")
        return found

    def copies(self, kind: str, original: Handle) -> list[Handle]:
        lull(self.stage.session)
        clusters = (each.cluster for each in self.stage.kept(Fleet).workers)
        found = (
            (it, it.state_at(sys.maxsize).get(it.name, kind, original.name, original.namespace)) for it in clusters
        )
        return [Handle(cluster, copy.object) for cluster, copy in found if copy and is_copy(copy.object)]


class Join(_OnFleet):
    """Give the manager a MultiKueueCluster of the worker's name."""

    name = "join"

    def run(self, worker: str, cuttable: bool = False) -> None:
        joining = self.worker(worker)
        if cuttable:
            joining.make_cuttable()
        claims.eventually(connected(joining))

    @classmethod
    def kubectl(cls, kubectl: str, /, worker: str, cuttable: bool = False) -> str:
        return (
            f"# Create the MultiKueueCluster {worker}, with a kubeconfig for that cluster, and wait until it is active."
        )


class Cut(_OnFleet):
    """Cut the manager off from a worker that was joined as cuttable."""

    name = "cut"

    def run(self, worker: str) -> None:
        if not (lost := self.worker(worker)).cuttable:
            raise Skipped("its link cannot be cut")
        self.stage.begin((Cut.name, worker), lost.cut())

    @classmethod
    def kubectl(cls, kubectl: str, /, worker: str) -> str:
        return f"# From here, drop the manager's connections to {worker}."


class Heal(_OnFleet):
    """End a cut."""

    name = "heal"

    def run(self, worker: str) -> None:
        self.stage.end((Cut.name, worker))

    @classmethod
    def kubectl(cls, kubectl: str, /, worker: str) -> str:
        return f"# Let the manager reach {worker} again."


class Survey(_OnFleet):
    """Note how far each cluster has got, so that the invariants can tell that two did something at the same time."""

    name, writes = "survey", False

    def run(self) -> None:
        self.stage.kept(Fleet).survey()

    @classmethod
    def kubectl(cls, kubectl: str, /) -> str:
        return "# Look at all the clusters."


class EndCopy(_OnFleet):
    """Have so many of the running pods of a job's copy exit, by default all."""

    name, tells_pods = "end_copy", True

    def run(self, target: str, code: int = 0, pods: int | None = None) -> None:
        job = self.find(target)
        running = [
            Handle(copy.cluster, pod.object)
            for copy in self.copies(job.kind, job)
            for pod in sorted(copy.running_pods(copy.cluster.state_at(sys.maxsize)), key=lambda pod: pod.name)
        ]
        if not running:
            raise Skipped("no copy of it has a running pod")
        for pod in running[:pods]:
            with tolerating(404):
                pod.patch({"metadata": {"annotations": {EXIT: str(code)}}})

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, code: int = 0, pods: int | None = None) -> str:
        return f"# On the worker that runs {target}, have {pods or 'all'} of its pods exit with {code}."


class DeleteCopy(_OnFleet):
    """Delete, on the worker that has admitted a job, the copy of its Workload."""

    name = "delete_copy"

    def run(self, target: str) -> None:
        copies = self.copies("Workload", self.find(target, workload=True))
        if not (admitted := [each for each in copies if workload.admitted(each.first.object)]):
            raise Skipped("no worker has admitted it")
        admitted[0].delete()

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str) -> str:
        return f"# On the worker that has admitted {target}, delete its Workload."
