"""Why the pods of a job that nothing holds are not running."""

from collections import Counter
from collections.abc import Sequence

from abeyance.history import Obj, condition, dig
from abeyance.judge.requests import amounts, pod_requests
from abeyance.systems.kueue.incident.dump import Dump
from abeyance.systems.kueue.incident.reason import Reason, Standing
from abeyance.systems.kueue.invariants.jobs import terminating
from abeyance.systems.kueue.invariants.model.answer import Undecided
from abeyance.systems.kueue.invariants.model.matching import node_objection, supply_objection
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.kinds.queues import node_labels
from abeyance.systems.kueue.saved import Finding, Item
from abeyance.systems.kueue.saved.words import amount, nearest, some


def live(pods: Sequence[Item]) -> list[Item]:
    ended = ("Succeeded", "Failed")
    return [each for each in pods if dig(each.object, "status", "phase") not in ended and not terminating(each.change)]


def why_pods_wait(dump: Dump, pods: Sequence[Item], wl: Item | None) -> Reason:
    """`pods` are live, and there is at least one."""
    idle = [each for each in pods if dig(each.object, "status", "phase") != "Running" or _waits(each.object)]
    if not idle:
        return Reason(Standing.RUNNING)
    pod = min(idle, key=lambda each: bool(dig(each.object, "spec", "nodeName")))
    start = f"{'it is admitted, but ' if wl else ''}pod {pod.name}"
    start += f" (one of {len(idle)} that do not run)" if len(idle) > 1 else ""
    if node := dig(pod.object, "spec", "nodeName"):
        return Reason(Standing.WAITING, f"{start} is on node {node} and {_waits(pod.object) or 'has not started'}")
    if gates := [each["name"] for each in dig(pod.object, "spec", "schedulingGates", default=())]:
        return Reason(Standing.WAITING, f"{start} has the scheduling gate {some(gates)}")
    said = dig(condition(pod.object, "PodScheduled"), "message")
    notes = [f"the scheduler says: {said}"] if said else []
    if finding := wl and _empty_flavor(dump, wl, pod):
        return Reason(Standing.MISTAKE, f"{start} has no node: {finding.cause}", [_mended(dump, finding, pod)], notes)
    if not dump.saved.has("Node"):
        return Reason(Standing.UNKNOWN, f"{start} has no node, and the dump lacks Nodes", notes=notes)
    key = ("placing", str([dig(pod.object, "spec", each) for each in ("nodeSelector", "affinity", "tolerations")]))
    requests = pod_requests(pod.object["spec"])
    why, fix = dump.state.lasting((key, str(requests)), lambda: _unplaced(dump, pod.object["spec"]))
    return Reason(Standing.WAITING, f"{start} has no node: {why}", [fix] if fix else [], notes)


def empty_flavors(dump: Dump, wl: Item) -> list[Finding]:
    flavors = (dump.saved.get("ResourceFlavor", name) for name in sorted(workload.flavors(wl.object)))
    return [each for each in dump.mistakes_in(*flavors) if each.rule == "flavor-nodes"]


def _empty_flavor(dump: Dump, wl: Item, pod: Item) -> Finding | None:
    """Of its own pod set."""
    selected = dig(pod.object, "spec", "nodeSelector", default={}).items()
    return next((each for each in empty_flavors(dump, wl) if node_labels(each.item.change).items() <= selected), None)


def _mended(dump: Dump, finding: Finding, pod: Item) -> str:
    """The pods keep the selector that they were given, so a corrected flavor reaches only a new admission."""
    key, spec = str(finding.path[-1]), pod.object["spec"]
    mended = spec | {"nodeSelector": spec["nodeSelector"] | {key: finding.nearest}}
    if finding.nearest and (nodes := _suitable(dump, mended)[0]):
        change = f"in {finding.item.subject}, change {spec['nodeSelector'][key]} to {finding.nearest}"
        return f"{change}, and submit the job again; its pods then suit {some(each.name for each in nodes)}"
    return f"add nodes with the labels of {finding.item.subject}, or correct those and submit the job again"


def _waits(pod: Obj) -> str:
    """A container's message may quote an image's login or a variable, so only its reason is given."""
    for part in ("initContainerStatuses", "containerStatuses"):
        for each in dig(pod, "status", part, default=()):
            if reason := dig(each, "state", "waiting", "reason"):
                return f"its container {each.get('name')} waits: {reason}"
    return ""


def _unplaced(dump: Dump, spec: Obj) -> tuple[str, str]:
    """Why, and what would help."""
    selector = dig(spec, "nodeSelector", default={})
    for key, value in selector.items():
        if value not in (values := dump.supply.labelled.get(key, {})):
            near = nearest(value, values)
            return f"none has {key}={value}, which it selects", f"select {key}={near}" if near else "add such a node"
    suitable, objections = _suitable(dump, spec)
    if suitable:
        why = f"{some(each.name for each in suitable)} would suit it when empty"
        return why, "wait for pods there to finish, or add such a node"
    if not objections:
        return "none has all the labels that it selects", "add such a node"
    parts = (f"{count} {'node' if count == 1 else 'nodes each'} {text}" for text, count in objections.most_common(3))
    return "; ".join(parts), "change that, in the pods or in a node"


def _suitable(dump: Dump, spec: Obj) -> tuple[list[Item], Counter[str]]:
    """The nodes that it selects and could run on if they were empty, and the objections to the rest."""
    nodes, objections, requests = [], Counter[str](), pod_requests(spec)
    for node in dump.supply.matching(dig(spec, "nodeSelector", default={})):
        has = amounts(dig(node.object, "status", "allocatable"))
        small = (f"has less than {amount(each)} {name}" for name, each in requests.items() if each > has.get(name, 0))
        try:
            objection = supply_objection(node.object, {}) or node_objection(spec, {}, node.object) or next(small, "")
        except Undecided:
            objection = ""
        if objection:
            objections[objection] += 1
        else:
            nodes.append(node)
    return nodes, objections
