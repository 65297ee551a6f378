"""What a pod costs in quota, under the `resources` of Kueue's Configuration."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from abeyance.history import Obj
from abeyance.judge.requests import Amounts, amounts
from abeyance.systems.kueue.kinds.queues import written_quotas


def charged(requests: Amounts, rules: Obj) -> Amounts:
    """One pod's requests as the configuration counts them, in whole units (thousandths for CPU) and never below 0."""
    excluded = tuple(rules.get("excludeResourcePrefixes") or ())
    inputs = {name: amount for name, amount in requests.items() if not name.startswith(excluded)}
    transformations = {each["input"]: each for each in rules.get("transformations") or ()}
    kept: Amounts = {}
    made: Amounts = defaultdict(Fraction)
    for name, amount in inputs.items():
        rule = transformations.get(name, {})
        for output, factor in amounts(rule.get("outputs")).items():
            made[output] += amount * factor * inputs.get(rule.get("multiplyBy", ""), 1)
        if rule.get("strategy") != "Replace":
            kept[name] = amount
    # A negative output offsets other outputs, but not what the pod itself asks for.
    total = {name: max(kept.get(name, 0), 0) + max(made.get(name, 0), 0) for name in kept | made}
    steps = {name: 1000 if name == "cpu" else 1 for name in total}
    return {name: Fraction(math.ceil(total[name] * step), step) for name, step in steps.items()}


def comparable(asked: Amounts, reserved: Amounts, rules: Obj, queues: Sequence[Obj]) -> tuple[Amounts, Amounts]:
    """Both, without what may lawfully be left unreserved in any of these ClusterQueues, or go by another name."""
    if rules.get("quotaCheckStrategy") == "IgnoreUndeclared":
        covered = [{name for (_, name), _ in written_quotas(each)} for each in queues] or [set()]
        asked = {name: n for name, n in asked.items() if name in reserved or all(name in each for each in covered)}
    # Only DeviceClasses, which a history lacks, say which extended resource is charged under which mapping.
    mapped = {each["name"] for each in rules.get("deviceClassMappings") or ()} & reserved.keys()
    renamed = {name for name in asked if "/" in name and name not in reserved}
    if mapped and renamed:
        asked = {name: n for name, n in asked.items() if name not in mapped | renamed}
        reserved = {name: n for name, n in reserved.items() if name not in mapped}
    return asked, reserved


def by_pod_limit(spec: Obj) -> str:
    """A remark on a pod that states an amount only as a limit on the whole pod, or the empty string."""
    own = spec.get("resources") or {}
    return " (by a pod-level limit)" if (own.get("limits") or {}).keys() - (own.get("requests") or {}).keys() else ""
