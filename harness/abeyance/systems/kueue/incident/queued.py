"""Why a Workload is not admitted."""

from abeyance.history import condition, dig, is_true
from abeyance.systems.kueue.incident.dump import GRACE, Dump, is_dated
from abeyance.systems.kueue.incident.reason import Reason, Standing
from abeyance.systems.kueue.incident.trials import Trials
from abeyance.systems.kueue.invariants.model import Answer, decide
from abeyance.systems.kueue.invariants.model.nodes import queues_on_nodes
from abeyance.systems.kueue.invariants.model.state import epoch
from abeyance.systems.kueue.kinds import workload
from abeyance.systems.kueue.saved import Finding, Item
from abeyance.systems.kueue.saved.mistakes import checks_named, flavors_named
from abeyance.systems.kueue.saved.words import some

#: What an obstacle outside the dump, such as a LimitRange, would not have made Kueue write.
_ABOUT_QUOTA = "couldn't assign flavors"


def why_unadmitted(dump: Dump, trials: Trials, wl: Item) -> Reason:
    said = _said(wl)
    notes = [*([f"Kueue says: {said}"] if said else []), *_history(wl)]
    needed, absent = _needed(dump, wl)
    if not workload.reserved(wl.object):
        if mistake := _mistake(dump, wl, needed):
            cause, fix = mistake
            return Reason(Standing.MISTAKE, cause, trials.fixes(wl.change, decide(dump.state, wl.change)) or [fix])
        if absent and workload.active(wl.object):
            return Reason(Standing.UNKNOWN, f"the dump lacks {some(absent)}", notes=notes)
    answer = decide(dump.state, wl.change)
    if answer.cannot:
        if workload.reserved(wl.object):
            return Reason(Standing.WAITING, answer.reason, _checkers(dump, wl), notes)
        fixes = trials.fixes(wl.change, answer)
        if trials.never_fits(wl.change, answer):
            notes.insert(0, "waiting will not help: it would not fit if nothing else ran")
        return Reason(Standing.WAITING, answer.reason, fixes, notes)
    if not answer.must:
        why = f"the model cannot tell whether it fits, because {answer.reason}"
        return Reason(Standing.WAITING if said else Standing.UNKNOWN, why, notes=notes, undecided=True)
    return _overdue(dump, wl, needed, answer, notes)


def _checkers(dump: Dump, wl: Item) -> list[str]:
    open_ = (each for each in dig(wl.object, "status", "admissionChecks", default=()) if each["state"] != "Ready")
    checks = filter(None, (dump.saved.get("AdmissionCheck", each["name"]) for each in open_))
    names = some(dig(each.object, "spec", "controllerName", default=each.name) for each in checks)
    return [f"wait for the controller {names} to pass it, or read its log"] if names else []


def _said(wl: Item) -> str:
    refusal = condition(wl.object, "QuotaReserved")
    return str(refusal.get("message") or "") if refusal and refusal["status"] == "False" else ""


def _history(wl: Item) -> list[str]:
    checks = dig(wl.object, "status", "admissionChecks", default=())
    lines = [
        f"the admission check {each['name']} says: {each['message']}"
        for each in checks
        if each["state"] != "Ready" and each.get("message")
    ]
    if (evicted := condition(wl.object, "Evicted")) and evicted["status"] == "True":
        detail = dig(condition(wl.object, "Preempted"), "reason") if is_true(wl.object, "Preempted") else ""
        cause = ", ".join(filter(None, (evicted.get("reason"), detail)))
        lines.append(f"it was evicted at {evicted.get('lastTransitionTime')} ({cause})")
    return lines


