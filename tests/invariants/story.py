"""A history, told step by step."""

import copy

from abeyance.history import Change, ClusterInfo, ComponentInfo, End, Header, History, Note
from abeyance.judge import judge
from abeyance.judge.job_kind import QUEUE_LABEL

GATE = [{"name": "kueue.x-k8s.io/admission"}]


def pod_spec(cpu="1", **more):
    return {"containers": [{"resources": {"requests": {"cpu": cpu}}}], **more}


def quotas(nominal, **limits):
    return [{"flavors": [{"name": "f", "resources": [{"name": "cpu", "nominalQuota": nominal, **limits}]}]}]


class Story:
    """Objects are known by name alone. Each change takes a millisecond."""

    def __init__(self, version="v0.17.8"):
        self.config = {"integrations": {"frameworks": ["batch/job", "pod"]}}
        self.components = {"kueue": ComponentInfo(version, config=self.config)}
        self.header = Header("test_story", {"main": ClusterInfo(components=self.components)})
        self.records, self.objects, self.t = [], {}, 0.0

    def judge(self, **options):
        return judge(History(self.header, [*self.records, End(self.t)]), **{"defects": (), **options})

    def wait(self, seconds=6):
        """With the operators at work: a witness shows it at the end."""
        self.t += seconds
        self.note("witness", began=self.t, components=["", *self.components])

    def note(self, what, **data):
        self.records.append(Note(self.t, what, what, data=data))

    def emit(self, op, name):
        self.t += 0.001
        self.objects[name]["metadata"]["resourceVersion"] = str(len(self.records) + 1)
        self.records.append(Change(self.t, "main", op, copy.deepcopy(self.objects[name])))

    def create(self, kind, name, spec, *, owner=None, op="created", **metadata):
        metadata |= {"name": name, "uid": name, "generation": 1}
        metadata["creationTimestamp"] = f"2026-01-01T00:00:{int(self.t):02}Z"
        if kind not in ("ClusterQueue", "Cohort", "ResourceFlavor"):
            metadata.setdefault("namespace", "ns")
        if owner:
            metadata["ownerReferences"] = [{"uid": owner}]
        self.objects[name] = {"kind": kind, "metadata": metadata, "spec": spec, "status": {}}
        self.emit(op, name)

    def edit(self, name, **spec):
        self.objects[name]["spec"] |= spec
        self.objects[name]["metadata"]["generation"] += 1
        self.emit("changed", name)

    def status(self, name, **fields):
        """Capitalised fields are conditions: a truth value, or the fields of one that is true by default."""
        obj = self.objects[name]
        conditions = {each["type"]: each for each in obj["status"].get("conditions", ())}
        for key, value in fields.items():
            if key[0].isupper():
                given = value if isinstance(value, dict) else {"status": str(value)}
                generation = obj["metadata"]["generation"]
                conditions[key] = {"type": key, "status": "True", "observedGeneration": generation, **given}
            else:
                obj["status"][key] = value
        obj["status"]["conditions"] = list(conditions.values())
        self.emit("changed", name)

    def delete(self, name):
        self.emit("deleted", name)

    def queue(self, name="q", cpu="1", limits=None, **spec):
        """A ClusterQueue, and a LocalQueue called to-NAME."""
        self.create("ClusterQueue", name, {"resourceGroups": quotas(cpu, **(limits or {})), **spec})
        self.create("LocalQueue", f"to-{name}", {"clusterQueue": name})

    def workload(self, name, queue="q", *, cpu="1", count=1, priority=0, pod=None, least=None, **options):
        pod_set = {"name": "main", "count": count, "template": {"spec": pod or pod_spec(cpu)}}
        pod_set |= {"minCount": least} if least else {}
        self.create(
            "Workload", name, {"queueName": f"to-{queue}", "priority": priority, "podSets": [pod_set]}, **options
        )

    def reserve(self, name, queue="q", *, cpu="1", count=1, **status):
        given = {"name": "main", "count": count, "flavors": {"cpu": "f"}, "resourceUsage": {"cpu": cpu}}
        admission = {"clusterQueue": queue, "podSetAssignments": [given]}
        self.status(name, **{"admission": admission, "QuotaReserved": True, "Admitted": True, **status})

    def run(self, name, queue="q", *, cpu="1", **options):
        self.workload(name, queue, cpu=cpu, **options)
        self.reserve(name, queue, cpu=cpu)

    def release(self, name):
        self.status(name, admission=None, QuotaReserved=False, Admitted=False)

    def preempt(self, victim, by, reason="InClusterQueue"):
        message = f"Preempted to accommodate a workload (UID: {by}, JobUID: UNKNOWN)"
        self.status(victim, Evicted=True, Preempted={"reason": reason, "message": message})

    def job(self, name="job", *, queued=True, suspend=True, size=1, **options):
        spec = {"suspend": suspend, "parallelism": size, "template": {"spec": pod_spec()}}
        self.create("Job", name, spec, **{"labels": {QUEUE_LABEL: "to-q"} if queued else {}, **options})

    def start(self, size=1):
        """The Job `job`, admitted through the Workload `wl` and unsuspended."""
        self.queue(cpu=str(size))
        self.job(size=size)
        self.workload("wl", count=size, owner="job")
        self.reserve("wl", cpu=str(size), count=size)
        self.edit("job", suspend=False)

    def pod(self, name="pod", owner="job", **spec):
        self.create("Pod", name, pod_spec(**spec), owner=owner)

    def gated_pod(self, name="pod", **labels):
        self.create("Pod", name, pod_spec(schedulingGates=GATE), labels={QUEUE_LABEL: "to-q", **labels})
