"""A reservation is as large as what the job asks for."""

import itertools
from collections.abc import Iterator
from fractions import Fraction

from abeyance.history import Change, Header, Obj, Violation, World, dig
from abeyance.judge.quantity import format_quantity
from abeyance.judge.requests import Amounts, amounts, pod_requests
from abeyance.systems.kueue.invariants.charges import by_pod_limit, charged, comparable
from abeyance.systems.kueue.invariants.checker import DOCS, named, newly_reserved
from abeyance.systems.kueue.invariants.jobs import PREBUILT, JobChecker, elastic, mark
from abeyance.systems.kueue.kinds import workload


class UsageEqualsRequests(JobChecker):
    """Reserved usage is requests times count, after defaults, exclusions, transformations and partial admission. The
    Workload asks for what its job does.
    """

    id = "usage-equals-requests"
    claim = "the quota reserved for a job equals what its pods request"
    source = f"{DOCS}/concepts/workload/#resource-requests"
    exceptions = (
        "Several LimitRanges in a namespace; RuntimeClass overhead; resource claims; resources that "
        "`IgnoreUndeclared` ignores, or that are charged under a device class mapping. Prebuilt and elastic Workloads "
        "are not compared with their job."
    )
    remembers = frozenset({"Workload", "LimitRange", "ClusterQueue"})

    def __init__(self, header: Header, world: World) -> None:
        super().__init__(header, world)
        self.remember_jobs()

    def step(self, change: Change, before: Change | None) -> Iterator[Violation]:
        if not newly_reserved(change, before):
            return
        names = self.seen["LimitRange"].names(change.cluster, change.namespace)
        specs = [dig(each, "template", "spec", default={}) for each in change.object["spec"]["podSets"]]
        # Which of several LimitRanges supplies a default is undefined.
        if len(names) > 1 or not all(map(_self_contained, specs)):
            return
        ranges = self.seen["LimitRange"].states(change.cluster, names[0], change.namespace) if names else [None]
        versions = self.seen["Workload"].like(change)
        self.count(change)
        errors = (self._error(change, asked.object, limits) for asked, limits in itertools.product(versions, ranges))
        if (error := next(errors)) and all(errors) and self.first(change):
            yield self.violation(
                f"{named(change)} reserved something other than it requests:",
                versions[0].line(error[0]),
                change.line(error[1]),
            )
        for job in self.owners(change):
            if not self._described_by(job, versions) and self.first(change):
                asks = {name: (size, pod_requests(spec)) for name, (size, spec) in self._pod_sets(job).items()}
                yield self.violation(
                    f"{named(change)} reserved quota for something other than its job:",
                    job.line(f"asks for {_shape_text(asks)}"),
                    change.line(f"reserved for {_shape_text(_shape(change.object))}"),
                )

    def _error(self, wl: Change, asked: Obj, limit_range: Change | None) -> tuple[str, str] | None:
        """What was asked and what was reserved, for the first pod set in which they differ."""
        rules = dig(self.config(wl.cluster), "resources", default={})
        assigned = {each["name"]: each for each in workload.assignments(wl.object)}
        for pod_set in asked["spec"]["podSets"]:
            name = pod_set["name"]
            size = workload.pods_assigned(wl.object, assigned[name]) if name in assigned else 0
            needed = workload.pods_needed(asked, name)
            if not min(pod_set.get("minCount", needed), needed) <= size <= pod_set.get("count", 1):
                return f"pod set {name} has {needed} pods", f"reserved for {size}"
            each_pod = pod_requests(pod_set["template"]["spec"], limit_range.object if limit_range else None)
            expected = {resource: amount * size for resource, amount in charged(each_pod, rules).items()}
            actual = amounts(dig(assigned, name, "resourceUsage"))
            if "pods" in actual:
                expected["pods"] = Fraction(size)
            queues = [each.object for each in self.cluster_queues(wl)]
            expected, actual = comparable(expected, actual, rules, queues)
            if _nonzero(expected) != _nonzero(actual):
                negative = {resource: amount * size for resource, amount in each_pod.items() if amount < 0}
                remark = " (a negative request counts as 0)" if negative else ""
                remark += by_pod_limit(pod_set["template"]["spec"])
                return f"pod set {name} requests {_text(expected | negative)}{remark}", f"reserved {_text(actual)}"
        return None

    def _pod_sets(self, job: Change) -> dict[str, tuple[int, Obj]]:
        return dict(self.kinds[job.kind].pod_sets(job.object) or {})

    def _described_by(self, job: Change, workloads: list[Change]) -> bool:
        # A prebuilt Workload is its author's word, and Kueue finishes it if it turns out to be wrong.
        if not self._pod_sets(job) or mark(job, PREBUILT) or elastic(job) or not self.queued(job):
            return True
        shapes = [_shape(each.object) for each in workloads]
        return any(
            {name: (size, pod_requests(spec)) for name, (size, spec) in self._pod_sets(version).items()} in shapes
            for version in (job, *self.seen[job.kind].like(job))  # Its status may say what its spec does not.
        )


def _self_contained(spec: Obj) -> bool:
    """Whether the pod's demand can be told without RuntimeClasses and device claims, which a history lacks."""
    return not spec.get("resourceClaims") and bool(spec.get("overhead") or not spec.get("runtimeClassName"))


def _shape(wl: Obj) -> dict[str, tuple[int, Amounts]]:
    pod_sets = wl["spec"]["podSets"]
    return {each["name"]: (each.get("count", 1), pod_requests(each["template"]["spec"])) for each in pod_sets}


def _nonzero(values: Amounts) -> Amounts:
    return {name: amount for name, amount in values.items() if amount}


def _text(values: Amounts) -> str:
    return ", ".join(f"{name}={format_quantity(amount)}" for name, amount in sorted(values.items())) or "nothing"


def _shape_text(shape: dict[str, tuple[int, Amounts]]) -> str:
    return "; ".join(f"{size} x {_text(requests)} ({name})" for name, (size, requests) in shape.items())
