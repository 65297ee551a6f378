"""The queues and jobs of a program. A plot says how large each is, and the program's features say what it is like."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from abeyance.backends import SCENARIO_LABEL
from abeyance.explore.program import Draw
from abeyance.history import Obj
from abeyance.judge.job_kind import JobKind, job_kinds
from abeyance.systems.kueue.exploring import needs
from abeyance.systems.kueue.exploring.quotas import UNIT, Member, Share
from abeyance.systems.kueue.exploring.sketch import Sketch
from abeyance.systems.kueue.install.component import API
from abeyance.systems.kueue.install.configuration import merged
from abeyance.systems.kueue.scenario.jobs import job, queued
from abeyance.systems.kueue.scenario.queues import Quota, kueue_object, resource_groups

PREFIX = "kueue.x-k8s.io/"
HOST = "kubernetes.io/hostname"
#: The value becomes the program's own, as its default namespace's name does.
OWN_NODES = {SCENARIO_LABEL: "default"}
SHAPES = ("parallel", "completions", "indexed", "plain-pod", "pod-group")
_AMPLE = 100


@dataclass
class Work:
    """A job that has been submitted. A pod group has a manifest for each pod."""

    manifests: list[Obj]
    queue: str
    pods: int
    targets: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.targets = [f"{each['kind']}/{each['metadata']['name']}" for each in self.manifests]

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def kind(self) -> str:
        return str(self.manifests[0]["kind"])

    @property
    def finishes(self) -> bool:
        """Whether it ends when its pods exit."""
        kind = job_kinds().get(self.kind)
        return bool(kind and kind.finishes and not kind.runtime)

    def can(self, how: str) -> bool:
        """Whether it gives up all its quota by "finish", "fail" or "deactivate"."""
        kind = job_kinds().get(self.kind)
        if how == "deactivate":
            return bool(kind and kind.workload_count(self.manifests[0]) == 1 and not kind.workload_per_pod)
        return self.finishes and not (how == "fail" and len(self.targets) > 1)


class Site(Sketch):
    def __init__(self, draw: Draw, options: list[str], kinds: list[JobKind]) -> None:
        """`kinds` are those that it submits besides Jobs and pods."""
        super().__init__(draw, options)
        self.kinds = kinds
        #: Whether a queue that would have no cohort gets one of its own.
        self.always_in_cohort = False
        self.members: list[Member] = []
        self.jobs: list[Work] = []
        #: The resource that runs short, and the others that queues cover and pods request.
        self.resource = "memory" if self.on("memory") else "cpu"
        self.second = "cpu" if self.resource == "memory" else "memory" if self.on("two-resources") else ""

    @property
    def queues(self) -> list[Member]:
        return [each for each in self.members if each.kind == "ClusterQueue"]

    def amount(self, units: int) -> dict[str, str]:
        return {self.resource: needs.quantity(self.resource, units * UNIT)}

    @cached_property
    def plain_flavor(self) -> str:
        if self.on("flavor-labels"):
            tolerations = [{"key": "abeyance.dev/spare", "operator": "Exists"}]
            return self.flavor(nodeLabels={"kubernetes.io/os": "linux"}, tolerations=tolerations)
        return self.flavor()

    def flavor(self, **spec: Any) -> str:
        self.have(kueue_object("ResourceFlavor", name := self.name("flavor"), **spec))
        return name

    def node(self, labels: dict[str, str], units: int = _AMPLE, pods: int = 110, **spec: Any) -> Obj:
        name, room = self.name("node"), {"cpu": "32", "memory": "64Gi", "ephemeral-storage": "1Ti", "pods": str(pods)}
        metadata = {"name": name, "labels": {HOST: name, "kubernetes.io/os": "linux", **OWN_NODES, **labels}}
        status = {key: room | self.amount(units) for key in ("capacity", "allocatable")}
        return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}

    def member(self, kind: str, shares: int | Share | dict[str, Share], parent: str = "") -> Member:
        """One that is not yet in the world."""
        if not isinstance(shares, dict):
            shares = {self.plain_flavor: Share(shares) if isinstance(shares, int) else shares}
        return Member(kind, self.name("cohort" if kind == "Cohort" else "queue"), shares, parent)

    def queue(self, shares: int | Share | dict[str, Share], parent: str = "", **spec: Any) -> Member:
        return self.install(self.member("ClusterQueue", shares, parent), **spec)

    def install(self, member: Member, **spec: Any) -> Member:
        self.members.append(member)
        for manifest in self.manifests(member, **spec) if member.exists else ():
            self.have(manifest)
        return member

    def manifests(self, member: Member, **spec: Any) -> list[Obj]:
        own: Obj = self.place(member) | (
            {"fairSharing": {"weight": self.pick([0, 1, 3])}} if self.on("weights") else {}
        )
        if member.kind == "Cohort":
            return [kueue_object("Cohort", member.name, **own)]
        own |= {"namespaceSelector": {}} | ({"queueingStrategy": "StrictFIFO"} if self.on("strict-fifo", 0.6) else {})
        local = kueue_object("LocalQueue", member.name, clusterQueue=member.name)
        return [kueue_object("ClusterQueue", member.name, **own | spec), local]

    def place(self, member: Member) -> Obj:
        """The part of its spec that gives its parent and quotas."""

        def quota(share: Share) -> Quota:
            lend = (
                None
                if share.lend is None
                else share.lend
                if member.kind == "Cohort"
                else min(share.lend, share.nominal)
            )
            limits = (share.borrow, lend) if member.parent else (None, None)
            borrowed, lent = (None if each is None else self.amount(each)[self.resource] for each in limits)
            return Quota(self.amount(share.nominal)[self.resource], borrowed, lent)

        ample = {self.second: needs.quantity(self.second, _AMPLE * UNIT)} if self.second else {}
        counted = {"pods": str(_AMPLE)} if self.on("pods-quota") else {}
        apart: dict[Any, Any] = {self._second_flavor: ample} if ample and self.on("resource-groups") else {}
        quotas: dict[Any, Any] = {
            flavor: {self.resource: quota(share), **counted, **({} if apart else ample)}
            for flavor, share in member.shares.items()
        }
        parent = "parentName" if member.kind == "Cohort" else "cohortName"
        own = f"{member.name}-alone" if self.always_in_cohort and member.kind != "Cohort" else None
        return {parent: member.parent or own, "resourceGroups": resource_groups({**quotas, **apart})}

    def update(self, member: Member) -> None:
        self.edit(member.target, **self.place(member))

    def check(self, *, active: bool = True) -> str:
        """An AdmissionCheck that the program answers."""
        self.have(kueue_object("AdmissionCheck", name := self.name("check"), controllerName="abeyance.dev/scenario"))
        if active:
            self.activate(name)
            self.world.append(self.steps.pop())
        return name

    def activate(self, check: str, active: bool = True) -> None:
        state = {"type": "Active", "status": str(active), "reason": "Told", "message": ""}
        conditions = [state | {"lastTransitionTime": "2025-01-01T00:00:00Z"}]
        self.do("patch", f"AdmissionCheck/{check}", {"status": {"conditions": conditions}}, status=True)

    def priority(self, value: int) -> str:
        """The name of a WorkloadPriorityClass."""
        name = f"priority-{value}".replace("--", "-minus-")
        self.have({"apiVersion": API, "kind": "WorkloadPriorityClass", "metadata": {"name": name}, "value": value})
        return name

    def template(self, amount: int, way: str | None = None, **options: Any) -> Obj:
        besides = {self.second: needs.quantity(self.second, 10)} if self.second else {}
        way = self.any_of(needs.WAYS) if way is None else way
        return needs.template(self, self.resource, amount, besides, way, **options)

    def submit(
        self,
        queue: Member,
        units: int,
        priority: int = 0,
        *,
        shape: str | None = None,
        pods: int = 0,
        marks: dict[str, str] | None = None,
        spec: Obj | None = None,
        **pod: Any,
    ) -> Work:
        """A job that is charged `units` in all. `shape` is one of `SHAPES`, or empty for a simple Job.

        `marks` are the job's annotations, `spec` adds to a Job's, and other keywords go to `template`.
        """
        kind = self.pick(self.kinds) if self.kinds and shape is None and not pods and self.chance(0.8) else None
        if shape is None:
            shape = "" if kind else self.any_of(each for each in SHAPES if each != "plain-pod" or pods < 2)
        if kind:
            self.uses(kind.kind)
            sample = kind.manifests(self.template(UNIT, ""), "sample")[-1]
            pods = sum(each.size for each in (kind.pod_sets(sample) or {}).values())
        elif not pods and shape not in ("", "plain-pod"):
            pods = self.pick([2, units]) if 1 < units < 4 else 2
        pods, name, labels = pods or 1, self.name("job"), {}
        if priority and self.on("pod-priority"):
            pod["priorityClassName"] = self._pod_priority(priority)
        elif priority:
            labels[PREFIX + "priority-class"] = self.priority(priority)
        template = self.template(units * UNIT // pods, **pod)
        if kind:
            manifests = [self.built(kind, template, name, queue.name, labels)]
        elif shape in ("plain-pod", "pod-group"):
            manifests = _pods(template, name, queue.name, labels, pods if shape == "pod-group" else 0)
        else:
            more = {"completions": pods + self.between(1, 2)} if shape == "completions" else {}
            own = more | ({"completionMode": "Indexed"} if shape == "indexed" else {}) | (spec or {})
            options = {"labels": labels, "annotations": marks, "spec": own, "template": template}
            manifests = [job(queue.name, name=name, pods=pods, **options)]  # type: ignore[arg-type]
        return self.send(Work(manifests, queue.name, pods))

    def built(self, kind: JobKind, template: Obj, name: str, queue: str | None, labels: dict[str, str]) -> Obj:
        """Suspended if it can be, since its kind may have no webhook that sees to that."""
        *supporting, own = kind.manifests(template, name)
        for each in supporting:
            self.support(each)
        own = merged(own, kind.suspension(True))
        return merged(own, queued(own["apiVersion"], kind.kind, queue, name, {}, labels=labels))

    def support(self, manifest: Obj) -> None:
        """Put an object that a job needs wherever the job may run."""
        self.have(manifest)

    def send(self, work: Work) -> Work:
        for manifest in work.manifests:
            self.do("create", manifest)
        self.jobs.append(work)
        return work

    def workload(self, queue: Member, sizes: list[tuple[int, int]], **pod_set: Any) -> Work:
        """A Workload with no job. Each pod set is a count, and what one pod is charged."""
        self.uses("pod-sets")
        pod_sets = [
            {"name": f"set-{index}", "count": count, "template": self.template(amount, ""), **pod_set}
            for index, (count, amount) in enumerate(sizes, 1)
        ]
        manifest = kueue_object("Workload", self.name("workload"), queueName=queue.name, podSets=pod_sets)
        return self.send(Work([manifest], queue.name, 0))

    def set_active(self, work: Work, active: bool) -> None:
        self.uses("deactivate")
        self.do("patch", work.target, {"spec": {"active": active}}, **of_workload(work))

    def end(self, work: Work, how: str = "") -> None:
        """Have it give up all its quota."""
        how = how or self.pick(["finish", "finish", "fail", "delete", "deactivate"])
        if not work.can(how):
            how = "delete"
        self.uses(how)
        if how == "deactivate":
            self.set_active(work, False)
            return
        if how == "delete" and len(work.targets) > 1:
            self.do("delete", work.target, workload=True)  # A group outlives its pods.
            return
        rounds = -(-work.manifests[0]["spec"].get("completions", 1) // (work.pods or 1)) if how == "finish" else 1
        for turn in range(rounds):
            if turn:
                self.rest()
            for target in work.targets:
                if how == "delete":
                    self.do(how, target)
                else:
                    self.tell(how, target)

    def tell(self, how: str, target: str, **options: Any) -> None:
        """Have a job's pods "finish", "fail" or go by "delete_pods"."""
        self.do(how, target, **options)

    @cached_property
    def _second_flavor(self) -> str:
        return self.flavor()

    def _pod_priority(self, value: int) -> str:
        name = f"pod-priority-{value}".replace("--", "-minus-")
        body = {"metadata": {"name": name}, "value": value, "preemptionPolicy": "Never"}
        self.have({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", **body})
        return name


def of_workload(work: Work) -> Obj:
    """The options with which a step acts on its Workload."""
    return {} if work.kind == "Workload" else {"workload": True}


def _pods(template: Obj, name: str, queue: str, labels: dict[str, str], group: int) -> list[Obj]:
    marks = template["metadata"]["annotations"]
    if group:
        labels, marks = (
            labels | {PREFIX + "pod-group-name": name},
            marks | {PREFIX + "pod-group-total-count": str(group)},
        )
    names = [f"{name}-{index + 1}" for index in range(group)] or [name]
    return [queued("v1", "Pod", queue, each, template["spec"], None, labels, marks) for each in names]
