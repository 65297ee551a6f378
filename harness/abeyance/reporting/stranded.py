"""What a watched command left undone. It changes no verdict, but a pass must not hide it."""

from collections import defaultdict
from collections.abc import Iterable

from abeyance.environments.system import systems
from abeyance.history import Change, Header, Record, World, condition, dig
from abeyance.reporting.text import first_of

_NAMED, _REASONS = 3, 10
_FAKE_PODS = (
    "pods on this backend run no program and never end by themselves; "
    'annotate one with abeyance.dev/exit: "0" to make it succeed, or another number to make it fail'
)


def stranded(header: Header, records: Iterable[Record], world: World, *, expected_pods_to_end: bool) -> list[str]:
    """Sentences about the final state, `world`. `expected_pods_to_end` is for a command that failed on fake pods."""
    pods = [pod for cluster in header.clusters for pod in world.all(cluster, "Pod") if pod.op != "found"]
    left = [each for system in systems() for each in system.stranded(header, world)]
    for pod in pods:
        if dig(scheduled := condition(pod.object, "PodScheduled"), "reason") == "Unschedulable":
            left.append((pod, f"no node takes it: {dig(scheduled, 'message', default='no reason is given')}"))
    alike = defaultdict(list)
    for subject, why in left:
        place = f" (cluster {subject.cluster})" if len(header.clusters) > 1 else ""
        alike[why].append(f"{subject.kind} {subject.namespace}/{subject.name}{place}")
    lines = [f"still waiting at the end: {first_of(names, _NAMED)}: {why}" for why, names in alike.items()]
    if len(lines) > _REASONS:
        lines[_REASONS:] = [f"still waiting at the end: more, for {len(lines) - _REASONS} other reasons"]
    made = (each for each in records if isinstance(each, Change) and each.kind == "Pod" and each.op != "found")
    if not any(_phase(each) in ("Running", "Succeeded", "Failed") for each in made):
        lines.append("nothing ran: no pod started while the command was watched")
    if expected_pods_to_end and any(_phase(each) == "Running" for each in pods):
        lines.append(f"the command failed while pods were running: {_FAKE_PODS}")
    return lines


def _phase(pod: Change) -> object:
    return dig(pod.object, "status", "phase")
