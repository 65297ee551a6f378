"""All that is said of a dump."""

from collections import Counter
from collections.abc import Iterator

from abeyance.environments.system import Inspection
from abeyance.scrub import scrub
from abeyance.systems.kueue.incident.dump import Dump, is_dated
from abeyance.systems.kueue.incident.jobs import Jobs
from abeyance.systems.kueue.incident.reason import Reason, Standing
from abeyance.systems.kueue.incident.trials import MOST_WORKLOADS
from abeyance.systems.kueue.saved import Saved
from abeyance.systems.kueue.saved.shapes import GROUP
from abeyance.systems.kueue.saved.words import plural, some

API = f"{GROUP}/v1beta2"
#: All that is read, in the order in which to list it. Leases come first, as the clock.
KINDS = {
    "Lease": "coordination.k8s.io/v1",
    **dict.fromkeys(("Workload", "LocalQueue", "ClusterQueue", "Cohort", "ResourceFlavor", "AdmissionCheck"), API),
    **dict.fromkeys(("Topology", "WorkloadPriorityClass"), API),
    "Job": "batch/v1",
    **dict.fromkeys(("Pod", "Node", "Namespace", "LimitRange"), "v1"),
    "PriorityClass": "scheduling.k8s.io/v1",
    "RuntimeClass": "node.k8s.io/v1",
}
_RESOURCES = ",".join(plural(kind).lower() + (f".{GROUP}" if KINDS[kind] == API else "") for kind in KINDS)
COMMAND = (
    f"{{ kubectl get -A -o yaml --show-managed-fields {_RESOURCES}; echo ---; "
    "kubectl get -n kueue-system -o yaml configmaps,deployments; } > dump.yaml"
)

_NEEDED = ("Workload", "LocalQueue", "ClusterQueue", "ResourceFlavor", "Job", "Pod", "Node", "Namespace")
_MOST_NAMED = 8


def account(saved: Saved, *, refused: tuple[str, ...] | None = None) -> Inspection:
    """`refused` is what a live cluster would not list; for a dump it is None."""
    dump = Dump(saved)
    jobs = Jobs(dump)
    alike: dict[str, tuple[Reason, list[str]]] = {}
    reasons = sorted(jobs.reasons(), key=lambda each: (list(Standing).index(each[1].standing), each[0]))
    for subject, reason in reasons:
        if reason.why:
            alike.setdefault(repr(reason), (reason, []))[1].append(subject)
    lines = [line for reason, subjects in alike.values() for line in _told(reason, subjects)]
    lines += [f"mistake: {each}" for each in dump.review.mistakes]
    lines += [f"notice: {each}" for each in dump.review.notices]
    lines += [f"notice: {each} holds no Kubernetes objects, and was passed over" for each in saved.ignored]
    if jobs.trials.skipped:
        lines.append(f"notice: changes were tried for {MOST_WORKLOADS} sorts of job, and not for {jobs.trials.skipped}")
    if refused is None:
        lacks = list(_lacks(dump))
        lines += [*(f"lacks: {each}" for each in lacks), *([f"  to get it all: {COMMAND}"] if lacks else [])]
    else:
        lines += [f"lacks: {each}" for each in (*refused, *dump.review.lacks, *_settings(saved))]
    statuses = {each.standing.status for _, each in reasons} | {1 for _ in dump.review.mistakes}
    if refused or not (reasons or dump.has("Workload")):
        statuses.add(3)
    lines.append(_totals([each for _, each in reasons], len(dump.review.mistakes)))
    return Inspection(1 if 1 in statuses else max(statuses, default=0), list(map(scrub, lines)))


def _told(reason: Reason, subjects: list[str]) -> Iterator[str]:
    yield f"{reason.standing}: {some(subjects, _MOST_NAMED)}"
    yield f"  why: {reason.why}"
    yield from (f"  {' '.join(each.split())}" for each in reason.notes)
    yield from (f"  {' or' if number else 'fix'}: {each}" for number, each in enumerate(reason.fixes))


def _lacks(dump: Dump) -> Iterator[str]:
    saved = dump.saved
    if absent := [plural(kind) for kind in _NEEDED if not dump.has(kind)]:
        yield ", ".join(absent) + ("; each queue's namespaceSelector is taken to match" if dump.opened else "")
    review = dump.review
    yield from (text for text, kind in zip(review.lacks, review.lacking, strict=True) if plural(kind) not in absent)
    if dump.partial and saved.has("Workload"):
        yield f"Workloads that hold quota in {some(sorted(dump.partial))}; the queues' status gives their total"
    yield from _settings(saved)
    if unsure := [plural(kind) for kind in ("Cohort", "LimitRange") if not dump.has(kind)]:
        yield f"{' and '.join(unsure)}; there are taken to be none"
    if not (saved.has("Lease") and all(map(is_dated, saved.all("ClusterQueue")))):
        yield "Leases and managedFields, which show how long a state has lasted"


def _settings(saved: Saved) -> Iterator[str]:
    if not saved.config:
        yield "Kueue's ConfigMap; its settings are taken to be the defaults"


def _totals(reasons: list[Reason], mistakes: int) -> str:
    counts = Counter(each.standing for each in reasons)
    parts = ", ".join(f"{counts[each]} {each}" for each in Standing if counts[each]) or "none"
    undecided = sum(each.undecided for each in reasons)
    parts += f" ({undecided} undecided by the model)" if undecided else ""
    return f"jobs: {parts}; mistakes in the queues: {mistakes}"
