"""Holds: the API server refuses one chosen write until the scenario lets go, so a race's window stays open.

The API server takes up to a second to load a ValidatingAdmissionPolicy or its binding, but sees a namespace's labels
at once. So each kind of write has one standing policy, which does nothing until a namespace has its label.
"""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from abeyance import timeouts
from abeyance.backends.sweep import HOLD_PREFIX
from abeyance.errors import Inconclusive
from abeyance.history import Obj, dig
from abeyance.judge.job_kind import job_kind
from abeyance.kube import ApiError, Ref, tolerating
from abeyance.recorder import SCENARIO_USER
from abeyance.recorder.audit import AuditLog
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.handle import Handle
from abeyance.scenario.polling import look_until

REFUSAL = "refused by hold "


@dataclass(frozen=True)
class Write:
    """A write to hold. `when` is a CEL expression over `object` and `oldObject`."""

    text: str
    kind: str
    operation: Literal["CREATE", "UPDATE", "DELETE"]
    when: str = "true"
    status: bool = False


def unsuspending(kind: str) -> Write:
    """Any update that resumes a suspended job of this kind. Its status can still be written."""
    flag = "".join(f".?{key}" for key in job_kind(kind).suspend_path) + ".orValue(false)"
    return Write(f"unsuspending a {kind}", kind, "UPDATE", f"oldObject{flag} && !object{flag}")


def updating_status(kind: str, **fields: str | int | bool) -> Write:
    """A write to the status of this kind; with `fields`, only one that leaves them at these values."""
    tests = [f"object.?status.?{key} == optional.of({json.dumps(value)})" for key, value in fields.items()]
    values = "".join(f", {key}={value}" for key, value in fields.items())
    return Write(f"updating a {kind}'s status{values}", kind, "UPDATE", " && ".join(tests) or "true", status=True)


def creating(kind: str) -> Write:
    """The creation of any object of this kind, such as "Pod"."""
    return Write(f"creating a {kind}", kind, "CREATE")


class Hold:
    """A hold in force."""

    def __init__(self, cluster: Cluster, write: Write) -> None:
        self.cluster, self.write, self.id = cluster, write, uuid.uuid4().hex[:8]
        self._mark = REFUSAL + self.id
        log = cluster.session.lease.backend.audit_log(cluster.name)
        self._audit = AuditLog(log, self._mark) if log else None

    def refusals(self) -> int:
        """How many writes of controllers it has refused: by the audit log, or without one, by the operators' logs."""
        if self._audit:
            return sum(dig(each, "user", "username") != SCENARIO_USER for each in self._audit.entries())
        operators = (self.cluster.operator(name) for name in self.cluster.info.components)
        return sum(each.log().count(self._mark) for each in operators)

    def await_refusal(self, *, within: float = timeouts.CLAIM) -> None:
        """Return once a controller has tried the write. Raises Inconclusive if none does."""
        text = f"the hold on {self.write.text}"
        with self.cluster.session.findings.claiming(f"{text} refuses a write"):
            otherwise = f"{text} refused nothing, so its window may never have opened"
            look_until(self.cluster, self.refusals, within, otherwise)


@contextmanager
def hold(cluster: Cluster, write: Write) -> Iterator[Hold]:
    """Have the API server refuse `write` in the scenario's namespace, for the block.

    A dry run proves the hold in force before the block, and lifted after it, however the block ends. One that has
    refused nothing by then makes the scenario inconclusive. A refused controller backs off: `nudge` it afterwards.
    """
    session, held = cluster.session, Hold(cluster, write)
    name = HOLD_PREFIX + hashlib.sha256(json.dumps(_rules(write, "")).encode()).hexdigest()[:12]
    data = {"id": held.id, "kind": "hold"}
    session.recording.note("hold", f"hold {write.text}", cluster.name, **data)
    try:
        with session.claiming(f"hold {write.text}"):
            _install(cluster, name, write)
            _switch(cluster, name, held.id)
        yield held
        held.await_refusal(within=timeouts.PROMPT)
    finally:
        with session.claiming(f"release {write.text}"):
            _switch(cluster, name, None)
        session.recording.note("released", f"release {write.text}", cluster.name, **data)


def nudge(subject: Handle) -> None:
    """Wake the object's controllers with an annotation. Never nudge the object whose own wake-up is under test."""
    cluster = subject.cluster
    cluster.session.recording.note("nudge", f"nudge {subject}", cluster.name)
    touch = {"metadata": {"annotations": {"abeyance.dev/nudge": uuid.uuid4().hex[:8]}}}
    cluster.wrote(cluster.kube.patch(subject.ref, touch))


def _install(cluster: Cluster, name: str, write: Write) -> None:
    metadata = {"name": name, "labels": {"app.kubernetes.io/managed-by": "abeyance"}}
    specs = {
        "ValidatingAdmissionPolicy": _rules(write, name),
        "ValidatingAdmissionPolicyBinding": {"policyName": name, "validationActions": ["Deny"]},
    }
    for kind, spec in specs.items():
        obj = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec}
        try:
            with tolerating(409):
                cluster.kube.create(obj)
        except ApiError as error:
            raise Inconclusive(f"could not hold {write.text}: {error.message}") from None


def _rules(write: Write, name: str) -> Obj:
    """The policy also refuses a ConfigMap of its own name: a probe that works while webhooks are down."""

    def rule(operation: str, resource: str) -> Obj:
        everywhere = {"apiGroups": ["*"], "apiVersions": ["*"], "scope": "Namespaced"}
        return {**everywhere, "operations": [operation], "resources": [resource]}

    held = (
        f"request.kind.kind == {json.dumps(write.kind)} && request.operation == '{write.operation}' && ({write.when})"
    )
    return {
        "matchConstraints": {
            "namespaceSelector": {"matchExpressions": [{"key": _label(name), "operator": "Exists"}]},
            "resourceRules": [rule(write.operation, "*/status" if write.status else "*"), rule("CREATE", "configmaps")],
        },
        "validations": [
            {
                "expression": f"!(request.?name == optional.of('{name}') || {held})",
                "messageExpression": f"'{REFUSAL}' + namespaceObject.metadata.labels['{_label(name)}']",
                "reason": "Forbidden",
            }
        ],
    }


def _switch(cluster: Cluster, name: str, hold_id: str | None) -> None:
    namespace = Ref("v1", "Namespace", cluster.namespace)
    cluster.wrote(cluster.kube.patch(namespace, {"metadata": {"labels": {_label(name): hold_id}}}))
    probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": cluster.namespace}}

    def in_force() -> bool:
        try:
            cluster.kube.create(probe, dry_run=True)
        except ApiError as error:
            if f"ValidatingAdmissionPolicy '{name}'" not in error.message:
                raise Inconclusive(f"could not probe a hold: {error.message}") from None
            return True
        return False

    otherwise = f"the API server did not {'enforce' if hold_id else 'lift'} the hold {name}"
    look_until(cluster, lambda: in_force() == bool(hold_id), timeouts.CLAIM, otherwise)


def _label(name: str) -> str:
    return f"abeyance.dev/{name}"
