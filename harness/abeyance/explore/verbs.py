"""The verbs that every system has."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from shlex import quote
from textwrap import dedent
from typing import Any, ClassVar

from abeyance import timeouts
from abeyance.backends import Need
from abeyance.environments.extension import register
from abeyance.explore.pods import dressed
from abeyance.explore.restarting import RestartAtRest
from abeyance.explore.settling import lull, settle
from abeyance.explore.verb import Skipped, Verb, as_yaml, named, target_of
from abeyance.files import parse_yaml
from abeyance.history import Obj, World, condition, dig
from abeyance.judge.grace import GRACE
from abeyance.judge.job_kind import job_kinds
from abeyance.kube import tolerating
from abeyance.scenario import holds
from abeyance.scenario.handle import EXIT, READY, Handle

_WRITES: dict[str, Callable[[str], holds.Write]] = {
    each.__name__: each for each in (holds.unsuspending, holds.updating_status, holds.creating)
}
#: Seconds for the pods of a job that may run to do so on fake nodes. They may have nowhere to go.
_FAKE_START = 2.0
_LOOK_EVERY = 0.1


class Create(Verb):
    name = "create"

    def run(self, manifest: Obj | str) -> None:
        obj = parse_yaml(dedent(manifest), "the manifest")[0] if isinstance(manifest, str) else manifest
        if self._exists(target_of(obj)):
            raise Skipped("it exists")
        self.cluster.apply(dressed(obj))

    def _exists(self, target: str) -> bool:
        with suppress(Skipped), tolerating(404):
            return bool(self.find(target).read())
        return False

    @classmethod
    def kubectl(cls, kubectl: str, /, manifest: Obj) -> str:
        return f"{kubectl} create -f - <<'EOF'\n{as_yaml(manifest)}EOF"


class Patch(Verb):
    name = "patch"

    def run(self, target: str, body: Obj | list[Obj], status: bool = False, workload: bool = False) -> None:
        self.find(target, workload=workload).patch(body, status=status)

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, body: Any, status: bool = False, workload: bool = False) -> str:
        how = f"--type={'json' if isinstance(body, list) else 'merge'}{' --subresource=status' * status}"
        return f"{kubectl} patch {named(kubectl, target, workload=workload)} {how} -p {quote(json.dumps(body))}"


class Delete(Verb):
    name = "delete"

    def run(self, target: str, workload: bool = False) -> None:
        self.find(target, workload=workload).delete()

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, workload: bool = False) -> str:
        return f"{kubectl} delete {named(kubectl, target, workload=workload)} --wait=false"


class _OnPods(Verb):
    """Acts on so many of a job's running pods, by default all."""

    def running(self, target: str, count: int | None, unless: Obj | None = None) -> list[Handle]:
        job, session = self.find(target), self.stage.session
        real = Need.CONTAINERS in session.lease.backend.offers
        if not job.running_pods(self.world()):
            settle(session)  # So that it does not depend on the machine's speed whether the job has been admitted.
        deadline = time.monotonic() + (timeouts.CLAIM if real else timeouts.paced(_FAKE_START, session.slowest_write))
        while _may_start(job, self.world(), count) and time.monotonic() < deadline:
            time.sleep(_LOOK_EVERY)
        if count is None:
            lull(session)
        pods = sorted(job.running_pods(self.world()), key=lambda pod: pod.name)
        if unless:
            pods = [
                each for each in pods if not unless.items() <= each.object["metadata"].get("annotations", {}).items()
            ]
        if not pods:
            raise Skipped("it has no such running pod")
        return [Handle(self.cluster, each.object) for each in pods[:count]]

    def tell(self, target: str, count: int | None, annotations: Obj) -> None:
        for pod in self.running(target, count, annotations):
            with tolerating(404):
                pod.patch({"metadata": {"annotations": annotations}})

    @staticmethod
    def each_pod(kubectl: str, target: str, count: int | None, command: str) -> str:
        _, *namespace, name = target.split("/")
        kubectl += "".join(f" -n {quote(each)}" for each in namespace)
        listed = f"{kubectl} get pods --field-selector=status.phase=Running -o name"
        chosen = f"grep -E {quote(f'^pod/{name}(-|$)')}" + (f" | head -n {count:d}" if count else "")
        return f"{listed} | {chosen} |\n  xargs -I POD {kubectl} {command}"


