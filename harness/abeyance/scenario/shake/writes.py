"""Delaying the operators' writes to one scenario's objects, and making them conflict.

A webhook sees a write after the operator has decided on it and before it is stored. Annotating the object just then is
what any other client might have done, and the API server itself answers the operator with 409 Conflict.
"""

import json
import threading
import time
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack, suppress

from abeyance import timeouts
from abeyance.backends import SCENARIO_LABEL
from abeyance.errors import AbeyanceError
from abeyance.history import Obj
from abeyance.kube import Ref
from abeyance.scenario.cluster import Cluster
from abeyance.scenario.shake.dice import Dice, Jolt
from abeyance.waiting import poll

_PROBE = "abeyance-shake"


class WriteShaker:
    def __init__(self, cluster: Cluster, dice: Dice) -> None:
        self._cluster, self._session, self._dice = cluster, cluster.session, dice
        self._writes: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._under_way = 0
        self._in_force = self._stopped = False
        self._held = ExitStack()

    def start(self) -> None:
        """Return once the API server calls the webhook. Raises Inconclusive."""
        from abeyance.scenario.shake.webhook import Webhook  # Deferred: its certificates are slow to import.

        kube, webhook = self._cluster.kube, Webhook(self.review)
        self._held.callback(webhook.stop)
        wanted = _configuration(self._session.tag, self._session.recorder.kinds, webhook.client_config)
        self._held.callback(kube.delete, Ref.of(kube.create(wanted)))
        metadata = {"name": _PROBE, "namespace": self._cluster.namespace}

        def in_force() -> bool:
            kube.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, dry_run=True)
            return self._in_force

        poll("the API server to call the webhook that shakes writes", in_force)

    def stop(self) -> None:
        """Return once no write is being kept back, so that nothing is noted after the closing fence."""
        with self._changed:
            self._stopped = True
            self._changed.wait_for(lambda: not self._under_way, timeouts.REQUEST)
        with suppress(AbeyanceError):  # One that stays matches nothing but this scenario, and fails open.
            self._held.close()

    def review(self, request: Obj) -> None:
        if request.get("dryRun"):
            self._in_force = True
            return
        kind = request["kind"]["kind"]
        verb = " ".join(filter(None, [request.get("subResource"), request["operation"].lower()]))
        with self._changed:
            self._writes[write := f"{kind} {verb}"] += 1
            occasion = f"{write} {self._writes[write]}"
            jolt = self._dice.at_write(f"{self._cluster.name}: {occasion}", update=request["operation"] == "UPDATE")
            # Under the scenario's own fault a webhook may be down, and an annotation would hang on it.
            if not jolt or self._stopped or any(each.fault for each in self._session.operators.values()):
                return
            self._under_way += 1
        try:
            self._inflict(jolt, request, verb, occasion)
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def _inflict(self, jolt: Jolt, request: Obj, verb: str, occasion: str) -> None:
        group, version, kind = (request["kind"][key] for key in ("group", "version", "kind"))
        ref = Ref(f"{group}/{version}".lstrip("/"), kind, request.get("name", ""), request.get("namespace", ""))
        write = f"the {verb} of {ref} by {request['userInfo']['username'].rpartition(':')[2]}"
        text = f"delay {write} for {jolt.seconds:g} s" if jolt.kind == "delay" else f"conflict with {write}"
        recording, outcome = self._session.recording, f"{write} goes on"
        data = {"id": uuid.uuid4().hex[:8], "kind": jolt.kind, "shake": occasion}
        recording.note("fault", text, self._cluster.name, **data)
        try:
            if jolt.kind == "delay":
                time.sleep(jolt.seconds)
            else:
                touch = {"metadata": {"annotations": {"abeyance.dev/shake": data["id"]}}}
                self._cluster.kube.patch(ref, touch, timeout=timeouts.PROMPT)
        except AbeyanceError as error:
            outcome += f", with no conflict: {error}"
        finally:
            recording.note("healed", outcome, self._cluster.name, **data)


def _configuration(tag: str, kinds: Collection[str], client_config: Obj) -> Obj:
    """Operators write as ServiceAccounts. Those in kube-system are Kubernetes' own controllers, and are left alone."""
    user = "request.userInfo.username"
    by_operator = f"{user}.startsWith('system:serviceaccount:') && !{user}.contains(':kube-system:')"
    conditions = {
        "own": " || ".join(f"request.?{field}.orValue('').startsWith('{tag}')" for field in ("namespace", "name")),
        "wanted": f"request.?name.orValue('') == '{_PROBE}' "
        f"|| ({by_operator} && request.kind.kind in {json.dumps(sorted(kinds))})",
    }
    everything = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"]}
    webhook = {
        "name": "shake.abeyance.dev",
        "clientConfig": client_config,
        "rules": [{**everything, "operations": ["CREATE", "UPDATE", "DELETE"]}],
        "namespaceSelector": {"matchLabels": {SCENARIO_LABEL: tag}},
        "matchConditions": [{"name": name, "expression": each} for name, each in conditions.items()],
        "failurePolicy": "Ignore",
        "sideEffects": "NoneOnDryRun",
        "admissionReviewVersions": ["v1"],
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": f"{tag}-shake", "labels": {SCENARIO_LABEL: tag}},
        "webhooks": [webhook],
    }
