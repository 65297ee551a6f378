#!/usr/bin/env python3
"""The example's operator: a Task runs one pod, unless it is suspended. Yours takes its place, in any language.

A Task with Kueue's queue label is queued by this operator itself, as an external framework.
"""

import json
import time
from datetime import UTC, datetime

from kubernetes import client, config

TASKS, KUEUE = ("example.abeyance.dev", "v1"), ("kueue.x-k8s.io", "v1beta2")
QUEUE, PRIORITY = "kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/priority-class"
ENDS = ("Succeeded", "Failed")


def reconcile(task, pod, workload):
    """Create or remove the Task's pod, and return the phase to report."""
    metadata = task["metadata"]
    if pod and pod["status"]["phase"] in ENDS and "deletionTimestamp" not in pod["metadata"]:
        return pod["status"]["phase"]
    if task["spec"].get("suspend"):
        if pod:
            core.delete_namespaced_pod(pod["metadata"]["name"], metadata["namespace"])
        return "Suspended"
    if not pod:
        template = task["spec"]["template"]
        own = {"metadata": template.get("metadata", {}) | owned_by(task), "spec": placed(template["spec"], workload)}
        core.create_namespaced_pod(metadata["namespace"], own)
    return "Running"


def queue(task, pod, workload):
    """Give the Task a Workload, run it only while that is admitted, and give the quota back once its pod is gone."""
    if not workload:
        pod_sets = [{"name": "main", "count": 1, "template": task["spec"]["template"]}]
        body = {"apiVersion": "/".join(KUEUE), "kind": "Workload", "metadata": owned_by(task)}
        body["spec"] = {"queueName": task["metadata"]["labels"][QUEUE], "podSets": pod_sets, **priority(task)}
        custom.create_namespaced_custom_object(*place(KUEUE, "workloads", task)[:-1], body)
    elif not priority(task).items() <= workload["spec"].items():
        custom.patch_namespaced_custom_object(*place(KUEUE, "workloads", task), {"spec": priority(task)})

    evicted = holding(workload, "Evicted")
    if (suspend := bool(evicted or not holding(workload, "Admitted"))) != bool(task["spec"].get("suspend")):
        custom.patch_namespaced_custom_object(*place(TASKS, "tasks", task), {"spec": {"suspend": suspend}})
        task["spec"]["suspend"] = suspend
    if evicted and holding(workload, "QuotaReserved") and not pod:
        requeued = evicted["reason"] == "Preempted", evicted["reason"]
        conditions = {"QuotaReserved": (False, "Pending"), "Admitted": (False, "NoReservation"), "Requeued": requeued}
        report(workload, conditions, admission=None)


def priority(task):
    if not (name := task["metadata"]["labels"].get(PRIORITY)):
        return {}
    value = custom.get_cluster_custom_object(*KUEUE, "workloadpriorityclasses", name)["value"]
    return {"priority": value, "priorityClassRef": {"group": KUEUE[0], "kind": "WorkloadPriorityClass", "name": name}}


def placed(spec, workload):
    """A pod's spec, with the node labels and tolerations of the flavors that its Workload was given."""
    assigned = workload["status"]["admission"]["podSetAssignments"][0].get("flavors", {}) if workload else {}
    for name in set(assigned.values()):
        flavor = custom.get_cluster_custom_object(*KUEUE, "resourceflavors", name).get("spec", {})
        spec["nodeSelector"] = spec.get("nodeSelector", {}) | flavor.get("nodeLabels", {})
        spec["tolerations"] = spec.get("tolerations", []) + flavor.get("tolerations", [])
    return spec


def holding(workload, condition):
    conditions = (workload or {}).get("status", {}).get("conditions", ())
    return next((each for each in conditions if (each["type"], each["status"]) == (condition, "True")), None)


def report(workload, conditions, **fields):
    """Write to a Workload's status, unless it has changed since it was read."""
    common = {"message": "", "lastTransitionTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
    kept = [each for each in workload.get("status", {}).get("conditions", ()) if each["type"] not in conditions]
    new = [{"type": name, "status": str(true), "reason": why, **common} for name, (true, why) in conditions.items()]
    body = {"metadata": {"resourceVersion": workload["metadata"]["resourceVersion"]}}
    body["status"] = {"conditions": kept + new, **fields}
    custom.patch_namespaced_custom_object_status(*place(KUEUE, "workloads", workload), body)


def owned_by(task):
    name, uid = task["metadata"]["name"], task["metadata"]["uid"]
    owner = {"apiVersion": task["apiVersion"], "kind": "Task", "name": name, "uid": uid, "controller": True}
    return {"name": name, "ownerReferences": [owner]}


def place(api, plural, obj):
    return *api, obj["metadata"]["namespace"], plural, obj["metadata"]["name"]


def by_owner(listed):
    return {owner["uid"]: each for each in listed["items"] for owner in each["metadata"].get("ownerReferences", ())}


def reconcile_all():
    tasks = custom.list_cluster_custom_object(*TASKS, "tasks")["items"]
    queued = [each for each in tasks if QUEUE in each["metadata"].get("labels", ())]
    pods = by_owner(json.load(core.list_pod_for_all_namespaces(_preload_content=False)))
    workloads = by_owner(custom.list_cluster_custom_object(*KUEUE, "workloads")) if queued else {}
    for task in (each for each in tasks if "deletionTimestamp" not in each["metadata"]):
        uid, known = task["metadata"]["uid"], task.get("status", {}).get("phase")
        pod, workload = pods.get(uid), workloads.get(uid)
        try:
            if known in ENDS:
                if workload and not holding(workload, "Finished"):
                    report(workload, {"Finished": (True, known)})
                continue
            if task in queued:
                queue(task, pod, workload)
            if (phase := reconcile(task, pod, workload)) != known:
                custom.patch_namespaced_custom_object_status(*place(TASKS, "tasks", task), {"status": {"phase": phase}})
        except client.ApiException as error:
            print(f"{task['metadata']['name']}: {error.reason}", flush=True)


config.load_config()
core, custom = client.CoreV1Api(), client.CustomObjectsApi()
while True:
    try:
        reconcile_all()
    except client.ApiException as error:
        print(f"listing: {error.reason}", flush=True)
    time.sleep(0.2)
