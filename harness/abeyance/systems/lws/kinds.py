"""LeaderWorkerSet. Each replica is a group of pods, a leader and its workers, with a Workload of its own."""

from abeyance.history import Change, Obj, World, dig
from abeyance.judge.job_kind import PodSet
from abeyance.systems.serving.kinds import Server, replicas, restarting

API = "leaderworkerset.x-k8s.io/v1"
PREFIX = "leaderworkerset.sigs.k8s.io/"


class LeaderWorkerSet(Server):
    kind = "LeaderWorkerSet"
    framework = "leaderworkerset.x-k8s.io/leaderworkerset"
    optional = True

    def pod_sets(self, job: Obj) -> dict[str, PodSet]:
        group = dig(job, "spec", "leaderWorkerTemplate", default={})
        size, worker = dig(group, "size", default=1), dig(group, "workerTemplate", "spec", default={})
        if leader := dig(group, "leaderTemplate", "spec"):
            return {"leader": PodSet(1, leader), "worker": PodSet(size - 1, worker)}
        return {"main": PodSet(size, worker)}

    def workload_count(self, job: Obj) -> int:
        """A rollout may add groups for a while."""
        return max(replicas(job), int(dig(job, "status", "replicas", default=0)))

    def build(self, template: Obj) -> Obj:
        return {"apiVersion": API, "spec": groups(1, 2, restarting(template), restarting(template))}

    def rollout(self, revision: str) -> Obj:
        change = super().rollout(revision)["spec"]["template"]
        return {"spec": {"leaderWorkerTemplate": {"workerTemplate": change}}}

    def pods(self, job: Change, world: World) -> list[Change]:
        near = (each for each in world.all(job.cluster, "Pod") if each.namespace == job.namespace)
        return [each for each in near if dig(each.object, "metadata", "labels", f"{PREFIX}name") == job.name]


def groups(count: int, size: int, worker: Obj, leader: Obj | None = None) -> Obj:
    """The spec of a LeaderWorkerSet."""
    group = {"size": size, "workerTemplate": worker} | ({"leaderTemplate": leader} if leader else {})
    return {"replicas": count, "leaderWorkerTemplate": group}
