"""One run of a pipeline."""

import json
from collections.abc import Callable
from dataclasses import replace

from abeyance import timeouts
from abeyance.history import Change, Line, Obj, World, dig
from abeyance.scenario.claims import require_stall
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.condition import Condition
from abeyance.scenario.conditions import satisfies
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle
from abeyance.scenario.polling import looks
from abeyance.systems.kfp.kinds.outcomes import TaskState, outcomes
from abeyance.systems.kfp.kinds.tasks import root_of
from abeyance.systems.kfp.kinds.workflow import ENDED, persisted, phase, place_of, run_id, steps_of
from abeyance.systems.kfp.scenario.client import PipelinesApi

_ASK_EVERY = 0.5


class Run(Handle):
    """A handle on its Workflow, with what KFP's API says of it. Tasks are named as in the account: `group/task`."""

    cluster: Cluster

    def __init__(self, cluster: Cluster, workflow: Obj, api: PipelinesApi) -> None:
        super().__init__(cluster, workflow)
        self.id, self._api = run_id(workflow), api
        self._kinds = cluster.session.recorder.kinds & {"Workflow", "Pod", "Workload"}

    def task_is(self, task: str, state: TaskState, reason: str = "") -> Condition:
        """The task is in this state, and `reason` is part of why."""

        def holds(world: World) -> bool:
            workflow = world.by_uid(self.cluster.name, self.uid)
            found = outcomes(workflow, world).get(task) if workflow else None
            return bool(found and found.state is state and reason in found.reason)

        text = f"task {task} of {self} is {state}" + (f" ({reason})" if reason else "")
        return Condition(text, (self,), self._kinds, holds)

    def says(self, text: str) -> Condition:
        """The Workflow has `text` in the message of one of its steps."""
        return satisfies(self, f"says {text}", lambda obj: any(text in each.message for each in steps_of(obj).values()))

    def reaches(self, task: str, state: TaskState, reason: str = "") -> None:
        """Claim that the task comes to be in this state. It fails as soon as the run ends without that."""
        wanted = self.task_is(task, state, reason)
        ended = satisfies(self, "has ended", lambda obj: phase(obj) in ENDED)
        self.cluster.eventually(wanted | ended, within=timeouts.PIPELINE)
        with self.cluster.session.findings.claiming(wanted.text):
            if not wanted.holds(self._world()):
                raise Broken("eventually", wanted.text, "the run ended first:")

    def finish(self) -> str:
        """Claim that it ends and that the API server stores that. Returns the state that the API then gives."""
        stored = satisfies(self, "has ended, and its final state is stored", persisted)
        # With the pods in view, one that its node is slow to start is not held against KFP.
        self.cluster.eventually(replace(stored, kinds=self._kinds), within=timeouts.PIPELINE)
        return str(self.ask()["state"])

    def tasks(self) -> dict[str, TaskState]:
        """Each task's state when the last wait ended."""
        world = self._world()
        return {name: each.state for name, each in outcomes(self._workflow(world), world).items()}

    def executors(self, task: str) -> list[Handle]:
        """Every executor pod that the task has had by the end of the last wait, oldest first, as it last was."""
        workflow = self._workflow(self._world()).object
        (place,) = (f"{each.place}.executor" for each in root_of(workflow).walk() if each.name == task)
        pods = {
            each.uid: each.object
            for each in self.cluster.changes()
            if each.kind == "Pod" and each.rv <= self.cluster.window.position and run_id(each.object) == self.id
        }
        return [Handle(self.cluster, pod) for pod in pods.values() if place_of(pod, workflow) == place]

    def output(self, task: str) -> str:
        """What the task's last executor printed, with the launcher's own lines."""
        pod = self.executors(task)[-1]
        return self.cluster.kube.text(self.cluster.kube.path(pod.ref) + "/log", container="main")

    def terminate(self) -> None:
        """Ask KFP's API to terminate it."""
        with self.cluster.acting(f"terminate run {self.id}"):
            self._api.terminate(self.id)
        self.cluster.wrote(self.read())

    def ask(self) -> Obj:
        """The API's `state`, the `states` that it has had, and all its `errors`. The answer joins the history."""
        cluster = self.cluster
        after = cluster.kube.revision(replace(self.ref, name=""))
        with cluster.session.findings.claiming(f"the API tells of run {self.id}"):
            run = self._api.read(self.id)
        tasks, past = dig(run, "run_details", "task_details", default=[]), run.get("state_history") or []
        details = [run, *past, *tasks, *(status for each in tasks for status in each.get("state_history") or ())]
        answer = {
            "state": run["state"],
            "states": [each["state"] for each in past if each["state"]],
            "errors": [message for each in details if (message := dig(each, "error", "message"))],
        }
        if run["state"]:
            text = f"run {self.id} is {run['state']}"
            cluster.session.recording.note("seen", text, cluster.name, run=self.id, after=after, **answer)
        return answer

    def reports(self, text: str, test: Callable[[Obj], object], *, within: float = timeouts.CLAIM) -> None:
        """Claim that `test` comes to be true of `ask`'s answer. The API cannot be watched, so this one wait polls."""
        session, claim = self.cluster.session, f"the API says that the run {text}"
        begun, within = session.recording.now(), timeouts.paced(within, session.slowest_write)
        with session.claiming(f"eventually {claim}"):
            for _ in looks(self.cluster, within, _ASK_EVERY):
                if test(answer := self.ask()):
                    break
            else:
                session.require_operators_at_work(self.cluster.name, claim)
                require_stall([self], claim, begun, within, lambda: test(self.ask()))
                last = Line(session.recording.now(), f"run {self.id}", json.dumps(answer))
                raise Broken("eventually", claim, f"it did not in {within:g} s, with the operators alive:", [last])
        session.recording.note("claim", f"eventually {claim}", self.cluster.name)

    def _world(self) -> World:
        return self.cluster.state_at(self.cluster.window.settled, self._kinds)

    def _workflow(self, world: World) -> Change:
        return world.by_uid(self.cluster.name, self.uid) or self.first
