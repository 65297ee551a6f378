"""Selectors, affinity and taints, by Kubernetes' rules. An objection is a clause; the empty string is none."""

from collections.abc import Iterable, Mapping

from abeyance.history import Obj, dig, is_true
from abeyance.systems.kueue.invariants.model.answer import Undecided

Labels = Mapping[str, str]


def labels_of(obj: Obj) -> Labels:
    labels: Labels = dig(obj, "metadata", "labels", default={})
    return labels


def rules_of(selector: Obj) -> list[Obj]:
    """A label selector as a list of requirements."""
    exact = dig(selector, "matchLabels", default={}).items()
    return [{"key": k, "operator": "In", "values": [v]} for k, v in exact] + (selector.get("matchExpressions") or [])


def satisfies(labels: Labels, rule: Obj) -> bool:
    value, values = labels.get(rule["key"]), rule.get("values") or []
    match rule["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" as operator:
            try:
                lead = int(value or "") - int(values[0])
            except (ValueError, IndexError):
                return False
            return lead > 0 if operator == "Gt" else lead < 0
    raise Undecided(f"the model lacks the selector operator {rule['operator']}")


def flavor_objection(pod: Obj, flavor: Obj) -> str:
    """Why pods of this spec cannot use a ResourceFlavor. A label that it does not set may be on any of its nodes."""
    spec = flavor.get("spec") or {}
    labels = spec.get("nodeLabels") or {}
    if objection := _taint_objection(spec.get("nodeTaints"), pod, flavor):
        return objection
    for key, value in dig(pod, "nodeSelector", default={}).items():
        if labels.get(key, value) != value:
            return f"has {key}={labels[key]}, and the pods select {value}"
    terms = ([rule for rule in term.get("matchExpressions") or () if rule["key"] in labels] for term in _terms(pod))
    if _terms(pod) and not any(all(satisfies(labels, rule) for rule in rules) for rules in terms):
        return "does not match the pods' node affinity"
    return ""


def supply_objection(node: Obj, flavor: Obj) -> str:
    """Why a Node gives a ResourceFlavor no capacity."""
    if not dig(flavor, "spec", "nodeLabels", default={}).items() <= labels_of(node).items():
        return "lacks the flavor's labels"
    if not is_true(node, "Ready"):
        return "is not ready"
    return "is cordoned" if dig(node, "spec", "unschedulable") else ""


def node_objection(pod: Obj, flavor: Obj, node: Obj) -> str:
    """Why pods of this spec cannot run on a Node, given the tolerations that their flavor adds."""
    labels, fields = labels_of(node), {"metadata.name": node["metadata"]["name"]}
    if objection := _taint_objection(dig(node, "spec", "taints"), pod, flavor):
        return objection
    for key, value in dig(pod, "nodeSelector", default={}).items():
        if labels.get(key) != value:
            return f"lacks {key}={value}, which the pods select"
    for term in _terms(pod):
        met = [satisfies(labels, rule) for rule in term.get("matchExpressions") or ()]
        met += [satisfies(fields, rule) for rule in term.get("matchFields") or ()]
        if met and all(met):
            return ""
    return "does not match the pods' node affinity" if _terms(pod) else ""


def _terms(pod: Obj) -> list[Obj]:
    required = dig(pod, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return list(dig(required, "nodeSelectorTerms", default=()))


def _taint_objection(taints: Iterable[Obj] | None, pod: Obj, flavor: Obj) -> str:
    tolerations = [*dig(pod, "tolerations", default=()), *dig(flavor, "spec", "tolerations", default=())]
    for taint in taints or ():
        if taint["effect"] != "PreferNoSchedule" and not any(_tolerates(each, taint) for each in tolerations):
            return f"has the taint {taint['key']}:{taint['effect']}, which the pods do not tolerate"
    return ""


def _tolerates(toleration: Obj, taint: Obj) -> bool:
    if any(toleration.get(field) and toleration[field] != taint[field] for field in ("key", "effect")):
        return False
    operator = toleration.get("operator") or "Equal"
    if operator not in ("Equal", "Exists"):
        raise Undecided(f"the model lacks the toleration operator {operator}")
    return operator == "Exists" or (toleration.get("value") or "") == (taint.get("value") or "")