def _may_start(job: Handle, world: World, count: int | None) -> bool:
    """Whether it is worth waiting for more of its pods to run."""
    live, kind = job.within(world), job.job_kind
    if not live or kind.suspended(live) or kind.result(live) or len(job.running_pods(world)) >= (count or 1):
        return False
    pods = [each.object for each in kind.pods(job.first, world)]
    pending = [each for each in pods if dig(each, "status", "phase") == "Pending"]
    placeless = [each for each in pending if dig(condition(each, "PodScheduled") or {}, "reason") == "Unschedulable"]
    return len(placeless) < len(pending) or not (pending or job.running_pods(world))


class Finish(_OnPods):
    name, tells_pods = "finish", True
    code: ClassVar[str] = "0"

    def run(self, target: str, pods: int | None = None) -> None:
        self.tell(target, pods, {EXIT: self.code})

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, pods: int | None = None) -> str:
        command = cls.each_pod(kubectl, target, pods, f"annotate --overwrite POD {EXIT}={cls.code}")
        return f"{command}  # It exits with {cls.code}."


class Fail(Finish):
    name, code = "fail", "1"


class Ready(_OnPods):
    name, tells_pods = "ready", True

    def run(self, target: str, ready: bool = True, pods: int | None = None) -> None:
        self.tell(target, pods, {READY: json.dumps(ready)})

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, ready: bool = True, pods: int | None = None) -> str:
        return cls.each_pod(kubectl, target, pods, f"annotate --overwrite POD {READY}={json.dumps(ready)}")


class DeletePods(_OnPods):
    name = "delete_pods"

    def run(self, target: str, pods: int | None = None) -> None:
        for pod in self.running(target, pods):
            pod.delete()

    @classmethod
    def kubectl(cls, kubectl: str, /, target: str, pods: int | None = None) -> str:
        return cls.each_pod(kubectl, target, pods, "delete POD --wait=false")


class Rest(Verb):
    name, writes = "rest", False

    def run(self) -> None:
        settle(self.stage.session)

    @classmethod
    def kubectl(cls, kubectl: str, /) -> str:
        return f"sleep {GRACE:g}  # Until nothing changes any more."


class Sleep(Verb):
    """For an operator's own timers."""

    name, writes = "sleep", False

    def run(self, seconds: float) -> None:
        self.stage.session.recording.note("step", f"wait {seconds:g} s", self.cluster.name)
        time.sleep(seconds)

    @classmethod
    def kubectl(cls, kubectl: str, /, seconds: float) -> str:
        return f"sleep {seconds:g}"


class Restart(Verb):
    name, alone, writes = "restart", True, False

    def run(self, component: str) -> None:
        self.cluster.operator(component).restart()

    @classmethod
    def kubectl(cls, kubectl: str, /, component: str) -> str:
        return f"# Restart {component}: delete its pod, and wait until the new one is ready."


class Hold(Verb):
    name, writes = "hold", False

    def run(self, write: str, kind: str) -> None:
        self.stage.begin((self.cluster.name, write, kind), self._held(_WRITES[write](kind)))

    @contextmanager
    def _held(self, write: holds.Write) -> Iterator[None]:
        began = time.monotonic()
        with suppress(Skipped), holds.hold(self.cluster, write):
            yield
            raise Skipped  # Past the hold's own claim, that it has refused something.
        # A controller backs off for as long as it was refused, which must stay well within the grace.
        if time.monotonic() - began > GRACE / 4:
            world = self.world()
            for each in [each for kind in {write.kind, *job_kinds()} for each in world.all(self.cluster.name, kind)]:
                with tolerating(403, 404):
                    holds.nudge(Handle(self.cluster, each.object))

    @classmethod
    def kubectl(cls, kubectl: str, /, write: str, kind: str) -> str:
        return f"# From here, have the API server refuse {_WRITES[write](kind).text}, as a failing webhook would."


class Release(Verb):
    name, writes = "release", False

    def run(self, write: str, kind: str) -> None:
        self.stage.end((self.cluster.name, write, kind))

    @classmethod
    def kubectl(cls, kubectl: str, /, write: str, kind: str) -> str:
        return f"# Allow {_WRITES[write](kind).text} again."


register(Create, Patch, Delete, Finish, Fail, Ready, DeletePods, Rest, Sleep, Restart, RestartAtRest, Hold, Release)