def _needed(dump: Dump, wl: Item) -> tuple[list[Item], list[str]]:
    """The objects on its way to admission that are here, and those that are not."""
    found: list[Item] = []
    absent: list[str] = []

    def look(kind: str, name: str, namespace: str = "") -> Item | None:
        if item := dump.saved.get(kind, name, namespace):
            found.append(item)
        elif name:
            absent.append(f"{kind} {name}")
        return item

    local = look("LocalQueue", dig(wl.object, "spec", "queueName", default=""), wl.namespace)
    if queue := local and look("ClusterQueue", dig(local.object, "spec", "clusterQueue", default="")):
        for flavor in filter(None, [look("ResourceFlavor", name) for _, name in flavors_named(queue)]):
            look("Topology", dig(flavor.object, "spec", "topologyName", default=""))
        for _, rule in checks_named(queue):
            look("AdmissionCheck", rule["name"])
        found += filter(None, (dump.saved.get("Cohort", each) for each in dump.state.cohorts_above(queue.name)))
    return found, absent


def _mistake(dump: Dump, wl: Item, needed: list[Item]) -> tuple[str, str] | None:
    """Its cause and its fix."""
    name = dig(wl.object, "spec", "queueName", default="")
    if name and not needed:
        said = _said(wl)
        denied = "LocalQueue" in said and "exist" in said
        if denied or "LocalQueue" in dump.saved.listed or (dump.has("LocalQueue") and not said):
            return f"it names LocalQueue {wl.namespace}/{name}, which does not exist", "create it, or name another"
    finding = next((each for each in dump.mistakes_in(*needed) if _keeps_out(each)), None)
    return (finding.cause, finding.fix) if finding else None


def _keeps_out(finding: Finding) -> bool:
    """A flavor with no nodes keeps nothing out, nor does a slip in what only refines a queue."""
    if finding.rule == "reference":
        return finding.item.kind != "Cohort" and "onFlavors" not in finding.path
    return finding.rule in ("namespace", "cycle")


def _overdue(dump: Dump, wl: Item, needed: list[Item], answer: Answer, notes: list[str]) -> Reason:
    why = f"it should be admitted, because {answer.reason}"
    if doubt := _doubt(dump, wl, needed):
        return Reason(Standing.UNKNOWN, f"{why}; but {doubt}", notes=notes)
    fix = "see that Kueue's controller runs, and read its log; a restart makes it try every Workload again"
    return Reason(Standing.STUCK, f"{why}, and nothing has changed for over {GRACE} s", [fix], notes)


def _doubt(dump: Dump, wl: Item, needed: list[Item]) -> str:
    """Why Kueue may be right all the same, or the empty string."""
    saved, state, said = dump.saved, dump.state, _said(wl)
    recent = f"that may have been so for less than {GRACE} s: take another dump"
    requeue = dig(wl.object, "status", "requeueState", "requeueAt")
    if not dump.settled_for(wl) or (requeue and epoch(requeue) + GRACE > (state.now or 0)):
        return recent
    if not saved.config:
        return "Kueue's settings may forbid it, and the dump lacks them"
    if workload.reserved(wl.object):
        return "" if is_dated(wl) else "without managedFields the dump does not show since when"
    name = state.destination(wl.change)
    tree = list(filter(None, (saved.get("ClusterQueue", each) for each in state.relatives(name))))
    if name in dump.opened:
        return "its namespace may not be selected, and the dump lacks Namespaces"
    if not all(map(dump.counts_agree, tree)):
        return "the status of its cohort's queues does not agree with the Workloads in the dump"
    if not all(map(is_dated, tree)):
        return "without managedFields the dump does not show since when"
    if not dump.whole or (said and _ABOUT_QUOTA not in said):
        return "something that the dump lacks may keep it out"
    if name in queues_on_nodes(state):
        return "a pod that has just left a node would leave no trace"
    rivals = [dump.by_uid[each.wl.uid] for queue in tree for each in state.holders[queue.name].values()]
    if dig(saved.config, "waitForPodsReady", "blockAdmission"):
        rivals += (*saved.all("ClusterQueue"), *saved.all("Workload"))
    around = [*saved.all("Cohort"), *filter(None, [saved.get("Namespace", wl.namespace)])]
    around += (each for each in saved.all("LimitRange") if each.namespace == wl.namespace)
    return "" if dump.settled_for(wl, *needed, *tree, *rivals, *around) else recent
