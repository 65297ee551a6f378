"""A stand-in backend: an API server in memory, and an operator that only lives or dies. No controller runs on it.

The real Pool, Recorder and Session run on it, in milliseconds. A test plays the controllers, through `Api`.
"""

import copy
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import ClassVar

from abeyance.backends import NodeClaim, Package
from abeyance.backends.base import Backend, Need, RunningOperator
from abeyance.environments import Environment
from abeyance.environments.component import Component
from abeyance.history import ComponentInfo, owner_uids
from abeyance.kube import ApiError, Ref
from abeyance.recorder import Watched

_CLUSTER_WIDE = {"Namespace", "Node", "PriorityClass", "ResourceFlavor", "ClusterQueue", "Cohort", "AdmissionCheck"}


class Api:
    """The verbs of `Kube`, on one store with one resource version."""

    def __init__(self):
        self.objects, self.events = {}, []
        #: Kinds whose watches deliver nothing for now, and a function that sees each request first.
        self.lagging, self.on_request = set(), lambda verb, ref: None
        self.changed = threading.Condition()
        self.transport = self
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}})

    def close(self):
        pass

    def request(self, *_):
        return {"gitVersion": "v1.34.0"}

    def namespaced(self, ref):
        return ref.kind not in _CLUSTER_WIDE

    def get(self, ref):
        if ref not in self.objects:
            raise ApiError(404, f"{ref} not found")
        return copy.deepcopy(self.objects[ref])

    def list(self, ref):
        with self.changed:
            return [self.get(each) for each in self.objects if each.kind == ref.kind], len(self.events)

    def revision(self, ref):
        self.on_request("revision", ref)
        return len(self.events)

    def create(self, obj):
        self.on_request("create", Ref.of(obj))
        with self.changed:
            if Ref.of(obj) in self.objects:
                raise ApiError(409, "already exists")
            return self._store("ADDED", _merged(obj, {"metadata": {"uid": str(uuid.uuid4())}}))

    def apply(self, obj):
        return self.objects.get(Ref.of(obj)) or self.create(obj)

    def patch(self, ref, body, **_):
        self.on_request("patch", ref)
        with self.changed:
            return self._store("MODIFIED", _merged(self.get(ref), body))

    def delete(self, ref):
        """With its dependents, as the garbage collector would. A finalizer keeps it."""
        self.on_request("delete", ref)
        with self.changed:
            if (obj := self.objects.get(ref)) and not obj["metadata"].get("finalizers"):
                self._store("DELETED", copy.deepcopy(obj))
                for each in [key for key, other in self.objects.items() if obj["metadata"]["uid"] in owner_uids(other)]:
                    self.delete(each)

    def watch(self, ref, *, after, seconds=None, **_):
        return _Watch(self, ref.kind, after, brief=seconds is not None)

    def catch_up(self):
        with self.changed:
            self.lagging.clear()
            self.changed.notify_all()

    def _store(self, type_, obj):
        obj["metadata"]["resourceVersion"] = str(len(self.events) + 1)
        self.objects[Ref.of(obj)] = obj
        if type_ == "DELETED":
            del self.objects[Ref.of(obj)]
        self.events.append((type_, obj))
        self.changed.notify_all()
        return copy.deepcopy(obj)


class _Watch:
    """A brief one, as a fence makes, ends with a bookmark at once."""

    def __init__(self, api, kind, after, brief):
        self._api, self._kind, self._after, self._brief, self._ended = api, kind, after, brief, False

    def __iter__(self):
        api = self._api
        while not self._ended:
            with api.changed:
                api.changed.wait_for(self._ready)
                fresh, self._after = api.events[self._after :], len(api.events)
            yield from ((type_, copy.deepcopy(obj)) for type_, obj in fresh if obj["kind"] == self._kind)
            if self._brief:
                yield "BOOKMARK", {"metadata": {"resourceVersion": str(self._after)}}
                return

    def interrupt(self):
        with self._api.changed:
            self._ended = True
            self._api.changed.notify_all()

    def _ready(self):
        news = len(self._api.events) > self._after and self._kind not in self._api.lagging
        return self._ended or self._brief or news


def _merged(obj, patch):
    if not (isinstance(obj, dict) and isinstance(patch, dict)):
        return copy.deepcopy(patch)
    return copy.deepcopy(obj) | {key: _merged(obj.get(key), value) for key, value in patch.items()}


class StandInOperator(RunningOperator):
    def __init__(self):
        self._life, self._frozen = None, False

    def incarnation(self):
        return self._life

    def frozen(self):
        return self._frozen

    def pause(self):
        self._frozen = True

    def resume(self):
        self._frozen = False

    def kill(self):
        self._life = None

    def start(self):
        self._life = uuid.uuid4().hex

    def follow_log(self):
        return lambda: "" if self._life else "panic: the stand-in fell over"


class StandInBackend(Backend):
    offers = frozenset({Need.OPERATOR_CONTROL})
    #: What each call of `install` was given, by name.
    installs: list

    def create(self):
        self.apis = {name: Api() for name in self.clusters}
        self._operators = {name: StandInOperator() for name in self.clusters}
        self.installs, self.trouble = [], None

    def install(self, cluster, packages):
        self.installs.append([each.name for each in packages])
        self._operators[cluster].start()
        return {each.name: each.info for each in packages}

    def operator(self, cluster, component):
        return self._operators[cluster]

    def problem(self):
        return self.trouble

    @contextmanager
    def claim_nodes(self, cluster, tag, groups):
        yield NodeClaim({}, {})

    def kubeconfig(self, cluster):
        return self.folder / "kubeconfig"

    def audit_log(self, cluster):
        return None

    def save_logs(self, target):
        pass

    def _connect(self, cluster):
        return self.apis[cluster]

    @classmethod
    def diagnose(cls, settings):
        return []

    @classmethod
    def destroy(cls, folder):
        pass


@dataclass(frozen=True)
class StandInComponent(Component):
    name: ClassVar[str] = "stand-in"
    watches: ClassVar = (Watched("stand.in/v1", "Workload", {}), Watched("stand.in/v1", "Workflow", {}))

    @classmethod
    def check(cls, source):
        pass

    def package(self, artifacts):
        return Package(self.name, ComponentInfo("v1", "stand-in", "digest"), [], "", None, None, lambda _: True, None)


ENVIRONMENT = Environment((StandInComponent(),))
MANY_CLUSTERS = replace(ENVIRONMENT, topology="multikueue")


def dependent(owner, kind, name, **fields):
    """What a controller would make for `owner`, which is an object."""
    metadata = {"name": name, "namespace": owner["metadata"]["namespace"]}
    metadata["ownerReferences"] = [{"kind": owner["kind"], "uid": owner["metadata"]["uid"]}]
    return {"apiVersion": "v1" if kind == "Pod" else "stand.in/v1", "kind": kind, "metadata": metadata, **fields}
