"""Whether the pods of a flavor land on one of the user's nodes: a real Job, with a little of each resource."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from abeyance.errors import Inconclusive
from abeyance.history import Obj, condition, dig
from abeyance.judge import Verdict
from abeyance.judge.quantity import parse_quantity
from abeyance.kube import Ref
from abeyance.systems.kueue.invariants.model.matching import labels_of, node_objection, rules_of, satisfies
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import node_labels
from abeyance.systems.kueue.saved import Finding
from abeyance.systems.kueue.saved.mistakes import checks_named
from abeyance.systems.kueue.scenario.jobs import job, pod_template
from abeyance.systems.queues.aims import Aim
from abeyance.systems.queues.given import Given
from abeyance.systems.queues.quotas import Units, quantity
from abeyance.systems.queues.rows import Row
from abeyance.systems.queues.scenario.bench import Bench, Untried, Wrong, require_flavor, shown
from abeyance.systems.queues.scenario.question import Outcome, Question

RULE = "flavor-nodes"

_MULTIKUEUE = "kueue.x-k8s.io/multikueue"
_ANYWHERE = {"kueue.x-k8s.io/podset-unconstrained-topology": "true"}


class _Site(NamedTuple):
    """Nodes of a flavor that are alike in their taints, and in which of its resources they offer."""

    resources: frozenset[str]
    #: Why a pod with only the flavor's tolerations cannot run there.
    objection: str
    #: They take turns, so that two pods never want the same last GPU.
    nodes: Iterator[Obj]


class Landing(Question):
    column, place = "pods land", 3
    check, claim = "pods-land", "the pods of {} land on a node"
    on_nodes = True

    def __init__(self, bench: Bench, given: Given, aims: Mapping[str, Mapping[str, Aim]], rows: Sequence[Row]) -> None:
        super().__init__(bench, given, aims, rows)
        self._nodes = [each.object for each in bench.all("Node") if given.saved.get("Node", each.name)]
        self._turns = {each["metadata"]["name"]: threading.Lock() for each in self._nodes}
        self._sites: dict[tuple[str, frozenset[str]], list[_Site]] = {}
        self._mistaken = {each.item.subject for each in self.mistakes(given)}

    @classmethod
    def mistakes(cls, given: Given) -> list[Finding]:
        return [each for each in given.review.mistakes if each.rule == RULE]

    def borrows(self, aim: Aim) -> bool:
        # A node's labels and taints can undo the steering, and only a label that differs is sure to hold.
        earlier = map(node_labels, aim.earlier)
        apart = all(any(aim.labels.get(key, value) != value for key, value in each.items()) for each in earlier)
        return not apart or aim.nominal.keys() != self.reach(aim).keys()

    def ask(self, row: Row, aim: Aim) -> Outcome:
        # A pod counts itself, and huge pages come only in whole pages and beside other resources.
        wanted = frozenset(name for name in self.reach(aim) if name != "pods" and not name.startswith("hugepages-"))
        if not wanted:
            if self.reach(aim) or aim.left_out:
                raise Untried(f"flavor {aim.name} has no resource that a pod can ask for by itself")
            return Outcome("", [f"{aim.name}: no quota"])
        if not self.given.saved.has("Node"):
            raise Untried("no nodes were given")
        if self._dispatched(aim):
            raise Untried("its pods run on MultiKueue's workers")
        if not (sites := self._sites_of(aim, wanted)):
            topology = dig(aim.flavor.object, "spec", "topologyName")
            if {aim.flavor.subject, f"Topology {topology}"} & self._mistaken:
                return Outcome(Verdict.FAILED, [f"{aim.name}: FAILED, no node matches"])
            raise Untried(f"none of the given nodes is of flavor {aim.name}")
        self._require_jobs(row)
        missing, has = set(wanted), {}
        while (
            best := max(sites, key=lambda site: (len(site.resources & missing), not site.objection))
        ).resources & missing:
            self._land(row, aim, next(best.nodes), dict.fromkeys(sorted(best.resources), 1))
            missing -= best.resources
            has = {f"nodes for its pods of {aim.name}": ""}
            if best.objection:
                self.notices.append(
                    f"pods of flavor {aim.name} need tolerations of their own: its node {best.objection}"
                )
        if missing:
            why = f"not tried: no node of {aim.name} offers {', '.join(sorted(missing))}"
            return Outcome(Verdict.NOT_RUN, [why], has)
        return Outcome(Verdict.PASSED, [f"{aim.name}: yes"], has)

    def _land(self, row: Row, aim: Aim, node: Obj, amounts: Units) -> None:
        bench, steering = self.bench, aim.steering(node)
        if aim.has_topology and aim.rivals(steering):
            raise Untried(f"flavor {aim.rivals(steering)[0]} comes before {aim.name}, on the same nodes")
        asked = {name: quantity(name, count) for name, count in amounts.items()}
        annotations = _ANYWHERE if aim.has_topology else {}
        template = pod_template(resources={"requests": asked, "limits": asked}, annotations=annotations, **steering)
        with self._turns[node["metadata"]["name"]], self.rivals_full(row, aim, steering):
            body = job(row.local.name, template=template, spec={"suspend": True})
            created = bench.create(row, body, f"{shown(amounts)} of {aim.name}")
            try:
                queued = bench.require(f"{Ref.of(created)} has a Workload", lambda: bench.owned(created, "Workload"))[0]
                bench.wait(f"{Ref.of(queued)} has quota", lambda: workload.reserved(bench.latest(queued)))
                require_flavor(bench.require_reserved(queued, amounts), aim.name, amounts)
                self._pass_checks(queued)
                self._await_pod(created, amounts)
            finally:
                bench.remove(created)

    def _pass_checks(self, queued: Obj) -> None:
        """As the controller of each admission check."""
        bench = self.bench

        def awaited() -> Obj | None:
            now = bench.latest(queued)
            return now if workload.admitted(now) or dig(now, "status", "admissionChecks") else None

        checks = dig(bench.require(f"{Ref.of(queued)} is admitted or checked", awaited), "status", "admissionChecks")
        paths = [f"/status/admissionChecks/{at}/state" for at in range(len(checks or ()))]
        if paths:
            bench.kube.patch(
                Ref.of(queued), [{"op": "add", "path": each, "value": "Ready"} for each in paths], status=True
            )

    def _await_pod(self, created: Obj, amounts: Units) -> None:
        def running() -> bool:
            return any(dig(pod, "status", "phase") == "Running" for pod in self.bench.owned(created, "Pod"))

        if self.bench.wait(f"{Ref.of(created)} runs", running):
            return
        for pod in self.bench.owned(created, "Pod"):
            if (found := condition(pod, "PodScheduled")) and found.get("reason") == "Unschedulable":
                raise Wrong(f"has a pod with {shown(amounts)} that fits no node: {found.get('message')}")
        raise Inconclusive(f"{Ref.of(created)} had no running pod in time")

    def _sites_of(self, aim: Aim, wanted: frozenset[str]) -> list[_Site]:
        if (aim.name, wanted) not in self._sites:
            topology = self.bench.get("Topology", dig(aim.flavor.object, "spec", "topologyName", default=""))
            levels = {each["nodeLabel"] for each in dig(topology, "spec", "levels", default=())}
            alike, tolerant = defaultdict(list), {"tolerations": aim.steering().get("tolerations")}
            for node in self._nodes:
                if aim.labels.items() <= labels_of(node).items() and levels <= labels_of(node).keys():
                    offered = dig(node, "status", "allocatable", default={})
                    resources = frozenset(name for name in wanted if parse_quantity(offered.get(name, 0)))
                    alike[resources, node_objection(tolerant, aim.flavor.object, node)].append(node)
            self._sites[aim.name, wanted] = [_Site(*key, cycle(nodes)) for key, nodes in alike.items()]
        return self._sites[aim.name, wanted]

    def _dispatched(self, aim: Aim) -> bool:
        saved = self.given.saved
        rules = [
            rule for queue in filter(None, [saved.get("ClusterQueue", aim.queue)]) for _, rule in checks_named(queue)
        ]
        checks = (
            saved.get("AdmissionCheck", each["name"])
            for each in rules
            if aim.name in (each.get("onFlavors") or [aim.name])
        )
        return any(dig(each and each.object, "spec", "controllerName") == _MULTIKUEUE for each in checks)

    def _require_jobs(self, row: Row) -> None:
        config, namespace = self.bench.config, self.bench.get("Namespace", row.local.namespace) or {}
        if "batch/job" not in dig(config, "integrations", "frameworks", default=()):
            raise Untried("Kueue's configuration has no batch/job integration")
        rules = rules_of(config.get("managedJobsNamespaceSelector") or {})
        if not all(satisfies(labels_of(namespace), rule) for rule in rules):
            raise Untried("Kueue's managedJobsNamespaceSelector leaves its namespace out")
