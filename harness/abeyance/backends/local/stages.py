"""kwok's configuration: the stages that every cluster has, and those that a topology's rules for pods add.

A stage chooses its pods and its delay in jq. What a user wrote goes into that only as JSON, so it stays text.
"""

import json
import re
from collections.abc import Iterator, Sequence

from abeyance.backends.base import SCENARIO_LABEL
from abeyance.backends.pod_rules import Ending, Match, PodRule
from abeyance.history import Obj
from abeyance.paths import CLUSTERS

#: Scenarios end their own pods.
_RUNNING = f'.status.phase == "Running" and .spec.nodeSelector["{SCENARIO_LABEL}"] == null'
_GRACE = "(.metadata.deletionGracePeriodSeconds // 0)"
_KILLED = 137
_ENDED = """\
phase: %(phase)s
conditions:
{{ range list "ContainersReady" "Ready" }}
  - {type: {{ . }}, status: "False", reason: %(condition)s, lastTransitionTime: "{{ Now }}"}
{{ end }}
containerStatuses:
{{ range .spec.containers }}
  - name: {{ Quote .name }}
    image: {{ Quote .image }}
    ready: false
    started: false
    state: {terminated: {exitCode: %(status)d, reason: %(reason)s, finishedAt: "{{ Now }}"}}
{{ end }}
"""


def stages_for(rules: Sequence[PodRule]) -> str:
    added = (json.dumps(stage) + "\n" for index in range(len(rules)) for stage in _stages(rules, index))
    return "---\n".join([(CLUSTERS / "local" / "stages.yaml").read_text(), *added])


def _stages(rules: Sequence[PodRule], index: int) -> Iterator[Obj]:
    rule, name = rules[index], f"rule-{index + 1}"
    chosen = [_RUNNING, _matches(rule.match), *(f"{_matches(each.match)} | not" for each in rules[:index])]
    if ends := rule.ends:
        # Under any other policy a kubelet would start the containers again, and the pod would go on.
        policies = ["Never"] if ends.status else ["Never", "OnFailure"]
        tests = [*chosen, ".metadata.deletionTimestamp == null", f".spec.restartPolicy | IN({json.dumps(policies)}[])"]
        yield _stage(f"{name}-ends", tests, _left(ends.milliseconds, ".status.startTime | fromdate"), ends.status)
    if stops := rule.stops:
        tests = [*chosen, ".metadata.deletionTimestamp != null"]
        deleted, in_time = f"(.metadata.deletionTimestamp | fromdate) - {_GRACE}", _in_time(stops)
        yield _stage(f"{name}-stops", [*tests, in_time], _left(stops.milliseconds, deleted), stops.status, weight=1)
        late = [*tests, f"{in_time} | not"]
        yield _stage(f"{name}-is-killed", late, _left(f"{_GRACE} * 1000", deleted), _KILLED, weight=1)


def _in_time(stops: Ending) -> str:
    return f"{_GRACE} * 1000 >= {stops.milliseconds}"


def _matches(match: Match) -> str:
    image = "^" + ".*".join(map(re.escape, match.image.split("*"))) + "$"
    words = f"{json.dumps(match.args)} - (.command // []) - (.args // []) == []"
    labels = (f".metadata.labels[{json.dumps(key)}] == {json.dumps(value)}" for key, value in match.labels.items())
    return (
        "("
        + " and ".join([f"any(.spec.containers[]; (.image | test({json.dumps(image)})) and {words})", *labels])
        + ")"
    )


def _left(milliseconds: int | str, since: str) -> str:
    """kwok begins a delay anew at each change of the pod, so the pod's own time, which is cut to a second, caps it."""
    cap = f"(({since}) + 1 - now) * 1000 + {milliseconds}"
    return f'[([{milliseconds}, {cap}] | min), 0] | max | floor | tostring + "ms"'


def _stage(name: str, tests: Sequence[str], delay: str, status: int, *, weight: int = 0) -> Obj:
    words = ("Failed", "PodFailed", "Error") if status else ("Succeeded", "PodCompleted", "Completed")
    template = _ENDED % {"status": status, **dict(zip(("phase", "condition", "reason"), words, strict=True))}
    key = " and ".join(f"({each})" for each in tests) + " | tostring"
    spec = {
        "resourceRef": {"apiGroup": "v1", "kind": "Pod"},
        "selector": {"matchExpressions": [{"key": key, "operator": "In", "values": ["true"]}]},
        "weight": weight,
        "delay": {"durationFrom": {"jq": {"expression": delay}}},
        "next": {"statusTemplate": template},
    }
    return {"apiVersion": "kwok.x-k8s.io/v1alpha1", "kind": "Stage", "metadata": {"name": name}, "spec": spec}
