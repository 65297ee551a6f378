"""An object that a scenario holds."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from abeyance.history import Change, Obj, World, dig
from abeyance.judge.job_kind import JobKind, job_kind, job_kinds
from abeyance.kube import Ref, tolerating
from abeyance.scenario import claims
from abeyance.scenario.condition import Condition, Tracked
from abeyance.waiting import poll

#: Annotations that a pod obeys, through kwok's stages or its own script.
READY = "abeyance.dev/ready"
EXIT = "abeyance.dev/exit"


class Handle(Tracked):
    """One object, by cluster and UID: a namesake that comes later is another object."""

    def read(self, *, api_version: str = "") -> Obj:
        """The object as the API server has it now, optionally through another version of its API."""
        return self.cluster.kube.get(self._through(api_version))

    def patch(self, body: Obj | list[Obj], *, status: bool = False, api_version: str = "") -> None:
        """A merge patch, or a JSON patch if `body` is a list; of the status subresource if `status`."""
        shown = json.dumps(self.cluster.session.recording.redactor.patch(body, self.kind))
        self.cluster.patch(f"patch {self}: {shown}", self._through(api_version), body, status=status)

    def delete(self) -> None:
        """Ask for it to go. Finalizers may keep it a while: claim `gone` to see that it has."""
        cluster = self.cluster
        with cluster.acting(f"delete {self}", deletes=self.first.subject):
            cluster.kube.delete(self.ref)
        if self.kind in cluster.session.recorder.kinds:
            # The answer to a delete has no version, so the moment of this write is read from the history.
            def deleted(world: World) -> bool:
                live = self.within(world)
                return live is None or "deletionTimestamp" in live["metadata"]

            self._await(f"the deletion of {self} is recorded", self.kind, deleted)
        else:
            cluster.disturbed()

    def await_older(self) -> None:
        """Return once it is older than whatever is created next. Creation times count whole seconds."""
        metadata = {"namespace": self.cluster.namespace, "name": "abeyance-clock"}
        probe = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}

        def created(obj: Obj) -> str:
            return str(obj["metadata"]["creationTimestamp"])

        def older() -> bool:
            return created(self.first.object) < created(self.cluster.kube.create(probe, dry_run=True))

        poll(f"the API server's clock to pass the creation of {self}", older)

    # The rest is for jobs.

    @property
    def job_kind(self) -> JobKind:
        if self.kind not in job_kinds():
            raise TypeError(f"{self} is not a job")
        return job_kind(self.kind)

    def suspend(self) -> None:
        """Suspend the job."""
        self.patch(self._suspension(True))

    def resume(self) -> None:
        """Unsuspend the job."""
        self.patch(self._suspension(False))

    def workload(self) -> "Handle":
        """The job's Workload, once it has one."""

        def owned(world: World) -> list[Change]:
            return world.owned_by(self.cluster.name, self.uid, "Workload")

        self._await(f"{self} has a Workload", "Workload", lambda world: bool(owned(world)))
        return Handle(self.cluster, owned(self.cluster.state_at(self.cluster.window.position, ["Workload"]))[-1].object)

    def pods(self) -> list["Handle"]:
        """The job's pods that are running now, by name. `first.object` is each one's present state."""
        pods = self.running_pods(self.cluster.now(["Pod"]))
        return [Handle(self.cluster, each.object) for each in sorted(pods, key=lambda pod: pod.name)]

    def succeed(self, pods: int | None = None) -> None:
        """Have this many of its running pods exit with 0, by default all. Waits until there are as many, or one."""
        self._tell({EXIT: "0"}, pods)

    def fail(self, pods: int | None = None, *, code: int = 1) -> None:
        """Like `succeed`, with another exit status."""
        self._tell({EXIT: str(code)}, pods)

    def set_ready(self, ready: bool = True, *, pods: int | None = None) -> None:
        """Have its running pods pass, or fail, their readiness probe."""
        self._tell({READY: json.dumps(ready)}, pods)

    def running_pods(self, world: World) -> list[Change]:
        return [
            pod
            for pod in self.job_kind.pods(self.first, world)
            if dig(pod.object, "status", "phase") == "Running" and "deletionTimestamp" not in pod.object["metadata"]
        ]

    def _suspension(self, suspended: bool) -> Obj:
        if not self.job_kind.suspend_path:
            raise TypeError(f"{self} cannot be suspended or resumed: its pods are gated instead")
        return self.job_kind.suspension(suspended)

    def _tell(self, annotations: dict[str, str], count: int | None) -> None:
        def untold(pod: Obj) -> bool:
            return not annotations.items() <= dig(pod, "metadata", "annotations", default={}).items()

        def enough(world: World) -> bool:
            return sum(untold(pod.object) for pod in self.running_pods(world)) >= (count or 1)

        self._await(f"{self} has {count or 1} running pod(s) to tell {annotations}", "Pod", enough)
        for told, pod in enumerate([each for each in self.pods() if untold(each.first.object)][:count]):
            # An operator may remove the other pods as soon as one has ended.
            with tolerating(404) if told else nullcontext():
                pod.patch({"metadata": {"annotations": annotations}})

    def _await(self, text: str, kind: str, holds: Callable[[World], bool]) -> None:
        """A wait that is part of a step, and claims nothing."""
        with self.cluster.window.writing():
            claims.eventually(Condition(text, (self,), frozenset([kind]), holds))

    def _through(self, api_version: str) -> Ref:
        return replace(self.ref, api_version=api_version or self.ref.api_version)
