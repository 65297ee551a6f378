"""One cluster, as one scenario sees it."""

import copy
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from abeyance import timeouts
from abeyance.backends import SCENARIO_LABEL, Node, NodeClaim
from abeyance.errors import InputError, NotRun
from abeyance.history import Obj, dig
from abeyance.kube import ApiError, Ref
from abeyance.scenario import claims, names
from abeyance.scenario.applied import Applied
from abeyance.scenario.applying import Applier, Source
from abeyance.scenario.condition import Condition, Witness
from abeyance.scenario.faults import OperatorControl
from abeyance.scenario.findings import Broken
from abeyance.scenario.handle import Handle
from abeyance.scenario.supervisor import Supervisor
from abeyance.scenario.timeline import Timeline


class Cluster(Timeline):
    """A scenario's namespace, names and nodes on one cluster, and the claims that it makes there."""

    def __init__(self, session: Supervisor, name: str, nodes: NodeClaim) -> None:
        super().__init__(session, name)
        self.nodes = nodes
        #: What its nodes have, by the name of their group.
        self.groups: dict[str, Node] = {}
        self.created: list[Ref] = []
        #: Other people's namespaces in which it has pods, whose names begin with its tag.
        self.visited: set[str] = set()
        self._counts: Counter[str] = Counter()
        self.applier = Applier(self, self)
        #: All that `apply` has made so far, by its original name.
        self.applied = self.applier.applied
        self.add_namespace()

    def apply(self, *sources: Source) -> Applied:
        """Make the objects of files, folders, YAML text or dicts the scenario's own, and return them by name.

        Namespaces and cluster-wide objects are renamed. References follow, also in later calls and in the handles'
        patches. An object that was applied before is updated. Raises InputError, naming the file and line.
        """
        return self.applier.apply(*sources)

    def create(self, obj: Obj) -> Handle:
        """Create an object that is the scenario's own, and is removed after it.

        It gets a name if it has none, and the scenario's namespace. A cluster-wide object's name is made unique, so
        refer to it by the handle's `name`. A refusal fails the scenario, unless it is within `refuses`.
        """
        obj = copy.deepcopy(obj)
        metadata, kind = obj.setdefault("metadata", {}), obj["kind"].lower()
        if not metadata.get("name"):
            self._counts[kind] += 1
            metadata["name"] = f"{kind}-{self._counts[kind]}"
        if self.kube.namespaced(Ref.of(obj)):
            metadata.setdefault("namespace", self.namespace)
        else:
            metadata["name"] = self.unique(metadata["name"])
        metadata.setdefault("labels", {})[SCENARIO_LABEL] = self.session.tag
        scope = self.session.recording.scope
        if scope and not metadata.get("namespace", self.namespace).startswith(self.session.tag):
            scope.visited.add(metadata["namespace"])
            _label_pod_templates(obj, self.session.tag)
        self.session.lease.fit(self.name, obj, self.nodes)
        self.session.recording.redactor.object(obj)  # A refusal may repeat its values.
        with self.acting(f"create {Ref.of(obj)}"):
            try:
                stored = self.kube.create(obj)
            except ApiError as error:
                if error.code == 404 and error.message.startswith("namespaces "):
                    cause = f"{Ref.of(obj)} names the namespace {metadata['namespace']}, which does not exist"
                    raise InputError(f"{cause}; `cluster.apply` makes a manifest's namespaces") from None
                raise
        self.created.append(Ref.of(stored))
        self.session.recording.adopt(stored["metadata"]["uid"])
        self.wrote(stored)
        return Handle(self, stored)

    def eventually(self, condition: Condition, *, within: float = timeouts.CLAIM, hint: str = "") -> None:
        """Claim that `condition` holds at some moment since the last write or wait, however briefly.

        Expiry fails the scenario if the operators were at work, the record is whole and the subject has stopped
        advancing. It is otherwise inconclusive.
        """
        with self.session.step(f"eventually {condition.text}"):
            claims.eventually(condition, within, hint)
        self.session.recording.note("claim", f"eventually {condition.text}", condition.cluster.name)

    def never(
        self, condition: Condition, *, until: Condition | Witness, within: float = timeouts.CLAIM, hint: str = ""
    ) -> None:
        """Claim that `condition` holds at no moment from the end of the last wait to the witness `until`.

        A condition is a witness only if it comes about after the last write and wait. With no witness in time, or one
        that came while an operator was stopped, the scenario is inconclusive.
        """
        with self.session.step(f"never {condition.text}, until {until.text}"):
            claims.never(condition, until, within, hint)
        self.session.recording.note("claim", f"never {condition.text}", condition.cluster.name, witness=until.text)

    @contextmanager
    def refuses(self, message: str) -> Iterator[None]:
        """Claim that the API server turns down the write in the block, with this regular expression in its answer."""
        claim = f"the write is refused with {message!r}"
        with self.session.findings.claiming(claim):
            try:
                yield
            except ApiError as error:
                if not error.refusal:
                    raise
                if not re.search(message, error.message):
                    summary = f"it was refused for another reason: {error.message}"
                    raise Broken("refused", claim, summary) from None
            else:
                raise Broken("refused", claim, f"cluster {self.name} accepted it")
        self.session.recording.note("claim", claim, self.name)

    @property
    def kubeconfig(self) -> Path:
        """For kubectl, or any other client."""
        return self.session.lease.backend.kubeconfig(self.name)

    def operator(self, component: str) -> OperatorControl:
        """The component's running program: its log, and its faults."""
        return OperatorControl(self, component)

    def pod_logs(self) -> dict[str, str]:
        """What the scenario's containers have printed, by POD/CONTAINER. Nothing, where pods do not really run."""
        places = [(ref.name, "") for ref in namespaces_of(self)]
        places += [(namespace, self.session.tag) for namespace in self.visited]
        backend = self.session.lease.backend
        return {name: text for place in places for name, text in backend.pod_logs(self.name, *place).items()}

    def unique(self, name: str) -> str:
        """`name`, made this scenario's own."""
        return names.unique(self.session.tag, name)

    def allows(self, obj: Obj) -> bool:
        """Whether the cluster's settings let a scenario use this object. Creating any other is "not run"."""
        try:
            self.session.lease.fit(self.name, {"metadata": {}} | copy.deepcopy(obj), self.nodes)
        except NotRun:
            return False
        return True

    def needs_to_create(self, resource: str) -> None:
        """The scenario is not run unless its account may create this resource, such as `statefulsets.apps`."""
        name, _, group = resource.partition(".")
        if self.session.lease.backend.borrowed and not self.kube.may("create", group, name):
            raise NotRun(f"it needs the permission to create {resource}")

    def add_namespace(self, name: str = "", *, labels: dict[str, str] | None = None) -> str:
        """Another namespace whose pods land on the scenario's nodes. Returns its full name."""
        full = self.unique(name) if name else self.session.tag
        selector = ",".join(f"{key}={value}" for key, value in self.nodes.selector.items())
        metadata = {
            "name": full,
            "labels": {SCENARIO_LABEL: self.session.tag, **(labels or {})},
            # An empty selector would switch off the cluster's default one.
            "annotations": {"scheduler.alpha.kubernetes.io/node-selector": selector} if selector else {},
        }
        backend, wanted = self.session.lease.backend, {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        self.session.lease.fit(self.name, wanted, self.nodes)
        namespace = self.kube.create(wanted)
        self.created.append(Ref.of(namespace))
        self.wrote(namespace)
        backend.prepare_namespace(self.name, full)
        return full


def namespaces_of(cluster: Cluster) -> list[Ref]:
    return [ref for ref in cluster.created if ref.kind == "Namespace"]


def _label_pod_templates(part: object, tag: str) -> None:
    """A pod's owner may be of a kind that is not recorded, such as a ReplicaSet. Then only a label tells."""
    if isinstance(part, dict) and dig(part, "spec", "containers"):
        part.setdefault("metadata", {}).setdefault("labels", {})[SCENARIO_LABEL] = tag
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            _label_pod_templates(each, tag)
